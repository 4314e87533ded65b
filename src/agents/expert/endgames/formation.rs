//! A small game inside the real one: build one tile beside a wall of large ones that must not move.

use std::ops::Range;

use crate::agents::expert::board::{Cells, HOMES};

/// In [`Formation::limits`], a cell of the wall.
pub const WALL: u8 = u8::MAX;
/// The wall's tiles do not matter to the small game, so these two take their places in turn.
const STAND_INS: [u8; 2] = [15, 14];
/// The tiles in the first two columns of a wall.
const SQUARE: usize = 4;

/// The wall stands in the top left corner. A move that shifts it, or that goes past one of the
/// limits, loses the small game. The limits leave out positions that good play avoids.
#[derive(Clone, Copy, Debug)]
pub struct Formation {
    /// The exponent of the tile to build.
    pub target: u8,
    /// The largest exponent that each cell may hold, or [`WALL`].
    pub limits: Cells,
    /// How many tiles of each exponent there may be, from 2s to 32s, and then of any larger one.
    pub copies: [u8; 6],
    /// How many of the tiles from 32 up may repeat another.
    pub repeats: u8,
    /// The largest sum of the free tiles.
    pub max_sum: usize,
    /// The risk that remains if the target is built in each cell.
    pub landings: [f32; 16],
    /// It serves the walls in whose third column the target sets off this many merges.
    pub merges: &'static [u8],
    /// The risk from a good start, as the table gives it. A game that ends in this one counts only
    /// what it adds to that.
    pub start_risk: f32,
}

impl Formation {
    /// The positions with one sum of the free tiles make a layer. Its index is half of that sum.
    pub fn layers(&self) -> Range<usize> {
        0..self.max_sum / 2 + 1
    }

    /// From the home of the largest tile down.
    pub fn wall_cells(&self) -> impl DoubleEndedIterator<Item = usize> {
        HOMES.into_iter().filter(|&cell| self.limits[cell] == WALL)
    }

    pub fn free_cells(&self) -> impl Iterator<Item = usize> {
        (0..16).filter(|&cell| self.limits[cell] != WALL)
    }

    /// `board` with stand-ins for the wall's tiles.
    pub fn with_stand_ins(&self, board: &Cells) -> Cells {
        std::array::from_fn(|cell| match self.limits[cell] {
            WALL => STAND_INS[(cell / 4 + cell) % 2],
            _ => board[cell],
        })
    }

    /// Whether the limits allow these free tiles, which are counted by exponent.
    pub fn allows(&self, counts: &[u8; 16]) -> bool {
        let repeats: u8 = counts[5..].iter().map(|it| it.saturating_sub(1)).sum();
        repeats <= self.repeats && (1..16).all(|it| counts[it] <= self.copies[it.min(6) - 1])
    }

    /// The board's layer, if its tiles as large as the target are just those in the wall's cells.
    pub fn layer_of(&self, board: &Cells) -> Option<usize> {
        if (0..16).any(|cell| (self.limits[cell] == WALL) != (board[cell] >= self.target)) {
            return None;
        }
        let layer = self.free_cells().map(|cell| (1 << board[cell]) / 2).sum();
        self.layers().contains(&layer).then_some(layer)
    }

    /// Whether building the target is what this wall needs: none of its tiles wait to merge with
    /// each other, only the last may equal the target, and the table expects the merges that follow.
    pub fn serves(&self, board: &Cells) -> bool {
        let rising = || self.wall_cells().rev().map(|cell| board[cell]);
        let kinds = rising().fold(0u64, |kinds, tile| kinds | 1 << tile);
        let are_distinct = kinds.count_ones() as usize == rising().count();
        let third_column = rising().take(rising().count() - SQUARE);
        let chain = third_column.zip(self.target..);
        let merges = chain.take_while(|(tile, made)| tile == made).count() as u8;
        are_distinct
            && rising().skip(1).all(|tile| tile > self.target)
            && self.merges.contains(&merges)
    }

    /// The risk in an afterstate with stand-ins that has left the small game, by where its target
    /// stands. It is 1 if there is no target, or if the wall has moved.
    #[inline]
    pub fn landing_risk(&self, after: &Cells) -> f32 {
        let cell = after.iter().position(|&tile| tile == self.target);
        cell.filter(|_| self.with_stand_ins(after) == *after)
            .map_or(1.0, |cell| self.landings[cell])
    }
}
