//! Python objects that are made once, in a way that survives `fork`.
//!
//! PyO3's cells release the GIL while they are filled. If another thread forks at that moment,
//! its child waits for the cell for ever. So a cell is filled at import, or without a call of Python.

use numpy::npyffi::is_numpy_2;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyType;

/// As `pyo3::intern!`, but the text is made before the cell is entered.
macro_rules! intern {
    ($py:expr, $text:literal) => {{
        use pyo3::types::PyString;
        static TEXT: std::sync::OnceLock<pyo3::Py<PyString>> = std::sync::OnceLock::new();
        let py = $py;
        let text = TEXT.get().unwrap_or_else(|| {
            let text = PyString::intern(py, $text).unbind();
            TEXT.get_or_init(|| text)
        });
        text.bind(py)
    }};
}
pub(super) use intern;

pub fn numpy_module(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static NUMPY: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    let module = NUMPY.get_or_try_init(py, || py.import("numpy").map(Bound::unbind))?;
    Ok(module.bind(py))
}

pub fn numpy_integer(py: Python<'_>) -> PyResult<&Bound<'_, PyType>> {
    static INTEGER: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    INTEGER.import(py, "numpy", "integer")
}

/// Fills the cells above, and those in which the crate `numpy` keeps NumPy's C API and version.
pub fn fill(py: Python<'_>) -> PyResult<()> {
    numpy_module(py)?;
    numpy_integer(py)?;
    is_numpy_2(py);
    Ok(())
}
