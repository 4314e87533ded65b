//! The native side of `game2048.agents`, `evaluate` and `rollout`.

mod mcts;
mod ntuple;
mod question;
pub mod rollout;
mod search;
mod solver;

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;

pub use self::mcts::Mcts;
pub use self::ntuple::NTuple;
pub use self::question::Question;
use self::rollout::{Games, PlayRequest};
pub use self::search::Expectimax;
pub use self::solver::Solution;
use super::Object;
use super::arguments::integer;
use super::arrays::Dtype;
use super::envs::Env;
use super::games::{self, PositionArray};
use super::supervise::supervise;
use crate::agents::{self, Draws, Expert, Level, MonteCarlo, Player};
use crate::{Control, Game2048};

/// Any agent that needs no Python to move.
#[pyclass(frozen, module = "game2048._core")]
pub struct Agent {
    agent: Arc<dyn agents::Agent>,
    /// One position may take long.
    searches: bool,
}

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
        question: &Question,
        answers: &mut [T],
        ask: impl Fn(&mut dyn Player, &[u8]) -> crate::Result<T> + Sync,
    ) -> PyResult<()> {
        /// Fewer take less time than starting a thread is worth.
        const MANY_CELLS: usize = 1 << 14;
        let is_long = self.searches || given.exponents.len() >= MANY_CELLS;
        let positions = (given.size, given.rules, &given.exponents[..]);
        let draws = match (question.seed, &question.games) {
            (None, _) => Draws::None,
            (Some(seed), None) => Draws::Seeded(seed),
            (Some(seed), Some(games)) => Draws::OfGames(seed, games),
        };
        let plan = (draws, if is_long { question.threads } else { Some(1) });
        let mut work = |control: &Control| {
            agents::answer_each(&*self.agent, positions, plan, answers, &ask, control)
        };
        match is_long {
            true => supervise(question.progress.bind(given.py), work),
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

    fn act<'py>(&self, py: Python<'py>, question: &Question) -> PyResult<Object<'py>> {
        let given = question.positions(py)?;
        let mut actions = given.output(&[], Dtype::Int64)?;
        self.answer(&given, question, actions.items(), |player, position| {
            Ok(player.act(position)? as i64)
        })?;
        Ok(actions.into_any())
    }

    fn action_values<'py>(&self, py: Python<'py>, question: &Question) -> PyResult<Object<'py>> {
        let given = question.positions(py)?;
        let mut values = given.output(&[4], Dtype::Float64)?;
        let rows = values.items().as_chunks_mut().0;
        self.answer(&given, question, rows, |player, position| {
            player.action_values(position)
        })?;
        Ok(values.into_any())
    }

    /// Whole games under `like`'s settings, in which it plans by `rules`.
    fn play(&self, like: &Env, request: &PlayRequest, rules: &Object<'_>) -> PyResult<Games> {
        let (py, rules) = (rules.py(), games::rules(rules)?);
        request.play(py, &like.read_as(Game2048::clone)?, |collector, threads| {
            self.agent.play(collector, rules, threads)
        })
    }
}
