//! The rules, without branches, on one plane per cell: each lane is a game of its own.

mod combo;
mod legal;
mod slide;
mod spawn;
mod tally;

pub use combo::advance_streaks;
pub use legal::{allows, legal_moves, sample, write_masks};
pub use slide::{line_cell, slide, slide_line};
pub use spawn::{deal, spawn};
pub use tally::{Scratch, Tally};

use super::Action;
use crate::simd::{Lanes, Plane, Simd};

/// Each lane's action, as its number.
#[inline(always)]
pub fn load_actions<S: Simd<L>, const L: usize>(simd: S, actions: &[Action; L]) -> S::Lanes {
    let mut numbers = [0; L];
    for lane in 0..L {
        numbers[lane] = actions[lane] as u8;
    }
    simd.load(&numbers)
}

#[inline(always)]
pub fn max_exponents<S: Simd<L>, const L: usize>(simd: S, planes: &[Plane<L>]) -> S::Lanes {
    let mut max = simd.splat(0);
    for plane in planes {
        max = max.max(simd.load(plane));
    }
    max
}
