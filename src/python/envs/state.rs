//! The state of a native environment object.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, TryLockError};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::python::statics::intern;

/// Games that `__init__` sets, and that one thread uses at a time.
pub struct State<T: ?Sized> {
    games: Mutex<Option<Box<T>>>,
    /// Whether a view shows them. `step` is native, so Python cannot see a change by itself.
    watched: AtomicBool,
    /// Whether the object has a `_spawn`. Looking for it would slow every step.
    pub has_spawn: AtomicBool,
}

impl<T: ?Sized> State<T> {
    pub fn unset() -> Self {
        Self {
            games: Mutex::new(None),
            watched: AtomicBool::new(false),
            has_spawn: AtomicBool::new(false),
        }
    }

    pub fn set(&self, games: Box<T>) -> PyResult<()> {
        *self.lock()? = Some(games);
        Ok(())
    }

    #[inline]
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> PyResult<R> {
        Ok(work(self.lock()?.as_mut().ok_or_else(|| {
            PyRuntimeError::new_err("the environment is not set up: call super().__init__() first")
        })?))
    }

    /// Makes a `change`, and then tells the `owner`'s views, which read the games again.
    #[inline]
    pub fn change<R>(
        &self,
        owner: &Bound<'_, PyAny>,
        change: impl FnOnce(&mut T) -> PyResult<R>,
    ) -> PyResult<R> {
        let changed = self.with(change)??;
        if self.watched.load(Relaxed) {
            owner.call_method0(intern!(owner.py(), "_changed"))?;
        }
        Ok(changed)
    }

    pub fn watch(&self, watched: bool) {
        self.watched.store(watched, Relaxed);
    }

    /// The `owner`'s argument `spawn`.
    #[inline]
    pub fn spawn<'py>(&self, owner: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let spawn = || owner.getattr(intern!(owner.py(), "_spawn"));
        self.has_spawn.load(Relaxed).then(spawn).transpose()
    }

    /// Never waits: the other thread may need the GIL to finish.
    #[inline]
    fn lock(&self) -> PyResult<MutexGuard<'_, Option<Box<T>>>> {
        match self.games.try_lock() {
            Ok(guard) => Ok(guard),
            Err(TryLockError::Poisoned(poisoned)) => Ok(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => Err(in_use()),
        }
    }
}

pub fn in_use() -> PyErr {
    PyRuntimeError::new_err(
        "the environment is in use by another thread, or by the step that called spawn: \
         give each thread its own, or a lock",
    )
}
