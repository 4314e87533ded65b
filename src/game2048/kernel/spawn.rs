//! New tiles. One draw places one tile: it chooses among the empty cells, in row-major order,
//! and its remainder decides between a 2 and a 4.

use crate::rng::{Chance, Stream, choose, choose_small};
use crate::simd::{Lanes, Plane, Simd};
use crate::size::MAX_CELLS;

/// Adds a tile in each lane of `spawning` that has an empty cell. In `fours` it is a 4.
#[inline(always)]
pub fn spawn<S: Simd<L>, const L: usize>(
    simd: S,
    planes: &mut [Plane<L>],
    draws: S::Words,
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

    let counts = simd.widen(last_rank) + simd.splat_words(1);
    let (mut countdown, remainders) = choose_small(simd, draws, counts);
    let tiles = simd.splat(1) + (four.happens_in(simd, remainders) | (fours & simd.splat(1)));
    let tiles = simd.load(&(tiles & spawning).spill());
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
        let (rank, remainder) = choose(stream.draw(), (planes.len() - dealt) as u32);
        let (rank, tile) = (rank as u8, 1 + u8::from(four.happens(remainder)));
        ranks[dealt] = rank;
        // Undoing the earlier choices, last first, turns a rank into a cell without a scan.
        let earlier = ranks[..dealt].iter().rev();
        let cell = earlier.fold(rank, |rank, &taken| rank + u8::from(rank >= taken));
        planes[usize::from(cell)][lane] = tile;
    }
}
