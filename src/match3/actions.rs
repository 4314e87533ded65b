//! The actions and their numbers.

use super::bytes::write_bytes;
use crate::rng::choose;
use crate::simd::{InstructionSet, Simd, StoredBits, nth_bit};
use crate::size::Size;

/// The groups of actions, in the order of their numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    SwapDown,
    SwapRight,
    Tap,
}

impl Group {
    const ALL: [Self; 3] = [Self::SwapDown, Self::SwapRight, Self::Tap];

    /// The rows and the columns that have such an action.
    #[inline(always)]
    fn extent(self, size: Size, gravity: bool) -> (usize, usize) {
        match self {
            Self::SwapDown => (size.rows() - 1, size.columns()),
            Self::SwapRight => (size.rows(), size.columns() - 1),
            Self::Tap => (if gravity { 0 } else { size.rows() }, size.columns()),
        }
    }
}

/// What an action does: a swap of two neighbours, or a tap on one cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    pub(super) group: Group,
    pub(super) row: u8,
    pub(super) column: u8,
}

impl Move {
    /// The `(row, column)` of the tapped cell, or of the upper or left one of a swap.
    pub fn cell(self) -> (usize, usize) {
        (self.row.into(), self.column.into())
    }

    /// The other cell of a swap.
    pub fn partner(self) -> Option<(usize, usize)> {
        let (row, column) = self.cell();
        match self.group {
            Group::SwapDown => Some((row + 1, column)),
            Group::SwapRight => Some((row, column + 1)),
            Group::Tap => None,
        }
    }
}

/// Each action's move: the swaps with the cell below, then those with the cell to the right, and
/// without gravity then the taps. Each group goes row by row.
pub fn moves(size: Size, gravity: bool) -> impl Iterator<Item = Move> {
    Group::ALL.into_iter().flat_map(move |group| {
        let (rows, columns) = group.extent(size, gravity);
        (0..rows as u8)
            .flat_map(move |row| (0..columns as u8).map(move |column| Move { group, row, column }))
    })
}

/// The legal actions: for each group, the cells that have one.
#[derive(Clone, Copy, Default)]
pub struct Legal(pub [StoredBits; 3]);

impl Legal {
    #[inline(always)]
    pub fn contains(&self, action: Move) -> bool {
        self.0[action.group as usize][usize::from(action.row % 16)] >> (action.column % 16) & 1 != 0
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0 == [[0; 16]; 3]
    }

    /// Writes a byte for each action at the start of `mask`, and may spoil those that follow.
    #[inline(always)]
    pub fn write_mask<S: Simd<L>, const L: usize>(
        &self,
        simd: S,
        size: Size,
        gravity: bool,
        mask: &mut [u8],
    ) {
        let mut first = 0;
        for group in Group::ALL {
            let (rows, columns) = group.extent(size, gravity);
            write_bytes(
                simd,
                &[self.0[group as usize]],
                (rows, columns),
                &mut mask[first..],
            );
            first += rows * columns;
        }
    }

    /// The number of the action that `draw` chooses, or 0 if none is legal.
    #[inline(always)]
    pub fn sample(&self, isa: impl InstructionSet, size: Size, draw: u32) -> u16 {
        let mut words = [0; 12];
        for group in 0..3 {
            words[4 * group..][..4].copy_from_slice(&in_words(&self.0[group]));
        }
        let count = words.iter().map(|word| word.count_ones()).sum();
        if count == 0 {
            return 0;
        }
        // Without branches, which would guess wrong at every turn.
        let rank = choose(draw, count).0;
        let (mut word, mut skipped, mut seen) = (0, 0, 0);
        for each in words {
            seen += each.count_ones();
            word += usize::from(seen <= rank);
            skipped = std::hint::select_unpredictable(seen <= rank, seen, skipped);
        }
        let bit = nth_bit(isa, words[word], rank - skipped);
        let (group, row, column) = (word / 4, word % 4 * 4 + bit / 16, bit % 16);
        let (rows, columns) = size.into();
        let firsts = [0, (rows - 1) * columns, 2 * rows * columns - rows - columns];
        (firsts[group] + row * (columns - usize::from(group == 1)) + column) as u16
    }
}

/// Four rows to a word, the first one lowest.
#[inline(always)]
fn in_words(rows: &StoredBits) -> [u64; 4] {
    let mut words = [0; 4];
    for row in 0..16 {
        words[row / 4] |= u64::from(rows[row]) << (row % 4 * 16);
    }
    words
}
