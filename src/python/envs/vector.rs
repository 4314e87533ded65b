//! The native base of `VecGame2048` and the other batches.

use std::any::Any;
use std::sync::atomic::Ordering::Relaxed;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use super::spawn::with_chooser;
use super::state::{State, in_use};
use super::{Env, GameSettings, Single};
use crate::env::MAX_GAMES;
use crate::python::Object;
use crate::python::arguments::boards::CurriculumArguments;
use crate::python::arguments::resets::Resets;
use crate::python::arguments::{self, Integers, choice, flag, integer, shown_shape};
use crate::python::arrays::{Dtype, Output, Recycler};
use crate::python::games::{self, Binding};
use crate::python::outputs::{self, Observed, Observer, Spaces};
use crate::python::statics::intern;
use crate::python::supervise::{detach_if_long, supervise_if_long};
use crate::{Autoreset, Outputs, VecSettings, json};

/// By the values of Gymnasium's enum.
const AUTORESET_MODES: [(&str, Autoreset); 3] = [
    ("NextStep", Autoreset::NextStep),
    ("SameStep", Autoreset::SameStep),
    ("Disabled", Autoreset::Disabled),
];

/// Roughly the bytes that a copy of one game takes, as so many and so many more for each cell.
/// Work that copies every game is refused unless that much memory is free.
type Footprint = (u64, u64);
/// Its JSON, which stands once in Rust and once in Python, and the structs that it is made from.
const AS_TEXT: Footprint = (1000, 12);
/// Its lane in a second batch, with that batch's outputs.
const AS_LANE: Footprint = (270, 3);
/// A Python object with its `__dict__` and its engine.
const AS_OBJECT: Footprint = (1500, 12);

/// The engine's side of a batch.
#[pyclass(subclass, frozen, module = "game2048._core")]
pub struct VecEnv(State<dyn AnyVecEnv>);

