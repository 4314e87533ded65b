//! The native base of `VecGame2048`.

mod reports;
mod resets;

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use super::arguments::{choice, integer, optional_integer, shown_shape};
use super::arrays::{Dtype, Output, Recycler};
use super::guarded::Guarded;
use super::integers::Integers;
use super::observer::{self, Space};
use super::settings::settings;
use super::single::{ACTIONS, Game};
use super::watched::Watched;
use super::{detach_if_long, positions};
use crate::batch::{MAX_GAMES, MAX_THREADS};
use crate::memory;
use crate::{Action, Autoreset, Buffers, Outputs, Settings, VecGame2048, VecSettings};
use reports::{Reporter, blank_info};
use resets::{Arguments, Resets};

/// By the values of Gymnasium's enum.
const AUTORESET_MODES: [(&str, Autoreset); 3] = [
    ("NextStep", Autoreset::NextStep),
    ("SameStep", Autoreset::SameStep),
    ("Disabled", Autoreset::Disabled),
];

/// The engine's side of `VecGame2048`.
#[pyclass(subclass, frozen, module = "game2048._core")]
pub struct Batch(Guarded<State>, Watched);

struct State {
    envs: VecGame2048,
    copy: bool,
    actions: Vec<Action>,
    rewards: Recycler,
    terminated: Recycler,
    truncated: Recycler,
    reporter: Reporter,
    /// Under `same_step`: for `final_obs` and `final_info`, and for their mask.
    finals: Option<(Reporter, Recycler)>,
    blank_info: Py<PyDict>,
}

impl State {
    fn new(py: Python<'_>, envs: VecGame2048, copy: bool) -> PyResult<Self> {
        let games = envs.num_envs();
        let column = |dtype| Recycler::new(vec![games], dtype);
        let reporter = |overwrite| Reporter::new(games, envs.settings(), overwrite);
        let mut everyone = Output::zeros(py, &[games], Dtype::Bool)?;
        everyone.items().fill(true);
        let everyone = everyone.into_any();
        everyone.call_method1("setflags", (false,))?;
        Ok(Self {
            copy,
            actions: vec![Action::Up; games],
            rewards: column(Dtype::Float32),
            terminated: column(Dtype::Bool),
            truncated: column(Dtype::Bool),
            reporter: reporter(!copy),
            finals: (envs.vec_settings.autoreset == Autoreset::SameStep)
                .then(|| (reporter(false), column(Dtype::Bool))),
            blank_info: blank_info(&everyone)?.unbind(),
            envs,
        })
    }

    fn cells(&self) -> usize {
        self.envs.num_envs() * self.envs.settings().size.cells()
    }

    /// Refuses work that would copy each game, into this many bytes and more for each cell.
    fn check_room(&self, what: &str, per_game: usize, per_cell: usize) -> PyResult<()> {
        let bytes =
            self.envs.num_envs() as u64 * per_game as u64 + self.cells() as u64 * per_cell as u64;
        Ok(memory::check_room(
            format_args!("{what} {} games", self.envs.num_envs()),
            bytes,
        )?)
    }

    fn step<'py>(&mut self, actions: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyTuple>> {
        let (py, cells) = (actions.py(), self.cells());
        let actions = Integers::new("actions", actions)?;
        if actions.shape() != [self.actions.len()] {
            return Err(actions.wrong_shape(shown_shape(&[self.actions.len()])));
        }
        actions.write(&mut self.actions, 3, ACTIONS, |action| {
            Action::wrapping(action as u8)
        })?;

        // Everything is allocated first, so that a lack of memory leaves the games as they were.
        let mut rewards = self.rewards.next(py)?;
        let (mut terminated, mut truncated) = (self.terminated.next(py)?, self.truncated.next(py)?);
        let mut report = self.reporter.report(py)?;
        let mut finals = match &mut self.finals {
            Some((reporter, ended)) => Some((reporter.report(py)?, ended.next(py)?)),
            None => None,
        };

