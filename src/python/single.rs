//! The native base of `Game2048` and `Match3`.

use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use super::arguments::{self, integer};
use super::arrays::{Dtype, Output};
use super::games::{self, AnyEnv, Binding, Either, either};
use super::guarded::Guarded;
use super::outlet::{Observed, Outlet};
use super::reports::{self, Spaces};
use super::settings::RENDER_MODES;
use super::supervise::supervise_if_long;
use super::watched::Watched;
use super::{Object, positions, resets};
use crate::env::MAX_SAVE_BYTES;
use crate::size::MAX_CELLS;
use crate::{Env, Game2048, Reset, json};

/// The engine's side of a single game.
#[pyclass(subclass, frozen, module = "game2048._core")]
pub struct Game(Guarded<State>, Watched);

struct State {
    env: AnyEnv,
    /// Made on first use, which keeps `clone` cheap.
    outlet: Option<Box<Outlet>>,
}

fn new_env<G: Binding>(arguments: &Object<'_>) -> PyResult<Env<G>> {
    let mut env = Env::new(G::read_settings(arguments)?)?;
    if arguments::flag("record", &arguments.get_item("record")?)? {
        env.record();
    }
    Ok(env)
}

#[inline(always)]
fn step<'py, G: Binding>(
    env: &mut Env<G>,
    outlet: &mut Option<Box<Outlet>>,
    action: &Object<'py>,
) -> PyResult<Bound<'py, PyTuple>> {
    let (py, last) = (action.py(), env.shape().actions as u64 - 1);
    let number = integer(
        "action",
        action,
        0..=last,
        env.referee.game.allowed_actions(),
    )?;
    let (step, (observation, info)) =
        Outlet::after(outlet, py, env, |env| env.step(G::action(number as usize)))?;
    (
        observation,
        step.reward,
        step.terminated,
        step.truncated,
        info,
    )
        .into_pyobject(py)
}

/// A save, unless it is too long to be read again.
pub fn loadable(saved: String) -> PyResult<String> {
    if saved.len() > MAX_SAVE_BYTES {
        let what = "the length of a save, with its recording and start boards,";
        return Err(arguments::wrong_value(what, "at most 256 MiB", saved.len()));
    }
    Ok(saved)
}

fn cells<G: Binding>(env: &Env<G>) -> Vec<u8> {
    G::cells(&env.board()).into()
}

/// Evaluates `$body` on the object's game, of whichever kind.
macro_rules! read {
    ($object:expr, $env:ident => $body:expr) => {
        $object.read(|env| either!(env, $env => $body))
    };
}

/// Likewise, for a `$body` that changes it and gives a `PyResult`.
macro_rules! change {
    ($object:expr, $env:ident, $outlet:pat => $body:expr) => {
        $object.0.with(|State { env, outlet: $outlet }| either!(env, $env => $body))
    };
}

impl Game {
    pub fn set(&self, env: AnyEnv) -> PyResult<()> {
        self.0.set(State { env, outlet: None })
    }

    pub fn read<R>(&self, read: impl FnOnce(&AnyEnv) -> R) -> PyResult<R> {
        self.0.with(|state| Ok(read(&state.env)))
    }

    pub fn read_2048<R>(&self, read: impl FnOnce(&Game2048) -> R) -> PyResult<R> {
        self.read(|env| match env {
            Either::Game2048(game) => Ok(read(game)),
            Either::Match3(_) => Err(PyTypeError::new_err("this serves 2048 only, not match3")),
        })?
    }

