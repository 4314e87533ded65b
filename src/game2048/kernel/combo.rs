//! Streaks of merging moves.

use crate::simd::{Lanes, Mask, Plane, Simd};

/// Counts the moves of the `moving` lanes, of which `merged` made a tile, towards a streak of this
/// `length`. Gives the lanes that get a new tile, and those whose tile is a 4.
#[inline(always)]
pub fn advance_streaks<S: Simd<L>, const L: usize>(
    simd: S,
    streaks: &mut Plane<L>,
    length: u8,
    moving: S::Mask,
    merged: S::Mask,
) -> (S::Mask, S::Mask) {
    let longer = simd.load(streaks).increment(merged);
    let completed = longer.equals(simd.splat(length));
    let spawning = moving & (completed | !merged);
    *streaks = spawning.clear(longer).plane();
    (spawning, completed)
}
