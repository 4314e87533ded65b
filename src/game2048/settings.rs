//! Everything that is fixed when an environment is made.

use serde::{Deserialize, Serialize};

use super::board::exponent_of;
use super::{Encoding, Rules, Size};
use crate::env::{IllegalMove, Limits, Presentation};
use crate::error::{Error, Result};

/// What a legal move pays.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reward {
    /// The points gained.
    #[default]
    Score,
    /// The sum of the exponents of the tiles made.
    Log2,
    /// 1.
    Survival,
    /// Entry `e` for each tile of exponent `e` made, and the last entry for higher ones.
    Table(Vec<f64>),
}

impl Reward {
    pub(crate) fn check(&self) -> Result<()> {
        if let Reward::Table(table) = self {
            if table.is_empty() {
                return Err(Error::must_be(
                    "reward",
                    "a sequence of at least one number",
                    "none",
                ));
            }
            if let Some(entry) = table.iter().find(|&&entry| !(entry as f32).is_finite()) {
                let entry = format!("{entry:?}");
                return Err(Error::must_be(
                    "each entry of reward",
                    "finite as a float32",
                    entry,
                ));
            }
        }
        Ok(())
    }
}

/// The arguments of an environment. Start from the default, and set its fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// The board's dimensions.
    pub size: Size,
    /// The rule set.
    pub rules: Rules,
    /// What a legal move pays.
    pub reward: Reward,
    /// What follows an illegal move.
    pub illegal: IllegalMove,
    /// What an illegal move pays.
    pub illegal_reward: f64,
    /// Truncates on this many illegal moves in a row, so that a stuck policy ends.
    // Spelled out, so that a save without the field is refused and not read as `None`.
    #[serde(deserialize_with = "Option::deserialize")]
    pub max_illegal: Option<u32>,
    /// The tile that wins.
    pub target: i64,
    /// Terminates on reaching the target.
    pub stop_at_target: bool,
    /// Truncates after this many steps, illegal ones included.
    #[serde(deserialize_with = "Option::deserialize")]
    pub max_episode_steps: Option<u64>,
    /// The observations' encoding, and how a front end shows the game.
    pub presentation: Presentation<Encoding>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            size: Size::default(),
            rules: Rules::CLASSIC,
            reward: Reward::Score,
            illegal: IllegalMove::Noop,
            illegal_reward: 0.0,
            max_illegal: Some(100),
            target: 2048,
            stop_at_target: false,
            max_episode_steps: None,
            presentation: Presentation::default(),
        }
    }
}

impl Settings {
    pub(crate) fn limits(&self) -> Limits {
        Limits {
            illegal: self.illegal,
            illegal_reward: self.illegal_reward,
            max_illegal: self.max_illegal,
            max_episode_steps: self.max_episode_steps,
            max_moves: None,
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.rules.check_on(self.size)?;
        if matches!(exponent_of(self.target), None | Some(0)) {
            return Err(Error::must_be(
                "target",
                "a power of two from 2 up",
                self.target,
            ));
        }
        let largest_dealt = if self.rules.four_probability > 0.0 {
            4
        } else {
            2
        };
        if self.stop_at_target && self.target <= largest_dealt {
            let allowed = format!("above {largest_dealt}, or a new board could hold it already");
            return Err(Error::must_be(
                "with stop_at_target, target",
                allowed,
                self.target,
            ));
        }
        self.reward.check()
    }
}
