//! A board as saves hold it: rows of numbers.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::error::{Error, Result};
use crate::size::{MAX_SIDE, Size};

/// A list that is refused at its 17th item, so a huge one takes no memory.
pub struct Side<T>(pub Vec<T>);

pub type Rows = Side<Side<i64>>;

impl Rows {
    /// The size, and the numbers row by row.
    pub fn flattened(self) -> Result<(Size, Vec<i64>)> {
        let size = Size::new(self.0.len(), self.0.first().map_or(0, |row| row.0.len()))?;
        if let Some(row) = self.0.iter().find(|row| row.0.len() != size.columns()) {
            let allowed = format!("{} cells", size.columns());
            return Err(Error::must_be("every row", allowed, row.0.len()));
        }
        Ok((size, self.0.into_iter().flat_map(|row| row.0).collect()))
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Side<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_seq(SideVisitor(PhantomData))
    }
}

struct SideVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for SideVisitor<T> {
    type Value = Side<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "a list of at most {MAX_SIDE} rows or cells")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> std::result::Result<Side<T>, A::Error> {
        let mut side = Vec::new();
        while let Some(item) = items.next_element()? {
            if side.len() == MAX_SIDE {
                return Err(de::Error::custom(format!(
                    "a board's side must be at most {MAX_SIDE}"
                )));
            }
            side.push(item);
        }
        Ok(Side(side))
    }
}