        let (envs, actions) = (&mut self.envs, &self.actions);
        let columns = (rewards.items(), terminated.items(), truncated.items());
        let (mut sheet, mut final_sheet) = (
            report.sheet(),
            finals.as_mut().map(|(report, _)| report.sheet()),
        );
        detach_if_long(py, cells, move || {
            let (rewards, terminated, truncated) = columns;
            let (view, final_view) = (sheet.view(), final_sheet.as_mut().map(|sheet| sheet.view()));
            envs.step(
                actions,
                Outputs {
                    rewards,
                    terminated,
                    truncated,
                    view,
                    final_view,
                },
            )?;
            std::iter::once(sheet)
                .chain(final_sheet)
                .for_each(|sheet| sheet.encode(envs));
            crate::Result::Ok(())
        })?;

        let info = self.blank_info.bind(py).copy()?;
        let observation = report.finish(&info)?;
        if let Some((report, mut ended)) = finals {
            let ends = terminated.items::<u8>().iter().zip(truncated.items::<u8>());
            for (ended, (terminated, truncated)) in ended.items::<u8>().iter_mut().zip(ends) {
                *ended = *terminated | *truncated;
            }
            let (ended, final_info) = (ended.into_any(), self.blank_info.bind(py).copy()?);
            reports::set_masks(&final_info, &ended)?;
            info.set_item(intern!(py, "final_obs"), report.finish(&final_info)?)?;
            info.set_item(intern!(py, "_final_obs"), &ended)?;
            info.set_item(intern!(py, "final_info"), final_info)?;
            info.set_item(intern!(py, "_final_info"), ended)?;
        }
        (
            observation,
            rewards.into_any(),
            terminated.into_any(),
            truncated.into_any(),
            info,
        )
            .into_pyobject(py)
    }
}

