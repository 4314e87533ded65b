//! The constructors' arguments that the games share.

use numpy::{PyArrayDescr, PyArrayDescrMethods};
use pyo3::prelude::*;

use super::{choice, flag, integer, number, optional_integer, sequence, shown, wrong_value};
use crate::env::{Form, Limits};
use crate::python::Object;
use crate::python::outputs::own_dtype;
use crate::{IllegalMove, Presentation, RenderMode, Size};

const RENDER_MODES: [(&str, RenderMode); 3] = [
    ("ansi", RenderMode::Ansi),
    ("rgb_array", RenderMode::RgbArray),
    ("human", RenderMode::Human),
];

/// All but `max_moves`, from a dict of arguments.
pub fn limits(arguments: &Object<'_>) -> PyResult<Limits> {
    let get = |name: &str| arguments.get_item(name);
    let policies = [
        ("noop", IllegalMove::Noop),
        ("terminate", IllegalMove::Terminate),
        ("raise", IllegalMove::Raise),
    ];
    Ok(Limits {
        illegal: choice("illegal", &get("illegal")?, &policies, "")?,
        illegal_reward: number("illegal_reward", &get("illegal_reward")?)?,
        max_illegal: count("max_illegal", &get("max_illegal")?)?,
        max_episode_steps: optional_integer(
            "max_episode_steps",
            &get("max_episode_steps")?,
            u64::MAX,
        )?,
        max_moves: None,
    })
}

pub fn count(name: &str, value: &Object<'_>) -> PyResult<Option<u32>> {
    Ok(optional_integer(name, value, u32::MAX.into())?.map(|count| count as u32))
}

/// From a dict of arguments, for the encoding `obs`, which has this `form`.
pub fn presentation<E>(arguments: &Object<'_>, obs: E, form: Form) -> PyResult<Presentation<E>> {
    let get = |name: &str| arguments.get_item(name);
    let render_mode = Some(get("render_mode")?).filter(|mode| !mode.is_none());
    let render_mode =
        render_mode.map(|mode| choice("render_mode", &mode, &RENDER_MODES, " or None"));
    Ok(Presentation {
        obs,
        flatten: flag("flatten", &get("flatten")?)?,
        float32: is_float32(&get("dtype")?, form)?,
        mask_in_obs: flag("mask_in_obs", &get("mask_in_obs")?)?,
        render_mode: render_mode.transpose()?,
    })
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
