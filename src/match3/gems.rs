//! A board as three bitboards, one for each bit of a cell's kind, and what can be read off them.

use super::actions::{Group, Move};
use super::bytes::write_bytes;
use crate::rng::{AHEAD, Stream};
use crate::simd::{Bitboard, InstructionSet, Scalar, Simd, StoredBits};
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

    /// Writes a byte for each cell at the start of `cells`, and may spoil those that follow.
    #[inline(always)]
    pub fn write_cells<S: Simd<L>, const L: usize>(&self, simd: S, size: Size, cells: &mut [u8]) {
        write_bytes(simd, &self.0, size.into(), cells);
    }

    pub fn cells(&self, size: Size) -> Vec<u8> {
        let mut cells = vec![0; size.cells()];
        self.write_cells(Scalar, size, &mut cells);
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

    /// The cells that are of one kind with the cell `ROWS` below them and `COLUMNS` to their right.
    #[inline(always)]
    fn matches<const ROWS: i32, const COLUMNS: i32>(self) -> Bitboard<I> {
        let mut cells = self.inside & self.inside.at::<ROWS, COLUMNS>();
        for bits in self.bits {
            cells = cells & !(bits ^ bits.at::<ROWS, COLUMNS>());
        }
        cells
    }

    #[inline(always)]
    pub fn lines(self) -> Lines<I> {
        let (across, down) = (self.matches::<0, 1>(), self.matches::<1, 0>());
        // A pair of equal cells is in a line if it overlaps another.
        Lines {
            across: across & (across.left() | across.right()),
            down: down & (down.up::<1>() | down.down()),
        }
    }

    /// The cells whose swap with the cell below is legal, and those whose swap to the right is.
    #[inline(always)]
    pub fn legal_swaps(self) -> (Bitboard<I>, Bitboard<I>) {
        let (across, down) = (self.matches::<0, 1>(), self.matches::<1, 0>());
        let (two_across, two_down) = (self.matches::<0, 2>(), self.matches::<2, 0>());
        let (falling, rising) = (self.matches::<1, 1>(), self.matches::<1, -1>());
        // A gem that moves makes a line with the pair straight ahead, or across its path. All four
        // sets hold the upper or the left cell of the swap.
        let moves_down = (two_down & down.at::<2, 0>())
            | crosswise(
                (rising, across.at::<1, -2>()),
                (falling, across.at::<1, 1>()),
            );
        let moves_up = (two_down.at::<-1, 0>() & down.at::<-2, 0>())
            | crosswise(
                (falling.at::<0, -1>(), across.at::<0, -2>()),
                (rising.at::<0, 1>(), across.at::<0, 1>()),
            );
        let moves_right = (two_across & across.at::<0, 2>())
            | crosswise(
                (rising.at::<-1, 1>(), down.at::<-2, 1>()),
                (falling, down.at::<1, 1>()),
            );
        let moves_left = (two_across.at::<0, -1>() & across.at::<0, -2>())
            | crosswise(
                (falling.at::<-1, 0>(), down.at::<-2, 0>()),
                (rising.at::<0, 1>(), down.at::<1, 0>()),
            );
        // Two gems of one kind cannot be swapped.
        (
            (moves_down | moves_up) & !down,
            (moves_right | moves_left) & !across,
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
    fn fall(&mut self, mut gaps: Bitboard<I>) -> Bitboard<I> {
        let mut filled = self.inside;
        // Each turn closes the lowest gap of every column.
        while !gaps.is_empty() {
            let near = (gaps | gaps.up::<1>()) | (gaps.up::<2>() | gaps.up::<3>());
            let falling = (near | near.up::<4>()) | (near.up::<8>() | near.up::<12>());
            for bits in &mut self.bits {
                *bits = falling.select(bits.down(), *bits);
            }
            filled = falling.select(filled.down(), filled);
            gaps = gaps.down() & falling;
        }
        self.inside & !filled
    }

    /// Clears these cells and lets the others fall, if there is `gravity`. Then it draws a kind for
    /// each gap, row by row, and gives their number.
    #[inline(always)]
    pub fn replace(
        &mut self,
        cleared: Bitboard<I>,
        gravity: bool,
        kinds: u8,
        stream: &mut Stream,
    ) -> u32 {
        // The draws' long chain of products must run beside the fall. Unless they are hidden, the
        // compiler moves them behind it.
        let mut choices = std::hint::black_box(stream.peek_choices(self.isa, kinds));
        let count = cleared.count();
        let (mut gaps, mut left) = (if gravity { self.fall(cleared) } else { cleared }, count);
        loop {
            let drawn = gaps.pick(choices);
            for bit in 0..3 {
                self.bits[bit] = gaps.select(drawn[bit], self.bits[bit]);
            }
            stream.skip(left.min(AHEAD));
            if left <= AHEAD {
                return count;
            }
            let [filled] = gaps.pick([(1 << AHEAD) - 1]);
            (gaps, left) = (gaps & !filled, left - AHEAD);
            choices = stream.peek_choices(self.isa, kinds);
        }
    }
}

/// Where a moving gem makes a line across its path. For each side of its new place, the first set
/// says that it matches its neighbour there, and the second that this one matches the next.
#[inline(always)]
fn crosswise<I: InstructionSet>(
    (one, one_goes_on): (Bitboard<I>, Bitboard<I>),
    (other, other_goes_on): (Bitboard<I>, Bitboard<I>),
) -> Bitboard<I> {
    (one & (one_goes_on | other)) | (other & other_goes_on)
}
