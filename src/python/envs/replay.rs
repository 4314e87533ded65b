//! The native side of `Replay`.

use pyo3::prelude::*;

use super::Env;
use crate::env::{check_save_length, format_of};
use crate::python::Object;
use crate::python::arrays::{Dtype, Output};
use crate::python::games::{self, Binding};
use crate::python::supervise::supervise_if_long;
use crate::{Control, memory};

/// A recorded episode.
#[pyclass(frozen, module = "game2048._core")]
pub struct Replay(Box<dyn AnyReplay>);

/// A recorded episode of any kind of game. The methods of [`Replay`] say what these do.
pub trait AnyReplay: Send + Sync {
    fn game(&self) -> &'static str;
    fn save(&self) -> String;
    fn totals(&self) -> (usize, i64, bool);
    fn frames<'py>(&self, py: Python<'py>) -> PyResult<[Object<'py>; 3]>;
    fn values(&self) -> Vec<i64>;
    fn motions(&self, control: &Control) -> crate::Result<Vec<u8>>;
}

impl<G: Binding> AnyReplay for crate::Replay<G> {
    fn game(&self) -> &'static str {
        G::NAME
    }

    fn save(&self) -> String {
        self.to_json()
    }

    fn totals(&self) -> (usize, i64, bool) {
        (self.actions().len(), self.end().score(), self.end().done())
    }

    fn frames<'py>(&self, py: Python<'py>) -> PyResult<[Object<'py>; 3]> {
        let (steps, size) = (self.actions().len(), self.end().shape().size);
        // With the int64 boards that Python makes of the cells.
        let frame_bytes = 18 * size.cells() as u64 + 24;
        memory::check_room("this replay", (steps as u64 + 1) * frame_bytes)?;
        let mut cells = Output::zeros(py, &[steps + 1, size.rows(), size.columns()], Dtype::Uint8)?;
        let mut scores = Output::zeros(py, &[steps + 1], Dtype::Int64)?;
        let out = (cells.items::<u8>(), scores.items::<i64>());
        supervise_if_long(py, steps, |control| {
            self.visit(control, |moment, env| {
                out.0[moment * size.cells()..][..size.cells()]
                    .copy_from_slice(G::cells(&env.board()));
                out.1[moment] = env.score();
            })
        })?;
        let actions = self.actions().iter().map(|&action| action.into() as i64);
        let actions = Output::collect(py, &[steps], actions)?;
        Ok([cells.into_any(), scores.into_any(), actions])
    }

    fn values(&self) -> Vec<i64> {
        (0..=u8::MAX).map(G::value).collect()
    }

    fn motions(&self, control: &Control) -> crate::Result<Vec<u8>> {
        G::motions(self, control)
    }
}

#[pymethods]
impl Replay {
    #[new]
    fn new(py: Python<'_>, text: &str) -> PyResult<Self> {
        supervise_if_long(py, text.len(), |control| {
            let game = games::saving_as(format_of(text, control)?.as_deref());
            (game.load_replay)(text, control).map(Self)
        })
    }

    #[staticmethod]
    fn of(env: &Env) -> PyResult<Self> {
        Ok(Self(env.0.with(|env| env.replay())??))
    }

    /// The game's name.
    fn game(&self) -> &'static str {
        self.0.game()
    }

    fn to_json(&self) -> PyResult<String> {
        Ok(check_save_length(self.0.save())?)
    }

    /// The steps, the last score, and whether the episode had ended.
    fn totals(&self) -> (usize, i64, bool) {
        self.0.totals()
    }

    /// The cells and the score at each moment, and each step's action.
    fn frames<'py>(&self, py: Python<'py>) -> PyResult<[Object<'py>; 3]> {
        self.0.frames(py)
    }

    /// What a `board` shows for each number in a cell.
    fn values(&self) -> Vec<i64> {
        self.0.values()
    }

    /// What moved in each step, as the game's `board.js` reads it.
    fn motions(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        supervise_if_long(py, self.0.totals().0, |control| self.0.motions(control))
    }
}
