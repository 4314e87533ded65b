//! The module `game2048._core`: conversions and error mapping, with no rules of its own.

mod agents;
mod arguments;
mod arrays;
mod functions;
mod game2048;
mod games;
mod guarded;
mod integers;
mod keys;
mod match3;
mod ntuple;
mod outlet;
mod positions;
mod replay;
mod reports;
mod resets;
mod settings;
mod single;
mod stack;
mod stepper;
mod supervise;
mod vector;
mod watched;

use pyo3::exceptions::{PyKeyboardInterrupt, PyValueError};
use pyo3::prelude::*;

use crate::Error;

type Object<'py> = Bound<'py, PyAny>;

pyo3::import_exception!(gymnasium.error, ResetNeeded);
pyo3::create_exception!(
    game2048,
    IllegalMoveError,
    PyValueError,
    "A move that changes nothing was made under `illegal=\"raise\"`. No game has moved."
);

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        match error {
            Error::Invalid(_) => PyValueError::new_err(message),
            Error::IllegalMove { .. } => IllegalMoveError::new_err(message),
            Error::ResetNeeded { .. } => ResetNeeded::new_err(message),
            Error::Stopped => PyKeyboardInterrupt::new_err(message),
        }
    }
}

/// Runs `work`, and lets other Python threads run meanwhile if it is on many `cells`.
/// Short work keeps the GIL: winning it back from a busy thread takes milliseconds.
fn detach_if_long<T: Send>(py: Python<'_>, cells: usize, work: impl FnOnce() -> T + Send) -> T {
    const LONG: usize = 250_000;
    if cells >= LONG {
        py.detach(work)
    } else {
        work()
    }
}

// Recycling arrays by their reference counts relies on the GIL.
#[pymodule(gil_used = true)]
mod _core {
    #[pymodule_export]
    use super::IllegalMoveError;
    #[pymodule_export]
    use super::agents::{Agent, Solved};
    #[pymodule_export]
    use super::functions::{
        afterstates, decode, encode, game_seeds, legal_moves, simd_backend, slide, spawn,
        spawn_outcomes, symmetries,
    };
    #[pymodule_export]
    use super::game2048::{check_rules, check_size, presets};
    #[pymodule_export]
    use super::match3::{match3_moves, match3_points};
    #[pymodule_export]
    use super::ntuple::Network;
    #[pymodule_export]
    use super::replay::Tape;
    #[pymodule_export]
    use super::single::Game;
    #[pymodule_export]
    use super::vector::Batch;

    #[pymodule_export]
    #[allow(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");

    /// A bad `GAME2048_SIMD` fails the import, and so never a step that is half done.
    #[pymodule_init]
    fn check_backend() -> pyo3::PyResult<()> {
        Ok(crate::Backend::selected().map(drop)?)
    }
}
