//! The classic board, as both halves of the expert see it.

use crate::agents::best;
use crate::error::Result;
use crate::game2048::{Mover, Rules, Size};

/// A board's exponents, row by row.
pub type Cells = [u8; 16];

/// The index of the first of the least risks.
#[inline(always)]
pub fn safest(risks: &[f32; 4]) -> usize {
    best(&risks.map(|risk| -risk))
}

pub fn classic_mover() -> Result<Mover<16>> {
    Mover::new(Size::default(), Rules::CLASSIC)
}
