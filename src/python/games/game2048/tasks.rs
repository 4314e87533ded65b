//! The options `four_probability` and `target`, and the attributes that show them.

use numpy::{PyArrayDescrMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::TARGETS;
use crate::game2048::Dynamics;
use crate::python::Object;
use crate::python::arguments::{Integers, integer, number, shown_shape, wrong_type, wrong_value};
use crate::python::arrays::{Input, Output, read_floats};
use crate::python::envs::VecEnv;
use crate::python::games::Retask;
use crate::{Task, VecGame2048};

pub fn read(
    options: &Bound<'_, PyDict>,
    games: Option<usize>,
) -> PyResult<Option<Retask<Dynamics>>> {
    let fours = options.get_item("four_probability")?;
    let targets = options.get_item("target")?;
    if fours.is_none() && targets.is_none() {
        return Ok(None);
    }
    let fours = fours.map_or(Ok(Vec::new()), |given| read_fours(&given, games))?;
    let targets = targets.map_or(Ok(Vec::new()), |given| read_targets(&given, games))?;
    Ok(Some(Box::new(move |game, old: Task| Task {
        four_probability: *(fours.get(game).or(fours.first())).unwrap_or(&old.four_probability),
        target: *(targets.get(game).or(targets.first())).unwrap_or(&old.target),
    })))
}

fn check_shape(name: &str, shape: &[usize], games: usize) -> PyResult<()> {
    if shape.is_empty() || shape == [games] {
        return Ok(());
    }
    let (name, allowed) = (format!("the shape of {name}"), format!("() or ({games},)"));
    Err(wrong_value(name, allowed, shown_shape(shape)))
}

fn read_fours(given: &Object<'_>, games: Option<usize>) -> PyResult<Vec<f64>> {
    const NAME: &str = "four_probability";
    let Some(games) = games else {
        return Ok(vec![number(NAME, given)?]);
    };
    let not_numbers = || wrong_type(NAME, "a number, or one for each game", given);
    let input = Input::new(given).map_err(|_| not_numbers())?;
    let array = input.array();
    if !b"fiu".contains(&array.dtype().kind()) {
        return Err(not_numbers());
    }
    check_shape(NAME, array.shape(), games)?;
    let mut fours = vec![0.0; array.len()];
    read_floats(&array.call_method1("astype", ("f8",))?, &mut fours)?;
    Ok(fours)
}

fn read_targets(given: &Object<'_>, games: Option<usize>) -> PyResult<Vec<i64>> {
    let Some(games) = games else {
        return Ok(vec![integer("target", given, 2..=1 << 62, TARGETS)? as i64]);
    };
    let targets = Integers::new("target", given)?;
    check_shape("target", targets.shape(), games)?;
    targets.to_vec(1 << 62, TARGETS, |target| target as i64)
}

#[pyfunction]
pub fn targets<'py>(py: Python<'py>, envs: &VecEnv) -> PyResult<Object<'py>> {
    envs.read_as(|envs: &VecGame2048| {
        Output::collect(py, &[envs.num_envs()], envs.tasks().map(|task| task.target))
    })?
}

#[pyfunction]
pub fn four_probabilities<'py>(py: Python<'py>, envs: &VecEnv) -> PyResult<Object<'py>> {
    envs.read_as(|envs: &VecGame2048| {
        let fours = envs.tasks().map(|task| task.four_probability);
        Output::collect(py, &[envs.num_envs()], fours)
    })?
}
