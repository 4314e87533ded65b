//! Positions as arguments: start boards, and the curriculum.

use pyo3::prelude::*;

use super::arguments::{number, shown_shape};
use super::arrays::{Dtype, Output};
use super::integers::Integers;
use crate::game::board::{MAX_INPUT_EXPONENT, value_of};
use crate::{Board, Curriculum, Size};

pub const EXPONENTS: &str = "from 0 to 48 (a tile's log2, not its value)";

/// One board, or a stack of them.
pub struct Boards<'py> {
    integers: Integers<'py>,
    name: &'static str,
    size: Size,
    cells: Cells,
}

enum Cells {
    Values(Vec<i64>),
    Exponents(Vec<u8>),
}

impl<'py> Boards<'py> {
    /// Reads values, unless `name` is `"exponents"`.
    pub fn new(name: &'static str, value: &Bound<'py, PyAny>, size: Size) -> PyResult<Self> {
        let integers = Integers::new(name, value)?;
        let cells = if name == "exponents" {
            Cells::Exponents(
                integers.to_vec(MAX_INPUT_EXPONENT.into(), EXPONENTS, |cell| cell as u8)?,
            )
        } else {
            let allowed = "0 or a power of two from 2 up";
            Cells::Values(integers.to_vec(i64::MAX as u64, allowed, |cell| cell as i64)?)
        };
        Ok(Self {
            integers,
            name,
            size,
            cells,
        })
    }

    /// From the options of `reset`, which hold at most one of the two.
    pub fn from_options(
        board: Option<&Bound<'py, PyAny>>,
        exponents: Option<&Bound<'py, PyAny>>,
        size: Size,
    ) -> PyResult<Option<Self>> {
        let named = board
            .map(|board| ("board", board))
            .or(exponents.map(|exponents| ("exponents", exponents)));
        named
            .map(|(name, value)| Self::new(name, value, size))
            .transpose()
    }

    pub fn is_single(&self) -> bool {
        self.integers.shape() == [self.size.rows(), self.size.columns()]
    }

    /// How many boards are stacked, if the shape is a stack's.
    pub fn stacked(&self) -> Option<usize> {
        match *self.integers.shape() {
            [count, rows, columns] if (rows, columns) == self.size.into() => Some(count),
            _ => None,
        }
    }

    /// `stack` is the allowed length of a stack, if one is allowed.
    pub fn wrong_shape(&self, stack: Option<&str>) -> PyErr {
        let (rows, columns) = self.size.into();
        let stack = stack.map_or(String::new(), |count| {
            format!(" or ({count}, {rows}, {columns})")
        });
        self.integers
            .wrong_shape(shown_shape(&[rows, columns]) + &stack)
    }

    pub fn get(&self, index: usize) -> PyResult<Board> {
        let cells = index * self.size.cells()..(index + 1) * self.size.cells();
        let board = match &self.cells {
            Cells::Values(values) => Board::from_values(self.size, &values[cells]),
            Cells::Exponents(exponents) => Board::from_exponents(self.size, &exponents[cells]),
        };
        Ok(board.map_err(|error| match self.stacked() {
            Some(_) => error.within(format!("{}[{index}]", self.name)),
            None => error.within(self.name),
        })?)
    }
}

pub fn curriculum(
    boards: &Bound<'_, PyAny>,
    probability: &Bound<'_, PyAny>,
    size: Size,
) -> PyResult<Option<Curriculum<Board>>> {
    if boards.is_none() {
        return Ok(None);
    }
    let boards = Boards::new("boards", boards, size)?;
    let count = if boards.is_single() {
        Some(1)
    } else {
        boards.stacked()
    };
    let count = count.ok_or_else(|| boards.wrong_shape(Some("count")))?;
    Ok(Some(Curriculum {
        boards: (0..count)
            .map(|index| boards.get(index))
            .collect::<PyResult<_>>()?,
        probability: number("probability", probability)?,
    }))
}

/// The values of these exponents, as a new int64 array.
pub fn values<'py>(
    py: Python<'py>,
    shape: &[usize],
    exponents: &[u8],
) -> PyResult<Bound<'py, PyAny>> {
    let mut values = Output::zeros(py, shape, Dtype::Int64)?;
    for (value, &exponent) in values.items::<i64>().iter_mut().zip(exponents) {
        *value = value_of(exponent);
    }
    Ok(values.into_any())
}
