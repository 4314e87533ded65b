//! The encodings of 2048's observations, and the way back from them.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use super::Size;
use super::board::exponent_of;
use crate::env::Form;
use crate::error::{Error, Result};
use crate::size::{MAX_CELLS, specialise};

/// How a board is turned into numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Encoding {
    /// Each tile's log2, and 0 for an empty cell.
    #[default]
    Exponents,
    /// A plane of 0 and 1 for each exponent. The last plane also takes the higher ones.
    OneHot,
    /// The tiles as a player sees them. They do not fit `u8`.
    Values,
}

impl Encoding {
    pub(crate) fn form(self, size: Size) -> Form {
        let largest = size.max_exponent();
        match self {
            Self::Exponents => Form::Bytes { largest },
            Self::OneHot => Form::OneHot {
                planes: (size.cells() + 2).min(32),
            },
            Self::Values => Form::Powers { largest },
        }
    }

    /// The axes of one observation.
    pub fn shape(self, size: Size) -> Vec<usize> {
        self.form(size).shape(size)
    }

    /// The numbers in one observation.
    pub fn length(self, size: Size) -> usize {
        self.form(size).planes() * size.cells()
    }

    /// The inverse of [`Positions::encode`](super::Positions::encode), from numbers of any type. The last plane of a one-hot
    /// observation gives its own exponent.
    ///
    /// # Panics
    /// If `exponents` is not sized for the observations.
    pub fn decode<T: Copy + PartialEq + From<bool> + Display>(
        self,
        size: Size,
        observations: &[T],
        to_f64: impl Fn(T) -> f64,
        exponents: &mut [u8],
    ) -> Result<()> {
        assert_eq!(
            observations.len(),
            exponents.len() * self.form(size).planes(),
            "the output must hold every board"
        );
        if self == Self::OneHot {
            specialise!(size, [4] => {
                let boards = exponents.chunks_exact_mut(size.cells());
                for (planes, board) in observations.chunks_exact(self.length(size)).zip(boards) {
                    read_one_hot(planes, board)?;
                }
            });
            return Ok(());
        }
        for (exponent, &given) in exponents.iter_mut().zip(observations) {
            let number = to_f64(given);
            let whole = Some(number as i64).filter(|&whole| whole as f64 == number);
            *exponent = match self {
                Self::Values => whole
                    .and_then(exponent_of)
                    .ok_or("0 and powers of two from 2 up"),
                _ => whole
                    .filter(|whole| (0..=62).contains(whole))
                    .map(|whole| whole as u8)
                    .ok_or("whole numbers from 0 to 62"),
            }
            .map_err(|allowed| Error::must_be("observation", allowed, given))?;
        }
        Ok(())
    }
}

/// Plane by plane and without a branch, so that the loop is vectorised.
#[inline(always)]
fn read_one_hot<T: Copy + PartialEq + From<bool> + Display>(
    planes: &[T],
    board: &mut [u8],
) -> Result<()> {
    let cells = board.len();
    // Any other number than 0 and 1 counts as two ones.
    let mut counts = [0u8; MAX_CELLS];
    board.fill(0);
    for (index, plane) in (0..).zip(planes.chunks_exact(cells)) {
        for cell in 0..cells {
            let (is_set, is_one) = (plane[cell] != false.into(), plane[cell] == true.into());
            counts[cell] += 2 * u8::from(is_set) - u8::from(is_one);
            board[cell] |= u8::from(is_set) * index;
        }
    }
    let Some(cell) = counts[..cells].iter().position(|&count| count != 1) else {
        return Ok(());
    };
    let numbers = Vec::from_iter(planes[cell..].iter().step_by(cells).map(T::to_string));
    let got = format!("[{}]", numbers.join(", "));
    Err(Error::must_be(
        "observation",
        "one 1 among zeros for each cell",
        got,
    ))
}
