//! What each level computes.

use super::board::{Cells, HOMES};
use super::endgames::{Endgames, Formation, WALL};
use super::risk::{RiskNetwork, Schedule};
use crate::error::{Error, Result};

/// How strong an [`Expert`](super::Expert) is, and so how much it computes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// Minutes, and under 2.5 GiB.
    #[default]
    Quick,
    /// More tables, longer training and a deeper search, in under 10 GiB.
    Best,
    /// The same code on a tiny scale, for tests.
    #[doc(hidden)]
    Tiny,
}

pub struct Recipe {
    /// The small tables of the aftermath.
    pub holds: &'static [Formation],
    /// The tables that play. Each builds on those before it, and is asked before them.
    pub formations: &'static [Formation],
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
        Endgames::new(self.holds, self.formations)
    }

    /// About what this many positions and networks take. Packed, a position averages 0.78 bytes.
    pub fn bytes(&self, positions: u64, networks: u64) -> u64 {
        positions * 78 / 100 + networks * RiskNetwork::bytes(self.schedule.hash_bits) as u64
    }
}

/// From this risk on, the search takes over from a table, since it may also move the wall. Where
/// the target needs nearly every free cell, that seldom helps.
pub fn hopeless_risk(formation: &Formation) -> f32 {
    match formation.free_cells().count() - usize::from(formation.target) {
        0 => 1.0,
        1 => 0.9,
        _ => 0.5,
    }
}

const QUICK: Recipe = Recipe {
    holds: &[hold(5), hold(6)],
    formations: &[TEN_512, TEN_256, NARROW_ELEVEN_256, ELEVEN_128],
    schedule: Schedule {
        hash_bits: 24,
        moves_per_round: 20_000_000,
        rounds: 12,
        kept_round: 12,
    },
    threshold: 0.012,
};

/// It starts as the quick level does, and so shares its files. Then each wall gets a table of its own.
const BEST: Recipe = Recipe {
    formations: &[
        TEN_512,
        TEN_256,
        NARROW_ELEVEN_256,
        ELEVEN_128,
        TEN_1024,
        only(&[1], TEN_256),
        only(&[2], TEN_256),
        only(&[0], ELEVEN_256),
        only(&[1], ELEVEN_256),
    ],
    schedule: Schedule {
        rounds: 80,
        ..QUICK.schedule
    },
    threshold: 0.005,
    ..QUICK
};

const TINY: Recipe = Recipe {
    holds: &[Formation {
        max_sum: 12,
        ..eleven(3, [2; 5])
    }],
    formations: &[Formation {
        copies: [5, 3, 2, 0, 0, 0],
        max_sum: 26,
        merges: &[0, 1, 2],
        ..ten(4, [3, 2, 2, 2, 1])
    }],
    schedule: Schedule {
        hash_bits: 16,
        moves_per_round: 30_000,
        rounds: 2,
        kept_round: 2,
    },
    threshold: 0.2,
};

// Each formation is named for its free cells and its target. In the drawings, # is the wall, and a
// number is the largest tile that a free cell may hold. The target is to be built at a *, or with a
// small risk at a +.

/// ```text
///    #    #    #   64*
///    #    #   64*  64
///   64   64   64   64
///   32   32   32   16
/// ```
const ELEVEN_128: Formation = only(&[1], eleven(7, [6, 5, 5, 5, 4]));

/// ```text
///    #    #    #  128+
///    #    #  128* 128
///  128  128  128   64
///   16   32   32   16
/// ```
const NARROW_ELEVEN_256: Formation = eleven(8, [6, 4, 5, 5, 4]);

/// ```text
///    #    #    #  128+
///    #    #  128* 128
///  128  128  128  128
///   32   32   32   32
/// ```
const ELEVEN_256: Formation = eleven(8, [7, 5, 5, 5, 5]);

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
///   64   64   64  128
/// ```
const TEN_512: Formation = Formation {
    max_sum: 600,
    merges: &[0, 1, 2],
    start_risk: 0.17,
    ..ten(9, [8, 6, 6, 6, 7])
};

/// The last step to 65536.
/// ```text
///    #    #    #  512
///    #    #    #  512*
///  512  512  512* 512
///  128  128  128  128
/// ```
const TEN_1024: Formation = Formation {
    max_sum: 1112,
    ..ten(10, [9, 7, 7, 7, 7])
};

/// A wall of five.
const fn eleven(target: u8, last_limits: [u8; 5]) -> Formation {
    let mut landings = [1.0; 16];
    (landings[6], landings[3]) = (0.0, 0.03);
    Formation {
        target,
        limits: limits(5, target, last_limits),
        copies: [6, 6, 5, 4, 3, 2],
        repeats: 2,
        max_sum: (1 << target) + 56,
        landings,
        merges: &[0, 1],
        start_risk: 0.0,
    }
}

/// A wall of six. Its target merges in from the right or from below.
const fn ten(target: u8, last_limits: [u8; 5]) -> Formation {
    let mut landings = [1.0; 16];
    (landings[7], landings[10]) = (0.0, 0.0);
    Formation {
        limits: limits(6, target, last_limits),
        copies: [5, 6, 5, 4, 3, 2],
        max_sum: (1 << target) + 64,
        landings,
        merges: &[1, 2],
        ..eleven(target, last_limits)
    }
}

/// For walls of one kind. If the target will merge into a wall of five, the + becomes a *.
const fn only(merges: &'static [u8; 1], mut formation: Formation) -> Formation {
    if merges[0] > 0 && formation.limits[HOMES[5]] != WALL {
        formation.landings[3] = 0.0;
    }
    formation.merges = merges;
    formation
}

/// To keep a wall of this many tiles in place until there is a 64 anywhere.
/// ```text
///    #    #    #   32         #    #    #   32
///    #    #   32   32         #    #    #   32
///   32   32   32   32        32   32   32   32
///   32   32   16   16        32   32   16   16
/// ```
const fn hold(wall: usize) -> Formation {
    Formation {
        target: 6,
        limits: limits(wall, 6, [5, 5, 5, 4, 4]),
        copies: [8, 6, 5, 4, 2, 2],
        repeats: 2,
        max_sum: 96,
        landings: [0.0; 16],
        merges: &[],
        start_risk: 0.0,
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
