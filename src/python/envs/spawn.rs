//! The argument `spawn`: a Python function that chooses the new tiles.

use pyo3::prelude::*;

use crate::env::{Chooser, Outcome};
use crate::python::Object;
use crate::python::arguments::Integers;
use crate::python::arrays::Output;
use crate::{Error, Size};

/// Asks `spawn` for an outcome for each afterstate.
pub fn ask(spawn: &Object<'_>, size: Size, cells: &[u8], outcomes: &mut [Outcome]) -> PyResult<()> {
    let shape = [outcomes.len(), size.rows(), size.columns()];
    let mut answer = spawn.call1((Output::collect(spawn.py(), &shape, cells.iter().copied())?,))?;
    if answer.hasattr("cpu")? {
        answer = answer.call_method0("cpu")?;
    }
    let answer = Integers::new("the result of spawn", &answer)?;
    if answer.shape() != [outcomes.len()] {
        let wanted = format!("({},), with an outcome for each afterstate", outcomes.len());
        return Err(answer.wrong_shape(wanted));
    }
    let last = 2 * size.cells() as u64 - 1;
    answer.write(outcomes, last, &format!("from 0 to {last}"), |it| {
        it as Outcome
    })
}

/// Makes a `step` that asks `spawn`. Its exception passes through unchanged.
pub fn with_chooser<T>(
    spawn: &Object<'_>,
    size: Size,
    step: impl FnOnce(&mut Chooser) -> crate::Result<T>,
) -> PyResult<T> {
    let mut exception = None;
    let stepped = step(&mut |cells, outcomes| {
        exception = ask(spawn, size, cells, outcomes).err();
        exception.as_ref().map_or(Ok(()), |_| Err(Error::Stopped))
    });
    stepped.map_err(|error| exception.unwrap_or_else(|| error.into()))
}
