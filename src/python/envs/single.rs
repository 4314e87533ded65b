//! The native base of `Game2048` and the other single games.

use std::any::Any;
use std::sync::atomic::Ordering::Relaxed;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use super::spawn::with_chooser;
use super::state::State;
use super::{AnyReplay, GameSettings};
use crate::env::{Progress, check_save_length};
use crate::python::Object;
use crate::python::agents::rollout::{Games, PlayRequest};
use crate::python::arguments::boards::CurriculumArguments;
use crate::python::arguments::{self, flag, integer, resets};
use crate::python::arrays::{Dtype, Output, Recycler};
use crate::python::games::{self, Binding};
use crate::python::outputs::{self, Observed, Observer, Spaces};
use crate::python::statics::intern;
use crate::python::supervise::supervise_if_long;
use crate::{Reset, Shape, json};

/// The engine's side of a single game.
#[pyclass(subclass, frozen, module = "game2048._core")]
pub struct Env(pub(in crate::python) State<dyn AnyEnv>);

/// One game of any kind. The methods of [`Env`] say what these do.
pub trait AnyEnv: Any + Send {
    fn step<'py>(
        &mut self,
        action: &Object<'py>,
        spawn: Option<Object<'py>>,
    ) -> PyResult<Bound<'py, PyTuple>>;
    fn reset<'py>(
        &mut self,
        py: Python<'py>,
        seed: Option<u64>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Observed<'py>>;
    fn observe<'py>(&mut self, py: Python<'py>) -> PyResult<Observed<'py>>;
    fn set_start_boards(&mut self, given: CurriculumArguments<'_>) -> PyResult<()>;
    fn record(&mut self);
    fn can_undo(&self) -> bool;
    fn undo(&mut self) -> crate::Result<()>;
    fn replay(&self) -> crate::Result<Box<dyn AnyReplay>>;
    fn copy(&self, new_seed: Option<u64>) -> Box<dyn AnyEnv>;
    fn save(&self) -> String;
    fn settings(&self) -> String;
    fn spaces<'py>(&self, py: Python<'py>) -> Spaces<'py>;
    fn shape(&self) -> Shape;
    fn progress(&self) -> Progress;
    fn action_mask(&self, mask: &mut [u8]);
    fn action_masks<'py>(&mut self, py: Python<'py>) -> PyResult<Object<'py>>;
    fn cells(&self) -> Vec<u8>;
    fn board<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>>;
    fn grid(&self) -> String;
    fn last_motion(&self) -> String;
    fn play(&self, request: &PlayRequest, policy: &Object<'_>) -> PyResult<Games>;
}

pub struct Single<G: Binding> {
    env: crate::Env<G>,
    /// Both are made on first use, which keeps `clone` cheap.
    observer: Option<Box<Observer>>,
    masks: Option<Box<Recycler>>,
}

impl<G: Binding> Single<G> {
    pub fn of(env: crate::Env<G>) -> Box<dyn AnyEnv> {
        Box::new(Self {
            env,
            observer: None,
            masks: None,
        })
    }

    pub fn load(py: Python<'_>, saved: &str) -> PyResult<Box<dyn AnyEnv>> {
        supervise_if_long(py, saved.len(), |control| crate::Env::load(saved, control)).map(Self::of)
    }

    /// Makes a `change`, and gives its result with the observation and the info. The arrays come
    /// first, so that a lack of memory leaves the game as it was.
    #[inline(always)]
    fn observe_after<'py, T>(
        &mut self,
        py: Python<'py>,
        change: impl FnOnce(&mut crate::Env<G>) -> PyResult<T>,
    ) -> PyResult<(T, Observed<'py>)> {
        let observer = match &mut self.observer {
            Some(observer) => observer,
            none => none.insert(Observer::single(py, &self.env.referee.game)?.into()),
        };
        let mut observation = observer.next(py)?;
        let changed = change(&mut self.env)?;
        self.env.observe(observation.view());
        Ok((changed, observation.finish(py)?))
    }
}

