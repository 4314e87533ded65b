//! The ways an episode can end before its game does.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// What follows a move that changes nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IllegalMove {
    /// The board, the score and the random stream stay as they were.
    #[default]
    Noop,
    /// The episode terminates.
    Terminate,
    /// The step fails with [`Error::IllegalMove`].
    Raise,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub illegal: IllegalMove,
    pub illegal_reward: f64,
    pub max_illegal: Option<u32>,
    pub max_episode_steps: Option<u64>,
    /// Counts the legal moves only.
    pub max_moves: Option<u32>,
}

impl Limits {
    pub fn check(&self) -> Result<()> {
        if !(self.illegal_reward as f32).is_finite() {
            let reward = format!("{:?}", self.illegal_reward);
            return Err(Error::must_be(
                "illegal_reward",
                "finite as a float32",
                reward,
            ));
        }
        let counts = [
            ("max_illegal", self.max_illegal.map(u64::from)),
            ("max_episode_steps", self.max_episode_steps),
            ("max_moves", self.max_moves.map(u64::from)),
        ];
        match counts.iter().find(|(_, count)| *count == Some(0)) {
            Some((name, _)) => Err(Error::must_be(name, "at least 1", 0)),
            None => Ok(()),
        }
    }
}