/// A batch of any kind of game. The methods of [`VecEnv`] say what these do.
pub trait AnyVecEnv: Any + Send {
    fn step<'py>(
        &mut self,
        actions: &Object<'py>,
        spawn: Option<Object<'py>>,
    ) -> PyResult<Bound<'py, PyTuple>>;
    fn reset<'py>(
        &mut self,
        seed: Option<&Object<'py>>,
        options: &Bound<'py, PyDict>,
    ) -> PyResult<(Observed<'py>, Option<u64>)>;
    fn set_start_boards(&mut self, given: CurriculumArguments<'_>) -> PyResult<()>;
    fn sample_actions<'py>(&mut self, py: Python<'py>) -> PyResult<Object<'py>>;
    fn action_masks<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>>;
    fn boards<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>>;
    fn scores<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>>;
    fn is_from_start_board<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>>;
    fn start_board_indices<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>>;
    fn settings(&self) -> String;
    fn spaces<'py>(&self, py: Python<'py>) -> Spaces<'py>;
    fn save(&self, py: Python<'_>) -> PyResult<(String, bool)>;
    fn copy(&self, py: Python<'_>) -> PyResult<Box<dyn AnyVecEnv>>;
    fn games<'py>(
        &self,
        template: &Bound<'py, Env>,
        count: usize,
    ) -> PyResult<(Vec<Bound<'py, Env>>, u64)>;
    fn set_games(&mut self, games: &[Bound<'_, Env>], revision: u64) -> PyResult<()>;
}

/// The games, with the arrays that their steps and resets fill.
pub struct Batch<G: Binding> {
    envs: crate::VecEnv<G>,
    /// The argument `copy`.
    copies_observations: bool,
    /// Counts the changes to the games, so that stale copies of them are not taken back.
    revision: u64,
    actions: Vec<G::Action>,
    rewards: Recycler,
    terminated: Recycler,
    truncated: Recycler,
    observer: Observer,
    /// Under `same_step`: for `final_obs` and `final_info`, and for their mask.
    finals: Option<(Observer, Recycler)>,
}

impl<G: Binding> Batch<G> {
    fn of(py: Python<'_>, envs: crate::VecEnv<G>, copy: bool) -> PyResult<Box<dyn AnyVecEnv>> {
        let games = envs.num_envs();
        let column = |dtype| Recycler::new(vec![games], dtype);
        let observer = |overwrite| Observer::batch(py, &envs.referee.game, games, overwrite);
        Ok(Box::new(Self {
            copies_observations: copy,
            revision: 0,
            actions: vec![G::Action::default(); games],
            rewards: column(Dtype::Float32),
            terminated: column(Dtype::Bool),
            truncated: column(Dtype::Bool),
            observer: observer(!copy)?,
            finals: match envs.vec_settings.autoreset {
                Autoreset::SameStep => Some((observer(false)?, column(Dtype::Bool))),
                _ => None,
            },
            envs,
        }))
    }

    pub fn start(
        py: Python<'_>,
        settings: G::Settings,
        games: usize,
        vec_settings: VecSettings,
        copy: bool,
    ) -> PyResult<Box<dyn AnyVecEnv>> {
        let sample = crate::VecEnv::<G>::new(1, settings.clone(), vec_settings)?;
        sample.check_room_for(games)?;
        let start = || crate::VecEnv::new(games, settings, vec_settings);
        Self::of(
            py,
            detach_if_long(py, games * sample.shape().size.cells(), start)?,
            copy,
        )
    }

    pub fn load(py: Python<'_>, (text, copy): (String, bool)) -> PyResult<Box<dyn AnyVecEnv>> {
        /// The least that a game takes in the text.
        const GAME_BYTES: usize = 256;
        let load = |control: &_| crate::VecEnv::load(&text, control);
        Self::of(
            py,
            supervise_if_long(py, text.len() / GAME_BYTES, load)?,
            copy,
        )
    }

    fn cells(&self) -> usize {
        self.envs.num_envs() * self.envs.shape().size.cells()
    }

    fn check_room(&self, work: &str, (per_game, per_cell): Footprint) -> crate::Result<()> {
        let games = self.envs.num_envs();
        let bytes = games as u64 * per_game + self.cells() as u64 * per_cell;
        crate::memory::check_room(format_args!("{work} {games} games"), bytes)
    }
}

impl<G: Binding> AnyVecEnv for Batch<G> {
    fn step<'py>(
        &mut self,
        actions: &Object<'py>,
        spawn: Option<Object<'py>>,
    ) -> PyResult<Bound<'py, PyTuple>> {
        let (py, cells, game) = (actions.py(), self.cells(), &self.envs.referee.game);
        let actions = Integers::new("actions", actions)?;
        if actions.shape() != [self.actions.len()] {
            return Err(actions.wrong_shape(shown_shape(&[self.actions.len()])));
        }
        let (last, narrow) = (game.shape().actions as u64 - 1, |action| {
            G::action(action as usize)
        });
        let (out, workers) = (&mut self.actions, &mut self.envs.workers);
        actions.write_in_parallel(out, last, &game.allowed_actions(), narrow, workers)?;

        // Everything is allocated first, so that a lack of memory leaves the games as they were.
        let mut rewards = self.rewards.next(py)?;
        let (mut terminated, mut truncated) = (self.terminated.next(py)?, self.truncated.next(py)?);
        let mut observation = self.observer.next(py)?;
        let mut finals = match &mut self.finals {
            Some((observer, ended)) => Some((observer.next(py)?, ended.next(py)?)),
            None => None,
        };

        let outputs = Outputs {
            rewards: rewards.items(),
            terminated: terminated.items(),
            truncated: truncated.items(),
            view: observation.view(),
            final_view: finals.as_mut().map(|(observation, _)| observation.view()),
        };
        let (envs, actions) = (&mut self.envs, &self.actions);
        match spawn {
            None => detach_if_long(py, cells, move || envs.step(actions, outputs))?,
            Some(spawn) => with_chooser(&spawn, envs.shape().size, |chooser| {
                envs.step_choosing(actions, outputs, chooser)
            })?,
        }
        self.revision += 1;

        let (observations, info) = observation.finish(py)?;
        if let Some((observation, mut ended)) = finals {
            let ends = terminated.items::<u8>().iter().zip(truncated.items::<u8>());
            for (ended, (terminated, truncated)) in ended.items::<u8>().iter_mut().zip(ends) {
                *ended = *terminated | *truncated;
            }
            let (ended, (final_observations, final_info)) =
                (ended.into_any(), observation.finish(py)?);
            self.observer.restrict(&final_info, &ended)?;
            info.set_item(intern!(py, "final_obs"), final_observations)?;
            info.set_item(intern!(py, "_final_obs"), &ended)?;
            info.set_item(intern!(py, "final_info"), final_info)?;
            info.set_item(intern!(py, "_final_info"), ended)?;
        }
        let [rewards, terminated, truncated] =
            [rewards, terminated, truncated].map(Output::into_any);
        (observations, rewards, terminated, truncated, info).into_pyobject(py)
    }

    fn reset<'py>(
        &mut self,
        seed: Option<&Object<'py>>,
        options: &Bound<'py, PyDict>,
    ) -> PyResult<(Observed<'py>, Option<u64>)> {
        let (py, cells, envs) = (options.py(), self.cells(), &mut self.envs);
        let resets = Resets::new(&envs.referee.game, envs.num_envs(), seed, options)?;
        let tasks = G::read_tasks(options, Some(envs.num_envs()))?.map_or(Vec::new(), |retask| {
            Vec::from_iter(resets.iter().map(|(game, _)| retask(game, envs.task(game))))
        });
        let each = (resets.iter().enumerate())
            .map(|(index, (game, reset))| (game, tasks.get(index).copied(), reset));
        let mut observation = self.observer.next(py)?;
        let view = observation.view();
        detach_if_long(py, cells, || {
            envs.reset_to(each).map(|()| envs.observe(view))
        })?;
        self.revision += 1;
        Ok((observation.finish(py)?, resets.first_seed()))
    }

    fn set_start_boards(&mut self, given: CurriculumArguments<'_>) -> PyResult<()> {
        let curriculum = given.read(&self.envs.referee.game)?;
        self.revision += 1;
        Ok(self.envs.set_curriculum(curriculum)?)
    }

    fn sample_actions<'py>(&mut self, py: Python<'py>) -> PyResult<Object<'py>> {
        let actions = self.envs.sample_actions().into_iter();
        Output::collect(
            py,
            &[self.envs.num_envs()],
            actions.map(|action| action.into() as i64),
        )
    }

    fn action_masks<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let shape = [self.envs.num_envs(), self.envs.shape().actions];
        let mut masks = Output::zeros(py, &shape, Dtype::Bool)?;
        self.envs.action_masks(masks.items());
        Ok(masks.into_any())
    }

    fn boards<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let [rows, columns] = self.envs.shape().size.axes();
        let values = self.envs.cells().into_iter().map(G::value);
        Output::collect(py, &[self.envs.num_envs(), rows, columns], values)
    }

    fn scores<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        Output::collect(py, &[self.envs.num_envs()], self.envs.scores())
    }

    fn is_from_start_board<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        Output::collect(py, &[self.envs.num_envs()], self.envs.is_from_start_board())
    }

    fn start_board_indices<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let indices = self
            .envs
            .start_board_indices()
            .map(|index| index.map_or(-1, i64::from));
        Output::collect(py, &[self.envs.num_envs()], indices)
    }

    fn settings(&self) -> String {
        json::write(self.envs.settings())
    }

    fn spaces<'py>(&self, py: Python<'py>) -> Spaces<'py> {
        outputs::spaces(py, &self.envs.referee.game)
    }

    fn save(&self, py: Python<'_>) -> PyResult<(String, bool)> {
        self.check_room("saving", AS_TEXT)?;
        let envs = &self.envs;
        let text = supervise_if_long(py, envs.num_envs(), |control| envs.save(control))?;
        Ok((text, self.copies_observations))
    }

    fn copy(&self, py: Python<'_>) -> PyResult<Box<dyn AnyVecEnv>> {
        self.check_room("copying", AS_LANE)?;
        Self::of(py, self.envs.clone(), self.copies_observations)
    }

    fn games<'py>(
        &self,
        template: &Bound<'py, Env>,
        count: usize,
    ) -> PyResult<(Vec<Bound<'py, Env>>, u64)> {
        if count > 1 {
            self.check_room("making an object of each of", AS_OBJECT)?;
        }
        let game = |index| {
            template.py().check_signals()?;
            let env = Single::of(self.envs.game(index));
            let seed = env.progress().seed;
            Env::like(template, env, Some(seed))
        };
        let games = (0..count.min(self.envs.num_envs())).map(game);
        Ok((games.collect::<PyResult<_>>()?, self.revision))
    }

    fn set_games(&mut self, games: &[Bound<'_, Env>], revision: u64) -> PyResult<()> {
        let mut changed = Vec::new();
        for (index, game) in games.iter().enumerate() {
            let if_changed = |env: &crate::Env<G>| env.has_changed().then(|| (index, env.clone()));
            changed.extend(game.get().read_as(if_changed)?);
        }
        if !changed.is_empty() {
            if revision != self.revision {
                return Err(in_use());
            }
            self.envs.set_games(&changed)?;
            self.revision += 1;
        }
        Ok(())
    }
}

