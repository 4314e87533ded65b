//! Positions with any leading axes, as the array functions and the agents take them.

use pyo3::prelude::*;

use super::EXPONENTS;
use crate::game2048::board::MAX_INPUT_EXPONENT;
use crate::python::Object;
use crate::python::arguments::{Integers, shown_shape};
use crate::python::arrays::{Dtype, Output};
use crate::python::supervise::{detach_if_long, supervise};
use crate::{Positions, Rules, Size};

/// An argument of shape `(..., rows, columns)`.
pub struct PositionArray<'py> {
    pub py: Python<'py>,
    pub leading: Vec<usize>,
    pub size: Size,
    pub exponents: Vec<u8>,
    pub rules: Rules,
}

impl<'py> PositionArray<'py> {
    pub fn new(name: &'static str, exponents: &Object<'py>, rules: &Object<'py>) -> PyResult<Self> {
        Self::read(name, exponents, super::rules(rules)?)
    }

    pub fn read(name: &'static str, exponents: &Object<'py>, rules: Rules) -> PyResult<Self> {
        let integers = Integers::new(name, exponents)?;
        let (leading, size) = integers.split_board(2)?;
        Ok(Self {
            py: exponents.py(),
            leading,
            size,
            exponents: integers.to_vec(MAX_INPUT_EXPONENT.into(), EXPONENTS, |exponent| {
                exponent as u8
            })?,
            rules,
        })
    }

    /// An argument with one number for all positions or one for each, from 0 to `max`.
    pub fn one_for_each<T: Copy + Default>(
        &self,
        name: &'static str,
        value: &Object<'_>,
        (max, allowed): (u64, &str),
        narrow: impl Fn(u64) -> T + Copy,
    ) -> PyResult<Vec<T>> {
        let numbers = Integers::new(name, value)?;
        let items = numbers.to_vec(max, allowed, narrow)?;
        match numbers.shape() {
            [] => Ok(vec![items[0]; self.leading.iter().product()]),
            shape if shape == self.leading => Ok(items),
            _ if self.leading.is_empty() => Err(numbers.wrong_shape("() for one position")),
            _ => Err(numbers.wrong_shape(format!(
                "() for all positions, or {} for one a position",
                shown_shape(&self.leading)
            ))),
        }
    }

    /// An array with these `axes` for each position.
    pub fn output(&self, axes: &[usize], dtype: Dtype) -> PyResult<Output<'py>> {
        Output::zeros(self.py, &[&self.leading, axes].concat(), dtype)
    }

    /// An array with these `axes` of boards for each position.
    pub fn boards(&self, axes: &[usize]) -> PyResult<Output<'py>> {
        let shape = [&self.leading, axes, &self.size.axes()].concat();
        Output::zeros(self.py, &shape, Dtype::Uint8)
    }

    pub fn run<T: Send>(&self, work: impl FnOnce(Positions) -> T + Send) -> PyResult<T> {
        /// Fewer take well under a second.
        const MANY_CELLS: usize = 1 << 22;
        let (py, cells) = (self.py, self.exponents.len());
        let positions = Positions::of_games(self.size, &self.exponents, self.rules)?;
        if cells < MANY_CELLS {
            return Ok(detach_if_long(py, cells, || work(positions)));
        }
        supervise(py.None().bind(py), |control| {
            Ok(work(positions.under(control)))
        })
    }
}
