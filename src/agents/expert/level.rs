//! What each level computes.

use super::board::Cells;
use super::endgames::{Endgames, Formation, WALL};
use super::risk::{HOMES, RiskNetwork, Schedule};
use crate::error::{Error, Result};

/// How strong an [`Expert`](super::Expert) is, and so how much it computes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// Minutes, and under 3 GB.
    #[default]
    Quick,
    /// Larger tables, longer training and a deeper search, in under 12 GB.
    Best,
    /// The same code on a tiny scale, for tests.
    #[doc(hidden)]
    Tiny,
}

pub struct Recipe {
    /// The tables that play, in the order in which they are asked.
    pub formations: &'static [Formation],
    /// The small tables of the aftermath.
    pub holds: &'static [Formation],
    pub schedule: Schedule,
    /// The search goes the deeper the smaller this is.
    pub threshold: f32,
}

impl Level {
    pub(crate) fn named(name: &str) -> Result<Self> {
        match name {
            "quick" => Ok(Self::Quick),
            "best" => Ok(Self::Best),
            "tiny" => Ok(Self::Tiny),
            _ => Err(Error::must_be("level", "quick or best", name)),
        }
    }

    pub(super) fn recipe(self) -> &'static Recipe {
        match self {
            Self::Quick => &QUICK,
            Self::Best => &BEST,
            Self::Tiny => &TINY,
        }
    }
}

impl Recipe {
    pub fn endgames(&self) -> Result<Endgames> {
        Endgames::new(self.formations, self.holds)
    }

    /// About what this many positions and networks take. Packed, a position averages 0.7 bytes.
    pub fn bytes(&self, positions: u64, networks: u64) -> u64 {
        positions * 7 / 10 + networks * RiskNetwork::bytes(self.schedule.hash_bits) as u64
    }
}

/// From this risk on, the search takes over from a table, since it may also move the wall. Where
/// the target needs nearly every free cell, that seldom helps.
pub fn hopeless_risk(formation: &Formation) -> f32 {
    match formation.free_cells().count() - usize::from(formation.target) {
        0 => 1.0,
        1 => 0.8,
        _ => 0.5,
    }
}

const QUICK: Recipe = Recipe {
    formations: &[TEN_512, TEN_256, ELEVEN_256, ELEVEN_128],
    holds: &[hold(4), hold(5), hold(6)],
    schedule: Schedule {
        hash_bits: 24,
        moves_per_round: 20_000_000,
        rounds: 8,
        kept_round: 8,
    },
    threshold: 0.03,
};

const BEST: Recipe = Recipe {
    formations: &[
        TEN_1024, TEN_512, ELEVEN_512, TEN_256, ELEVEN_256, ELEVEN_128,
    ],
    schedule: Schedule {
        rounds: 24,
        ..QUICK.schedule
    },
    threshold: 0.008,
    ..QUICK
};

const TINY: Recipe = Recipe {
    formations: &[Formation {
        copies: [5, 3, 2, 0, 0, 0],
        max_sum: 26,
        ..ten(4, [3, 2, 2, 2, 1])
    }],
    holds: &[Formation {
        max_sum: 12,
        ..eleven(3, [2; 5])
    }],
    schedule: Schedule {
        hash_bits: 16,
        moves_per_round: 30_000,
        rounds: 2,
        kept_round: 2,
    },
    threshold: 0.5,
};

// Each formation is named for its free cells and its target. In the drawings, # is the wall, and a
// number is the largest tile that a free cell may hold. The target is to be built at a *, or with a
// small risk at a +.

/// ```text
///    #    #    #   64+
///    #    #   64*  64
///   64   64+  64   64
///   32   32   32   16
/// ```
const ELEVEN_128: Formation = eleven(7, [6, 5, 5, 5, 4]);

/// ```text
///    #    #    #  128+
///    #    #  128* 128
///  128  128+ 128   64
///   32   32   32   16
/// ```
const ELEVEN_256: Formation = eleven(8, [6, 5, 5, 5, 4]);

/// ```text
///    #    #    #  256+
///    #    #  256* 256
///  256  256+ 256  128
///   64   64   64   64
/// ```
const ELEVEN_512: Formation = Formation {
    copies: [6, 5, 4, 3, 2, 2],
    ..eleven(9, [7, 6, 6, 6, 6])
};

/// ```text
///    #    #    #  128
///    #    #    #  128*
///  128  128  128* 128
///   64   64   64   64
/// ```
const TEN_256: Formation = ten(8, [7, 6, 6, 6, 6]);

/// ```text
///    #    #    #  256
///    #    #    #  256*
///  256  256  256* 256
///  128  128  128  128
/// ```
const TEN_512: Formation = ten(9, [8, 7, 7, 7, 7]);

/// The last step to 65536.
/// ```text
///    #    #    #  512
///    #    #    #  512*
///  512  512  512* 512
///  128  128  128  128
/// ```
const TEN_1024: Formation = Formation {
    copies: [6, 5, 4, 3, 2, 2],
    ..ten(10, [9, 7, 7, 7, 7])
};

/// A wall of five.
const fn eleven(target: u8, last_limits: [u8; 5]) -> Formation {
    let mut landings = [1.0; 16];
    (landings[6], landings[9], landings[3]) = (0.0, 0.02, 0.1);
    Formation {
        target,
        limits: limits(5, target, last_limits),
        copies: [7, 5, 4, 3, 2, 2],
        repeats: 1,
        max_sum: (1 << target) + 48,
        landings,
        aftermath: 0.3,
    }
}

/// A wall of six. Its target merges in from the right or from below.
const fn ten(target: u8, last_limits: [u8; 5]) -> Formation {
    let mut landings = [1.0; 16];
    (landings[7], landings[10]) = (0.0, 0.0);
    Formation {
        limits: limits(6, target, last_limits),
        copies: [7, 6, 5, 4, 3, 2],
        max_sum: (1 << target) + 56,
        landings,
        ..eleven(target, last_limits)
    }
}

/// To keep a wall of this many tiles in place until there is a 64 anywhere.
/// ```text
///    #    #    #   32         #    #    #   32         #    #    #   32
///    #   32   32   32         #    #   32   32         #    #    #   32
///   32   32   32   32        32   32   32   32        32   32   32   32
///   32   32   16   16        32   32   16   16        32   32   16   16
/// ```
const fn hold(wall: usize) -> Formation {
    Formation {
        target: 6,
        limits: limits(wall, 6, [5, 5, 5, 4, 4]),
        copies: [8, 6, 5, 4, 2, 2],
        repeats: 2,
        max_sum: 96,
        landings: [0.0; 16],
        aftermath: 0.0,
    }
}

/// Only the last five cells, which are far from the wall, have limits of their own.
const fn limits(mut wall: usize, target: u8, [a, b, c, d, e]: [u8; 5]) -> Cells {
    let mut limits = [target - 1; 16];
    (limits[11], limits[12], limits[13], limits[14], limits[15]) = (a, b, c, d, e);
    while wall > 0 {
        wall -= 1;
        limits[HOMES[wall]] = WALL;
    }
    limits
}
