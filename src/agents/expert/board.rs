//! The classic board, as both halves of the expert see it.

use crate::agents::best;
use crate::error::Result;
use crate::game2048::{Mover, Rules, Size};

/// A board's exponents, row by row.
pub type Cells = [u8; 16];

/// The cells of the largest tile, the second largest and so on.
///
/// ```text
///    1  2  5  .
///    3  4  6  .
/// ```
/// Four large tiles make a square. A fourth tile alone in the second row would often be forced
/// aside, and the small tile that takes its cell seldom leaves again.
pub const HOMES: [usize; 6] = [0, 1, 4, 5, 2, 6];

/// The index of the first of the least risks.
#[inline(always)]
pub fn safest(risks: &[f32; 4]) -> usize {
    best(&risks.map(|risk| -risk))
}

pub fn classic_mover() -> Result<Mover<16>> {
    Mover::new(Size::default(), Rules::CLASSIC)
}
