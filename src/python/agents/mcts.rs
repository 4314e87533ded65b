//! The native side of `MCTS`.

use pyo3::prelude::*;

use super::{Question, search};
use crate::agents::{self, Found};
use crate::memory;
use crate::python::Object;
use crate::python::arguments::{self, integer, number};
use crate::python::arrays::{Output, read_floats};
use crate::python::supervise::Callbacks;

/// A search that has no network yet.
#[pyclass(frozen, module = "game2048._core")]
pub struct Mcts(agents::Mcts);

#[pymethods]
impl Mcts {
    #[new]
    #[pyo3(signature = (*, simulations, value_scale, reward, discount, batch_size))]
    fn new(
        simulations: &Object<'_>,
        value_scale: &Object<'_>,
        reward: &Object<'_>,
        discount: &Object<'_>,
        batch_size: &Object<'_>,
    ) -> PyResult<Self> {
        let most = agents::Mcts::MAX_SIMULATIONS.into();
        Ok(Self(agents::Mcts::new(
            integer(
                "simulations",
                simulations,
                1..=most,
                "an integer from 1 to 2**24",
            )? as u32,
            number("value_scale", value_scale)?,
            search::objective(reward, discount)?,
            search::batch_size(batch_size)?,
        )?))
    }

    /// The fields of a `SearchResult`. `network` gets uint8 positions, and must give float64 arrays
    /// with four logits and a value for each.
    fn search<'py>(
        &self,
        network: &Object<'py>,
        question: &Question,
        seed: Option<&Object<'py>>,
    ) -> PyResult<[Object<'py>; 5]> {
        let (py, network) = (network.py(), network.as_unbound());
        let seed = seed.map(|seed| arguments::seed("seed", seed)).transpose()?;
        let given = question.positions(py)?;
        let (size, leading) = (given.size, &given.leading[..]);
        let positions = (size, given.rules, &given.exponents[..]);
        let mut found: Vec<Found> = memory::filled("the results", leading.iter().product())?;
        Callbacks::run(question.progress.bind(py), |callbacks, control| {
            let mut ask = |cells: &[u8], logits: &mut [[f64; 4]], values: &mut [f64]| {
                callbacks.call(|py| {
                    if values.is_empty() {
                        return Ok(());
                    }
                    let shape = [values.len(), size.rows(), size.columns()];
                    let exponents = Output::collect(py, &shape, cells.iter().copied())?;
                    let answer: (Object, Object) =
                        network.bind(py).call1((exponents,))?.extract()?;
                    read_floats(&answer.0, logits.as_flattened_mut())?;
                    read_floats(&answer.1, values)
                })
            };
            self.0.run(positions, seed, &mut found, &mut ask, control)
        })?;
        let (each, by_move) = (|| found.iter(), [leading, &[4]].concat());
        Ok([
            Output::collect(py, leading, each().map(|it| it.action as i64))?,
            Output::collect(py, &by_move, each().flat_map(|it| it.policy))?,
            Output::collect(py, leading, each().map(|it| it.value))?,
            Output::collect(py, &by_move, each().flat_map(|it| it.action_values))?,
            Output::collect(py, &by_move, each().flat_map(|it| it.visits.map(i64::from)))?,
        ])
    }
}
