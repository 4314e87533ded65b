//! New tiles. One draw places one tile: it chooses among the empty cells, in row-major order,
//! and its remainder decides between a 2 and a 4.

use crate::env::Outcome;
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
    /// `fours` holds each lane's [`Chance`] of a 4.
    #[inline(always)]
    pub fn choose(simd: S, planes: &[Plane<L>], draws: S::Words, fours: S::Words) -> Self {
        // One less than the count, which lets 256 empty cells fit a byte.
        let mut last_rank = simd.splat(u8::MAX);
        for plane in planes {
            last_rank = last_rank.increment(simd.load(plane).equals(simd.splat(0)));
        }
        let counts = simd.widen(last_rank) + simd.splat_words(1);
        let (ranks, remainders) = choose_small(simd, draws, counts);
        Self {
            ranks,
            fours: Chance::happen_in(simd, fours, remainders),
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

/// New tiles that were chosen, and not drawn.
#[derive(Clone)]
pub struct Chosen<const L: usize> {
    cells: Plane<L>,
    /// As exponents, with 0 where none was chosen.
    tiles: Plane<L>,
}

impl<const L: usize> Chosen<L> {
    pub const NONE: Self = Self {
        cells: [0; L],
        tiles: [0; L],
    };

    #[inline(always)]
    pub fn set(&mut self, lane: usize, outcome: Outcome) {
        let (cell, tile) = cell_and_tile(outcome);
        (self.cells[lane], self.tiles[lane]) = (cell as u8, tile);
    }

    /// Adds the tile in each lane of `spawning` where its cell is empty. Gives the tiles that were
    /// added, as exponents or 0.
    #[inline(always)]
    pub fn place<S: Simd<L>>(
        &self,
        simd: S,
        planes: &mut [Plane<L>],
        spawning: S::Mask,
    ) -> S::Lanes {
        let (cells, tiles) = (
            simd.load(&self.cells),
            spawning.keep(simd.load(&self.tiles)),
        );
        let mut added = simd.splat(0);
        for (index, plane) in planes.iter_mut().enumerate() {
            let cell = simd.load(plane);
            let is_here = cells.equals(simd.splat(index as u8)) & cell.equals(simd.splat(0));
            *plane = (cell | is_here.keep(tiles)).plane();
            added = added | is_here.keep(tiles);
        }
        added
    }
}

/// An outcome's cell, and its tile's exponent.
#[inline(always)]
pub fn cell_and_tile(outcome: Outcome) -> (usize, u8) {
    (usize::from(outcome / 2), 1 + (outcome % 2) as u8)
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
