//! The rules that can vary.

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
}

impl Rules {
    /// The original game's.
    pub const CLASSIC: Self = Self {
        start_tiles: 2,
        four_probability: 0.1,
    };

    /// The rule sets that have a name.
    pub const PRESETS: &[(&str, Self)] = &[("classic", Self::CLASSIC)];

    /// Checks what does not depend on the board's size.
    pub(crate) fn check(&self) -> Result<()> {
        if self.start_tiles == 0 {
            return Err(Error::must_be("start_tiles", "at least 1", 0));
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

impl Default for Rules {
    fn default() -> Self {
        Self::CLASSIC
    }
}
