//! One position.

use std::fmt::{self, Display};

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Size;
use super::kernel::legal_moves;
pub use crate::env::value_of;
use crate::error::{Error, Result};
use crate::rows::Rows;
use crate::simd::Scalar;

/// The largest exponent in a position from outside. It keeps every score far from overflow.
pub const MAX_INPUT_EXPONENT: u8 = 48;

/// A position whose tiles a game of its size could add up to.
///
/// It serialises as rows of values, or with a streak as `{"tiles": rows, "streak": count}`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Board {
    size: Size,
    streak: u8,
    exponents: Box<[u8]>,
}

/// The inverse of [`value_of`], if `value` is a tile or 0.
pub fn exponent_of(value: i64) -> Option<u8> {
    match value {
        0 => Some(0),
        2.. if value.count_ones() == 1 => Some(value.ilog2() as u8),
        _ => None,
    }
}

impl Size {
    /// The exponent of the largest tile that a game of 2048 of this size can hold.
    pub fn max_exponent(self) -> u8 {
        (self.cells() + 1).min(62) as u8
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
        Self {
            size,
            streak: 0,
            exponents,
        }
    }

    /// The same tiles, after this many merging moves in a row. Only a combo counts them.
    pub fn with_streak(self, streak: u8) -> Self {
        Self { streak, ..self }
    }

    /// The merging moves in a row that count towards a combo.
    pub fn streak(&self) -> u8 {
        self.streak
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

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct WithStreak<T> {
    tiles: T,
    streak: u8,
}

impl Serialize for Board {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let values: Vec<i64> = self.values().collect();
        let tiles: Vec<_> = values.chunks(self.size.columns()).collect();
        match self.streak {
            0 => tiles.serialize(serializer),
            streak => WithStreak { tiles, streak }.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Board {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let WithStreak { tiles, streak } = deserializer.deserialize_any(EitherForm)?;
        let board = tiles
            .flattened()
            .and_then(|(size, values)| Self::from_values(size, &values));
        Ok(board.map_err(de::Error::custom)?.with_streak(streak))
    }
}

/// By hand, since an untagged enum would hold the whole input and hide what is wrong with it.
struct EitherForm;

impl<'de> Visitor<'de> for EitherForm {
    type Value = WithStreak<Rows>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a board, which is a list of rows")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, rows: A) -> std::result::Result<Self::Value, A::Error> {
        let tiles = Rows::deserialize(SeqAccessDeserializer::new(rows))?;
        Ok(WithStreak { tiles, streak: 0 })
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> std::result::Result<Self::Value, A::Error> {
        WithStreak::deserialize(MapAccessDeserializer::new(fields))
    }
}