impl VecEnv {
    /// For what only one game has.
    pub fn read_as<G: Binding, R>(&self, read: impl FnOnce(&crate::VecEnv<G>) -> R) -> PyResult<R> {
        let read = self.0.with(|envs| {
            let batch: Option<&Batch<G>> = (envs as &dyn Any).downcast_ref();
            batch.map(|it| read(&it.envs))
        })?;
        read.ok_or_else(|| PyTypeError::new_err(format!("this serves {} only", G::NAME)))
    }
}

#[pymethods]
impl VecEnv {
    /// Takes any arguments, since they are for the subclass's `__init__`.
    #[new]
    #[pyo3(signature = (*_args, **_kwargs), text_signature = "(*args, **kwargs)")]
    fn new(_args: &Bound<'_, PyTuple>, _kwargs: Option<&Bound<'_, PyDict>>) -> Self {
        Self(State::unset())
    }

    fn _start(
        &self,
        settings: &GameSettings,
        num_envs: &Object<'_>,
        autoreset_mode: &Object<'_>,
        threads: &Object<'_>,
        copy: &Object<'_>,
    ) -> PyResult<()> {
        let allowed = format!("an integer from 1 to {MAX_GAMES}");
        let games = integer("num_envs", num_envs, 1..=MAX_GAMES as u64, allowed)? as usize;
        let vec_settings = VecSettings {
            autoreset: choice("autoreset_mode", autoreset_mode, &AUTORESET_MODES, "")?,
            threads: arguments::threads(threads)?,
            backend: None,
        };
        let (py, copy) = (copy.py(), flag("copy", copy)?);
        self.0.set(settings.0.batch(py, games, vec_settings, copy)?)
    }