impl<G: Binding> AnyEnv for Single<G> {
    fn step<'py>(
        &mut self,
        action: &Object<'py>,
        spawn: Option<Object<'py>>,
    ) -> PyResult<Bound<'py, PyTuple>> {
        let (py, game) = (action.py(), &self.env.referee.game);
        let last = game.shape().actions as u64 - 1;
        let action =
            G::action(integer("action", action, 0..=last, game.allowed_actions())? as usize);
        let (step, (observation, info)) = self.observe_after(py, |env| match spawn {
            None => Ok(env.step(action)?),
            Some(spawn) => {
                with_chooser(&spawn, env.shape().size, |it| env.step_choosing(action, it))
            }
        })?;
        let (reward, terminated, truncated) = (step.reward, step.terminated, step.truncated);
        (observation, reward, terminated, truncated, info).into_pyobject(py)
    }

    fn reset<'py>(
        &mut self,
        py: Python<'py>,
        seed: Option<u64>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Observed<'py>> {
        let game = &self.env.referee.game;
        let (mut board, mut score, mut task) = (None, 0, game.task());
        if let Some(options) = options {
            (board, score) = resets::start(game, options)?;
            task = G::read_tasks(options, None)?.map_or(task, |retask| retask(0, task));
        }
        let board = board.as_ref();
        let reset = Reset { seed, board, score };
        Ok((self.observe_after(py, |env| Ok(env.reset_to(task, reset)?))?).1)
    }

    fn observe<'py>(&mut self, py: Python<'py>) -> PyResult<Observed<'py>> {
        Ok(self.observe_after(py, |_| Ok(()))?.1)
    }

    fn set_start_boards(&mut self, given: CurriculumArguments<'_>) -> PyResult<()> {
        let curriculum = given.read(&self.env.referee.game)?;
        Ok(self.env.set_curriculum(curriculum)?)
    }

    fn record(&mut self) {
        self.env.record();
    }

    fn can_undo(&self) -> bool {
        self.env.can_undo()
    }

    fn undo(&mut self) -> crate::Result<()> {
        self.env.undo()
    }

    fn replay(&self) -> crate::Result<Box<dyn AnyReplay>> {
        Ok(Box::new(self.env.replay()?))
    }

    fn copy(&self, new_seed: Option<u64>) -> Box<dyn AnyEnv> {
        Self::of(new_seed.map_or_else(|| self.env.clone(), |seed| self.env.reseeded(seed)))
    }

    fn save(&self) -> String {
        self.env.to_json()
    }

    fn settings(&self) -> String {
        json::write(self.env.settings())
    }

    fn spaces<'py>(&self, py: Python<'py>) -> Spaces<'py> {
        outputs::spaces(py, &self.env.referee.game)
    }

    fn shape(&self) -> Shape {
        self.env.shape()
    }

    fn progress(&self) -> Progress {
        Progress {
            score: self.env.score(),
            ..self.env.block.progress(0)
        }
    }

    fn action_mask(&self, mask: &mut [u8]) {
        self.env.action_mask(mask);
    }

    fn action_masks<'py>(&mut self, py: Python<'py>) -> PyResult<Object<'py>> {
        let new = || Recycler::new(vec![self.env.shape().actions], Dtype::Bool).into();
        let mut mask = self.masks.get_or_insert_with(new).next(py)?;
        self.env.action_mask(mask.items());
        Ok(mask.into_any())
    }

    fn cells(&self) -> Vec<u8> {
        G::cells(&self.env.board()).into()
    }

    fn board<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let values = self.cells().into_iter().map(G::value);
        Output::collect(py, &self.shape().size.axes(), values)
    }

    fn grid(&self) -> String {
        self.env.board().to_string()
    }

    fn last_motion(&self) -> String {
        G::last_motion(&self.env)
    }

    fn play(&self, request: &PlayRequest, policy: &Object<'_>) -> PyResult<Games> {
        request.play_policy(&self.env, policy)
    }
}

