//! New tiles. One draw places one tile: it chooses among the empty cells, in row-major order,
//! and its remainder decides between a 2 and a 4.

use crate::rng::{Chance, Stream, choose_small};
use crate::simd::{Lanes, Plane, Simd};
use crate::size::MAX_CELLS;

/// The rank of the chosen cell among the `empty` ones, and the exponent of its tile.
#[inline(always)]
fn new_tile(draw: u32, empty: u32, four: Chance) -> (u8, u8) {
    let (rank, remainder) = choose_small(draw, empty);
    (rank as u8, 1 + u8::from(four.happens(remainder)))
}

/// Adds a tile in each lane of `spawning` that has an empty cell. In `fours` it is a 4.
#[inline(always)]
pub fn spawn<S: Simd<L>, const L: usize>(
    simd: S,
    planes: &mut [Plane<L>],
    draws: &[u32; L],
    four: Chance,
    spawning: S::Lanes,
    fours: S::Lanes,
) {
    let zero = simd.splat(0);
    // One less than the count, which lets 256 empty cells fit a byte.
    let mut last_rank = simd.splat(u8::MAX);
    for plane in planes.iter() {
        last_rank = last_rank - simd.load(plane).equals(zero);
    }

    let last_rank = last_rank.spill();
    let (mut ranks, mut tiles) = ([0; L], [0; L]);
    for lane in 0..L {
        (ranks[lane], tiles[lane]) = new_tile(draws[lane], u32::from(last_rank[lane]) + 1, four);
    }

    let tiles = simd.load(&tiles).max(fours & simd.splat(2)) & spawning;
    let mut countdown = simd.load(&ranks);
    for plane in planes {
        let cell = simd.load(plane);
        *plane = (cell | ((cell | countdown).equals(zero) & tiles)).plane();
        countdown = countdown + cell.equals(zero);
    }
}

/// Clears `lane` and adds `tiles` tiles, as that many calls of [`spawn`] would.
#[inline(always)]
pub fn deal<const L: usize>(
    planes: &mut [Plane<L>],
    lane: usize,
    tiles: usize,
    four: Chance,
    stream: &mut Stream,
) {
    for plane in planes.iter_mut() {
        plane[lane] = 0;
    }
    let mut ranks = [0; MAX_CELLS];
    for dealt in 0..tiles {
        let (rank, tile) = new_tile(stream.draw(), (planes.len() - dealt) as u32, four);
        ranks[dealt] = rank;
        // Undoing the earlier choices, last first, turns a rank into a cell without a scan.
        let earlier = ranks[..dealt].iter().rev();
        let cell = earlier.fold(rank, |rank, &taken| rank + u8::from(rank >= taken));
        planes[usize::from(cell)][lane] = tile;
    }
}
