//! The rules that can vary.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::Size;
use crate::error::{Error, Result, check_probability};

/// A rule set. The default is [`Rules::CLASSIC`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Rules {
    /// The tiles on a new board: at least one, and fewer than it has cells.
    pub start_tiles: usize,
    /// How often a new tile is a 4 and not a 2.
    pub four_probability: f64,
    /// A tile just made merges again with the next one to arrive.
    #[serde(default, skip_serializing_if = "is_default")]
    pub chain_merges: bool,
    /// A merging move brings no new tile, until this many in a row bring a 4.
    #[serde(default, skip_serializing_if = "is_default")]
    pub combo: Option<u8>,
    /// A merge scores half the tile that it makes.
    #[serde(default, skip_serializing_if = "is_default")]
    pub half_points: bool,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Rules {
    /// The original game's.
    pub const CLASSIC: Self = Self {
        start_tiles: 2,
        four_probability: 0.1,
        chain_merges: false,
        combo: None,
        half_points: false,
    };

    /// One first tile, and as many 4s as 2s.
    pub const COINFLIP: Self = Self {
        start_tiles: 1,
        four_probability: 0.5,
        ..Self::CLASSIC
    };

    /// One first tile, only 2s, and merges that go on.
    pub const CHAIN: Self = Self {
        start_tiles: 1,
        four_probability: 0.0,
        chain_merges: true,
        ..Self::CLASSIC
    };

    /// Only 2s, a 4 for the third merging move in a row, and half the points.
    pub const COMBO: Self = Self {
        four_probability: 0.0,
        combo: Some(3),
        half_points: true,
        ..Self::CLASSIC
    };

    /// The rule sets that have a name.
    pub const PRESETS: &[(&str, Self)] = &[
        ("classic", Self::CLASSIC),
        ("coinflip", Self::COINFLIP),
        ("chain", Self::CHAIN),
        ("combo", Self::COMBO),
    ];

    /// Whether tiles merge, score and follow a move as in the original game.
    #[inline(always)]
    pub(crate) fn moves_classically(&self) -> bool {
        !self.chain_merges && self.combo.is_none() && !self.half_points
    }

    /// Refuses a combo on behalf of `what`, which sees the tiles and not the streak.
    pub(crate) fn check_no_combo(&self, what: &str) -> Result<()> {
        match self.combo {
            Some(_) => Err(Error::Invalid(format!(
                "{what} cannot serve combo rules: the next tile depends on the streak, which the \
                 tiles do not show"
            ))),
            None => Ok(()),
        }
    }

    /// Checks what does not depend on the board's size.
    pub(crate) fn check(&self) -> Result<()> {
        if self.start_tiles == 0 {
            return Err(Error::must_be("start_tiles", "at least 1", 0));
        }
        if self.combo == Some(0) {
            return Err(Error::must_be("combo", "at least 1", 0));
        }
        check_probability("four_probability", self.four_probability)
    }

    pub(crate) fn check_on(&self, size: Size) -> Result<()> {
        // One empty cell beside a tile guarantees a first move.
        if self.start_tiles >= size.cells() {
            let allowed = format!("at most {} on a {size} board", size.cells() - 1);
            return Err(Error::must_be("start_tiles", allowed, self.start_tiles));
        }
        self.check()
    }
}

/// The preset's name, or else the fields.
impl Display for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match Self::PRESETS.iter().find(|(_, rules)| rules == self) {
            Some((name, _)) => write!(f, "'{name}'"),
            None => write!(f, "{self:?}"),
        }
    }
}

impl Default for Rules {
    fn default() -> Self {
        Self::CLASSIC
    }
}
