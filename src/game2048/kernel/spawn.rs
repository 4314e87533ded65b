//! New tiles. One draw places one tile: it chooses among the empty cells, in row-major order,
//! and its remainder decides between a 2 and a 4.

use crate::rng::{Chance, Stream, choose, choose_small};
use crate::simd::{Lanes, Mask, Plane, Simd};
use crate::size::MAX_CELLS;

/// The new tile that a draw gives each lane.
pub struct Spawn<S: Simd<L>, const L: usize> {
    /// Of its cell, among the empty ones.
    ranks: S::Lanes,
    fours: S::Mask,
}

impl<S: Simd<L>, const L: usize> Spawn<S, L> {
    #[inline(always)]
    pub fn choose(simd: S, planes: &[Plane<L>], draws: S::Words, four: Chance) -> Self {
        // One less than the count, which lets 256 empty cells fit a byte.
        let mut last_rank = simd.splat(u8::MAX);
        for plane in planes {
            last_rank = last_rank.increment(simd.load(plane).equals(simd.splat(0)));
        }
        let counts = simd.widen(last_rank) + simd.splat_words(1);
        let (ranks, remainders) = choose_small(simd, draws, counts);
        Self {
            ranks,
            fours: four.happens_in(simd, remainders),
        }
    }

    /// Adds the tile in each lane of `spawning` that has an empty cell. In `fours` it is a 4,
    /// whatever the draw. Gives the tiles, as exponents or 0.
    #[inline(always)]
    pub fn place(
        self,
        simd: S,
        planes: &mut [Plane<L>],
        spawning: S::Mask,
        fours: S::Mask,
    ) -> S::Lanes {
        let tiles = spawning.keep(simd.splat(1).increment(self.fours | fours));
        let (zero, mut countdown) = (simd.splat(0), self.ranks);
        for plane in planes {
            let cell = simd.load(plane);
            let is_empty = cell.equals(zero);
            *plane = (cell + (is_empty & countdown.equals(zero)).keep(tiles)).plane();
            countdown = countdown.decrement(is_empty);
        }
        tiles
    }
}

/// Clears `lane` and adds `tiles` tiles, as that many [`Spawn`]s would. Gives the largest.
#[inline(always)]
pub fn deal<const L: usize>(
    planes: &mut [Plane<L>],
    lane: usize,
    tiles: usize,
    four: Chance,
    stream: &mut Stream,
) -> u8 {
    for plane in planes.iter_mut() {
        plane[lane] = 0;
    }
    let (mut ranks, mut largest) = ([0; MAX_CELLS], 0);
    for dealt in 0..tiles {
        let (rank, remainder) = choose(stream.draw(), (planes.len() - dealt) as u32);
        let (rank, tile) = (rank as u8, 1 + u8::from(four.happens(remainder)));
        ranks[dealt] = rank;
        // Undoing the earlier choices, last first, turns a rank into a cell without a scan.
        let earlier = ranks[..dealt].iter().rev();
        let cell = earlier.fold(rank, |rank, &taken| rank + u8::from(rank >= taken));
        planes[usize::from(cell)][lane] = tile;
        largest = tile.max(largest);
    }
    largest
}
