//! The native side of `game2048.agents`.

mod ntuple;
mod solver;

use std::sync::Arc;

use pyo3::prelude::*;

pub use self::ntuple::NTuple;
pub use self::solver::Solution;
use super::Object;
use super::arguments::{self, integer, number, optional_integer, optional_number};
use super::arrays::Dtype;
use super::envs::Env;
use super::games::PositionArray;
use super::supervise::supervise;
use crate::agents::{self, Control, Expectimax, MonteCarlo, Player, Search};

/// Any agent.
#[pyclass(frozen, module = "game2048._core")]
pub struct Agent {
    agent: Arc<dyn agents::Agent>,
    /// One position may take long.
    searches: bool,
}

impl Agent {
    pub fn quick(agent: Arc<dyn agents::Agent>) -> Self {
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
        stack: &PositionArray,
        (seed, progress): (u64, &Object<'_>),
        answers: &mut [T],
        ask: impl Fn(&mut dyn Player, &[u8]) -> crate::Result<T> + Sync,
    ) -> PyResult<()> {
        /// Fewer take less time than starting a thread is worth.
        const MANY_CELLS: usize = 1 << 14;
        let (size, rules, exponents) = (stack.size, stack.rules, &stack.exponents);
        let mut work = |control: &Control| {
            let mut player = self.agent.player(size, rules, control)?;
            player.seed(seed);
            for (answer, position) in answers.iter_mut().zip(exponents.chunks(size.cells())) {
                control.check()?;
                *answer = ask(&mut *player, position)?;
                control.advance();
            }
            Ok(())
        };
        if self.searches || exponents.len() >= MANY_CELLS {
            supervise(progress, work)
        } else {
            Ok(work(&Control::default())?)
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

    #[staticmethod]
    fn expectimax(
        depth: &Object<'_>,
        seconds: &Object<'_>,
        cutoff: &Object<'_>,
        value: Option<&NTuple>,
    ) -> PyResult<Self> {
        let search = Search {
            depth: optional_integer("depth", depth, Search::MAX_DEPTH.into())?
                .map(|depth| depth as u8),
            seconds: optional_number("seconds", seconds)?,
            cutoff: number("cutoff", cutoff)?,
        };
        Ok(Self::searching(Expectimax::new(
            search,
            value.map(|value| Arc::clone(&value.0)),
        )?))
    }

    fn act<'py>(
        &self,
        exponents: &Object<'py>,
        rules: &Object<'py>,
        seed: u64,
        progress: &Object<'py>,
    ) -> PyResult<Object<'py>> {
        let stack = PositionArray::new("exponents", exponents, rules)?;
        let mut actions = stack.output(&[], Dtype::Int64)?;
        self.answer(
            &stack,
            (seed, progress),
            actions.items(),
            |player, position| Ok(player.act(position)? as i64),
        )?;
        Ok(actions.into_any())
    }

    fn action_values<'py>(
        &self,
        exponents: &Object<'py>,
        rules: &Object<'py>,
        seed: u64,
        progress: &Object<'py>,
    ) -> PyResult<Object<'py>> {
        let stack = PositionArray::new("exponents", exponents, rules)?;
        let mut values = stack.output(&[4], Dtype::Float64)?;
        let rows = values.items().as_chunks_mut().0;
        self.answer(&stack, (seed, progress), rows, |player, position| {
            player.action_values(position)
        })?;
        Ok(values.into_any())
    }

    /// Each game's score, largest tile, moves, truncation and seconds, under `like`'s settings.
    #[allow(clippy::type_complexity)]
    fn evaluate(
        &self,
        like: &Env,
        seeds: Vec<u64>,
        threads: &Object<'_>,
        progress: &Object<'_>,
    ) -> PyResult<Vec<(i64, i64, u64, bool, f64)>> {
        let (settings, threads) = (
            like.read_as(|game: &crate::Game2048| game.settings().clone())?,
            arguments::threads(threads)?,
        );
        let games = supervise(progress, |control| {
            agents::evaluate(&*self.agent, &settings, &seeds, threads, control)
        })?;
        Ok(games
            .iter()
            .map(|game| {
                (
                    game.score,
                    game.max_tile,
                    game.moves,
                    game.truncated,
                    game.seconds,
                )
            })
            .collect())
    }
}
