//! The stateless functions. `game2048/_arrays.py` documents them.

use numpy::PyUntypedArrayMethods;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use super::arguments::{self, flag, integer, shown_shape, wrong_value};
use super::arrays::{Dtype, Input, Output, numpy_module};
use super::game2048::{self, ACTIONS};
use super::integers::Integers;
use super::reports::{encoded, layout};
use super::stack::Stack;
use super::{Object, settings};
use crate::env::MAX_GAMES;
use crate::{Action, Backend, Encoding, Observations, Presentation, Symmetry, memory};

#[pyfunction]
pub fn slide<'py>(
    exponents: &Object<'py>,
    actions: &Object<'py>,
    rules: &Object<'py>,
) -> PyResult<(Object<'py>, Object<'py>)> {
    let stack = Stack::new("exponents", exponents, rules)?;
    let given = Integers::new("actions", actions)?;
    let mut actions = given.to_vec(3, ACTIONS, |action| Action::wrapping(action as u8))?;
    if given.shape().is_empty() {
        actions = vec![actions[0]; stack.leading.iter().product()];
    } else if given.shape() != stack.leading {
        let shape = shown_shape(&stack.leading);
        return Err(given.wrong_shape(match stack.leading[..] {
            [] => "() for one position (afterstates makes all four moves)".into(),
            _ => format!("() for one action, or {shape} for one a position"),
        }));
    }
    let (mut after, mut points) = (stack.boards(&[])?, stack.output(&[], Dtype::Int64)?);
    let out = (after.items(), points.items());
    stack.run(|positions| positions.slide(&actions, out.0, out.1))?;
    Ok((after.into_any(), points.into_any()))
}

#[pyfunction]
pub fn afterstates<'py>(
    exponents: &Object<'py>,
    rules: &Object<'py>,
) -> PyResult<(Object<'py>, Object<'py>, Object<'py>)> {
    let stack = Stack::new("exponents", exponents, rules)?;
    let mut after = stack.boards(&[4])?;
    let (mut points, mut legal) = (
        stack.output(&[4], Dtype::Int64)?,
        stack.output(&[4], Dtype::Bool)?,
    );
    let out = (after.items(), points.items(), legal.masks());
    stack.run(|positions| positions.afterstates(out.0, out.1, out.2))?;
    Ok((after.into_any(), points.into_any(), legal.into_any()))
}

#[pyfunction]
pub fn legal_moves<'py>(exponents: &Object<'py>, rules: &Object<'py>) -> PyResult<Object<'py>> {
    let stack = Stack::new("exponents", exponents, rules)?;
    let mut legal = stack.output(&[4], Dtype::Bool)?;
    let out = legal.masks();
    stack.run(|positions| positions.legal_moves(out))?;
    Ok(legal.into_any())
}

#[pyfunction]
pub fn spawn_outcomes<'py>(
    after: &Object<'py>,
    rules: &Object<'py>,
) -> PyResult<(Object<'py>, Object<'py>)> {
    let stack = Stack::new("after", after, rules)?;
    let count = [2 * stack.size.cells()];
    let (mut outcomes, mut probabilities) =
        (stack.boards(&count)?, stack.output(&count, Dtype::Float64)?);
    let out = (outcomes.items(), probabilities.items());
    stack.run(|positions| positions.spawn_outcomes(out.0, out.1))??;
    Ok((outcomes.into_any(), probabilities.into_any()))
}

#[pyfunction]
pub fn spawn<'py>(
    after: &Object<'py>,
    seed: &Object<'py>,
    rules: &Object<'py>,
) -> PyResult<Object<'py>> {
    let (stack, seed) = (
        Stack::new("after", after, rules)?,
        arguments::seed("seed", seed)?,
    );
    let mut spawned = stack.boards(&[])?;
    let out = spawned.items();
    stack.run(|positions| positions.spawn(seed, out))??;
    Ok(spawned.into_any())
}

#[pyfunction]
pub fn symmetries<'py>(
    exponents: &Object<'py>,
    rules: &Object<'py>,
) -> PyResult<(Object<'py>, Object<'py>)> {
    let stack = Stack::new("exponents", exponents, rules)?;
    let count = Symmetry::all(stack.size).len();
    let (mut images, mut actions) = (
        stack.boards(&[count])?,
        Output::zeros(stack.py, &[count, 4], Dtype::Int64)?,
    );
    let out = images.items();
    stack.run(|positions| positions.symmetries(out))?;
    for (actions, symmetry) in actions
        .items::<i64>()
        .as_chunks_mut()
        .0
        .iter_mut()
        .zip(Symmetry::all(stack.size))
    {
        *actions = Action::ALL.map(|action| symmetry.action(action) as i64);
    }
    Ok((images.into_any(), actions.into_any()))
}

