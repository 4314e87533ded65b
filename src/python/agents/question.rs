//! What an agent is asked.

use pyo3::prelude::*;

use crate::Rules;
use crate::python::arguments::Integers;
use crate::python::games::{self, PositionArray};
use crate::python::{Object, arguments};

/// Positions, and how to think about them.
#[pyclass(frozen, module = "game2048._core")]
pub struct Question {
    #[pyo3(get)]
    exponents: Py<PyAny>,
    rules: Rules,
    /// For an agent that samples.
    #[pyo3(get)]
    pub seed: Option<u64>,
    /// Each position's game, in a rollout. The agent's draws then depend on the seed, the game and
    /// the position alone.
    pub games: Option<Vec<u64>>,
    pub threads: Option<usize>,
    /// None, or a function that is told how many positions are done.
    pub progress: Py<PyAny>,
}

#[pymethods]
impl Question {
    #[new]
    #[pyo3(signature = (exponents, rules, *, seed=None, games=None, threads=None, progress=None))]
    fn new(
        exponents: Py<PyAny>,
        rules: &Object<'_>,
        seed: Option<u64>,
        games: Option<&Object<'_>>,
        threads: Option<&Object<'_>>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        let numbers = |games| Integers::new("games", games)?.to_vec(1 << 62, "numbers", |it| it);
        Ok(Self {
            exponents,
            rules: games::rules(rules)?,
            seed,
            games: games.map(numbers).transpose()?,
            threads: threads.map_or(Ok(None), arguments::threads)?,
            progress: progress.unwrap_or_else(|| rules.py().None()),
        })
    }
}

impl Question {
    pub fn positions<'py>(&self, py: Python<'py>) -> PyResult<PositionArray<'py>> {
        PositionArray::read("exponents", self.exponents.bind(py), self.rules)
    }
}
