//! The native base of `Game2048`.

use std::slice;

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{IntoPyDict, PyDict, PyString, PyTuple};

use super::arguments::{self, integer};
use super::arrays::{Dtype, Output};
use super::guarded::Guarded;
use super::observer::{self, Frame, INFO_KEYS, Observer, Space, Targets, with_numbers};
use super::positions::{self, Boards};
use super::settings::{RENDER_MODES, rules_fields, settings};
use super::watched::Watched;
use crate::batch::MAX_START_SCORE;
use crate::{Action, Backend, Game2048, Reset, View};

pub const ACTIONS: &str = "0 (up), 1 (right), 2 (down) or 3 (left)";
pub const SCORES: &str = "an integer from 0 to 2**53";

type Observed<'py> = (Bound<'py, PyAny>, Bound<'py, PyDict>);
type Moved = (Vec<u8>, Vec<u8>, Option<u8>);

/// The engine's side of `Game2048`.
#[pyclass(subclass, frozen, module = "game2048._core")]
pub struct Game(Guarded<State>, Watched);

struct State {
    game: Game2048,
    /// Made on first use, which keeps `clone` cheap.
    observer: Option<Box<Observer>>,
}

fn observer<'a>(observer: &'a mut Option<Box<Observer>>, game: &Game2048) -> &'a mut Observer {
    observer.get_or_insert_with(|| Box::new(Observer::new(&[], game.settings(), false)))
}

/// The observation and the info.
#[inline]
fn observe<'py>(
    py: Python<'py>,
    game: &Game2048,
    mut frame: Frame<'_, 'py>,
) -> PyResult<Observed<'py>> {
    let (mut score, mut max_tile, mut illegal) = (0, 0, false);
    let Targets {
        exponents,
        masks,
        encoded,
    } = frame.targets();
    game.observe(View {
        exponents,
        action_masks: masks,
        scores: slice::from_mut(&mut score),
        max_tiles: slice::from_mut(&mut max_tile),
        illegal: slice::from_mut(&mut illegal),
    });
    if let Some(encoded) = encoded {
        let (settings, backend) = (game.settings(), Backend::selected()?);
        with_numbers!(encoded, out => settings.presentation.obs.encode(backend, settings.size, exponents, out));
    }
    let (observation, mask) = frame.finish()?;
    let info = blank_info(py)?.copy()?;
    info.set_item(intern!(py, "action_mask"), mask)?;
    info.set_item(intern!(py, "score"), score)?;
    info.set_item(intern!(py, "max_tile"), max_tile)?;
    if illegal {
        info.set_item(intern!(py, "illegal"), true)?;
    }
    Ok((observation, info))
}

