//! A batch with the arrays that its steps and resets fill.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use super::arguments::shown_shape;
use super::arrays::{Dtype, Recycler};
use super::games::Binding;
use super::integers::Integers;
use super::reports::{Reporter, layout};
use super::resets::Resets;
use super::{Object, detach_if_long};
use crate::simd::WIDTH;
use crate::{Autoreset, Outputs, VecEnv, VecSettings, memory};

pub struct Stepper<G: Binding> {
    pub envs: VecEnv<G>,
    pub copy: bool,
    actions: Vec<G::Action>,
    rewards: Recycler,
    terminated: Recycler,
    truncated: Recycler,
    reporter: Reporter,
    /// Under `same_step`: for `final_obs` and `final_info`, and for their mask.
    finals: Option<(Reporter, Recycler)>,
}

impl<G: Binding> Stepper<G> {
    /// New games, unless their state and two steps' outputs would not fit in memory.
    pub fn start(
        py: Python<'_>,
        games: usize,
        settings: G::Settings,
        vec_settings: VecSettings,
        copy: bool,
    ) -> PyResult<Self> {
        let one = VecEnv::<G>::new(1, settings.clone(), vec_settings)?;
        let (shape, presentation) = (one.shape(), one.referee.game.presentation());
        let (axes, dtype) = layout(shape.size, &presentation);
        let masks = if presentation.mask_in_obs { 2 } else { 1 } * shape.actions;
        let report_bytes = axes.iter().product::<usize>() * dtype.bytes() + masks + 32;
        let reports = if vec_settings.autoreset == Autoreset::SameStep {
            4
        } else {
            2
        };
        let bytes = one.state_bytes() / WIDTH as u64 + (reports * report_bytes) as u64;
        memory::check_room(
            format_args!("num_envs={games} with these settings"),
            games as u64 * bytes,
        )?;
        let envs = detach_if_long(py, games * shape.size.cells(), || {
            VecEnv::new(games, settings, vec_settings)
        })?;
        Self::new(py, envs, copy)
    }

    pub fn new(py: Python<'_>, envs: VecEnv<G>, copy: bool) -> PyResult<Self> {
        let games = envs.num_envs();
        let column = |dtype| Recycler::new(vec![games], dtype);
        let reporter = |overwrite| Reporter::new(py, &envs.referee.game, games, overwrite);
        Ok(Self {
            copy,
            actions: vec![G::Action::default(); games],
            rewards: column(Dtype::Float32),
            terminated: column(Dtype::Bool),
            truncated: column(Dtype::Bool),
            reporter: reporter(!copy)?,
            finals: match envs.vec_settings.autoreset {
                Autoreset::SameStep => Some((reporter(false)?, column(Dtype::Bool))),
                _ => None,
            },
            envs,
        })
    }

    fn cells(&self) -> usize {
        self.envs.num_envs() * self.envs.shape().size.cells()
    }

    /// Refuses work that would copy each game, into this many bytes and more for each cell.
    pub fn check_room(&self, what: &str, per_game: u64, per_cell: u64) -> PyResult<()> {
        let games = self.envs.num_envs();
        let bytes = games as u64 * per_game + self.cells() as u64 * per_cell;
        Ok(memory::check_room(
            format_args!("{what} {games} games"),
            bytes,
        )?)
    }

    /// Gives the observations, the info, and the first game's seed if any was given.
    pub fn reset<'py>(
        &mut self,
        seed: Option<&Object<'py>>,
        options: &Bound<'py, PyDict>,
    ) -> PyResult<(Object<'py>, Bound<'py, PyDict>, Option<u64>)> {
        let (py, cells, envs) = (options.py(), self.cells(), &mut self.envs);
        let resets = Resets::new(&envs.referee.game, envs.num_envs(), seed, options)?;
        let mut report = self.reporter.report(py)?;
        let view = report.view();
        detach_if_long(py, cells, || {
            envs.reset(resets.iter()).map(|()| envs.observe(view))
        })?;
        let (observations, info) = report.finish(py, None)?;
        Ok((observations, info, resets.first_seed()))
    }

    pub fn step<'py>(&mut self, actions: &Object<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let (py, cells) = (actions.py(), self.cells());
        let actions = Integers::new("actions", actions)?;
        if actions.shape() != [self.actions.len()] {
            return Err(actions.wrong_shape(shown_shape(&[self.actions.len()])));
        }
        let last = self.envs.shape().actions as u64 - 1;
        actions.write(
            &mut self.actions,
            last,
            &self.envs.referee.game.allowed_actions(),
            |action| G::action(action as usize),
        )?;

        // Everything is allocated first, so that a lack of memory leaves the games as they were.
        let mut rewards = self.rewards.next(py)?;
        let (mut terminated, mut truncated) = (self.terminated.next(py)?, self.truncated.next(py)?);
        let mut report = self.reporter.report(py)?;
        let mut finals = match &mut self.finals {
            Some((reporter, ended)) => Some((reporter.report(py)?, ended.next(py)?)),
            None => None,
        };

        let outputs = Outputs {
            rewards: rewards.items(),
            terminated: terminated.items(),
            truncated: truncated.items(),
            view: report.view(),
            final_view: finals.as_mut().map(|(report, _)| report.view()),
        };
        let (envs, actions) = (&mut self.envs, &self.actions);
        detach_if_long(py, cells, move || envs.step(actions, outputs))?;

        let (observations, info) = report.finish(py, None)?;
        if let Some((report, mut ended)) = finals {
            let ends = terminated.items::<u8>().iter().zip(truncated.items::<u8>());
            for (ended, (terminated, truncated)) in ended.items::<u8>().iter_mut().zip(ends) {
                *ended = *terminated | *truncated;
            }
            let ended = ended.into_any();
            let (final_observations, final_info) = report.finish(py, Some(&ended))?;
            info.set_item(intern!(py, "final_obs"), final_observations)?;
            info.set_item(intern!(py, "_final_obs"), &ended)?;
            info.set_item(intern!(py, "final_info"), final_info)?;
            info.set_item(intern!(py, "_final_info"), ended)?;
        }
        (
            observations,
            rewards.into_any(),
            terminated.into_any(),
            truncated.into_any(),
            info,
        )
            .into_pyobject(py)
    }
}
