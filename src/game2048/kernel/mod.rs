//! The rules, without branches, on one plane per cell: each lane is a game of its own.

mod alone;
mod combo;
mod legal;
mod slide;
mod spawn;
mod tally;

pub use alone::Alone;
pub use combo::advance_streaks;
pub use legal::{allows, legal_moves, sample, write_masks};
pub use slide::{line_cell, slide, slide_line};
pub use spawn::{Chosen, Spawn, cell_and_tile, deal};
pub use tally::{Scratch, Tally};

use super::{Action, Size};
use crate::simd::{Plane, Simd, pack, unpack};
use crate::size::specialise;

/// Each lane's action, as its number.
#[inline(always)]
pub fn load_actions<S: Simd<L>, const L: usize>(simd: S, actions: &[Action; L]) -> S::Lanes {
    let mut numbers = [0; L];
    for lane in 0..L {
        numbers[lane] = actions[lane] as u8;
    }
    simd.load(&numbers)
}

// These functions are compiled once for each back end and common size, whoever calls them.

/// Spreads the first `L` boards, or as many as there are, over one plane per cell.
#[inline(always)]
pub fn load_boards<S: Simd<L>, const L: usize>(
    simd: S,
    size: Size,
    boards: &[u8],
    planes: &mut [Plane<L>],
) {
    specialise!(simd, size, [4, 3, 5] => pack(simd, boards, &mut planes[..size.cells()]));
}

/// The inverse of [`load_boards`], for as many lanes as `boards` has room for.
#[inline(always)]
pub fn store_boards<S: Simd<L>, const L: usize>(
    simd: S,
    size: Size,
    planes: &[Plane<L>],
    boards: &mut [u8],
) {
    specialise!(simd, size, [4, 3, 5, 6] => unpack(simd, &planes[..size.cells()], boards));
}

/// [`legal_moves`], as a function of its own.
#[inline(always)]
pub fn find_legal_moves<S: Simd<L>, const L: usize>(
    simd: S,
    size: Size,
    planes: &[Plane<L>],
) -> S::Lanes {
    specialise!(simd, size, [4, 3, 5] => legal_moves(simd, size, &planes[..size.cells()]))
}
