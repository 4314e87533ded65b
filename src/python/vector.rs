//! The native base of `VecGame2048` and `VecMatch3`.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use super::arguments::{choice, flag, integer, optional_integer};
use super::arrays::{Dtype, Item, Output};
use super::games::{self, Binding, Either, either};
use super::guarded::Guarded;
use super::reports::{self, Spaces};
use super::single::Game;
use super::stepper::Stepper;
use super::supervise::supervise_if_long;
use super::watched::Watched;
use super::{Object, positions};
use crate::env::{MAX_GAMES, MAX_THREADS};
use crate::{Autoreset, Buffers, VecEnv, VecSettings, json, match3, memory};

/// By the values of Gymnasium's enum.
const AUTORESET_MODES: [(&str, Autoreset); 3] = [
    ("NextStep", Autoreset::NextStep),
    ("SameStep", Autoreset::SameStep),
    ("Disabled", Autoreset::Disabled),
];

/// The engine's side of a batch.
#[pyclass(subclass, frozen, module = "game2048._core")]
pub struct Batch(Guarded<State>, Watched);

type State = Either<Stepper<crate::game2048::Dynamics>, Stepper<match3::Dynamics>>;

/// Evaluates `$body`, which gives a `PyResult`, on the object's games, of whichever kind.
macro_rules! with {
    ($object:expr, $stepper:pat => $body:expr) => {
        $object.0.with(|state| either!(state, $stepper => $body))
    };
}

fn new_stepper<G: Binding>(arguments: &Object<'_>) -> PyResult<Stepper<G>> {
    let get = |name: &str| arguments.get_item(name);
    let allowed = format!("an integer from 1 to {MAX_GAMES}");
    let games = integer("num_envs", &get("num_envs")?, 1..=MAX_GAMES as u64, allowed)? as usize;
    let vec_settings = VecSettings {
        autoreset: choice(
            "autoreset_mode",
            &get("autoreset_mode")?,
            &AUTORESET_MODES,
            "",
        )?,
        threads: optional_integer("threads", &get("threads")?, MAX_THREADS as u64)?
            .map(|count| count as usize),
        backend: None,
    };
    let (settings, copy) = (G::read_settings(arguments)?, flag("copy", &get("copy")?)?);
    Stepper::start(arguments.py(), games, settings, vec_settings, copy)
}

fn column<'py, T: Item>(
    py: Python<'py>,
    dtype: Dtype,
    length: usize,
    items: impl IntoIterator<Item = T>,
) -> PyResult<Object<'py>> {
    let mut column = Output::zeros(py, &[length], dtype)?;
    for (out, item) in column.items().iter_mut().zip(items) {
        *out = item;
    }
    Ok(column.into_any())
}

#[pymethods]
impl Batch {
    /// Takes any arguments, since they are for the subclass's `__init__`.
    #[new]
    #[pyo3(signature = (*_args, **_kwargs), text_signature = "(*args, **kwargs)")]
    fn new(_args: &Bound<'_, PyTuple>, _kwargs: Option<&Bound<'_, PyDict>>) -> Self {
        Self(Guarded::unset(), Watched::default())
    }

    fn _watch(&self, watched: bool) {
        self.1.set(watched);
    }

    fn _setup(&self, game: &Object<'_>, arguments: &Object<'_>) -> PyResult<()> {
        self.0
            .set(either!(map games::named(game)?, () => new_stepper(arguments)?))
    }

    fn _load(&self, game: &Object<'_>, saved: (String, bool)) -> PyResult<()> {
        let (py, (text, copy)) = (game.py(), saved);
        memory::check_room("loading this batch", 2 * text.len() as u64)?;
        self.0.set(either!(map games::named(game)?, () => {
            let envs = supervise_if_long(py, text.len() / 256, |control| VecEnv::load(&text, control))?;
            Stepper::new(py, envs, copy)?
        }))
    }

    fn _save(&self, py: Python<'_>) -> PyResult<(String, bool)> {
        with!(self, stepper => {
            stepper.check_room("saving", 1000, 12)?;
            let envs = &stepper.envs;
            Ok((supervise_if_long(py, envs.num_envs(), |control| envs.save(control))?, stepper.copy))
        })
    }

    /// The settings, as a save has them.
    fn _settings(&self) -> PyResult<String> {
        with!(self, Stepper { envs, .. } => Ok(json::write(envs.settings())))
    }