/// An info with each of its keys set to `False`. Copying one is faster than growing a dict.
fn blank_info(py: Python<'_>) -> PyResult<&Bound<'_, PyDict>> {
    static BLANK: PyOnceLock<Py<PyDict>> = PyOnceLock::new();
    let entries = || INFO_KEYS.map(|key| (PyString::intern(py, key), false));
    Ok(BLANK
        .get_or_try_init(py, || entries().into_py_dict(py).map(Bound::unbind))?
        .bind(py))
}

impl Game {
    pub fn set(&self, game: Game2048) -> PyResult<()> {
        self.0.set(State {
            game,
            observer: None,
        })
    }

    pub fn read<R>(&self, read: impl FnOnce(&Game2048) -> R) -> PyResult<R> {
        self.0.with(|state| Ok(read(&state.game)))
    }

    /// An object of `original`'s class and with its attributes, that holds `game`.
    pub fn like<'py>(
        original: &Bound<'py, Self>,
        game: Game2048,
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
        game: Game2048,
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

    fn _setup(&self, arguments: &Bound<'_, PyAny>) -> PyResult<()> {
        let mut game = Game2048::new(settings(arguments)?)?;
        if arguments::flag("record", &arguments.get_item("record")?)? {
            game.record();
        }
        self.set(game)
    }

    fn _watch(&self, watched: bool) {
        self.1.set(watched);
    }

    fn _record(&self) -> PyResult<()> {
        self.0.with(|state| {
            state.game.record();
            Ok(())
        })
    }

    fn _can_undo(&self) -> PyResult<bool> {
        self.read(Game2048::can_undo)
    }

    fn _undo(&self) -> PyResult<()> {
        self.0.with(|state| Ok(state.game.undo()?))
    }

    /// The exponents before the last step, each cell's destination, and the new tile's cell.
    fn _last_motion(&self) -> PyResult<Option<Moved>> {
        let motion = self.read(Game2048::last_motion)?;
        Ok(motion.map(|motion| {
            (
                motion.before.exponents().to_vec(),
                motion.destinations,
                motion.spawned,
            )
        }))
    }

    fn _exponents<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let board = self.read(Game2048::board)?;
        let mut exponents = Output::zeros(
            py,
            &[board.size().rows(), board.size().columns()],
            Dtype::Uint8,
        )?;
        exponents.items().copy_from_slice(board.exponents());
        Ok(exponents.into_any())
    }

    fn _rules<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        rules_fields(py, self.read(|game| game.settings().rules)?)
    }

    fn _target(&self) -> PyResult<i64> {
        self.read(|game| game.settings().target)
    }

    fn _load(&self, saved: &str) -> PyResult<()> {
        self.set(Game2048::from_json(saved)?)
    }

    fn _save(&self) -> PyResult<String> {
        self.read(Game2048::to_json)
    }

    fn _space<'py>(&self, py: Python<'py>) -> PyResult<Space<'py>> {
        self.read(|game| observer::space(py, game.settings()))
    }

    fn _render_mode(&self) -> PyResult<Option<&'static str>> {
        let mode = self.read(|game| game.settings().presentation.render_mode)?;
        Ok(RENDER_MODES
            .iter()
            .find(|(_, each)| Some(*each) == mode)
            .map(|(name, _)| *name))
    }

    fn _grid(&self) -> PyResult<String> {
        self.read(|game| game.board().to_string())
    }

    #[pyo3(signature = (seed, board=None, exponents=None, score=None))]
    fn _reset<'py>(
        slf: &Bound<'py, Self>,
        seed: Option<&Bound<'py, PyAny>>,
        board: Option<&Bound<'py, PyAny>>,
        exponents: Option<&Bound<'py, PyAny>>,
        score: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Observed<'py>> {
        let py = slf.py();
        let observed = slf.get().0.with(
            |State {
                 game,
                 observer: lazy,
             }| {
                let seed = seed.map(|seed| arguments::seed("seed", seed)).transpose()?;
                let board = match Boards::from_options(board, exponents, game.settings().size)? {
                    Some(boards) if !boards.is_single() => return Err(boards.wrong_shape(None)),
                    boards => boards.map(|boards| boards.get(0)).transpose()?,
                };
                let score = score.map_or(Ok(0), |score| {
                    integer("score", score, 0..=MAX_START_SCORE as u64, SCORES)
                })? as i64;
                let frame = observer(lazy, game).frame(py)?;
                game.reset(Reset {
                    seed,
                    board: board.as_ref(),
                    score,
                })?;
                observe(py, game, frame)
            },
        )?;
        slf.get().1.notify(slf).map(|()| observed)
    }

    /// Play 0 (up), 1 (right), 2 (down) or 3 (left).
    ///
    /// Returns `(observation, reward, terminated, truncated, info)`. After the episode's end it
    /// raises `gymnasium.error.ResetNeeded`.
    fn step<'py>(
        slf: &Bound<'py, Self>,
        action: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyTuple>> {
        let py = action.py();
        let action = Action::wrapping(integer("action", action, 0..=3, ACTIONS)? as u8);
        let stepped = slf.get().0.with(
            |State {
                 game,
                 observer: lazy,
             }| {
                let frame = observer(lazy, game).frame(py)?;
                let step = game.step(action)?;
                let (observation, info) = observe(py, game, frame)?;
                (
                    observation,
                    step.reward,
                    step.terminated,
                    step.truncated,
                    info,
                )
                    .into_pyobject(py)
            },
        )?;
        slf.get().1.notify(slf).map(|()| stepped)
    }

    /// The current observation, as `step` and `reset` give it.
    fn observation<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.0.with(
            |State {
                 game,
                 observer: lazy,
             }| Ok(observe(py, game, observer(lazy, game).frame(py)?)?.0),
        )
    }

    /// A bool array `(4,)`: which moves change the board.
    fn action_masks<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let legal = self.read(|game| Action::ALL.map(|action| game.is_legal(action)))?;
        let mut mask = Output::zeros(py, &[4], Dtype::Bool)?;
        mask.items().copy_from_slice(&legal);
        Ok(mask.into_any())
    }

    /// The moves that change the board, as a list.
    fn legal_actions(&self) -> PyResult<Vec<usize>> {
        self.read(|game| {
            (0..4)
                .filter(|&action| game.is_legal(Action::ALL[action]))
                .collect()
        })
    }

    /// The same position with a new random stream, for search.
    ///
    /// The seed is required: a search over exact copies would see the coming tiles.
    fn clone<'py>(slf: &Bound<'py, Self>, seed: &Bound<'py, PyAny>) -> PyResult<Bound<'py, Self>> {
        let seed = arguments::seed("seed", seed)?;
        Self::like_seeded(slf, slf.get().read(|game| game.reseeded(seed))?, seed)
    }

    fn __copy__<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, Self>> {
        Ok(Self::like(slf, slf.get().read(Game2048::clone)?)?.0)
    }

    fn _set_start_boards(
        &self,
        boards: &Bound<'_, PyAny>,
        probability: &Bound<'_, PyAny>,
    ) -> PyResult<()> {
        self.0.with(|State { game, .. }| {
            Ok(game.set_start_boards(positions::curriculum(
                boards,
                probability,
                game.settings().size,
            )?)?)
        })
    }

    /// The tiles' values as a new int64 array `(rows, columns)`, with 0 for an empty cell.
    #[getter]
    fn board<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let board = self.read(Game2048::board)?;
        positions::values(
            py,
            &[board.size().rows(), board.size().columns()],
            board.exponents(),
        )
    }

    /// The episode's score.
    #[getter]
    fn score(&self) -> PyResult<i64> {
        self.read(Game2048::score)
    }

    /// The value of the largest tile.
    #[getter]
    fn max_tile(&self) -> PyResult<i64> {
        self.read(|game| game.board().max_tile())
    }

    /// The legal moves made in this episode.
    #[getter]
    fn moves(&self) -> PyResult<u64> {
        self.read(Game2048::moves)
    }

    /// Whether the board holds the `target` tile or a larger one.
    #[getter]
    fn won(&self) -> PyResult<bool> {
        self.read(Game2048::won)
    }

    /// Whether the episode has terminated or been truncated.
    #[getter]
    fn done(&self) -> PyResult<bool> {
        self.read(Game2048::done)
    }

    /// Whether the episode began from a position given to `set_start_boards`.
    #[getter(from_start_board)]
    fn is_from_start_board(&self) -> PyResult<bool> {
        self.read(Game2048::is_from_start_board)
    }
}
