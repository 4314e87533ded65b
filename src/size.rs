//! A board's dimensions.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

pub const MAX_SIDE: usize = 16;
pub const MAX_CELLS: usize = MAX_SIDE * MAX_SIDE;

/// Rows and columns, from 2 to 16 each. The default is 4×4.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "(usize, usize)", into = "(usize, usize)")]
pub struct Size {
    rows: u8,
    columns: u8,
}

impl Size {
    /// Fails unless both sides are from 2 to 16.
    pub fn new(rows: usize, columns: usize) -> Result<Self> {
        if ![rows, columns]
            .iter()
            .all(|side| (2..=MAX_SIDE).contains(side))
        {
            let allowed = format!("from 2 to {MAX_SIDE} on each side");
            return Err(Error::must_be("size", allowed, format!("{rows}x{columns}")));
        }
        Ok(Self {
            rows: rows as u8,
            columns: columns as u8,
        })
    }

    pub(crate) const fn square(side: u8) -> Self {
        Self {
            rows: side,
            columns: side,
        }
    }

    /// The board's height.
    #[inline(always)]
    pub fn rows(self) -> usize {
        self.rows.into()
    }

    /// The board's width.
    #[inline(always)]
    pub fn columns(self) -> usize {
        self.columns.into()
    }

    /// As an array's shape.
    pub(crate) fn axes(self) -> [usize; 2] {
        [self.rows(), self.columns()]
    }

    /// Rows times columns.
    #[inline(always)]
    pub fn cells(self) -> usize {
        self.rows() * self.columns()
    }

    #[inline(always)]
    pub(crate) fn is_square(self) -> bool {
        self.rows == self.columns
    }
}

impl Default for Size {
    fn default() -> Self {
        Self::square(4)
    }
}

impl Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.rows, self.columns)
    }
}

impl TryFrom<(usize, usize)> for Size {
    type Error = Error;

    fn try_from((rows, columns): (usize, usize)) -> Result<Self> {
        Self::new(rows, columns)
    }
}

impl From<Size> for (usize, usize) {
    fn from(size: Size) -> Self {
        (size.rows(), size.columns())
    }
}

/// Compiles `$body` with `$size` as a constant for the common sizes, which unrolls its loops
/// and keeps planes in registers, and once more for all the others. With a `$simd`, each is a
/// function of its own.
macro_rules! specialise {
    ($size:ident => $body:expr) => {
        $crate::size::specialise!($size, [4, 3, 5] => $body)
    };
    ($simd:ident, $size:ident, [$($side:literal),*] => $body:expr) => {
        $(if $size == const { $crate::size::Size::square($side) } {
            $simd.out_of_line(#[inline(always)] || {
                let $size = const { $crate::size::Size::square($side) };
                $body
            })
        } else)* {
            $simd.out_of_line(#[inline(always)] || $body)
        }
    };
    ($size:ident, [$($side:literal),*] => $body:expr) => {
        $(if $size == const { $crate::size::Size::square($side) } {
            let $size = const { $crate::size::Size::square($side) };
            $body
        } else)* {
            $body
        }
    };
}
pub(crate) use specialise;
