//! The native side of `game2048.agents`, `evaluate` and `rollout`.

mod ntuple;
pub mod rollout;
mod search;
mod solver;

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;

pub use self::ntuple::NTuple;
pub use self::search::BatchedSearch;
pub use self::solver::Solution;
use super::Object;
use super::arguments::{integer, threads};
use super::arrays::Dtype;
use super::games::PositionArray;
use super::supervise::supervise;
use crate::agents::{self, Control, Expectimax, Expert, Level, MonteCarlo, Player};

/// Any agent that needs no Python to move.
#[pyclass(frozen, module = "game2048._core")]
pub struct Agent {
    agent: Arc<dyn agents::Agent>,
    /// One position may take long.
    searches: bool,
}

/// The arguments of `act` and `action_values`: the positions, the rules, a seed if the agent
/// samples, the threads, and a function that is told how many positions are done.
type Question<'py> = (
    Object<'py>,
    Object<'py>,
    Option<u64>,
    Object<'py>,
    Object<'py>,
);

impl Agent {
    fn quick(agent: Arc<dyn agents::Agent>) -> Self {
        Self {
            agent,
            searches: false,
        }
    }

    fn searching(agent: impl agents::Agent + 'static) -> Self {
        Self {
            agent: Arc::new(agent),
            searches: true,
        }
    }

    /// Fills `answers` with what `ask` gives for each position.
    fn answer<T: Send>(
        &self,
        given: &PositionArray,
        (_, _, seed, thread_count, progress): &Question,
        answers: &mut [T],
        ask: impl Fn(&mut dyn Player, &[u8]) -> crate::Result<T> + Sync,
    ) -> PyResult<()> {
        /// Fewer take less time than starting a thread is worth.
        const MANY_CELLS: usize = 1 << 14;
        let is_long = self.searches || given.exponents.len() >= MANY_CELLS;
        let (positions, threads) = (
            (given.size, given.rules, &given.exponents[..]),
            threads(thread_count)?,
        );
        let plan = (*seed, if is_long { threads } else { Some(1) });
        let mut work = |control: &Control| {
            agents::answer_each(&*self.agent, positions, plan, answers, &ask, control)
        };
        match is_long {
            true => supervise(progress, work),
            false => Ok(work(&Control::default())?),
        }
    }
}

#[pymethods]
impl Agent {
    #[staticmethod]
    fn random() -> Self {
        Self::quick(Arc::new(agents::Random))
    }

    #[staticmethod]
    fn greedy() -> Self {
        Self::quick(Arc::new(agents::Greedy))
    }

    #[staticmethod]
    fn monte_carlo(playouts: &Object<'_>, horizon: &Object<'_>) -> PyResult<Self> {
        let count = |name, value| {
            integer(name, value, 1..=1_000_000_000, "an integer from 1 to 10**9")
                .map(|count| count as u32)
        };
        Ok(Self::searching(MonteCarlo::new(
            count("playouts", playouts)?,
            count("horizon", horizon)?,
        )?))
    }

    #[classattr]
    const EXPERT_STEPS: u64 = Expert::STEPS;

    /// `progress` gets the amount built, which ends at `EXPERT_STEPS`.
    #[staticmethod]
    fn expert(level: &str, cache: PathBuf, progress: &Object<'_>) -> PyResult<Self> {
        let level = Level::named(level)?;
        let expert = supervise(progress, |control| Expert::open(level, &cache, control))?;
        Ok(Self::searching(expert))
    }

    /// From a dict of `Expectimax`'s arguments.
    #[staticmethod]
    fn expectimax(arguments: &Object<'_>, value: Option<&NTuple>) -> PyResult<Self> {
        let (search, objective) = search::settings(arguments)?;
        let agent = Expectimax::new(search, value.map(|value| Arc::clone(&value.0)))?;
        Ok(Self::searching(agent.maximising(objective)))
    }

    fn act<'py>(&self, question: Question<'py>) -> PyResult<Object<'py>> {
        let given = PositionArray::new("exponents", &question.0, &question.1)?;
        let mut actions = given.output(&[], Dtype::Int64)?;
        self.answer(&given, &question, actions.items(), |player, position| {
            Ok(player.act(position)? as i64)
        })?;
        Ok(actions.into_any())
    }

    fn action_values<'py>(&self, question: Question<'py>) -> PyResult<Object<'py>> {
        let given = PositionArray::new("exponents", &question.0, &question.1)?;
        let mut values = given.output(&[4], Dtype::Float64)?;
        let rows = values.items().as_chunks_mut().0;
        self.answer(&given, &question, rows, |player, position| {
            player.action_values(position)
        })?;
        Ok(values.into_any())
    }
}
