//! The step of `game2048.jax` on a CPU. XLA calls it on its own threads, without the GIL.

mod ffi;

use std::cell::Cell;

use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use serde::Deserialize;

use self::ffi::{Call, Handler};
use crate::game2048::{StateArrays, StateEngine};
use crate::{Autoreset, Result, Settings, json};

/// The settings that a thread keeps ready, for a loop that steps several environments.
const KEPT_ENGINES: usize = 8;

thread_local! {
    /// The last one was used last.
    static ENGINES: Cell<Vec<Ready>> = const { Cell::new(Vec::new()) };
}

/// The handler, for `jax.ffi.register_ffi_target`.
#[pyfunction]
pub fn xla_step_handler(py: Python<'_>) -> PyResult<Bound<'_, PyCapsule>> {
    ffi::capsule::<Step>(py)
}

/// Takes the fields of a `State`, any outcomes and then the actions, and gives all but the actions
/// back, stepped. Its attribute is a [`Job`] as JSON.
struct Step;

#[derive(Deserialize)]
struct Job {
    settings: Settings,
    autoreset: Autoreset,
    has_tasks: bool,
    has_outcomes: bool,
}

/// A job as it came, as it was read, and its engine.
type Ready = (Box<[u8]>, Job, StateEngine);

impl Handler for Step {
    fn run(call: Call<'_>) -> Result<()> {
        let json = call.attribute()?;
        let mut engines = ENGINES.take();
        match engines.iter().rposition(|(known, ..)| **known == *json) {
            Some(index) => engines[index..].rotate_left(1),
            None => {
                let job: Job = json::parse(&String::from_utf8_lossy(json))?;
                let engine = StateEngine::new(job.settings.clone(), job.autoreset)?;
                engines.drain(..engines.len().saturating_sub(KEPT_ENGINES - 1));
                engines.push((json.into(), job, engine));
            }
        }
        let (_, job, engine) = engines.last_mut().expect("it was just put there");
        let stepped = step(job, engine, call);
        ENGINES.set(engines);
        stepped
    }
}

fn step(job: &Job, engine: &mut StateEngine, mut call: Call<'_>) -> Result<()> {
    let actions = call.input()?;
    let games = actions.len();
    let cells = games * engine.cells();
    let state = StateArrays {
        exponents: call.next(cells)?,
        action_masks: call.next_flags(games * 4)?,
        rewards: call.next(games)?,
        terminated: call.next_flags(games)?,
        truncated: call.next_flags(games)?,
        illegal: call.next_flags(games)?,
        scores: call.next(games)?,
        final_exponents: call.next(cells)?,
        final_scores: call.next(games)?,
        streaks: call.next(games)?,
        illegal_runs: call.next(games)?,
        steps_left: call.next(games)?,
        seeds_high: call.next(games)?,
        seeds_low: call.next(games)?,
        episodes: call.next(games)?,
        stream_keys: call.next(games)?,
        stream_counters: call.next(games)?,
        tasks: match job.has_tasks {
            true => Some((call.next(games)?, call.next(games)?)),
            false => None,
        },
        outcomes: job.has_outcomes.then(|| call.next(games)).transpose()?,
    };
    engine.step(state, actions)
}