impl Env {
    /// For what only one game has.
    pub fn read_as<G: Binding, R>(&self, read: impl FnOnce(&crate::Env<G>) -> R) -> PyResult<R> {
        let read = self.0.with(|env| {
            (env as &dyn Any)
                .downcast_ref()
                .map(|it: &Single<G>| read(&it.env))
        })?;
        read.ok_or_else(|| PyTypeError::new_err(format!("this serves {} only", G::NAME)))
    }

    /// An object of `original`'s class and with its attributes, that holds `env`. With a `seed`, it
    /// gets an `np_random` of its own, to be built from that.
    pub fn like<'py>(
        original: &Bound<'py, Self>,
        env: Box<dyn AnyEnv>,
        seed: Option<u64>,
    ) -> PyResult<Bound<'py, Self>> {
        let (py, class) = (original.py(), original.get_type());
        let copy = class
            .call_method1(intern!(py, "__new__"), (&class,))?
            .cast_into::<Self>()?;
        copy.get().0.set(env)?;
        (copy.get())._expect_spawn(original.get().0.has_spawn.load(Relaxed));
        let attributes = (copy.getattr(intern!(py, "__dict__"))?).cast_into::<PyDict>()?;
        let originals = (original.getattr(intern!(py, "__dict__"))?).cast_into::<PyDict>()?;
        attributes.update(originals.as_mapping())?;
        if let Some(seed) = seed {
            attributes.set_item(intern!(py, "_np_random_seed"), seed)?;
            if attributes.contains(intern!(py, "_np_random"))? {
                attributes.del_item(intern!(py, "_np_random"))?;
            }
        }
        Ok(copy)
    }
}

#[pymethods]
impl Env {
    /// Takes any arguments, since they are for the subclass's `__init__`.
    #[new]
    #[pyo3(signature = (*_args, **_kwargs), text_signature = "(*args, **kwargs)")]
    fn new(_args: &Bound<'_, PyTuple>, _kwargs: Option<&Bound<'_, PyDict>>) -> Self {
        Self(State::unset())
    }

    fn _start(&self, settings: &GameSettings, record: &Object<'_>) -> PyResult<()> {
        let mut env = settings.0.single()?;
        if flag("record", record)? {
            env.record();
        }
        self.0.set(env)
    }

    fn _load(&self, py: Python<'_>, game: &str, saved: &str) -> PyResult<()> {
        self.0.set((games::named(game)?.load_env)(py, saved)?)
    }

    fn _save(&self) -> PyResult<String> {
        Ok(check_save_length(self.0.with(|env| env.save())?)?)
    }

    /// The settings, as a save has them.
    fn _settings(&self) -> PyResult<String> {
        self.0.with(|env| env.settings())
    }