    /// An object of `original`'s class and with its attributes, that holds `game`.
    pub fn like<'py>(
        original: &Bound<'py, Self>,
        game: AnyEnv,
    ) -> PyResult<(Bound<'py, Self>, Bound<'py, PyDict>)> {
        let (py, class) = (original.py(), original.get_type());
        let copy = class
            .call_method1(intern!(py, "__new__"), (&class,))?
            .cast_into::<Self>()?;
        copy.get().set(game)?;
        let attributes = original
            .getattr(intern!(py, "__dict__"))?
            .cast_into::<PyDict>()?
            .copy()?;
        copy.setattr(intern!(py, "__dict__"), &attributes)?;
        Ok((copy, attributes))
    }

    /// As [`Self::like`], with an `np_random` of its own, to be built from `seed`.
    pub fn like_seeded<'py>(
        original: &Bound<'py, Self>,
        game: AnyEnv,
        seed: u64,
    ) -> PyResult<Bound<'py, Self>> {
        let py = original.py();
        let (copy, attributes) = Self::like(original, game)?;
        attributes.set_item(intern!(py, "_np_random_seed"), seed)?;
        if attributes.contains(intern!(py, "_np_random"))? {
            attributes.del_item(intern!(py, "_np_random"))?;
        }
        Ok(copy)
    }
}

#[pymethods]
impl Game {
    /// Takes any arguments, since they are for the subclass's `__init__`.
    #[new]
    #[pyo3(signature = (*_args, **_kwargs), text_signature = "(*args, **kwargs)")]
    fn new(_args: &Bound<'_, PyTuple>, _kwargs: Option<&Bound<'_, PyDict>>) -> Self {
        Self(Guarded::unset(), Watched::default())
    }

    fn _setup(&self, game: &Object<'_>, arguments: &Object<'_>) -> PyResult<()> {
        self.set(either!(map games::named(game)?, () => new_env(arguments)?))
    }

    fn _load(&self, game: &Object<'_>, saved: &str) -> PyResult<()> {
        let py = game.py();
        self.set(either!(map games::named(game)?, () => {
            supervise_if_long(py, saved.len(), |control| Env::load(saved, control))?
        }))
    }

    fn _save(&self) -> PyResult<String> {
        loadable(read!(self, env => env.to_json())?)
    }

    /// The settings, as a save has them.
    fn _settings(&self) -> PyResult<String> {
        read!(self, env => json::write(env.settings()))
    }