    fn _copy_into(&self, py: Python<'_>, other: &Self) -> PyResult<()> {
        other.0.set(self.0.with(|state| {
            Ok(either!(map state, stepper => {
                stepper.check_room("copying", 270, 3)?;
                Stepper::new(py, stepper.envs.clone(), stepper.copy)?
            }))
        })?)
    }

    fn _spaces<'py>(&self, py: Python<'py>) -> PyResult<Spaces<'py>> {
        with!(self, Stepper { envs, .. } => Ok(reports::spaces(py, &envs.referee.game)))
    }

    /// Copies of the first `count` games, as objects like `template`.
    fn _games<'py>(
        &self,
        template: &Bound<'py, Game>,
        count: usize,
    ) -> PyResult<Vec<Bound<'py, Game>>> {
        self.0.with(|state| {
            let count = either!(&*state, stepper => {
                if count > 1 {
                    stepper.check_room("making an object of each of", 1500, 12)?;
                }
                count.min(stepper.envs.num_envs())
            });
            let game = |index| {
                template.py().check_signals()?;
                let env = either!(map &*state, stepper => stepper.envs.game(index));
                let seed = either!(&env, env => env.block.seeds[0]);
                Game::like_seeded(template, env, seed)
            };
            (0..count).map(game).collect()
        })
    }

    /// Takes back what `_games` gave out.
    fn _set_games(&self, games: Vec<Bound<'_, Game>>) -> PyResult<()> {
        let (mut of_2048, mut of_match3) = (Vec::new(), Vec::new());
        for game in games {
            match game.get().read(Clone::clone)? {
                Either::Game2048(env) => of_2048.push(env),
                Either::Match3(env) => of_match3.push(env),
            }
        }
        self.0.with(|state| match state {
            Either::Game2048(stepper) => Ok(stepper.envs.set_games(&of_2048)?),
            Either::Match3(stepper) => Ok(stepper.envs.set_games(&of_match3)?),
        })
    }

    /// Gives the observations, the info, and the first game's seed if any was given.
    fn _reset<'py>(
        &self,
        seed: Option<&Object<'py>>,
        options: &Bound<'py, PyDict>,
    ) -> PyResult<(Object<'py>, Bound<'py, PyDict>, Option<u64>)> {
        with!(self, stepper => stepper.reset(seed, options))
    }

    /// Play one action in each game. In 2048 they are 0 (up), 1 (right), 2 (down) and 3 (left).
    ///
    /// Returns `(observations, rewards, terminated, truncated, info)`. If it raises, no game
    /// has moved.
    fn step<'py>(slf: &Bound<'py, Self>, actions: &Object<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let stepped = with!(slf.get(), stepper => stepper.step(actions))?;
        slf.get().1.notify(slf).map(|()| stepped)
    }

    /// A bool array `(num_envs, actions)`: which actions are legal in each game.
    fn action_masks<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        with!(self, Stepper { envs, .. } => {
            let mut masks = Output::zeros(py, &[envs.num_envs(), envs.shape().actions], Dtype::Bool)?;
            envs.action_masks(masks.items());
            Ok(masks.into_any())
        })
    }

    /// A uniformly random legal action for each game, as int64; 0 where none is legal.
    ///
    /// The draws come from a stream of their own, which `reset(seed=...)` seeds.
    fn sample_actions<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        with!(self, Stepper { envs, .. } => {
            let actions = envs.sample_actions().into_iter();
            column(py, Dtype::Int64, envs.num_envs(), actions.map(|action| usize::from(action) as i64))
        })
    }

    fn _set_start_boards(&self, boards: &Object<'_>, probability: &Object<'_>) -> PyResult<()> {
        with!(self, Stepper { envs, .. } => {
            let curriculum = positions::curriculum(&envs.referee.game, boards, probability)?;
            Ok(envs.set_start_boards(curriculum)?)
        })
    }

    /// Each game's `board`, in a new int64 array `(num_envs, rows, columns)`.
    #[getter]
    fn boards<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        with!(self, Stepper { envs, .. } => {
            positions::values(py, &envs.referee.game, &[envs.num_envs()], &Buffers::new(envs).cells)
        })
    }

    /// The episodes' scores as a new int64 array `(num_envs,)`.
    #[getter]
    fn scores<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        with!(self, Stepper { envs, .. } => column(py, Dtype::Int64, envs.num_envs(), envs.scores()))
    }

    /// A bool array `(num_envs,)`: which episodes began from a position of `set_start_boards`.
    #[getter(from_start_board)]
    fn is_from_start_board<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        with!(self, Stepper { envs, .. } => column(py, Dtype::Bool, envs.num_envs(), envs.is_from_start_board()))
    }
}
