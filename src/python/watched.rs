//! Telling views of a change. `step` is native, so Python cannot see one by itself.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use pyo3::intern;
use pyo3::prelude::*;

/// Whether anything shows this object. Its copies start unwatched.
#[derive(Default)]
pub struct Watched(AtomicBool);

impl Watched {
    pub fn set(&self, watched: bool) {
        self.0.store(watched, Relaxed);
    }

    /// Call it with the state unlocked: the views read it.
    #[inline]
    pub fn notify(&self, env: &Bound<'_, PyAny>) -> PyResult<()> {
        if self.0.load(Relaxed) {
            env.call_method0(intern!(env.py(), "_changed"))?;
        }
        Ok(())
    }
}
