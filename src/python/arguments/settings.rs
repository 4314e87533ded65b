//! The constructors' arguments that the games share.

use numpy::{PyArrayDescr, PyArrayDescrMethods};
use pyo3::prelude::*;

use super::{choice, integer, optional_integer, sequence, shown, wrong_value};
use crate::env::Form;
use crate::python::Object;
use crate::python::outputs::own_dtype;
use crate::{IllegalMove, RenderMode, Size};

const RENDER_MODES: [(&str, RenderMode); 3] = [
    ("ansi", RenderMode::Ansi),
    ("rgb_array", RenderMode::RgbArray),
    ("human", RenderMode::Human),
];

pub fn illegal(value: &Object<'_>) -> PyResult<IllegalMove> {
    let policies = [
        ("noop", IllegalMove::Noop),
        ("terminate", IllegalMove::Terminate),
        ("raise", IllegalMove::Raise),
    ];
    choice("illegal", value, &policies, "")
}

pub fn max_episode_steps(value: &Object<'_>) -> PyResult<Option<u64>> {
    optional_integer("max_episode_steps", value, u64::MAX)
}

pub fn count(name: &str, value: &Object<'_>) -> PyResult<Option<u32>> {
    Ok(optional_integer(name, value, u32::MAX.into())?.map(|count| count as u32))
}

pub fn render_mode(value: &Object<'_>) -> PyResult<Option<RenderMode>> {
    (!value.is_none())
        .then(|| choice("render_mode", value, &RENDER_MODES, " or None"))
        .transpose()
}

/// With sides from `least` up.
pub fn size(value: &Object<'_>, least: u64) -> PyResult<Size> {
    let allowed = format_args!("an integer from {least} to 16, or a pair (rows, columns) of them");
    let side = |side| integer("size", side, least..=16, allowed).map(|side| side as usize);
    let sides = sequence(value)?;
    Ok(match sides.as_deref() {
        None => Size::new(side(value)?, side(value)?)?,
        Some([rows, columns]) => Size::new(side(rows)?, side(columns)?)?,
        Some(_) => return Err(wrong_value("size", allowed, shown(value))),
    })
}

/// Reads `dtype`, which may also name the encoding's own type.
pub fn is_float32(dtype: &Object<'_>, form: Form) -> PyResult<bool> {
    let py = dtype.py();
    if dtype.is_none() {
        return Ok(false);
    }
    let own = own_dtype(form).descriptor(py);
    match PyArrayDescr::new(py, dtype) {
        Ok(wanted) if wanted.is_equiv_to(&numpy::dtype::<f32>(py)) => Ok(true),
        Ok(wanted) if wanted.is_equiv_to(&own) => Ok(false),
        _ => Err(wrong_value(
            "dtype",
            format!("'float32', or None for {own}"),
            shown(dtype),
        )),
    }
}
