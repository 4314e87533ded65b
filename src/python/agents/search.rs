//! The native side of `Expectimax`.

use std::sync::Arc;

use pyo3::prelude::*;

use super::{Agent, NTuple, Question};
use crate::agents::{self, BatchedSearch, Objective, Search};
use crate::python::arguments::{integer, number, optional_integer, optional_number};
use crate::python::arrays::{Dtype, Output, read_floats};
use crate::python::supervise::Callbacks;
use crate::python::{Object, games};

/// A search that has no values yet.
#[pyclass(frozen, module = "game2048._core")]
pub struct Expectimax {
    search: Search,
    objective: Objective,
    batched: BatchedSearch,
}

pub fn objective(reward: &Object<'_>, discount: &Object<'_>) -> PyResult<Objective> {
    let (reward, discount) = (games::reward(reward)?, number("discount", discount)?);
    Ok(Objective::new(reward, discount)?)
}

pub fn batch_size(value: &Object<'_>) -> PyResult<usize> {
    let allowed = "an integer from 1 to 2**24";
    Ok(integer("batch_size", value, 1..=1 << 24, allowed)? as usize)
}

#[pymethods]
impl Expectimax {
    #[new]
    #[pyo3(signature = (*, depth, seconds, cutoff, downgrade, reward, discount, batch_size))]
    fn new(
        depth: &Object<'_>,
        seconds: &Object<'_>,
        cutoff: &Object<'_>,
        downgrade: &Object<'_>,
        reward: &Object<'_>,
        discount: &Object<'_>,
        batch_size: &Object<'_>,
    ) -> PyResult<Self> {
        let search = Search {
            depth: optional_integer("depth", depth, Search::MAX_DEPTH.into())?.map(|it| it as u8),
            seconds: optional_number("seconds", seconds)?,
            cutoff: number("cutoff", cutoff)?,
            downgrade: optional_integer("downgrade", downgrade, 1 << 62)?.map(|tile| tile as i64),
        };
        let objective = objective(reward, discount)?;
        Ok(Self {
            batched: BatchedSearch::new(search, objective.clone(), self::batch_size(batch_size)?)?,
            search,
            objective,
        })
    }

    /// The search over this network, or over the built-in evaluation.
    fn agent(&self, value: Option<&NTuple>) -> PyResult<Agent> {
        let agent = agents::Expectimax::new(self.search, value.map(|it| Arc::clone(&it.0)))?;
        Ok(Agent::searching(agent.maximising(self.objective.clone())))
    }

    /// `value` gets uint8 afterstates, and must give a float64 array with a number for each.
    fn action_values<'py>(
        &self,
        value: &Object<'py>,
        question: &Question,
    ) -> PyResult<Object<'py>> {
        let (given, value) = (question.positions(value.py())?, value.as_unbound());
        let mut values = given.output(&[4], Dtype::Float64)?;
        let (answers, size, rules) = (values.items().as_chunks_mut().0, given.size, given.rules);
        let exponents = &given.exponents;
        Callbacks::run(question.progress.bind(given.py), |callbacks, control| {
            let mut ask = |afterstates: &[u8], values: &mut [f64]| {
                callbacks.call(|py| {
                    if values.is_empty() {
                        return Ok(());
                    }
                    let shape = [values.len(), size.rows(), size.columns()];
                    let afterstates = Output::collect(py, &shape, afterstates.iter().copied())?;
                    read_floats(&value.bind(py).call1((afterstates,))?, values)
                })
            };
            (self.batched).run((size, rules), exponents, answers, &mut ask, control)
        })?;
        Ok(values.into_any())
    }
}
