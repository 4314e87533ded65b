//! Positions as arguments: start boards, and the curriculum.

use pyo3::prelude::*;

use super::{Integers, choice, number, shown_shape, wrong_value};
use crate::Size;
use crate::env::StartBoards;
use crate::python::Object;
use crate::python::games::Binding;

/// One board, or a stack of them.
pub struct Boards<'py> {
    integers: Integers<'py>,
    name: &'static str,
    /// The option of `reset` that takes such cells: `board` or `exponents`.
    encoding: &'static str,
    size: Size,
    cells: Vec<i64>,
}

impl<'py> Boards<'py> {
    pub fn new<G: Binding>(
        game: &G,
        name: &'static str,
        encoding: &'static str,
        value: &Object<'py>,
    ) -> PyResult<Self> {
        let (integers, (max, allowed)) =
            (Integers::new(name, value)?, game.allowed_cells(encoding));
        let cells = integers.to_vec(max, &allowed, |cell| cell as i64)?;
        Ok(Self {
            integers,
            name,
            encoding,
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
            G::read_board(self.encoding, self.size, cells).map_err(|error| {
                match self.stacked() {
                    Some(_) => error.within(format!("{}[{index}]", self.name)),
                    None => error.within(self.name),
                }
            })?,
        )
    }
}

/// The argument `name`: a board, or a stack of them, in this `encoding`.
pub fn one_or_more<G: Binding>(
    game: &G,
    name: &'static str,
    encoding: &'static str,
    value: &Object<'_>,
) -> PyResult<Vec<G::Board>> {
    let boards = Boards::new(game, name, encoding, value)?;
    let count = boards.is_single().then_some(1).or(boards.stacked());
    match count.ok_or_else(|| boards.wrong_shape(Some("count")))? {
        0 => Err(wrong_value(name, "at least one position", "none")),
        count => (0..count).map(|index| boards.get::<G>(index)).collect(),
    }
}

/// The arguments of `set_start_boards`.
pub struct CurriculumArguments<'py> {
    pub boards: Object<'py>,
    pub probability: Object<'py>,
    pub weights: Option<Vec<f64>>,
    pub encoding: Object<'py>,
}

impl CurriculumArguments<'_> {
    pub fn read<G: Binding>(self, game: &G) -> PyResult<Option<StartBoards<G::Board>>> {
        let encodings = [("values", "board"), ("exponents", "exponents")];
        let encoding = choice("encoding", &self.encoding, &encodings, "")?;
        if self.boards.is_none() {
            return Ok(None);
        }
        Ok(Some(StartBoards::new(
            one_or_more(game, "boards", encoding, &self.boards)?,
            number("probability", &self.probability)?,
            self.weights,
        )))
    }
}
