//! The native side of `evaluate` and `rollout`.

use numpy::{Element, IntoPyArray};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use super::Agent;
use crate::env::rollout::{
    Amount, Collector, Decisions, Detail, Policy, Request, Rollout, Summary, discount_rewards,
    play_in_lockstep,
};
use crate::error::check_probability;
use crate::python::Object;
use crate::python::arguments::{Integers, boards, flag, number, seed, threads, wrong_type};
use crate::python::arrays::{Dtype, Input, Output, read_floats};
use crate::python::envs::Env;
use crate::python::games::Binding;
use crate::python::outputs::observe_cells;
use crate::python::supervise::{Callbacks, supervise};
use crate::rng::{Purpose, game_seed};
use crate::{Control, Game2048, agents};

/// The most positions that a policy gets in one call.
const POLICY_BATCH: usize = 4096;

/// Plays whole games under `like`'s settings, and gives a dict of flat arrays.
///
/// `player` is a native [`Agent`], None for uniformly random legal moves, or a function from
/// observations and masks to actions and their values.
#[pyfunction]
pub fn play_games<'py>(
    like: &Env,
    player: &Object<'py>,
    request: &Object<'py>,
) -> PyResult<Bound<'py, PyDict>> {
    let rollout = match player.cast::<Agent>() {
        Ok(agent) => {
            let (agent, env) = (&*agent.get().agent, like.read_as(Game2048::clone)?);
            let request = Arguments::read(&env.referee.game, request)?;
            supervise(request.progress.bind(player.py()), |control| {
                request.collect(&env, control, |collector| {
                    agents::roll_out(agent, collector)
                })
            })?
        }
        Err(_) => like.0.with(|env| env.copy(None))?.play(player, request)?,
    };
    into_arrays(player.py(), rollout)
}

/// What Python asks for. It has checked the counts.
struct Arguments<Board> {
    seed: u64,
    first_game: u64,
    amount: Amount,
    start_boards: Vec<Board>,
    epsilon: f64,
    detail: Detail,
    threads: Option<usize>,
    progress: Py<PyAny>,
}

impl<Board> Arguments<Board> {
    fn read<G: Binding<Board = Board>>(game: &G, request: &Object<'_>) -> PyResult<Self> {
        let get = |name: &str| request.get_item(name);
        let (start_boards, wants_values) = (
            get("start_boards")?,
            flag("action_values", &get("action_values")?)?,
        );
        Ok(Self {
            seed: seed("seed", &get("seed")?)?,
            first_game: get("first_game")?.extract()?,
            amount: match get("transitions")?.extract()? {
                Some(transitions) => Amount::Transitions(transitions),
                None => Amount::Games(get("games")?.extract()?),
            },
            start_boards: match start_boards.is_none() {
                true => Vec::new(),
                false => boards::one_or_more(game, "start_boards", "board", &start_boards)?,
            },
            epsilon: number("epsilon", &get("epsilon")?)?,
            detail: match get("keeps_steps")?.extract()? {
                false => Detail::Summaries,
                true if wants_values => Detail::ActionValues,
                true => Detail::Steps,
            },
            threads: threads(&get("threads")?)?,
            progress: get("progress")?.unbind(),
        })
    }

    fn collect<G: Binding<Board = Board>>(
        &self,
        like: &crate::Env<G>,
        control: &Control,
        play: impl FnOnce(Collector<G>) -> crate::Result<Rollout>,
    ) -> crate::Result<Rollout> {
        let seed = self.seed;
        let request = Request {
            first_game: self.first_game,
            seed_of: &|number| game_seed(seed, number),
            amount: self.amount,
            start_boards: &self.start_boards,
            epsilon: self.epsilon,
            detail: self.detail,
            threads: self.threads,
        };
        play(Collector::new(&like.referee, request, control)?)
    }
}

