//! Python's files as the engine's, and the headers of safetensors files.

use std::collections::HashMap;
use std::io;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::{json, tensor_file};

/// A tensor's name, its type as the format spells it, and its shape.
type Layout = (String, String, Vec<usize>);
type Texts = HashMap<String, String>;

/// The bytes that come before these tensors, in a file of this format and version.
#[pyfunction]
pub fn tensor_header(
    format: (String, u64),
    texts: Texts,
    tensors: Vec<Layout>,
) -> PyResult<Vec<u8>> {
    let typed =
        |(name, dtype, shape): Layout| Ok((name, json::parse(&json::write(&dtype))?, shape));
    let tensors = tensors
        .into_iter()
        .map(typed)
        .collect::<crate::Result<Vec<_>>>()?;
    Ok(tensor_file::header((&format.0, format.1), texts, tensors).0)
}

/// The inverse, for a file of this `length`. It calls `read` with a count of bytes, up to the
/// first tensor.
#[pyfunction]
pub fn read_tensor_header(
    format: (String, u64),
    read: Py<PyAny>,
    length: u64,
) -> PyResult<(Texts, Vec<Layout>)> {
    let metadata = tensor_file::read_header(&mut PyFile(read), length).map_err(file_error)?;
    tensor_file::check_format(&metadata, (&format.0, format.1))?;
    crate::memory::check_room("its tensors", length)?;
    let layout = |name: String| {
        let info = metadata.info(&name)?;
        Some((name, info.dtype.to_string(), info.shape.clone()))
    };
    let tensors = metadata
        .offset_keys()
        .into_iter()
        .filter_map(layout)
        .collect();
    Ok((metadata.metadata().clone().unwrap_or_default(), tensors))
}

/// What is wrong with a file's contents is a `ValueError`.
pub fn file_error(error: io::Error) -> PyErr {
    match error.kind() {
        io::ErrorKind::InvalidData => PyValueError::new_err(error.to_string()),
        _ => error.into(),
    }
}

/// A file behind a Python function. Its exceptions pass through, Ctrl-C's among them.
pub struct PyFile(pub Py<PyAny>);

impl io::Write for PyFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Python::attach(|py| self.0.call1(py, (PyBytes::new(py, bytes),)).map(drop))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl io::Read for PyFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Python::attach(|py| {
            let piece = self.0.bind(py).call1((buffer.len(),))?;
            piece
                .cast::<PyBytes>()
                .map_err(PyErr::from)?
                .as_bytes()
                .read(buffer)
        })
    }
}
