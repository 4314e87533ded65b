//! The constructors' arguments.

use numpy::{PyArrayDescr, PyArrayDescrMethods};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use super::arguments::{
    choice, flag, integer, number, optional_integer, sequence, shown, wrong_value,
};
use super::observer::own_dtype;
use crate::{Encoding, IllegalMove, Presentation, RenderMode, Reward, Rules, Settings, Size};

pub const RENDER_MODES: [(&str, RenderMode); 3] = [
    ("ansi", RenderMode::Ansi),
    ("rgb_array", RenderMode::RgbArray),
    ("human", RenderMode::Human),
];

/// From a dict of all the arguments that `Game2048` and `VecGame2048` share.
pub fn settings(arguments: &Bound<'_, PyAny>) -> PyResult<Settings> {
    let get = |name: &str| arguments.get_item(name);
    let policies = [
        ("noop", IllegalMove::Noop),
        ("terminate", IllegalMove::Terminate),
        ("raise", IllegalMove::Raise),
    ];
    let obs = encoding(&get("obs")?)?;
    let render_mode = Some(get("render_mode")?).filter(|mode| !mode.is_none());
    let render_mode =
        render_mode.map(|mode| choice("render_mode", &mode, &RENDER_MODES, " or None"));
    Ok(Settings {
        size: size(&get("size")?)?,
        rules: rules(&get("rules")?)?,
        reward: reward(&get("reward")?)?,
        illegal: choice("illegal", &get("illegal")?, &policies, "")?,
        illegal_reward: number("illegal_reward", &get("illegal_reward")?)?,
        max_illegal: optional_integer("max_illegal", &get("max_illegal")?, u32::MAX.into())?
            .map(|max| max as u32),
        target: integer(
            "target",
            &get("target")?,
            2..=1 << 62,
            "a power of two from 2 to 2**62",
        )? as i64,
        stop_at_target: flag("stop_at_target", &get("stop_at_target")?)?,
        max_episode_steps: optional_integer(
            "max_episode_steps",
            &get("max_episode_steps")?,
            u64::MAX,
        )?,
        presentation: Presentation {
            obs,
            flatten: flag("flatten", &get("flatten")?)?,
            float32: is_float32(&get("dtype")?, obs)?,
            mask_in_obs: flag("mask_in_obs", &get("mask_in_obs")?)?,
            render_mode: render_mode.transpose()?,
        },
    })
}

pub fn size(value: &Bound<'_, PyAny>) -> PyResult<Size> {
    const ALLOWED: &str = "an integer from 2 to 16, or a pair (rows, columns) of them";
    let side = |side| integer("size", side, 2..=16, ALLOWED).map(|side| side as usize);
    let sides = sequence(value)?;
    Ok(match sides.as_deref() {
        None => Size::new(side(value)?, side(value)?)?,
        Some([rows, columns]) => Size::new(side(rows)?, side(columns)?)?,
        Some(_) => return Err(wrong_value("size", ALLOWED, shown(value))),
    })
}

/// From a preset's name, or a dict of some fields; Python turns a `Rules` into one.
pub fn rules(value: &Bound<'_, PyAny>) -> PyResult<Rules> {
    let Ok(fields) = value.cast::<PyDict>() else {
        return choice(
            "rules",
            value,
            Rules::PRESETS,
            ", a Rules object or a dict of its fields",
        );
    };
    let mut rules = Rules::CLASSIC;
    for (field, value) in fields.copy()? {
        match field.extract::<&str>() {
            Ok(name @ "start_tiles") => {
                rules.start_tiles =
                    integer(name, &value, 1..=255, "an integer from 1 to 255")? as usize;
            }
            Ok(name @ "four_probability") => rules.four_probability = number(name, &value)?,
            _ => {
                return Err(wrong_value(
                    "a field of rules",
                    "'start_tiles' or 'four_probability'",
                    shown(&field),
                ));
            }
        }
    }
    rules.check()?;
    Ok(rules)
}

/// The inverse of [`rules`].
pub fn rules_fields(py: Python<'_>, rules: Rules) -> PyResult<Bound<'_, PyDict>> {
    let fields = PyDict::new(py);
    fields.set_item("start_tiles", rules.start_tiles)?;
    fields.set_item("four_probability", rules.four_probability)?;
    Ok(fields)
}

pub fn encoding(value: &Bound<'_, PyAny>) -> PyResult<Encoding> {
    let choices = [
        ("exponents", Encoding::Exponents),
        ("onehot", Encoding::OneHot),
        ("values", Encoding::Values),
    ];
    choice("obs", value, &choices, "")
}

/// Reads `dtype`, which may also name the encoding's own type.
pub fn is_float32(dtype: &Bound<'_, PyAny>, encoding: Encoding) -> PyResult<bool> {
    let py = dtype.py();
    if dtype.is_none() {
        return Ok(false);
    }
    let own = own_dtype(encoding).descriptor(py);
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

fn reward(value: &Bound<'_, PyAny>) -> PyResult<Reward> {
    if !value.is_instance_of::<PyString>()
        && let Some(entries) = sequence(value)?
    {
        let entry = |(index, entry)| number(format_args!("reward[{index}]"), entry);
        return entries
            .iter()
            .enumerate()
            .map(entry)
            .collect::<PyResult<_>>()
            .map(Reward::Table);
    }
    let choices = [
        ("score", Reward::Score),
        ("log2", Reward::Log2),
        ("survival", Reward::Survival),
    ];
    choice("reward", value, &choices, " or a sequence of numbers")
}
