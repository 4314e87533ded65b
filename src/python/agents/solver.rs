//! The native side of `game2048.solve`.

use std::sync::Arc;

use pyo3::prelude::*;

use super::Agent;
use crate::agents;
use crate::python::supervise::supervise;
use crate::python::{Object, games};

/// A solved board.
#[pyclass(frozen, module = "game2048._core")]
pub struct Solution(Arc<agents::Solution>);

#[pymethods]
impl Solution {
    /// `progress` gets the amount done, which ends at `steps(size)`.
    #[new]
    fn new(size: &Object<'_>, rules: &Object<'_>, progress: &Object<'_>) -> PyResult<Self> {
        let (size, rules) = (games::size(size)?, games::rules(rules)?);
        Ok(Self(Arc::new(supervise(progress, |control| {
            agents::Solution::solve(size, rules, control)
        })?)))
    }

    #[staticmethod]
    fn steps(size: &Object<'_>) -> PyResult<u64> {
        Ok(agents::Solution::steps(games::size(size)?))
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
