//! The native side of `evaluate` and `rollout`.

use numpy::{Element, IntoPyArray};
use pyo3::prelude::*;

use crate::Control;
use crate::env::rollout::{
    self, Amount, Collector, Decisions, Detail, Policy, Rollout, Summary, discount_rewards,
    play_in_lockstep,
};
use crate::env::{Chooser, MAX_GAMES, Outcome};
use crate::error::check_probability;
use crate::python::Object;
use crate::python::arguments::{self, Integers, boards, flag, integer, number, wrong_type};
use crate::python::arrays::{Dtype, Input, Output, read_floats};
use crate::python::envs::{Env, spawn};
use crate::python::games::Binding;
use crate::python::outputs::observe_cells;
use crate::python::supervise::{Callbacks, supervise};
use crate::rng::game_seed;

/// The most positions that a policy gets in one call.
const POLICY_BATCH: usize = 4096;

/// Which games to play, and what to keep of them.
#[pyclass(frozen, module = "game2048._core")]
pub struct PlayRequest {
    amount: Amount,
    #[pyo3(get)]
    seed: u64,
    #[pyo3(get)]
    first_game: u64,
    #[pyo3(get)]
    start_boards: Option<Py<PyAny>>,
    #[pyo3(get)]
    epsilon: f64,
    /// The environment's argument. Only [`play_policy`] can call it.
    #[pyo3(get)]
    spawn: Option<Py<PyAny>>,
    detail: Detail,
    #[pyo3(get)]
    threads: Option<usize>,
    /// It is told how many games are done, or under `transitions` how many steps.
    progress: Py<PyAny>,
}

#[pymethods]
impl PlayRequest {
    #[new]
    #[pyo3(signature = (
        *, games, transitions, seed, first_game, start_boards, epsilon, spawn, keeps_steps,
        action_values, threads, progress
    ))]
    #[allow(clippy::too_many_arguments)]
    fn new(
        games: &Object<'_>,
        transitions: Option<&Object<'_>>,
        seed: &Object<'_>,
        first_game: &Object<'_>,
        start_boards: Option<Py<PyAny>>,
        epsilon: &Object<'_>,
        spawn: Option<Py<PyAny>>,
        keeps_steps: bool,
        action_values: &Object<'_>,
        threads: &Object<'_>,
        progress: Py<PyAny>,
    ) -> PyResult<Self> {
        let count = |name, value, low, high| {
            let allowed = format_args!("an integer from {low} to {high}");
            integer(name, value, low..=high, allowed)
        };
        let amount = match transitions {
            Some(steps) => Amount::Transitions(count("transitions", steps, 1, 1 << 53)?),
            None => Amount::Games(count("games", games, 1, MAX_GAMES as u64)?),
        };
        let least_games = match amount {
            Amount::Games(games) => games,
            Amount::Transitions(_) => 1,
        };
        Ok(Self {
            amount,
            seed: arguments::seed("seed", seed)?,
            first_game: count("first_game", first_game, 0, MAX_GAMES as u64 - least_games)?,
            start_boards,
            epsilon: number("epsilon", epsilon)?,
            spawn,
            detail: match (keeps_steps, flag("action_values", action_values)?) {
                (false, _) => Detail::Summaries,
                (true, false) => Detail::Steps,
                (true, true) => Detail::ActionValues,
            },
            threads: arguments::threads(threads)?,
            progress,
        })
    }

    #[getter]
    fn action_values(&self) -> bool {
        self.detail == Detail::ActionValues
    }
}

impl PlayRequest {
    /// Has each thread `play` its share of the games, without Python.
    pub fn play<G: Binding>(
        &self,
        py: Python<'_>,
        like: &crate::Env<G>,
        play: impl Fn(&Collector<G>, usize) -> crate::Result<()> + Send + Sync,
    ) -> PyResult<Games> {
        let boards = self.boards(py, like)?;
        let rollout = supervise(self.progress.bind(py), |control| {
            self.collect(like, &boards, control, |collector| collector.share(play))
        })?;
        Ok(Games::of(py, rollout))
    }

