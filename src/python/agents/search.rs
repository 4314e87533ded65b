//! The native side of `Expectimax` over a Python function.

use pyo3::prelude::*;

use super::Question;
use crate::agents::{self, Objective, Search};
use crate::python::Object;
use crate::python::arguments::{integer, number, optional_integer, optional_number, threads};
use crate::python::arrays::{Dtype, Output, read_floats};
use crate::python::games::{self, PositionArray};
use crate::python::supervise::Callbacks;

/// From a dict of `Expectimax`'s arguments.
pub fn settings(arguments: &Object<'_>) -> PyResult<(Search, Objective)> {
    let get = |name: &str| arguments.get_item(name);
    let depth = optional_integer("depth", &get("depth")?, Search::MAX_DEPTH.into())?;
    let search = Search {
        depth: depth.map(|depth| depth as u8),
        seconds: optional_number("seconds", &get("seconds")?)?,
        cutoff: number("cutoff", &get("cutoff")?)?,
        downgrade: optional_integer("downgrade", &get("downgrade")?, 1 << 62)?
            .map(|tile| tile as i64),
    };
    let (reward, discount) = (
        games::reward(&get("reward")?)?,
        number("discount", &get("discount")?)?,
    );
    batch_size(arguments)?;
    Ok((search, Objective::new(reward, discount)?))
}

fn batch_size(arguments: &Object<'_>) -> PyResult<usize> {
    let given = arguments.get_item("batch_size")?;
    Ok(integer(
        "batch_size",
        &given,
        1..=1 << 24,
        "an integer from 1 to 2**24",
    )? as usize)
}

#[pyclass(frozen, module = "game2048._core")]
pub struct BatchedSearch(agents::BatchedSearch);

#[pymethods]
impl BatchedSearch {
    #[new]
    fn new(arguments: &Object<'_>) -> PyResult<Self> {
        let (search, objective) = settings(arguments)?;
        Ok(Self(agents::BatchedSearch::new(
            search,
            objective,
            batch_size(arguments)?,
        )?))
    }

    /// `value` gets uint8 afterstates, and must give a float64 array with a number for each.
    fn action_values<'py>(
        &self,
        value: Py<PyAny>,
        question: Question<'py>,
    ) -> PyResult<Object<'py>> {
        let (exponents, rules, _, thread_count, progress) = question;
        threads(&thread_count)?;
        let given = PositionArray::new("exponents", &exponents, &rules)?;
        let mut values = given.output(&[4], Dtype::Float64)?;
        let (answers, size, rules) = (values.items().as_chunks_mut().0, given.size, given.rules);
        let exponents = &given.exponents;
        Callbacks::run(&progress, |callbacks, control| {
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
            self.0
                .run((size, rules), exponents, answers, &mut ask, control)
        })?;
        Ok(values.into_any())
    }
}
