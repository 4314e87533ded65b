//! What an agent is asked.

use pyo3::prelude::*;

use crate::Rules;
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
    pub threads: Option<usize>,
    /// None, or a function that is told how many positions are done.
    pub progress: Py<PyAny>,
}

#[pymethods]
impl Question {
    #[new]
    #[pyo3(signature = (exponents, rules, *, seed=None, threads=None, progress=None))]
    fn new(
        exponents: Py<PyAny>,
        rules: &Object<'_>,
        seed: Option<u64>,
        threads: Option<&Object<'_>>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        Ok(Self {
            exponents,
            rules: games::rules(rules)?,
            seed,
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