    /// Asks `policy` for the moves, as [`play_policy`] says.
    pub fn play_policy<G: Binding>(
        &self,
        like: &crate::Env<G>,
        policy: &Object<'_>,
    ) -> PyResult<Games> {
        let (py, game, policy) = (policy.py(), &like.referee.game, policy.as_unbound());
        let boards = self.boards(py, like)?;
        let ask = |py: Python<'_>, cells: &[u8], masks: &[u8], decisions: &mut Decisions| {
            let (observations, masks) = observe_cells(py, game, cells, masks)?;
            let numbers = decisions.games.iter().map(|&number| number as i64);
            let ids = Output::collect(py, &[decisions.games.len()], numbers)?;
            read_decisions(
                game,
                &policy.bind(py).call1((observations, masks, ids))?,
                decisions,
            )
        };
        let rollout = Callbacks::run(self.progress.bind(py), |callbacks, control| {
            self.collect(like, &boards, control, |collector| {
                let mut decide = |cells: &[u8], masks: &[u8], decisions: &mut Decisions| {
                    callbacks.call(|py| ask(py, cells, masks, decisions))
                };
                let mut chooser = self.spawn.as_ref().map(|spawn| {
                    move |cells: &[u8], outcomes: &mut [Outcome]| {
                        let size = game.shape().size;
                        callbacks.call(|py| spawn::ask(spawn.bind(py), size, cells, outcomes))
                    }
                });
                let chooser = chooser.as_mut().map(|it| it as &mut Chooser);
                let lanes = collector.most_games().min(POLICY_BATCH);
                play_in_lockstep(&collector, lanes, Policy::Function(&mut decide), chooser)?;
                collector.into_rollout()
            })
        })?;
        Ok(Games::of(py, rollout))
    }

    fn boards<G: Binding>(&self, py: Python<'_>, like: &crate::Env<G>) -> PyResult<Vec<G::Board>> {
        (self.start_boards.as_ref()).map_or(Ok(Vec::new()), |given| {
            boards::one_or_more(&like.referee.game, "start_boards", "board", given.bind(py))
        })
    }

    fn collect<G: Binding>(
        &self,
        like: &crate::Env<G>,
        start_boards: &[G::Board],
        control: &Control,
        play: impl FnOnce(Collector<G>) -> crate::Result<Rollout>,
    ) -> crate::Result<Rollout> {
        let request = rollout::Request {
            first_game: self.first_game,
            seed_of: &|number| game_seed(self.seed, number),
            amount: self.amount,
            start_boards,
            epsilon: self.epsilon,
            detail: self.detail,
            threads: self.threads,
        };
        play(Collector::new(&like.referee, request, control)?)
    }
}

/// Whole games under `like`'s settings. `policy` gets the running games' observations, masks and
/// numbers, and gives their actions and, if the request wants them, their action values as float64.
#[pyfunction]
pub fn play_policy(like: &Env, request: &PlayRequest, policy: &Object<'_>) -> PyResult<Games> {
    like.0.with(|env| env.copy(None))?.play(request, policy)
}

fn read_decisions<G: Binding>(
    game: &G,
    answer: &Object<'_>,
    decisions: &mut Decisions,
) -> PyResult<()> {
    let (actions, values): (Object, Object) = answer.extract()?;
    let (last, allowed) = (game.shape().actions as u64 - 1, game.allowed_actions());
    let narrow = |action| action as usize;
    Integers::new("actions", &actions)?.write(&mut decisions.actions, last, &allowed, narrow)?;
    let mut doubles = vec![0.0; decisions.action_values.len()];
    if !doubles.is_empty() {
        read_floats(&values, &mut doubles)?;
    }
    decisions.action_values = doubles.into_iter().map(|value| value as f32).collect();
    Ok(())
}

/// The games that were played, as flat arrays. Those of the steps are empty unless they were kept.
#[pyclass(frozen, get_all, module = "game2048._core")]
pub struct Games {
    cells: Py<PyAny>,
    masks: Py<PyAny>,
    action_values: Py<PyAny>,
    actions: Py<PyAny>,
    rewards: Py<PyAny>,
    final_cells: Py<PyAny>,
    scores: Py<PyAny>,
    steps: Py<PyAny>,
    illegal_steps: Py<PyAny>,
    largest_cells: Py<PyAny>,
    seeds: Py<PyAny>,
    truncated: Py<PyAny>,
    seconds: Py<PyAny>,
}

impl Games {
    fn of(py: Python<'_>, rollout: Rollout) -> Self {
        /// The array takes over the memory, which may be most of the machine's.
        fn moved<T: Element>(py: Python<'_>, mut items: Vec<T>) -> Py<PyAny> {
            items.shrink_to_fit();
            items.into_pyarray(py).into_any().unbind()
        }
        fn column<T: Element>(
            py: Python<'_>,
            games: &[Summary],
            of: fn(&Summary) -> T,
        ) -> Py<PyAny> {
            moved(py, games.iter().map(of).collect())
        }
        let (games, steps) = (&rollout.summaries, rollout.steps);
        Self {
            cells: moved(py, steps.cells),
            masks: moved(py, steps.masks),
            action_values: moved(py, steps.action_values),
            actions: moved(py, steps.actions),
            rewards: moved(py, steps.rewards),
            final_cells: moved(py, rollout.final_cells),
            scores: column(py, games, |game| game.score),
            steps: column(py, games, |game| game.steps as i64),
            illegal_steps: column(py, games, |game| game.illegal_steps as i64),
            largest_cells: column(py, games, |game| game.largest_cell),
            seeds: column(py, games, |game| game.seed),
            truncated: column(py, games, |game| game.truncated),
            seconds: column(py, games, |game| game.seconds),
        }
    }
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
