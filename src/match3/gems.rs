//! A board as three bitboards, one for each bit of a cell's kind, and what can be read off them.

use super::actions::{Group, Move, in_words, spread, write_row};
use crate::rng::{Stream, choose};
use crate::simd::{Bitboard, InstructionSet, StoredBits};
use crate::size::Size;

/// A board in memory. The cells beyond its edges are 0.
#[derive(Clone, Copy, Default)]
pub struct StoredGems(pub [StoredBits; 3]);

impl StoredGems {
    pub fn from_cells(size: Size, cells: &[u8]) -> Self {
        let mut gems = Self::default();
        for (row, kinds) in cells.chunks(size.columns()).enumerate() {
            for bit in 0..3 {
                let bits = kinds.iter().rev().map(|&kind| u16::from(kind >> bit & 1));
                gems.0[bit][row] = bits.fold(0, |row, bit| row << 1 | bit);
            }
        }
        gems
    }

    /// Writes a byte for each cell at the start of `cells`, and may spoil the 15 that follow.
    #[inline(always)]
    pub fn write_cells(&self, size: Size, cells: &mut [u8]) {
        for row in 0..size.rows() {
            let (ones, twos, fours) = (
                spread(self.0[0][row]),
                spread(self.0[1][row]),
                spread(self.0[2][row]),
            );
            let half = |half: usize| ones[half] | twos[half] << 1 | fours[half] << 2;
            write_row([half(0), half(1)], &mut cells[row * size.columns()..]);
        }
    }

    pub fn cells(&self, size: Size) -> Vec<u8> {
        let mut cells = vec![0; size.cells()];
        self.write_cells(size, &mut cells);
        cells
    }
}

/// A board in registers.
#[derive(Clone, Copy)]
pub struct Gems<I: InstructionSet> {
    isa: I,
    bits: [Bitboard<I>; 3],
    /// The board's cells.
    inside: Bitboard<I>,
}

/// The lines, as the cells that share one with their neighbour to the right, or below.
#[derive(Clone, Copy)]
pub struct Lines<I: InstructionSet> {
    across: Bitboard<I>,
    down: Bitboard<I>,
}

impl<I: InstructionSet> Lines<I> {
    #[inline(always)]
    pub fn cells(self) -> Bitboard<I> {
        self.across | self.across.right() | self.down | self.down.down()
    }

    /// The lines through `touched`, and those that cross them, and so on.
    #[inline(always)]
    pub fn joined_to(self, touched: Bitboard<I>) -> Bitboard<I> {
        let mut reached = touched & self.cells();
        loop {
            // Two steps each way cover most lines, so the loop seldom runs more than twice.
            let mut wider = reached;
            for _ in 0..2 {
                wider = wider | (wider & self.across).right() | (wider.left() & self.across);
                wider = wider | (wider & self.down).down() | (wider.up::<1>() & self.down);
            }
            if (wider ^ reached).is_empty() {
                return reached;
            }
            reached = wider;
        }
    }
}

impl<I: InstructionSet> Gems<I> {
    #[inline(always)]
    pub fn load(isa: I, stored: &StoredGems, inside: &StoredBits) -> Self {
        let [ones, twos, fours] = &stored.0;
        Self {
            isa,
            bits: [
                Bitboard::load(isa, ones),
                Bitboard::load(isa, twos),
                Bitboard::load(isa, fours),
            ],
            inside: Bitboard::load(isa, inside),
        }
    }

    #[inline(always)]
    pub fn store(self) -> StoredGems {
        StoredGems([
            self.bits[0].store(),
            self.bits[1].store(),
            self.bits[2].store(),
        ])
    }

    #[inline(always)]
    pub fn lines(self) -> Lines<I> {
        let mut across = self.inside & self.inside.left();
        let mut down = self.inside & self.inside.up::<1>();
        for bits in self.bits {
            across = across & !(bits ^ bits.left());
            down = down & !(bits ^ bits.up::<1>());
        }
        // A pair of equal cells is in a line if it overlaps another.
        Lines {
            across: across & (across.left() | across.right()),
            down: down & (down.up::<1>() | down.down()),
        }
    }

