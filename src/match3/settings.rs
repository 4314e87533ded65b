//! Everything that is fixed when an environment is made.

use serde::{Deserialize, Serialize};

use crate::env::{IllegalMove, Limits, Presentation};
use crate::error::{Error, Result};
use crate::size::Size;

pub const MAX_KINDS: u8 = 8;

/// How a board is turned into numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Encoding {
    /// Each cell's kind, from 0.
    #[default]
    Kinds,
    /// A plane of 0 and 1 for each kind.
    OneHot,
}

/// What a legal move pays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reward {
    /// The cells cleared.
    #[default]
    Score,
    /// 1.
    Survival,
}

/// The arguments of an environment. Start from the default, and set its fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// The board's dimensions, from 3 each.
    pub size: Size,
    /// The kinds of cell, from 3 to 8.
    pub kinds: u8,
    /// All lines clear, and cells fall into the gaps.
    pub gravity: bool,
    /// Truncates after this many legal moves.
    // Spelled out, so that a save without the field is refused and not read as `None`.
    #[serde(deserialize_with = "Option::deserialize")]
    pub max_moves: Option<u32>,
    /// What a legal move pays.
    pub reward: Reward,
    /// What follows an illegal move.
    pub illegal: IllegalMove,
    /// What an illegal move pays.
    pub illegal_reward: f64,
    /// Truncates on this many illegal moves in a row.
    #[serde(deserialize_with = "Option::deserialize")]
    pub max_illegal: Option<u32>,
    /// Truncates after this many steps, illegal ones included.
    #[serde(deserialize_with = "Option::deserialize")]
    pub max_episode_steps: Option<u64>,
    /// The observations' encoding, and how a front end shows the game.
    pub presentation: Presentation<Encoding>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            size: Size::square(10),
            kinds: 5,
            gravity: false,
            max_moves: Some(30),
            reward: Reward::Score,
            illegal: IllegalMove::Noop,
            illegal_reward: 0.0,
            max_illegal: Some(100),
            max_episode_steps: None,
            presentation: Presentation::default(),
        }
    }
}

pub fn check_size(size: Size) -> Result<()> {
    if size.rows().min(size.columns()) < 3 {
        return Err(Error::must_be("size", "from 3 to 16 on each side", size));
    }
    Ok(())
}

impl Settings {
    pub(crate) fn limits(&self) -> Limits {
        Limits {
            illegal: self.illegal,
            illegal_reward: self.illegal_reward,
            max_illegal: self.max_illegal,
            max_episode_steps: self.max_episode_steps,
            max_moves: self.max_moves,
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        check_size(self.size)?;
        if !(3..=MAX_KINDS).contains(&self.kinds) {
            return Err(Error::must_be("kinds", "from 3 to 8", self.kinds));
        }
        Ok(())
    }
}
