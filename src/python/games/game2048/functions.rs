//! The stateless functions. `_games/game2048/arrays.py` documents them.

use numpy::PyUntypedArrayMethods;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use super::{ACTIONS, PositionArray};
use crate::python::Object;
use crate::python::arguments::{self, flag, settings, shown_shape, wrong_value};
use crate::python::arrays::{Dtype, Input, Output};
use crate::python::outputs::{encoded, layout};
use crate::python::statics::numpy_module;
use crate::{Action, Encoding, Observations, Outcome, Presentation, Rules, Symmetry};

#[pyfunction]
pub fn slide<'py>(
    exponents: &Object<'py>,
    actions: &Object<'py>,
    rules: &Object<'py>,
) -> PyResult<(Object<'py>, Object<'py>)> {
    let given = PositionArray::new("exponents", exponents, rules)?;
    let narrow = |action| Action::wrapping(action as u8);
    let actions = given.one_for_each("actions", actions, (3, ACTIONS), narrow)?;
    let (mut after, mut points) = (given.boards(&[])?, given.output(&[], Dtype::Int64)?);
    let out = (after.items(), points.items());
    given.run(|positions| positions.slide(&actions, out.0, out.1))?;
    Ok((after.into_any(), points.into_any()))
}

#[pyfunction]
pub fn afterstates<'py>(
    exponents: &Object<'py>,
    rules: &Object<'py>,
) -> PyResult<(Object<'py>, Object<'py>, Object<'py>)> {
    let given = PositionArray::new("exponents", exponents, rules)?;
    let mut after = given.boards(&[4])?;
    let (mut points, mut legal) = (
        given.output(&[4], Dtype::Int64)?,
        given.output(&[4], Dtype::Bool)?,
    );
    let out = (after.items(), points.items(), legal.masks());
    given.run(|positions| positions.afterstates(out.0, out.1, out.2))?;
    Ok((after.into_any(), points.into_any(), legal.into_any()))
}

#[pyfunction]
pub fn legal_moves<'py>(exponents: &Object<'py>, rules: &Object<'py>) -> PyResult<Object<'py>> {
    let given = PositionArray::new("exponents", exponents, rules)?;
    let mut legal = given.output(&[4], Dtype::Bool)?;
    let out = legal.masks();
    given.run(|positions| positions.legal_moves(out))?;
    Ok(legal.into_any())
}

#[pyfunction]
pub fn spawn_outcomes<'py>(
    after: &Object<'py>,
    rules: &Object<'py>,
) -> PyResult<(Object<'py>, Object<'py>)> {
    let given = PositionArray::new("after", after, rules)?;
    let count = [2 * given.size.cells()];
    let (mut outcomes, mut probabilities) =
        (given.boards(&count)?, given.output(&count, Dtype::Float64)?);
    let out = (outcomes.items(), probabilities.items());
    given.run(|positions| positions.spawn_outcomes(out.0, out.1))??;
    Ok((outcomes.into_any(), probabilities.into_any()))
}

#[pyfunction]
pub fn spawn<'py>(
    after: &Object<'py>,
    seed: &Object<'py>,
    rules: &Object<'py>,
) -> PyResult<Object<'py>> {
    let (given, seed) = (
        PositionArray::new("after", after, rules)?,
        arguments::seed("seed", seed)?,
    );
    let mut spawned = given.boards(&[])?;
    let out = spawned.items();
    given.run(|positions| positions.spawn(seed, out))??;
    Ok(spawned.into_any())
}

#[pyfunction]
pub fn place<'py>(after: &Object<'py>, outcomes: &Object<'py>) -> PyResult<Object<'py>> {
    let given = PositionArray::read("after", after, Rules::CLASSIC)?;
    let last = 2 * given.size.cells() as u64 - 1;
    let allowed = (last, &*format!("from 0 to {last}"));
    let outcomes = given.one_for_each("outcomes", outcomes, allowed, |it| it as Outcome)?;
    let mut placed = given.boards(&[])?;
    let out = placed.items();
    given.run(|positions| positions.place(&outcomes, out))??;
    Ok(placed.into_any())
}

#[pyfunction]
pub fn orient<'py>(
    exponents: &Object<'py>,
    symmetry: Option<&Object<'py>>,
) -> PyResult<(Object<'py>, Object<'py>)> {
    let given = PositionArray::read("exponents", exponents, Rules::CLASSIC)?;
    let last = Symmetry::all(given.size).len() as u64 - 1;
    let read = |symmetry| {
        let allowed = format!("from 0 to {last} on a {} board", given.size);
        given.one_for_each("symmetry", symmetry, (last, &allowed), |index| index as u8)
    };
    let symmetries = symmetry.map(read).transpose()?;
    let (mut images, mut actions) = (given.boards(&[])?, given.output(&[4], Dtype::Int64)?);
    let out = (images.items(), actions.items().as_chunks_mut().0);
    given.run(|positions| positions.orient(symmetries.as_deref(), out.0, out.1))?;
    Ok((images.into_any(), actions.into_any()))
}

#[pyfunction]
pub fn symmetries<'py>(
    exponents: &Object<'py>,
    rules: &Object<'py>,
) -> PyResult<(Object<'py>, Object<'py>)> {
    let given = PositionArray::new("exponents", exponents, rules)?;
    let count = Symmetry::all(given.size).len();
    let mut images = given.boards(&[count])?;
    let out = images.items();
    given.run(|positions| positions.symmetries(out))?;
    let actions = Symmetry::all(given.size)
        .flat_map(|symmetry| Action::ALL.map(|action| symmetry.action(action) as i64));
    Ok((
        images.into_any(),
        Output::collect(given.py, &[count, 4], actions)?,
    ))
}

#[pyfunction]
pub fn encode<'py>(
    exponents: &Object<'py>,
    obs: &Object<'py>,
    flatten: &Object<'py>,
    dtype: &Object<'py>,
    rules: &Object<'py>,
) -> PyResult<Object<'py>> {
    let (given, obs) = (
        PositionArray::new("exponents", exponents, rules)?,
        super::encoding(obs)?,
    );
    let form = obs.form(given.size);
    let presentation = Presentation {
        obs,
        flatten: flag("flatten", flatten)?,
        float32: settings::is_float32(dtype, form)?,
        ..Presentation::default()
    };
    let (axes, dtype) = layout(given.size, &presentation.with(form));
    let mut observations = given.output(&axes, dtype)?;
    let out = encoded(&mut observations);
    given.run(|positions| match out {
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
    let (py, encoding, size) = (observation.py(), super::encoding(obs)?, super::size(size)?);
    super::rules(rules)?;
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
