//! The native side of `game2048.agents`.

use std::sync::Arc;

use pyo3::prelude::*;

use super::arguments::{integer, number, optional_integer};
use super::arrays::Dtype;
use super::ntuple::Network;
use super::single::Game;
use super::stack::Stack;
use super::supervise::supervise;
use super::{Object, game2048};
use crate::agents::{self, Control, Expectimax, MonteCarlo, Player, Search, Solution};
use crate::env::MAX_THREADS;

/// Any agent.
#[pyclass(frozen, module = "game2048._core")]
pub struct Agent {
    agent: Arc<dyn agents::Agent>,
    /// One position may take long.
    searches: bool,
}

pub fn threads(threads: &Object<'_>) -> PyResult<Option<usize>> {
    Ok(optional_integer("threads", threads, MAX_THREADS as u64)?.map(|threads| threads as usize))
}

pub fn optional_number(name: &str, value: &Object<'_>) -> PyResult<Option<f64>> {
    (!value.is_none()).then(|| number(name, value)).transpose()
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
        stack: &Stack,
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
        value: Option<&Network>,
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
        let stack = Stack::new("exponents", exponents, rules)?;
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
        let stack = Stack::new("exponents", exponents, rules)?;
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
        like: &Game,
        seeds: Vec<u64>,
        threads: &Object<'_>,
        progress: &Object<'_>,
    ) -> PyResult<Vec<(i64, i64, u64, bool, f64)>> {
        let (settings, threads) = (
            like.read_2048(|game| game.settings().clone())?,
            self::threads(threads)?,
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

/// A solved board.
#[pyclass(frozen, module = "game2048._core")]
pub struct Solved(Arc<Solution>);

#[pymethods]
impl Solved {
    /// `progress` gets the amount done, which ends at `steps(size)`.
    #[new]
    fn new(size: &Object<'_>, rules: &Object<'_>, progress: &Object<'_>) -> PyResult<Self> {
        let (size, rules) = (game2048::size(size)?, game2048::rules(rules)?);
        Ok(Self(Arc::new(supervise(progress, |control| {
            Solution::solve(size, rules, control)
        })?)))
    }

    #[staticmethod]
    fn steps(size: &Object<'_>) -> PyResult<u64> {
        Ok(Solution::steps(game2048::size(size)?))
    }

    fn agent(&self) -> Agent {
        Agent::quick(self.0.clone())
    }

    /// The states, the afterstates and the expected score.
    fn totals(&self) -> (u64, u64, f64) {
        (
            self.0.num_states(),
            self.0.num_afterstates(),
            self.0.expected_score(),
        )
    }
}