    /// The cells whose swap with the cell below is legal, and those whose swap to the right is.
    #[inline(always)]
    pub fn legal_swaps(self, kinds: u8) -> (Bitboard<I>, Bitboard<I>) {
        let none = Bitboard::all_if(self.isa, false);
        let (mut from_above, mut from_below, mut from_left, mut from_right) =
            (none, none, none, none);
        for kind in 0..kinds {
            let mut cells = self.inside;
            for bit in 0..3 {
                cells = cells & (self.bits[bit] ^ Bitboard::all_if(self.isa, kind >> bit & 1 == 0));
            }
            // The cells that have this kind on that side, and those that have two of it there.
            let (left, right, above, below) =
                (cells.right(), cells.left(), cells.down(), cells.up::<1>());
            let (two_left, two_right) = (left & left.right(), right & right.left());
            let (two_above, two_below) = (above & above.down(), below & cells.up::<2>());
            let across = two_left | two_right | (left & right);
            let down = two_above | two_below | (above & below);
            // The line that a cell completes cannot run through the place that it left.
            let others = !cells;
            from_above = from_above | (others & above & (across | two_below));
            from_below = from_below | (others & below & (across | two_above));
            from_left = from_left | (others & left & (down | two_right));
            from_right = from_right | (others & right & (down | two_left));
        }
        (
            (from_below | (from_above & self.inside).up::<1>()) & self.inside,
            (from_right | (from_left & self.inside).left()) & self.inside,
        )
    }

    /// Makes the swap, if the move is one, and gives the cells that it touches.
    #[inline(always)]
    pub fn touch(&mut self, action: Move) -> Bitboard<I> {
        let cell = Bitboard::cell(self.isa, action.row, action.column);
        let downwards = cell & Bitboard::all_if(self.isa, action.group == Group::SwapDown);
        let rightwards = cell & Bitboard::all_if(self.isa, action.group == Group::SwapRight);
        for bits in &mut self.bits {
            let down = (*bits ^ bits.up::<1>()) & downwards;
            let right = (*bits ^ bits.left()) & rightwards;
            *bits = *bits ^ (down | down.down() | right | right.right());
        }
        cell | downwards.down() | rightwards.right()
    }

    /// Lets the cells above the `gaps` fall into them, and gives the gaps that are left on top.
    #[inline(always)]
    pub fn fall(&mut self, mut gaps: Bitboard<I>) -> Bitboard<I> {
        let mut filled = self.inside;
        // Each turn closes the lowest gap of every column.
        while !gaps.is_empty() {
            let mut falling = gaps | gaps.up::<1>();
            falling = falling | falling.up::<2>();
            falling = falling | falling.up::<4>();
            falling = falling | falling.up::<8>();
            for bits in &mut self.bits {
                *bits = falling.select(bits.down(), *bits);
            }
            filled = falling.select(filled.down(), filled);
            gaps = gaps.down() & falling;
        }
        self.inside & !filled
    }

    /// Draws a kind for each of the `gaps`, row by row, and gives their number.
    #[inline(always)]
    pub fn refill(&mut self, gaps: Bitboard<I>, kinds: u8, stream: &mut Stream) -> u32 {
        let (mut words, mut drawn) = (in_words(&gaps.store()), [[0; 4]; 3]);
        let count = words.iter().map(|word| word.count_ones()).sum();
        for word in 0..4 {
            while words[word] != 0 {
                let (kind, place) = (
                    choose(stream.draw(), kinds.into()).0,
                    words[word].trailing_zeros(),
                );
                for bit in 0..3 {
                    drawn[bit][word] |= u64::from(kind >> bit & 1) << place;
                }
                words[word] &= words[word] - 1;
            }
        }
        for bit in 0..3 {
            self.bits[bit] =
                gaps.select(Bitboard::from_words(self.isa, drawn[bit]), self.bits[bit]);
        }
        count
    }
}
