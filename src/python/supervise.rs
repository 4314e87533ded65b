//! Long calls: they release the GIL, show progress, and stop on Ctrl-C.

use std::panic::resume_unwind;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use pyo3::prelude::*;

use super::Object;
use crate::agents::Control;

const TICK: Duration = Duration::from_millis(50);

/// Runs `work` on a thread of its own, since only the caller's can see Python's signals.
/// Meanwhile it calls `progress` with the amount done, and stops `work` if that raises.
pub fn supervise<T: Send>(
    progress: &Object<'_>,
    work: impl FnOnce(&Control) -> crate::Result<T> + Send,
) -> PyResult<T> {
    let (control, callback) = (&Control::default(), progress.as_unbound());
    let tick = |py: Python<'_>| {
        py.check_signals()?;
        callback.call1(py, (control.done(),)).map(drop)
    };
    progress.py().detach(|| {
        thread::scope(|scope| {
            let (alive, ended) = channel::<()>();
            let worker = thread::Builder::new().spawn_scoped(scope, move || {
                let _alive = alive;
                work(control)
            })?;
            while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                Python::attach(tick).inspect_err(|_| control.stop())?;
            }
            Ok(worker.join().unwrap_or_else(|panic| resume_unwind(panic))?)
        })
    })
}