    fn _load(&self, py: Python<'_>, game: &str, saved: (String, bool)) -> PyResult<()> {
        self.0.set((games::named(game)?.load_batch)(py, saved)?)
    }

    /// The games as JSON, and the argument `copy`.
    fn _save(&self, py: Python<'_>) -> PyResult<(String, bool)> {
        self.0.with(|envs| envs.save(py))?
    }

    /// The settings, as a save has them.
    fn _settings(&self) -> PyResult<String> {
        self.0.with(|envs| envs.settings())
    }

    fn _spaces<'py>(&self, py: Python<'py>) -> PyResult<Spaces<'py>> {
        self.0.with(|envs| envs.spaces(py))
    }

    fn _expect_spawn(&self, has_spawn: bool) {
        self.0.has_spawn.store(has_spawn, Relaxed);
    }

    fn _watch(&self, watched: bool) {
        self.0.watch(watched);
    }

    fn _copy_into(&self, py: Python<'_>, other: &Self) -> PyResult<()> {
        other.0.set(self.0.with(|envs| envs.copy(py))??)
    }

    /// Copies of the first `count` games, as objects like `template`, and the batch's revision.
    fn _games<'py>(
        &self,
        template: &Bound<'py, Env>,
        count: usize,
    ) -> PyResult<(Vec<Bound<'py, Env>>, u64)> {
        self.0.with(|envs| envs.games(template, count))?
    }

    /// Takes back those of `_games` that have changed. It fails if the batch has changed too.
    fn _set_games(&self, games: Vec<Bound<'_, Env>>, revision: u64) -> PyResult<()> {
        self.0.with(|envs| envs.set_games(&games, revision))?
    }

    /// Gives the observations with the info, and the first game's seed if any was given.
    fn _reset<'py>(
        &self,
        seed: Option<&Object<'py>>,
        options: &Bound<'py, PyDict>,
    ) -> PyResult<(Observed<'py>, Option<u64>)> {
        self.0.with(|envs| envs.reset(seed, options))?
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
        self.0.with(|envs| envs.set_start_boards(given))?
    }

    /// Play one action in each game. In 2048 they are 0 (up), 1 (right), 2 (down) and 3 (left).
    ///
    /// Returns `(observations, rewards, terminated, truncated, info)`. If it raises, no game
    /// has moved.
    fn step<'py>(slf: &Bound<'py, Self>, actions: &Object<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let spawn = slf.get().0.spawn(slf)?;
        slf.get().0.change(slf, |envs| envs.step(actions, spawn))
    }

    /// A bool array `(num_envs, actions)`: which actions are legal in each game.
    fn action_masks<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        self.0.with(|envs| envs.action_masks(py))?
    }

    /// A uniformly random legal action for each game, as int64; 0 where none is legal.
    ///
    /// The draws come from a stream of their own, which `reset(seed=...)` seeds.
    fn sample_actions<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        self.0.with(|envs| envs.sample_actions(py))?
    }

    /// Each game's `board`, in a new int64 array `(num_envs, rows, columns)`.
    #[getter]
    fn boards<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        self.0.with(|envs| envs.boards(py))?
    }

    /// The episodes' scores as a new int64 array `(num_envs,)`.
    #[getter]
    fn scores<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        self.0.with(|envs| envs.scores(py))?
    }

    /// A bool array `(num_envs,)`: which episodes began from a position of `set_start_boards`.
    #[getter(from_start_board)]
    fn is_from_start_board<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        self.0.with(|envs| envs.is_from_start_board(py))?
    }

    /// An int64 array `(num_envs,)`: the index of that position, or -1 where there is none.
    #[getter]
    fn start_board_index<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        self.0.with(|envs| envs.start_board_indices(py))?
    }
}
