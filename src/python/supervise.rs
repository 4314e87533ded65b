//! Long calls: they release the GIL, show progress, and stop on Ctrl-C.

use std::panic::resume_unwind;
use std::sync::OnceLock;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use pyo3::prelude::*;

use super::Object;
use crate::{Control, Error};

const TICK: Duration = Duration::from_millis(50);

/// Runs `work`, and lets other Python threads run meanwhile if it is on many `cells`.
/// Short work keeps the GIL: winning it back from a busy thread takes milliseconds.
pub fn detach_if_long<T: Send>(py: Python<'_>, cells: usize, work: impl FnOnce() -> T + Send) -> T {
    const LONG: usize = 250_000;
    if cells >= LONG {
        py.detach(work)
    } else {
        work()
    }
}

/// Runs `work`, and lets Ctrl-C stop it if it has many `steps` of about a microsecond.
pub fn supervise_if_long<T: Send>(
    py: Python<'_>,
    steps: usize,
    work: impl FnOnce(&Control) -> crate::Result<T> + Send,
) -> PyResult<T> {
    const LONG: usize = 20_000;
    if steps < LONG {
        return Ok(work(&Control::default())?);
    }
    supervise(py.None().bind(py), work)
}

/// Runs `work` on a thread of its own, since only the caller's can see Python's signals.
/// Meanwhile it calls `progress`, unless that is None, with the amount done, and stops
/// `work` if that raises.
pub fn supervise<T: Send>(
    progress: &Object<'_>,
    work: impl FnOnce(&Control) -> crate::Result<T> + Send,
) -> PyResult<T> {
    let (control, callback) = (&Control::default(), progress.as_unbound());
    progress.py().detach(|| {
        thread::scope(|scope| {
            let (alive, ended) = channel::<()>();
            let worker = thread::Builder::new().spawn_scoped(scope, move || {
                let _alive = alive;
                work(control)
            })?;
            while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                Python::attach(|py| tick(py, callback, control)).inspect_err(|_| control.stop())?;
            }
            Ok(worker.join().unwrap_or_else(|panic| resume_unwind(panic))?)
        })
    })
}

/// For long work that calls the user's Python, which must happen on the caller's thread.
pub struct Callbacks<'a> {
    progress: &'a Py<PyAny>,
    control: &'a Control,
    exception: OnceLock<PyErr>,
}

impl Callbacks<'_> {
    /// Runs `work` without the GIL. An exception from a callback passes through unchanged.
    pub fn run<T: Send>(
        progress: &Object<'_>,
        work: impl FnOnce(&Callbacks, &Control) -> crate::Result<T> + Send,
    ) -> PyResult<T> {
        let (py, progress, control) = (progress.py(), progress.as_unbound(), &Control::default());
        let callbacks = Callbacks {
            progress,
            control,
            exception: OnceLock::new(),
        };
        let result = py.detach(|| work(&callbacks, control));
        result.map_err(|error| (callbacks.exception.into_inner()).unwrap_or_else(|| error.into()))
    }

    /// Shows the progress, listens for Ctrl-C, and then runs `callback`.
    pub fn call(&self, callback: impl FnOnce(Python<'_>) -> PyResult<()>) -> crate::Result<()> {
        let called =
            Python::attach(|py| tick(py, self.progress, self.control).and_then(|()| callback(py)));
        called.map_err(|exception| {
            self.exception.get_or_init(|| exception);
            Error::Stopped
        })
    }
}

fn tick(py: Python<'_>, progress: &Py<PyAny>, control: &Control) -> PyResult<()> {
    py.check_signals()?;
    if !progress.is_none(py) {
        progress.call1(py, (control.done(),))?;
    }
    Ok(())
}