    fn _spaces<'py>(&self, py: Python<'py>) -> PyResult<Spaces<'py>> {
        self.0.with(|env| env.spaces(py))
    }

    fn _expect_spawn(&self, has_spawn: bool) {
        self.0.has_spawn.store(has_spawn, Relaxed);
    }

    fn _watch(&self, watched: bool) {
        self.0.watch(watched);
    }

    fn _record(&self) -> PyResult<()> {
        self.0.with(AnyEnv::record)
    }

    fn _can_undo(&self) -> PyResult<bool> {
        self.0.with(|env| env.can_undo())
    }

    fn _undo(&self) -> PyResult<()> {
        Ok(self.0.with(AnyEnv::undo)??)
    }

    /// As JSON: what the last step did, or null.
    fn _last_motion(&self) -> PyResult<String> {
        self.0.with(|env| env.last_motion())
    }

    /// The board as uint8: exponents, or kinds.
    fn _cells<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        self.0
            .with(|env| Output::collect(py, &env.shape().size.axes(), env.cells()))?
    }

    /// The board as text.
    fn _grid(&self) -> PyResult<String> {
        self.0.with(|env| env.grid())
    }

    /// The current observation and info.
    fn _observe<'py>(&self, py: Python<'py>) -> PyResult<Observed<'py>> {
        self.0.with(|env| env.observe(py))?
    }

    fn _reset<'py>(
        slf: &Bound<'py, Self>,
        seed: Option<&Object<'py>>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Observed<'py>> {
        let seed = seed.map(|seed| arguments::seed("seed", seed)).transpose()?;
        slf.get()
            .0
            .change(slf, |env| env.reset(slf.py(), seed, options))
    }

    fn _set_start_boards<'py>(
        &self,
        boards: Object<'py>,
        probability: Object<'py>,
        weights: Option<Vec<f64>>,
        encoding: Object<'py>,
    ) -> PyResult<()> {
        let given = CurriculumArguments {
            boards,
            probability,
            weights,
            encoding,
        };
        self.0.with(|env| env.set_start_boards(given))?
    }

    /// Play one action. In 2048 they are 0 (up), 1 (right), 2 (down) and 3 (left).
    ///
    /// Returns `(observation, reward, terminated, truncated, info)`. After the episode's end it
    /// raises `gymnasium.error.ResetNeeded`.
    fn step<'py>(slf: &Bound<'py, Self>, action: &Object<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let spawn = slf.get().0.spawn(slf)?;
        slf.get().0.change(slf, |env| env.step(action, spawn))
    }

    /// The current observation, as `step` and `reset` give it.
    fn observation<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        Ok(self._observe(py)?.0)
    }

    /// A bool array with an entry for each action: whether it is legal.
    fn action_masks<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        self.0.with(|env| env.action_masks(py))?
    }

    /// The legal actions, as a list.
    fn legal_actions(&self) -> PyResult<Vec<usize>> {
        self.0.with(|env| {
            let mut mask = vec![0; env.shape().actions];
            env.action_mask(&mut mask);
            (0..mask.len())
                .filter(|&action| mask[action] != 0)
                .collect()
        })
    }

    /// The same position with a new random stream, for search.
    ///
    /// The seed is required: a search over exact copies would see what is coming.
    fn clone<'py>(slf: &Bound<'py, Self>, seed: &Object<'py>) -> PyResult<Bound<'py, Self>> {
        let seed = Some(arguments::seed("seed", seed)?);
        Self::like(slf, slf.get().0.with(|env| env.copy(seed))?, seed)
    }

    fn __copy__<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, Self>> {
        Self::like(slf, slf.get().0.with(|env| env.copy(None))?, None)
    }

    /// A new int64 array `(rows, columns)`: the tiles' values with 0 for an empty cell, or in
    /// match-3 the kinds.
    #[getter]
    fn board<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        self.0.with(|env| env.board(py))?
    }

    /// The episode's score.
    #[getter]
    fn score(&self) -> PyResult<i64> {
        self.0.with(|env| env.progress().score)
    }

    /// The legal moves made in this episode.
    #[getter]
    fn moves(&self) -> PyResult<u64> {
        self.0.with(|env| env.progress().moves)
    }

    /// Whether the episode has terminated or been truncated.
    #[getter]
    fn done(&self) -> PyResult<bool> {
        self.0.with(|env| env.progress().done)
    }

    /// Whether the episode began from a position given to `set_start_boards`.
    #[getter(from_start_board)]
    fn is_from_start_board(&self) -> PyResult<bool> {
        self.0.with(|env| env.progress().from_start_board)
    }

    /// The index of the position of `set_start_boards` that the episode began from, or -1.
    #[getter]
    fn start_board_index(&self) -> PyResult<i64> {
        self.0
            .with(|env| env.progress().start_board_index.map_or(-1, i64::from))
    }
}
