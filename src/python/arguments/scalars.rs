//! Numbers, flags, choices and sequences.

use std::fmt::Display;
use std::ops::RangeInclusive;

use numpy::{PyArrayDescrMethods, PyUntypedArrayMethods};
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyInt, PyString};

use crate::env::{MAX_GAMES, MAX_THREADS};
use crate::python::arrays::Input;
use crate::python::statics::{intern, numpy_integer};

pub const SEEDS: &str = "an integer from 0 to 2**64 - 1";

/// The value's `repr`, cut short.
pub fn shown(value: &Bound<'_, PyAny>) -> String {
    const LONGEST: usize = 60;
    let text = value.repr().map_or_else(
        |_| "a value that cannot be shown".into(),
        |text| text.to_string(),
    );
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}

/// A shape as Python prints it.
pub fn shown_shape(shape: &[usize]) -> String {
    let sides: Vec<_> = shape.iter().map(usize::to_string).collect();
    format!(
        "({}{})",
        sides.join(", "),
        if shape.len() == 1 { "," } else { "" }
    )
}

#[cold]
pub fn wrong_type(name: impl Display, allowed: impl Display, value: &Bound<'_, PyAny>) -> PyErr {
    let kind = value
        .get_type()
        .name()
        .map_or_else(|_| "?".into(), |kind| kind.to_string());
    PyTypeError::new_err(format!(
        "{name} must be {allowed}, got {} ({kind})",
        shown(value)
    ))
}

#[cold]
pub fn wrong_value(name: impl Display, allowed: impl Display, got: impl Display) -> PyErr {
    PyValueError::new_err(format!("{name} must be {allowed}, got {got}"))
}

/// An int, a NumPy integer or an integer array with no axes; never a bool or a float.
#[inline]
pub fn integer(
    name: impl Display,
    value: &Bound<'_, PyAny>,
    range: RangeInclusive<u64>,
    allowed: impl Display,
) -> PyResult<u64> {
    if !value.is_exact_instance_of::<PyInt>() && !is_other_integer(value)? {
        return Err(wrong_type(name, allowed, value));
    }
    match value.extract::<u64>() {
        Ok(number) if range.contains(&number) => Ok(number),
        Err(error) if !error.is_instance_of::<PyOverflowError>(value.py()) => {
            Err(wrong_type(name, allowed, value))
        }
        _ => Err(wrong_value(name, allowed, shown(value))),
    }
}

fn is_other_integer(value: &Bound<'_, PyAny>) -> PyResult<bool> {
    let py = value.py();
    if value.get_type().is_subclass(numpy_integer(py)?)? {
        return Ok(true);
    }
    // Tensors claim to be an index even when they are bools or have axes.
    if value.hasattr(intern!(py, "__array__"))? {
        let input = Input::new(value)?;
        return Ok(input.array().ndim() == 0 && b"iu".contains(&input.array().dtype().kind()));
    }
    Ok(!value.is_instance_of::<PyBool>() && value.hasattr(intern!(py, "__index__"))?)
}

pub fn optional_integer(name: &str, value: &Bound<'_, PyAny>, max: u64) -> PyResult<Option<u64>> {
    let allowed = format_args!("None or an integer from 1 to {max}");
    (!value.is_none())
        .then(|| integer(name, value, 1..=max, allowed))
        .transpose()
}

pub fn seed(name: impl Display, value: &Bound<'_, PyAny>) -> PyResult<u64> {
    integer(name, value, 0..=u64::MAX, SEEDS)
}

pub fn number(name: impl Display, value: &Bound<'_, PyAny>) -> PyResult<f64> {
    match value.extract() {
        Ok(number) if value.extract::<bool>().is_err() => Ok(number),
        _ => Err(wrong_type(name, "a number", value)),
    }
}

pub fn optional_number(name: &str, value: &Bound<'_, PyAny>) -> PyResult<Option<f64>> {
    (!value.is_none()).then(|| number(name, value)).transpose()
}

pub fn threads(value: &Bound<'_, PyAny>) -> PyResult<Option<usize>> {
    Ok(optional_integer("threads", value, MAX_THREADS as u64)?.map(|threads| threads as usize))
}

pub fn flag(name: &str, value: &Bound<'_, PyAny>) -> PyResult<bool> {
    value
        .extract()
        .map_err(|_| wrong_type(name, "True or False", value))
}

/// What `value` names among `choices`. `others` tells of what else the argument takes.
pub fn choice<T: Clone>(
    name: &str,
    value: &Bound<'_, PyAny>,
    choices: &[(&str, T)],
    others: &str,
) -> PyResult<T> {
    let allowed = || {
        let names: Vec<_> = choices
            .iter()
            .map(|(name, _)| format!("'{name}'"))
            .collect();
        format!("{}{others}", names.join(" or "))
    };
    let text = value
        .cast::<PyString>()
        .map_err(|_| wrong_type(name, allowed(), value))?
        .to_string_lossy();
    let chosen = choices.iter().find(|(name, _)| *name == text);
    chosen
        .map(|(_, chosen)| chosen.clone())
        .ok_or_else(|| wrong_value(name, allowed(), shown(value)))
}

/// The items of a list, a tuple, an array or the like. Text, sets and dicts are no sequences.
pub fn sequence<'py>(value: &Bound<'py, PyAny>) -> PyResult<Option<Vec<Bound<'py, PyAny>>>> {
    let py = value.py();
    let is_text_or_mapping =
        value.hasattr(intern!(py, "split"))? || value.hasattr(intern!(py, "keys"))?;
    if is_text_or_mapping || !value.hasattr(intern!(py, "__getitem__"))? {
        return Ok(None);
    }
    match value.len() {
        Ok(length) if length > MAX_GAMES => Err(wrong_value(
            "a sequence",
            format!("at most {} long", MAX_GAMES),
            length,
        )),
        Ok(length) => value
            .try_iter()?
            .take(length)
            .collect::<PyResult<_>>()
            .map(Some),
        Err(_) => Ok(None),
    }
}
