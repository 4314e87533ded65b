//! One position.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::Size;
use super::kernel::legal_moves;
use crate::error::{Error, Result};
use crate::simd::Scalar;

/// The largest exponent in a position from outside. It keeps every score far from overflow.
pub const MAX_INPUT_EXPONENT: u8 = 48;

/// A position whose tiles a game of its size could add up to. It serialises as rows of values.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Vec<i64>>", into = "Vec<Vec<i64>>")]
pub struct Board {
    size: Size,
    exponents: Box<[u8]>,
}

/// The tile that a player sees for this exponent.
#[inline(always)]
pub fn value_of(exponent: u8) -> i64 {
    (1 << (exponent % 64)) & !1
}

/// The inverse of [`value_of`], if `value` is a tile or 0.
pub fn exponent_of(value: i64) -> Option<u8> {
    match value {
        0 => Some(0),
        2.. if value.count_ones() == 1 => Some(value.ilog2() as u8),
        _ => None,
    }
}

impl Board {
    /// From the tiles' log2, row by row, with 0 for an empty cell.
    pub fn from_exponents(size: Size, exponents: &[u8]) -> Result<Self> {
        if exponents.len() != size.cells() {
            let allowed = format!("{} cells", size.cells());
            return Err(Error::must_be(
                format!("a {size} board"),
                allowed,
                exponents.len(),
            ));
        }
        if let Some(exponent) = exponents.iter().find(|&&exponent| exponent > 62) {
            return Err(Error::must_be("an exponent", "at most 62", exponent));
        }
        let board = Self::unchecked(size, exponents.into());
        board.check_sum_below(size.max_exponent() + 1)?;
        Ok(board)
    }

    /// From the tiles as a player sees them, row by row, with 0 for an empty cell.
    pub fn from_values(size: Size, values: &[i64]) -> Result<Self> {
        let exponent = |(cell, &value): (usize, &i64)| {
            exponent_of(value).ok_or_else(|| {
                let name = format!(
                    "the tile at [{}, {}]",
                    cell / size.columns(),
                    cell % size.columns()
                );
                Error::must_be(name, "0 or a power of two from 2 up", value)
            })
        };
        let exponents: Result<Vec<u8>> = values.iter().enumerate().map(exponent).collect();
        Self::from_exponents(size, &exponents?)
    }

    pub(crate) fn unchecked(size: Size, exponents: Box<[u8]>) -> Self {
        Self { size, exponents }
    }

    pub(crate) fn check_sum_below(&self, exponent: u8) -> Result<()> {
        let sum: i128 = self.values().map(i128::from).sum();
        if sum >> exponent != 0 {
            let name = format!("the sum of the tiles on a {} board", self.size);
            return Err(Error::must_be(name, format!("below 2**{exponent}"), sum));
        }
        Ok(())
    }

    /// The dimensions.
    pub fn size(&self) -> Size {
        self.size
    }

    /// The tiles' log2, row by row, with 0 for an empty cell.
    pub fn exponents(&self) -> &[u8] {
        &self.exponents
    }

    /// The tiles, row by row, with 0 for an empty cell.
    pub fn values(&self) -> impl Iterator<Item = i64> {
        self.exponents.iter().copied().map(value_of)
    }

    /// The value of the largest tile.
    pub fn max_tile(&self) -> i64 {
        self.values().max().unwrap_or(0)
    }

    /// Whether any move changes the board.
    pub fn has_legal_move(&self) -> bool {
        legal_moves(Scalar, self.size, self.exponents.as_chunks().0).0 != 0
    }
}

/// A grid in plain ASCII, with `.` for an empty cell.
impl Display for Board {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.max_tile().to_string().len().max(4);
        let rule = format!("+{}", "-".repeat(width + 2)).repeat(self.size.columns()) + "+";
        for row in self.exponents.chunks(self.size.columns()) {
            writeln!(f, "{rule}")?;
            for &exponent in row {
                match exponent {
                    0 => write!(f, "| {:>width$} ", '.')?,
                    _ => write!(f, "| {:>width$} ", value_of(exponent))?,
                }
            }
            writeln!(f, "|")?;
        }
        writeln!(f, "{rule}")
    }
}

impl TryFrom<Vec<Vec<i64>>> for Board {
    type Error = Error;

    fn try_from(rows: Vec<Vec<i64>>) -> Result<Self> {
        let size = Size::new(rows.len(), rows.first().map_or(0, Vec::len))?;
        if let Some(row) = rows.iter().find(|row| row.len() != size.columns()) {
            return Err(Error::must_be(
                "every row",
                format!("{} cells", size.columns()),
                row.len(),
            ));
        }
        Self::from_values(size, &rows.concat())
    }
}

impl From<Board> for Vec<Vec<i64>> {
    fn from(board: Board) -> Self {
        let rows = board.exponents.chunks(board.size.columns());
        rows.map(|row| row.iter().copied().map(value_of).collect())
            .collect()
    }
}
