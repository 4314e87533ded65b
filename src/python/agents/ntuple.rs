//! The native side of `game2048.agents.NTuple`.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyString;

use super::Agent;
use crate::agents::{self, Design, Learning, Plan};
use crate::python::arguments::{
    self, flag, integer, number, optional_integer, optional_number, sequence, wrong_type,
};
use crate::python::arrays::{Dtype, Output, read_floats};
use crate::python::files::{PyFile, file_error};
use crate::python::games::PositionArray;
use crate::python::supervise::{detach_if_long, supervise, supervise_if_long};
use crate::python::{Object, games};
use crate::{Size, json, memory};

/// An n-tuple network and its training.
#[pyclass(frozen, module = "game2048._core")]
pub struct NTuple(pub Arc<agents::NTuple>);

fn integers(name: &str, value: &Object<'_>, max: u64, allowed: &str) -> PyResult<Vec<u64>> {
    let items = sequence(value)?.ok_or_else(|| wrong_type(name, "a list of integers", value))?;
    let item = |(index, item)| integer(format_args!("{name}[{index}]"), item, 0..=max, allowed);
    items.iter().enumerate().map(item).collect()
}

fn design(network: &Object<'_>, size: Size, short_tuples: bool) -> PyResult<Design> {
    if let Ok(name) = network.cast::<PyString>() {
        let mut design = Design::named(&name.to_string_lossy(), size)?;
        if short_tuples {
            design.add_short_tuples();
        }
        return Ok(design);
    }
    let allowed = format_args!("one of {:?}, or a list of tuples of cells", Design::names());
    let tuples = sequence(network)?.ok_or_else(|| wrong_type("network", allowed, network))?;
    let allowed = format!(
        "a cell's number, row by row, from 0 to {}",
        size.cells() - 1
    );
    let cells = |(index, cells)| {
        let cells = integers(
            &format!("network[{index}]"),
            cells,
            size.cells() as u64 - 1,
            &allowed,
        )?;
        Ok(cells.into_iter().map(|cell| cell as usize).collect())
    };
    Ok(Design {
        tuples: tuples
            .iter()
            .enumerate()
            .map(cells)
            .collect::<PyResult<_>>()?,
        ..Design::named("small", size)?
    })
}

#[pymethods]
impl NTuple {
    #[new]
    #[pyo3(signature = (network, *, size, rules, short_tuples, stages, initial_value, coherence))]
    fn new(
        network: &Object<'_>,
        size: &Object<'_>,
        rules: &Object<'_>,
        short_tuples: &Object<'_>,
        stages: &Object<'_>,
        initial_value: &Object<'_>,
        coherence: &Object<'_>,
    ) -> PyResult<Self> {
        let stages = integers("stages", stages, 1 << 62, "a tile")?;
        let design = Design {
            rules: games::rules(rules)?,
            stages: stages.into_iter().map(|tile| tile as i64).collect(),
            initial_value: number("initial_value", initial_value)? as f32,
            coherence: flag("coherence", coherence)?,
            ..design(
                network,
                games::size(size)?,
                flag("short_tuples", short_tuples)?,
            )?
        };
        Ok(Self(Arc::new(agents::NTuple::new(design)?)))
    }

    fn agent(&self) -> Agent {
        Agent::quick(self.0.clone())
    }

    /// As JSON.
    fn design(&self) -> String {
        json::write(self.0.design())
    }

    /// As JSON, without the history.
    fn record(&self) -> String {
        json::write(&*self.0.record())
    }

    /// A row for each of the `last` episodes: its number, score, moves and seconds.
    fn history<'py>(&self, py: Python<'py>, last: usize) -> PyResult<Object<'py>> {
        let rows: Vec<_> = {
            let history = &self.0.record().history;
            history[history.len().saturating_sub(last)..]
                .iter()
                .map(|episode| episode.row())
                .collect()
        };
        Output::collect(py, &[rows.len(), 4], rows.into_iter().flatten())
    }

    #[pyo3(signature = (*, seconds, episodes, seed, threads, learning_rate, td_lambda, restarts, progress))]
    #[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
    fn train(
        &self,
        seconds: &Object<'_>,
        episodes: &Object<'_>,
        seed: Option<&Object<'_>>,
        threads: &Object<'_>,
        learning_rate: &Object<'_>,
        td_lambda: &Object<'_>,
        restarts: Option<&Object<'_>>,
        progress: &Object<'_>,
    ) -> PyResult<()> {
        let last = self.0.record().learning;
        let learning = Learning {
            learning_rate: optional_number("learning_rate", learning_rate)?
                .unwrap_or(last.learning_rate),
            td_lambda: optional_number("td_lambda", td_lambda)?.unwrap_or(last.td_lambda),
            restarts: restarts.map_or(Ok(last.restarts), |given| flag("restarts", given))?,
        };
        let plan = Plan {
            seconds: optional_number("seconds", seconds)?,
            episodes: optional_integer("episodes", episodes, 1 << 53)?,
            seed: seed
                .map(|given| arguments::seed("seed", given))
                .transpose()?,
            threads: arguments::threads(threads)?,
            learning: Some(learning),
        };
        supervise(progress, |control| self.0.train(plan, control))
    }

    fn values<'py>(&self, afterstates: &Object<'py>) -> PyResult<Object<'py>> {
        let given = PositionArray::read("afterstates", afterstates, self.0.design().rules)?;
        let mut values = given.output(&[], Dtype::Float64)?;
        let (size, afterstates, out) = (given.size, &given.exponents, values.items());
        supervise_if_long(given.py, out.len(), |control| {
            self.0.values(size, afterstates, out, control)
        })?;
        Ok(values.into_any())
    }

    /// `errors` is a float64 array with a number for each afterstate.
    fn update(&self, afterstates: &Object<'_>, errors: &Object<'_>) -> PyResult<()> {
        let given = PositionArray::read("afterstates", afterstates, self.0.design().rules)?;
        let (size, afterstates) = (given.size, &given.exponents);
        let mut numbers = vec![0.0; afterstates.len() / size.cells()];
        read_floats(errors, &mut numbers)?;
        let update = || self.0.update(size, afterstates, &numbers);
        Ok(detach_if_long(given.py, afterstates.len(), update)?)
    }

    /// A copy of each tuple's table.
    fn weights<'py>(&self, py: Python<'py>) -> PyResult<Vec<Object<'py>>> {
        let design = self.0.design();
        memory::check_room("a copy of the weights", self.0.file_bytes(true))?;
        let table = |tuple| {
            py.check_signals()?;
            Output::collect(py, &design.table_shape(tuple), self.0.weights(tuple))
        };
        (0..design.tuples.len()).map(table).collect()
    }

    fn file_bytes(&self, weights_only: bool) -> u64 {
        self.0.file_bytes(weights_only)
    }

    /// Calls `write` with each piece of the file.
    fn write(&self, py: Python<'_>, write: Py<PyAny>, weights_only: bool) -> PyResult<()> {
        py.detach(|| self.0.write_to(PyFile(write), weights_only))
            .map_err(file_error)
    }

    /// Calls `read` with a length, for each piece of the file.
    #[staticmethod]
    fn read(py: Python<'_>, read: Py<PyAny>, length: u64) -> PyResult<Self> {
        let agent = py.detach(|| agents::NTuple::read_from(PyFile(read), length));
        Ok(Self(Arc::new(agent.map_err(file_error)?)))
    }
}