    fn _spaces<'py>(&self, py: Python<'py>) -> PyResult<Spaces<'py>> {
        read!(self, env => reports::spaces(py, &env.referee.game))
    }

    fn _render_mode(&self) -> PyResult<Option<&'static str>> {
        let mode = read!(self, env => env.settings().presentation.render_mode)?;
        Ok(RENDER_MODES
            .iter()
            .find(|(_, each)| Some(*each) == mode)
            .map(|(name, _)| *name))
    }

    fn _watch(&self, watched: bool) {
        self.1.set(watched);
    }

    fn _record(&self) -> PyResult<()> {
        change!(self, env, _ => {
            env.record();
            Ok(())
        })
    }

    fn _can_undo(&self) -> PyResult<bool> {
        read!(self, env => env.can_undo())
    }

    fn _undo(&self, py: Python<'_>) -> PyResult<()> {
        change!(self, env, _ => supervise_if_long(py, env.recorded_actions().len(), |control| env.undo_under(control)))
    }

    /// As JSON: what the last step did, or null.
    fn _last_motion(&self) -> PyResult<String> {
        read!(self, env => json::write(&env.last_motion()))
    }

    /// The board as uint8: exponents, or kinds.
    fn _cells<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let (size, cells) = read!(self, env => (env.shape().size, cells(env)))?;
        let mut array = Output::zeros(py, &[size.rows(), size.columns()], Dtype::Uint8)?;
        array.items().copy_from_slice(&cells);
        Ok(array.into_any())
    }

    fn _grid(&self) -> PyResult<String> {
        read!(self, env => env.board().to_string())
    }

    fn _max_tile(&self) -> PyResult<i64> {
        self.read_2048(|game| game.board().max_tile())
    }

    fn _won(&self) -> PyResult<bool> {
        self.read_2048(Game2048::won)
    }

    /// The current observation and info.
    fn _observe<'py>(&self, py: Python<'py>) -> PyResult<Observed<'py>> {
        change!(self, env, outlet => Ok(Outlet::after(outlet, py, env, |_| Ok(()))?.1))
    }

    fn _reset<'py>(
        slf: &Bound<'py, Self>,
        seed: Option<&Object<'py>>,
        options: &Bound<'py, PyDict>,
    ) -> PyResult<Observed<'py>> {
        let seed = seed.map(|seed| arguments::seed("seed", seed)).transpose()?;
        let ((), observed) = change!(slf.get(), env, outlet => {
            let (board, score) = resets::start(&env.referee.game, options)?;
            let reset = Reset { seed, board: board.as_ref(), score };
            Outlet::after(outlet, slf.py(), env, |env| env.reset(reset))
        })?;
        slf.get().1.notify(slf).map(|()| observed)
    }

    /// Play one action. In 2048 they are 0 (up), 1 (right), 2 (down) and 3 (left).
    ///
    /// Returns `(observation, reward, terminated, truncated, info)`. After the episode's end it
    /// raises `gymnasium.error.ResetNeeded`.
    fn step<'py>(slf: &Bound<'py, Self>, action: &Object<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let stepped = change!(slf.get(), env, outlet => step(env, outlet, action))?;
        slf.get().1.notify(slf).map(|()| stepped)
    }

    /// The current observation, as `step` and `reset` give it.
    fn observation<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        Ok(self._observe(py)?.0)
    }

    /// A bool array with an entry for each action: whether it is legal.
    fn action_masks<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        read!(self, env => {
            let mut mask = Output::zeros(py, &[env.shape().actions], Dtype::Bool)?;
            env.action_mask(mask.items());
            Ok(mask.into_any())
        })?
    }

    /// The legal actions, as a list.
    fn legal_actions(&self) -> PyResult<Vec<usize>> {
        read!(self, env => {
            let mask = &mut [0; 3 * MAX_CELLS][..env.shape().actions];
            env.action_mask(mask);
            (0..mask.len()).filter(|&action| mask[action] != 0).collect()
        })
    }

    /// The same position with a new random stream, for search.
    ///
    /// The seed is required: a search over exact copies would see what is coming.
    fn clone<'py>(slf: &Bound<'py, Self>, seed: &Object<'py>) -> PyResult<Bound<'py, Self>> {
        let seed = arguments::seed("seed", seed)?;
        let reseeded = slf
            .get()
            .read(|env| either!(map env, env => env.reseeded(seed)))?;
        Self::like_seeded(slf, reseeded, seed)
    }

    fn __copy__<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, Self>> {
        Ok(Self::like(slf, slf.get().read(AnyEnv::clone)?)?.0)
    }

    fn _set_start_boards(&self, boards: &Object<'_>, probability: &Object<'_>) -> PyResult<()> {
        change!(self, env, _ => {
            let curriculum = positions::curriculum(&env.referee.game, boards, probability)?;
            Ok(env.set_start_boards(curriculum)?)
        })
    }

    /// A new int64 array `(rows, columns)`: the tiles' values with 0 for an empty cell, or in
    /// match-3 the kinds.
    #[getter]
    fn board<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        read!(self, env => positions::values(py, &env.referee.game, &[], &cells(env)))?
    }

    /// The episode's score.
    #[getter]
    fn score(&self) -> PyResult<i64> {
        read!(self, env => env.score())
    }

    /// The legal moves made in this episode.
    #[getter]
    fn moves(&self) -> PyResult<u64> {
        read!(self, env => env.moves())
    }

    /// Whether the episode has terminated or been truncated.
    #[getter]
    fn done(&self) -> PyResult<bool> {
        read!(self, env => env.done())
    }

    /// Whether the episode began from a position given to `set_start_boards`.
    #[getter(from_start_board)]
    fn is_from_start_board(&self) -> PyResult<bool> {
        read!(self, env => env.is_from_start_board())
    }
}
