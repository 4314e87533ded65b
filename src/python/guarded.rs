//! The state of a native environment object.

use std::sync::{Mutex, MutexGuard, TryLockError};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

/// State that `__init__` sets, and that one thread uses at a time.
pub struct Guarded<T>(Mutex<Option<T>>);

impl<T> Guarded<T> {
    pub fn unset() -> Self {
        Self(Mutex::new(None))
    }

    pub fn set(&self, state: T) -> PyResult<()> {
        *self.lock()? = Some(state);
        Ok(())
    }

    #[inline]
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> PyResult<R>) -> PyResult<R> {
        work(self.lock()?.as_mut().ok_or_else(|| {
            PyRuntimeError::new_err("the environment is not set up: call super().__init__() first")
        })?)
    }

    /// Never waits: the other thread may need the GIL to finish.
    #[inline]
    fn lock(&self) -> PyResult<MutexGuard<'_, Option<T>>> {
        match self.0.try_lock() {
            Ok(guard) => Ok(guard),
            Err(TryLockError::Poisoned(poisoned)) => Ok(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => Err(PyRuntimeError::new_err(
                "the environment is in use by another thread: give each thread its own, or a lock",
            )),
        }
    }
}
