//! Observations: boards as the numbers that a learner is given.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use super::Size;
use super::board::{exponent_of, value_of};
use super::size::specialise;
use crate::error::{Error, Result};
use crate::simd::{Backend, dispatch};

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

/// The element of an observation: `u8`, `i64` or `f32`.
pub trait Number: Copy + Send {
    /// An exponent or a flag.
    fn from_byte(byte: u8) -> Self;
    /// The tile with this exponent.
    fn from_tile(exponent: u8) -> Self;
}

impl Number for u8 {
    #[inline(always)]
    fn from_byte(byte: u8) -> Self {
        byte
    }

    fn from_tile(_: u8) -> Self {
        panic!("tile values do not fit u8")
    }
}

impl Number for i64 {
    #[inline(always)]
    fn from_byte(byte: u8) -> Self {
        byte.into()
    }

    #[inline(always)]
    fn from_tile(exponent: u8) -> Self {
        value_of(exponent)
    }
}

impl Number for f32 {
    #[inline(always)]
    fn from_byte(byte: u8) -> Self {
        byte.into()
    }

    #[inline(always)]
    fn from_tile(exponent: u8) -> Self {
        // Written into the float's own exponent, since few CPUs convert 64-bit lanes.
        if exponent == 0 {
            0.0
        } else {
            Self::from_bits((127 + u32::from(exponent)) << 23)
        }
    }
}

impl Encoding {
    /// The axes of one observation.
    pub fn shape(self, size: Size) -> Vec<usize> {
        match self {
            Self::OneHot => vec![self.planes(size), size.rows(), size.columns()],
            Self::Exponents | Self::Values => vec![size.rows(), size.columns()],
        }
    }

    /// The numbers in one observation.
    #[inline(always)]
    pub fn length(self, size: Size) -> usize {
        self.planes(size) * size.cells()
    }

    /// The largest number in a game's observations.
    pub fn high(self, size: Size) -> i64 {
        match self {
            Self::Exponents => size.max_exponent().into(),
            Self::OneHot => 1,
            Self::Values => value_of(size.max_exponent()),
        }
    }

    #[inline(always)]
    fn planes(self, size: Size) -> usize {
        match self {
            Self::OneHot => (size.cells() + 2).min(32),
            Self::Exponents | Self::Values => 1,
        }
    }

    /// Writes the observations of the boards in `exponents`, one after another.
    ///
    /// # Panics
    /// If `out` is not sized for them, or if [`Encoding::Values`] is asked for as `u8`.
    pub fn encode<T: Number>(self, backend: Backend, size: Size, exponents: &[u8], out: &mut [T]) {
        assert_eq!(
            out.len(),
            exponents.len() * self.planes(size),
            "the output must hold every board"
        );
        dispatch!(backend, _ => match self {
            Self::Exponents => {
                for (out, &exponent) in out.iter_mut().zip(exponents) {
                    *out = T::from_byte(exponent);
                }
            }
            Self::Values => {
                for (out, &exponent) in out.iter_mut().zip(exponents) {
                    *out = T::from_tile(exponent);
                }
            }
            Self::OneHot => specialise!(size => write_one_hot(size, exponents, out)),
        });
    }

    /// The inverse of [`Self::encode`], from numbers of any type. The last plane of a one-hot
    /// observation gives its own exponent.
    ///
    /// # Panics
    /// If `exponents` is not sized for the observations.
    pub fn decode<T: Copy + Display>(
        self,
        size: Size,
        observations: &[T],
        to_f64: impl Fn(T) -> f64,
        exponents: &mut [u8],
    ) -> Result<()> {
        assert_eq!(
            observations.len(),
            exponents.len() * self.planes(size),
            "the output must hold every board"
        );
        if self == Self::OneHot {
            let boards = exponents.chunks_exact_mut(size.cells());
            return (observations.chunks_exact(self.length(size)).zip(boards))
                .try_for_each(|(planes, board)| read_one_hot(planes, &to_f64, board));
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

#[inline(always)]
fn write_one_hot<T: Number>(size: Size, exponents: &[u8], out: &mut [T]) {
    let (cells, planes) = (size.cells(), Encoding::OneHot.planes(size));
    for (board, out) in exponents
        .chunks_exact(cells)
        .zip(out.chunks_exact_mut(planes * cells))
    {
        out.fill(T::from_byte(0));
        for cell in 0..cells {
            out[usize::from(board[cell]).min(planes - 1) * cells + cell] = T::from_byte(1);
        }
    }
}

fn read_one_hot<T: Copy>(planes: &[T], to_f64: impl Fn(T) -> f64, board: &mut [u8]) -> Result<()> {
    let cells = board.len();
    for (cell, exponent) in board.iter_mut().enumerate() {
        let numbers = planes[cell..]
            .iter()
            .step_by(cells)
            .map(|&number| to_f64(number));
        let mut set = numbers
            .clone()
            .enumerate()
            .filter(|&(_, number)| number != 0.0);
        let (Some((plane, 1.0)), None) = (set.next(), set.next()) else {
            let got = format!("{:?}", numbers.collect::<Vec<_>>());
            return Err(Error::must_be(
                "observation",
                "one 1 among zeros for each cell",
                got,
            ));
        };
        *exponent = plane as u8;
    }
    Ok(())
}