/// Refuses a batch unless its state and two steps' outputs fit in memory.
fn check_room_for_batch(games: usize, settings: &Settings, autoreset: Autoreset) -> PyResult<()> {
    let presentation = &settings.presentation;
    let item_bytes = match observer::layout(&[], settings.size, presentation).1 {
        Dtype::Int64 => 8,
        Dtype::Float32 => 4,
        _ => 1,
    };
    let reports = if autoreset == Autoreset::SameStep {
        4
    } else {
        2
    };
    let report_bytes = presentation.obs.length(settings.size) * item_bytes + 32;
    let bytes = 64 + 2 * settings.size.cells() + reports * report_bytes;
    let what = format_args!("num_envs={games} with these settings");
    Ok(memory::check_room(what, games as u64 * bytes as u64)?)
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

    fn _setup(&self, arguments: &Bound<'_, PyAny>) -> PyResult<()> {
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
        let (settings, copy) = (
            settings(arguments)?,
            super::arguments::flag("copy", &get("copy")?)?,
        );
        check_room_for_batch(games, &settings, vec_settings.autoreset)?;
        let py = arguments.py();
        let envs = detach_if_long(py, games * settings.size.cells(), || {
            VecGame2048::new(games, settings, vec_settings)
        })?;
        self.0.set(State::new(py, envs, copy)?)
    }

    fn _load(&self, py: Python<'_>, saved: (String, bool)) -> PyResult<()> {
        let (text, copy) = saved;
        memory::check_room("loading this batch", 2 * text.len() as u64)?;
        self.0
            .set(State::new(py, VecGame2048::from_json(&text)?, copy)?)
    }

    fn _save(&self) -> PyResult<(String, bool)> {
        self.0.with(|state| {
            state.check_room("saving", 1000, 12)?;
            Ok((state.envs.to_json(), state.copy))
        })
    }

    fn _copy_into(&self, py: Python<'_>, other: &Self) -> PyResult<()> {
        other.0.set(self.0.with(|state| {
            state.check_room("copying", 70, 3)?;
            State::new(py, state.envs.clone(), state.copy)
        })?)
    }

    fn _space<'py>(&self, py: Python<'py>) -> PyResult<Space<'py>> {
        self.0
            .with(|state| Ok(observer::space(py, state.envs.settings())))
    }

    /// Copies of the games, as objects like `template`.
    fn _games<'py>(&self, template: &Bound<'py, Game>) -> PyResult<Vec<Bound<'py, Game>>> {
        self.0.with(|state| {
            state.check_room("making an object of each of", 1200, 12)?;
            let games = (0..state.envs.num_envs()).map(|index| state.envs.game(index));
            games
                .map(|game| Game::like_seeded(template, game.clone(), game.block.seeds[0]))
                .collect()
        })
    }

    /// Takes back what `_games` gave out.
    fn _set_games(&self, games: Vec<Bound<'_, Game>>) -> PyResult<()> {
        let games: Vec<_> = games
            .iter()
            .map(|game| game.get().read(Clone::clone))
            .collect::<PyResult<_>>()?;
        self.0.with(|state| Ok(state.envs.set_games(&games)?))
    }

    /// Gives the observations, the info, and the first game's seed if any was given.
    #[pyo3(signature = (seed, reset_mask=None, board=None, exponents=None, score=None))]
    fn _reset<'py>(
        &self,
        py: Python<'py>,
        seed: Option<&Bound<'py, PyAny>>,
        reset_mask: Option<&Bound<'py, PyAny>>,
        board: Option<&Bound<'py, PyAny>>,
        exponents: Option<&Bound<'py, PyAny>>,
        score: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyDict>, Option<u64>)> {
        self.0.with(|state| {
            let (cells, envs) = (state.cells(), &mut state.envs);
            let resets = Resets::new(
                envs.num_envs(),
                envs.settings().size,
                Arguments {
                    seed,
                    reset_mask,
                    board,
                    exponents,
                    score,
                },
            )?;
            let mut report = state.reporter.report(py)?;
            let mut sheet = report.sheet();
            detach_if_long(py, cells, || {
                envs.reset(resets.iter())?;
                envs.observe(sheet.view());
                sheet.encode(envs);
                crate::Result::Ok(())
            })?;
            let info = state.blank_info.bind(py).copy()?;
            Ok((report.finish(&info)?, info, resets.first_seed()))
        })
    }

    /// Play one move in each game: 0 (up), 1 (right), 2 (down) or 3 (left).
    ///
    /// Returns `(observations, rewards, terminated, truncated, info)`. If it raises, no game
    /// has moved.
    fn step<'py>(
        slf: &Bound<'py, Self>,
        actions: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyTuple>> {
        let stepped = slf.get().0.with(|state| state.step(actions))?;
        slf.get().1.notify(slf).map(|()| stepped)
    }

    /// A bool array `(num_envs, 4)`: which moves change each board.
    fn action_masks<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.0.with(|State { envs, .. }| {
            let mut masks = Output::zeros(py, &[envs.num_envs(), 4], Dtype::Bool)?;
            envs.action_masks(masks.masks());
            Ok(masks.into_any())
        })
    }

    /// A uniformly random legal action for each game, as int64; 0 where none is legal.
    ///
    /// The draws come from a stream of their own, which `reset(seed=...)` seeds.
    fn sample_actions<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.0.with(|State { envs, .. }| {
            column(
                py,
                Dtype::Int64,
                envs.num_envs(),
                envs.sample_actions()
                    .into_iter()
                    .map(|action| action as i64),
            )
        })
    }

    fn _set_start_boards(
        &self,
        boards: &Bound<'_, PyAny>,
        probability: &Bound<'_, PyAny>,
    ) -> PyResult<()> {
        self.0.with(|State { envs, .. }| {
            Ok(envs.set_start_boards(positions::curriculum(
                boards,
                probability,
                envs.settings().size,
            )?)?)
        })
    }

    /// The tiles' values as a new int64 array `(num_envs, rows, columns)`.
    #[getter]
    fn boards<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.0.with(|State { envs, .. }| {
            let (rows, columns) = envs.settings().size.into();
            positions::values(
                py,
                &[envs.num_envs(), rows, columns],
                &Buffers::new(envs).exponents,
            )
        })
    }

    /// The episodes' scores as a new int64 array `(num_envs,)`.
    #[getter]
    fn scores<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.0
            .with(|State { envs, .. }| column(py, Dtype::Int64, envs.num_envs(), envs.scores()))
    }

    /// A bool array `(num_envs,)`: which episodes began from a position of `set_start_boards`.
    #[getter(from_start_board)]
    fn is_from_start_board<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.0.with(|State { envs, .. }| {
            column(py, Dtype::Bool, envs.num_envs(), envs.is_from_start_board())
        })
    }
}

fn column<T: super::arrays::Item>(
    py: Python<'_>,
    dtype: Dtype,
    length: usize,
    items: impl Iterator<Item = T>,
) -> PyResult<Bound<'_, PyAny>> {
    let mut column = Output::zeros(py, &[length], dtype)?;
    column
        .items()
        .iter_mut()
        .zip(items)
        .for_each(|(out, item)| *out = item);
    Ok(column.into_any())
}
