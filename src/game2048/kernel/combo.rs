//! Streaks of merging moves.

use crate::simd::{Lanes, Plane, Simd};

/// Counts the moves of the `moving` lanes, of which `merged` made a tile, towards a streak of this
/// `length`. Gives the masks of the lanes that get a new tile, and of those whose tile is a 4.
#[inline(always)]
pub fn advance_streaks<S: Simd<L>, const L: usize>(
    simd: S,
    streaks: &mut Plane<L>,
    length: u8,
    moving: S::Lanes,
    merged: S::Lanes,
) -> (S::Lanes, S::Lanes) {
    let longer = simd.load(streaks) - merged;
    let completed = longer.equals(simd.splat(length));
    let spawning = moving & (completed | !merged);
    *streaks = (longer & !spawning).plane();
    (spawning, completed)
}