#[pyfunction]
pub fn encode<'py>(
    exponents: &Object<'py>,
    obs: &Object<'py>,
    flatten: &Object<'py>,
    dtype: &Object<'py>,
    rules: &Object<'py>,
) -> PyResult<Object<'py>> {
    let (stack, obs) = (
        Stack::new("exponents", exponents, rules)?,
        game2048::encoding(obs)?,
    );
    let form = obs.form(stack.size);
    let presentation = Presentation {
        obs,
        flatten: flag("flatten", flatten)?,
        float32: settings::is_float32(dtype, form)?,
        ..Presentation::default()
    };
    let (axes, dtype) = layout(stack.size, &presentation.with(form));
    let mut observations = stack.output(&axes, dtype)?;
    let out = encoded(&mut observations);
    stack.run(|positions| match out {
        Observations::Cells(out) | Observations::Uint8(out) => positions.encode(obs, out),
        Observations::Int64(out) => positions.encode(obs, out),
        Observations::Float32(out) => positions.encode(obs, out),
    })?;
    Ok(observations.into_any())
}

#[pyfunction]
pub fn decode<'py>(
    observation: &Object<'py>,
    obs: &Object<'py>,
    size: &Object<'py>,
    rules: &Object<'py>,
) -> PyResult<Object<'py>> {
    let (py, encoding, size) = (
        observation.py(),
        game2048::encoding(obs)?,
        game2048::size(size)?,
    );
    game2048::rules(rules)?;
    let input = Input::new(observation)?;
    let (shape, axes, flat) = (
        input.array().shape().to_vec(),
        encoding.shape(size),
        [encoding.length(size)],
    );
    let leading = shape
        .strip_suffix(&axes[..])
        .or(shape.strip_suffix(&flat))
        .ok_or_else(|| {
            let allowed = format!(
                "{} or {} after any leading axes, for size {size}",
                shown_shape(&axes),
                shown_shape(&flat)
            );
            wrong_value("the shape of observation", allowed, shown_shape(&shape))
        })?;
    let mut exponents = Output::zeros(
        py,
        &[leading, &[size.rows(), size.columns()]].concat(),
        Dtype::Uint8,
    )?;
    let out = exponents.items();

    // An integer that a double cannot hold is no tile, and must not be rounded to one.
    let exact = |number: i128| {
        if number as f64 as i128 == number {
            number as f64
        } else {
            f64::NAN
        }
    };
    let mut decode = |input: &Input| {
        (input.read(|items: &[u8]| encoding.decode(size, items, f64::from, out)))
            .or_else(|| input.read(|items: &[f32]| encoding.decode(size, items, f64::from, out)))
            .or_else(|| input.read(|items: &[f64]| encoding.decode(size, items, f64::from, out)))
            .or_else(|| {
                input.read(|items: &[i64]| encoding.decode(size, items, |n| exact(n.into()), out))
            })
            .or_else(|| {
                input.read(|items: &[u64]| encoding.decode(size, items, |n| exact(n.into()), out))
            })
    };
    let dtype = input.array().dtype();
    let wider = match numpy::PyArrayDescrMethods::kind(&dtype) {
        b'b' if encoding == Encoding::OneHot => "u1",
        b'i' | b'u' => "i8",
        b'f' => "f8",
        _ => {
            return Err(PyTypeError::new_err(format!(
                "observation must hold numbers, got dtype {dtype}"
            )));
        }
    };
    if decode(&input).transpose()?.is_none() {
        decode(&Input::new(
            &numpy_module(py)?.call_method1("asarray", (input.array(), wider))?,
        )?)
        .transpose()?;
    }
    Ok(exponents.into_any())
}

/// The seeds that a batch's `reset(seed=seed)` gives its games, as a list of ints.
///
/// Each is a hash of `seed` and the game's index, so runs 0 and 1 share no game.
#[pyfunction]
pub fn game_seeds(seed: &Object<'_>, num_envs: &Object<'_>) -> PyResult<Vec<u64>> {
    let allowed = format_args!("an integer from 0 to {MAX_GAMES}");
    let count = integer("num_envs", num_envs, 0..=MAX_GAMES as u64, allowed)?;
    memory::check_room(format_args!("{count} seeds"), count * 56)?;
    Ok(crate::game_seeds(arguments::seed("seed", seed)?)
        .take(count as usize)
        .collect())
}

/// The back end in use: `"avx2"`, or `"portable"` (SSE2 on x86-64, NEON on Arm).
///
/// The variable `GAME2048_SIMD=portable`, set before the import, forces the second.
#[pyfunction]
pub fn simd_backend() -> PyResult<&'static str> {
    Ok(Backend::selected()?.name())
}