/// [`play_games`] for the players that serve any game.
pub fn play_policy<G: Binding>(
    like: &crate::Env<G>,
    policy: &Object<'_>,
    request: &Object<'_>,
) -> PyResult<Rollout> {
    let (py, game, is_uniform) = (policy.py(), &like.referee.game, policy.is_none());
    let (request, policy) = (Arguments::read(game, request)?, policy.as_unbound());
    if is_uniform {
        return supervise(request.progress.bind(py), |control| {
            request.collect(like, control, |collector| {
                collector.share(|collector, threads| {
                    play_in_lockstep(
                        collector,
                        collector.lanes(threads),
                        Policy::Uniform(Purpose::SampledActions),
                    )
                })
            })
        });
    }
    let ask = |py: Python<'_>, cells: &[u8], masks: &[u8], decisions: &mut Decisions| {
        let answer = policy
            .bind(py)
            .call1(observe_cells(py, game, cells, masks)?)?;
        let (actions, values): (Object, Object) = answer.extract()?;
        let (last, allowed) = (game.shape().actions as u64 - 1, game.allowed_actions());
        Integers::new("actions", &actions)?.write(
            &mut decisions.actions,
            last,
            &allowed,
            |action| action as usize,
        )?;
        let mut doubles = vec![0.0; decisions.action_values.len()];
        if !doubles.is_empty() {
            read_floats(&values, &mut doubles)?;
        }
        decisions.action_values = doubles.into_iter().map(|value| value as f32).collect();
        Ok(())
    };
    Callbacks::run(request.progress.bind(py), |callbacks, control| {
        request.collect(like, control, |collector| {
            let mut decide = |cells: &[u8], masks: &[u8], decisions: &mut Decisions| {
                callbacks.call(|py| ask(py, cells, masks, decisions))
            };
            let lanes = collector.most_games().min(POLICY_BATCH);
            play_in_lockstep(&collector, lanes, Policy::Function(&mut decide))?;
            collector.into_rollout()
        })
    })
}

fn into_arrays(py: Python<'_>, rollout: Rollout) -> PyResult<Bound<'_, PyDict>> {
    /// The array takes over the memory, which may be most of the machine's.
    fn moved<T: Element>(py: Python<'_>, mut items: Vec<T>) -> Object<'_> {
        items.shrink_to_fit();
        items.into_pyarray(py).into_any()
    }
    let Rollout {
        summaries,
        steps,
        final_cells,
    } = rollout;
    let (shape, games) = ([summaries.len()], || summaries.iter());
    let integers = |field: fn(&Summary) -> i64| Output::collect(py, &shape, games().map(field));
    [
        ("cells", moved(py, steps.cells)),
        ("masks", moved(py, steps.masks)),
        ("action_values", moved(py, steps.action_values)),
        ("actions", moved(py, steps.actions)),
        ("rewards", moved(py, steps.rewards)),
        ("final_cells", moved(py, final_cells)),
        ("scores", integers(|game| game.score)?),
        ("steps", integers(|game| game.steps as i64)?),
        ("illegal_steps", integers(|game| game.illegal_steps as i64)?),
        ("largest_cells", integers(|game| game.largest_cell.into())?),
        (
            "seeds",
            Output::collect(py, &shape, games().map(|game| game.seed))?,
        ),
        (
            "truncated",
            Output::collect(py, &shape, games().map(|game| game.truncated))?,
        ),
        (
            "seconds",
            Output::collect(py, &shape, games().map(|game| game.seconds))?,
        ),
    ]
    .into_py_dict(py)
}

/// The returns of games that have these `lengths`, one after another.
#[pyfunction]
pub fn discounted_returns<'py>(
    rewards: &Object<'py>,
    lengths: Vec<usize>,
    discount: &Object<'py>,
) -> PyResult<Object<'py>> {
    let (input, discount) = (Input::new(rewards)?, number("discount", discount)?);
    check_probability("discount", discount)?;
    let mut returns = Output::zeros(rewards.py(), &[lengths.iter().sum()], Dtype::Float64)?;
    let mut out = returns.items();
    let filled = input.read(|mut rewards: &[f32]| {
        lengths.iter().try_for_each(|&length| {
            discount_rewards(
                rewards.split_off(..length)?,
                discount,
                out.split_off_mut(..length)?,
            );
            Some(())
        })
    });
    filled.flatten().ok_or_else(|| {
        wrong_type(
            "rewards",
            "a float32 array with a number for each step",
            rewards,
        )
    })?;
    Ok(returns.into_any())
}
