//! The keys of `info`, as Python objects.

use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyString};

use crate::Shape;

/// Made once for each set of a game's own numbers: that takes longer than a clone and its step.
pub struct Keys {
    names: &'static [&'static str],
    /// Those of the game's own numbers.
    pub extras: Vec<Py<PyString>>,
    /// Gymnasium's `_key` for each key, which says which games of a batch have that entry.
    pub masks: Vec<Py<PyString>>,
    /// An info with each key set to `False`. Copying one is faster than growing a dict.
    pub blank: Py<PyDict>,
}

impl Keys {
    pub fn of(py: Python<'_>, shape: Shape) -> PyResult<&'static Self> {
        static MADE: Mutex<Vec<&Keys>> = Mutex::new(Vec::new());
        let made = || MADE.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(keys) = made().iter().find(|keys| keys.names == shape.extras) {
            return Ok(keys);
        }
        let interned = |name: &str| PyString::intern(py, name).unbind();
        let all = ["action_mask", "score"]
            .iter()
            .chain(shape.extras)
            .chain(&["illegal"]);
        let keys = Box::leak(Box::new(Self {
            names: shape.extras,
            extras: shape.extras.iter().map(|name| interned(name)).collect(),
            masks: all
                .clone()
                .map(|name| interned(&format!("_{name}")))
                .collect(),
            blank: all
                .map(|name| (interned(name), false))
                .into_py_dict(py)?
                .unbind(),
        }));
        made().push(keys);
        Ok(keys)
    }
}
