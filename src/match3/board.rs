//! One position.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::settings::{MAX_KINDS, check_size};
use crate::error::{Error, Result};
use crate::rows::Rows;
use crate::size::Size;

/// A position. It serialises as rows of kinds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Rows", into = "Vec<Vec<u8>>")]
pub struct Board {
    pub(super) size: Size,
    pub(super) cells: Box<[u8]>,
}

impl Board {
    /// From each cell's kind, row by row.
    pub fn new<T: Copy + Display + Into<i64>>(size: Size, cells: &[T]) -> Result<Self> {
        check_size(size)?;
        if cells.len() != size.cells() {
            let allowed = format!("{} cells", size.cells());
            return Err(Error::must_be(
                format!("a {size} board"),
                allowed,
                cells.len(),
            ));
        }
        check_kinds(size, cells, MAX_KINDS)?;
        let cells = cells.iter().map(|&kind| kind.into() as u8).collect();
        Ok(Self { size, cells })
    }

    /// The dimensions.
    pub fn size(&self) -> Size {
        self.size
    }

    /// Each cell's kind, row by row.
    pub fn cells(&self) -> &[u8] {
        &self.cells
    }
}

pub fn check_kinds<T: Copy + Display + Into<i64>>(
    size: Size,
    cells: &[T],
    kinds: u8,
) -> Result<()> {
    let is_kind = |&kind: &T| (0..kinds.into()).contains(&kind.into());
    match cells.iter().position(|kind| !is_kind(kind)) {
        Some(cell) => Err(Error::must_be(
            format!(
                "the kind at [{}, {}]",
                cell / size.columns(),
                cell % size.columns()
            ),
            format!("from 0 to {}", kinds - 1),
            cells[cell],
        )),
        None => Ok(()),
    }
}

/// A grid of digits.
impl Display for Board {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rule = format!("+{}+", "-".repeat(2 * self.size.columns() + 1));
        writeln!(f, "{rule}")?;
        for row in self.cells.chunks(self.size.columns()) {
            let kinds: Vec<_> = row.iter().map(u8::to_string).collect();
            writeln!(f, "| {} |", kinds.join(" "))?;
        }
        writeln!(f, "{rule}")
    }
}

impl TryFrom<Rows> for Board {
    type Error = Error;

    fn try_from(rows: Rows) -> Result<Self> {
        let (size, cells) = rows.flattened()?;
        Self::new(size, &cells)
    }
}

impl From<Board> for Vec<Vec<u8>> {
    fn from(board: Board) -> Self {
        board
            .cells
            .chunks(board.size.columns())
            .map(Vec::from)
            .collect()
    }
}
