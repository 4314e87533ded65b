//! Positions as arguments: start boards, and the curriculum.

use pyo3::prelude::*;

use super::{Integers, number, shown_shape};
use crate::python::Object;
use crate::python::games::Binding;
use crate::{Curriculum, Size};

/// One board, or a stack of them.
pub struct Boards<'py> {
    integers: Integers<'py>,
    name: &'static str,
    size: Size,
    cells: Vec<i64>,
}

impl<'py> Boards<'py> {
    pub fn new<G: Binding>(game: &G, name: &'static str, value: &Object<'py>) -> PyResult<Self> {
        let (integers, (max, allowed)) = (Integers::new(name, value)?, game.allowed_cells(name));
        let cells = integers.to_vec(max, &allowed, |cell| cell as i64)?;
        Ok(Self {
            integers,
            name,
            size: game.shape().size,
            cells,
        })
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

    pub fn get<G: Binding>(&self, index: usize) -> PyResult<G::Board> {
        let cells = &self.cells[index * self.size.cells()..][..self.size.cells()];
        Ok(
            G::read_board(self.name, self.size, cells).map_err(|error| match self.stacked() {
                Some(_) => error.within(format!("{}[{index}]", self.name)),
                None => error.within(self.name),
            })?,
        )
    }
}

pub fn curriculum<G: Binding>(
    game: &G,
    arguments: &Object<'_>,
) -> PyResult<Option<Curriculum<G::Board>>> {
    let (boards, probability) = (
        &arguments.get_item("boards")?,
        &arguments.get_item("probability")?,
    );
    if boards.is_none() {
        return Ok(None);
    }
    let boards = Boards::new(game, "boards", boards)?;
    let count = if boards.is_single() {
        Some(1)
    } else {
        boards.stacked()
    };
    let count = count.ok_or_else(|| boards.wrong_shape(Some("count")))?;
    Ok(Some(Curriculum {
        boards: (0..count)
            .map(|index| boards.get::<G>(index))
            .collect::<PyResult<_>>()?,
        probability: number("probability", probability)?,
    }))
}
