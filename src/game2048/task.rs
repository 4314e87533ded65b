//! The settings that can differ from game to game, and from episode to episode.

use serde::{Deserialize, Serialize};

use super::Settings;
use crate::rng::Chance;
use crate::simd::Plane;

/// What a game is given by [`Env::reset_to`](crate::Env::reset_to). The default is the classic game's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Task {
    /// How often a new tile is a 4 and not a 2.
    pub four_probability: f64,
    /// The tile that wins.
    pub target: i64,
}

impl Default for Task {
    fn default() -> Self {
        Self::of(&Settings::default())
    }
}

impl Task {
    #[inline]
    pub(super) fn of(settings: &Settings) -> Self {
        Self {
            four_probability: settings.rules.four_probability,
            target: settings.target,
        }
    }
}

/// The tasks of `L` games. A step reads the first two fields, in whole vectors.
#[derive(Clone)]
#[repr(C, align(64))]
pub struct Tasks<const L: usize> {
    /// Each lane's [`Chance`] of a 4.
    pub fours: [u32; L],
    /// As exponents.
    pub targets: Plane<L>,
    four_probabilities: [f64; L],
}

impl<const L: usize> Tasks<L> {
    pub fn all(task: Task) -> Self {
        Self {
            fours: [Chance::new(task.four_probability).0; L],
            targets: [task.target.ilog2() as u8; L],
            four_probabilities: [task.four_probability; L],
        }
    }

    pub fn get(&self, lane: usize) -> Task {
        Task {
            four_probability: self.four_probabilities[lane],
            target: 1 << self.targets[lane],
        }
    }

    pub fn set(&mut self, lane: usize, task: Task) {
        self.fours[lane] = Chance::new(task.four_probability).0;
        self.targets[lane] = task.target.ilog2() as u8;
        self.four_probabilities[lane] = task.four_probability;
    }
}
