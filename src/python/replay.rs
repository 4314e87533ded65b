//! The native side of `Replay`.

use pyo3::prelude::*;

use super::Object;
use super::arrays::{Dtype, Output};
use super::single::Game;
use crate::memory;

/// A recorded episode.
#[pyclass(frozen, module = "game2048._core")]
pub struct Tape(crate::Replay);

#[pymethods]
impl Tape {
    #[new]
    fn new(text: &str) -> PyResult<Self> {
        Ok(Self(crate::Replay::from_json(text)?))
    }

    #[staticmethod]
    fn of(game: &Game) -> PyResult<Self> {
        Ok(Self(game.read(|game| game.replay())??))
    }

    fn to_json(&self) -> String {
        self.0.to_json()
    }

    /// The steps, the last score, and whether the episode had ended.
    fn totals(&self) -> (usize, i64, bool) {
        (
            self.0.actions().len(),
            self.0.end().score(),
            self.0.end().done(),
        )
    }

    /// The exponents and the score at each moment. Then each step's action, its tiles'
    /// destinations, and its new tile's cell or −1.
    fn frames<'py>(&self, py: Python<'py>) -> PyResult<[Object<'py>; 5]> {
        let (steps, size) = (self.0.actions().len(), self.0.end().settings().size);
        let ((rows, columns), cells) = (size.into(), size.cells());
        // Python makes int64 values of the exponents.
        memory::check_room("this replay", (steps as u64 + 1) * (18 * cells as u64 + 24))?;
        let mut exponents = Output::zeros(py, &[steps + 1, rows, columns], Dtype::Uint8)?;
        let mut scores = Output::zeros(py, &[steps + 1], Dtype::Int64)?;
        let mut actions = Output::zeros(py, &[steps], Dtype::Int64)?;
        let mut destinations = Output::zeros(py, &[steps, cells], Dtype::Uint8)?;
        let mut spawned = Output::zeros(py, &[steps], Dtype::Int64)?;
        self.0.visit(|moment, game| {
            exponents.items::<u8>()[moment * cells..][..cells]
                .copy_from_slice(game.board().exponents());
            scores.items()[moment] = game.score();
            if let Some(motion) = game.last_motion() {
                let step = moment - 1;
                actions.items()[step] = self.0.actions()[step] as i64;
                destinations.items::<u8>()[step * cells..][..cells]
                    .copy_from_slice(&motion.destinations);
                spawned.items()[step] = motion.spawned.map_or(-1, i64::from);
            }
        })?;
        Ok([exponents, scores, actions, destinations, spawned].map(Output::into_any))
    }
}
