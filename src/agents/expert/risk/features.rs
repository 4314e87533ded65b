//! What the risk network sees of a board.
//!
//! It sees the tiles from 1024 up only by their order of size. A board with 32768 and 4096 is then
//! the same to it as one with 4096 and 2048, so minutes of training serve every stage of a game.

use crate::agents::expert::board::Cells;
use crate::game2048::Moves;

/// The smallest exponent that is seen by its rank.
const RANKED: u8 = 10;

/// What the network calls each exponent on one board.
#[derive(Clone, Copy)]
pub struct Ranks([u8; 64]);

impl Ranks {
    pub fn of(board: &Cells) -> Self {
        let kinds = board.iter().fold(0u64, |kinds, &tile| kinds | 1 << tile);
        let mut ranks = std::array::from_fn(|exponent| exponent as u8);
        let mut ranked = kinds >> RANKED << RANKED;
        let smallest = ranked.trailing_zeros() as usize;
        while ranked != 0 {
            ranks[ranked.trailing_zeros() as usize] = 16 - ranked.count_ones().min(6) as u8;
            ranked &= ranked - 1;
        }
        // Tiles that are next to merge keep their distance from the smaller ones.
        ranks[usize::from(RANKED)] = RANKED;
        if board
            .iter()
            .filter(|&&tile| usize::from(tile) == smallest)
            .count()
            > 1
        {
            ranks[smallest..][..2].copy_from_slice(&[RANKED, RANKED + 1]);
        }
        Self(ranks)
    }

    /// The ranks after a move. They change only if it makes a ranked tile.
    #[inline(always)]
    pub fn after(&self, moves: &Moves<16>, action: usize) -> Self {
        match moves.points[action] < f32::from(1u16 << RANKED) {
            true => *self,
            false => Self::of(&moves.after[action]),
        }
    }

    /// Four bits for each cell.
    #[inline(always)]
    pub fn pack(&self, board: &Cells) -> u64 {
        let rank = |cell: usize| u64::from(self.0[usize::from(board[cell]) % 64]);
        (0..16).fold(0, |packed, cell| packed | rank(cell) << (4 * cell))
    }
}

/// A way to see the board, again with four bits for each cell.
#[derive(Clone, Copy)]
enum View {
    /// Every tile's rank.
    Whole,
    /// All ranked tiles alike.
    Capped,
    /// Only the tiles from 256 up.
    Large,
    /// Only the tiles from 64 up.
    Medium,
    /// Which cells are empty, and which hold a tile from 256 up.
    Occupied,
    /// Which are empty, which hold a tile from 64 up, and which neighbours are equal.
    Pairs,
    /// The 2s and the 4s, and which of the other tiles are from 256 up.
    Small,
}

use View::{Capped, Large, Medium, Occupied, Pairs, Small, Whole};

/// Each tuple's cells. A hexadecimal digit is a row, and the top left cell is the lowest bit.
#[rustfmt::skip]
const TUPLES: [(View, u16); 26] = [
    // Two rows of three, and three rows of two.
    (Whole, 0x0077), (Whole, 0x00ee), (Capped, 0x0770), (Capped, 0x0ee0), (Capped, 0x7700), (Capped, 0xee00),
    (Whole, 0x0333), (Capped, 0x0666), (Capped, 0x0ccc), (Capped, 0x3330), (Capped, 0x6660), (Capped, 0xccc0),
    // The two far sides, each with two more cells.
    (Capped, 0xf300), (Capped, 0x88cc),
    // Rows and columns.
    (Whole, 0x000f), (Whole, 0x00f0), (Whole, 0x0f00), (Whole, 0xf000), (Whole, 0x1111), (Whole, 0x4444), (Whole, 0x8888),
    // The whole board, seen coarsely. The last three tell when a move will be forced.
    (Large, 0xffff), (Medium, 0xffff), (Occupied, 0xffff), (Pairs, 0xffff), (Small, 0xffff),
];

/// The index of each tuple's weight.
pub type Features = [u32; TUPLES.len()];

/// The tuples share one hash table of `2^hash_bits + 16` weights.
#[inline(always)]
pub fn features(packed: u64, hash_bits: u32) -> Features {
    const MASKS: [(u64, u32); TUPLES.len()] = masks();
    let (views, mut features) = (views(packed), [0; TUPLES.len()]);
    for (tuple, (hashed, last)) in MASKS.into_iter().enumerate() {
        let seen = views[TUPLES[tuple].0 as usize];
        let multiplier = 0x9e37_79b9_7f4a_7c15u64.wrapping_mul(2 * tuple as u64 + 1);
        let hash = (seen | !hashed).wrapping_mul(multiplier) >> (64 - hash_bits);
        // Boards that differ only in the tuple's last cell have their weights side by side.
        features[tuple] = hash as u32 + (seen >> last) as u32 % 16;
    }
    features
}

/// In the order of [`View`].
#[inline(always)]
fn views(packed: u64) -> [u64; 7] {
    // Each of these has the lowest bit of a cell set where the cell is of that kind.
    const ALL: u64 = u64::MAX / 15;
    const NOT_LAST_COLUMN: u64 = 0x0111_0111_0111_0111;
    let nonzero = |bits: u64| (bits | bits >> 1 | bits >> 2 | bits >> 3) & ALL;
    let occupied = nonzero(packed);
    let large = packed >> 3 & ALL;
    let ranked = large & (packed >> 2 | packed >> 1);
    let medium = large | (packed >> 2 & packed >> 1 & ALL);
    let equals_right = !nonzero(packed ^ packed >> 4) & occupied & NOT_LAST_COLUMN;
    let equals_below = !nonzero(packed ^ packed >> 16) & occupied;
    let from_16 = nonzero(packed & (ALL * 12));
    [
        packed,
        (packed & !(ranked * 7)) | (ranked * 2),
        packed & (large * 15),
        packed & (medium * 15),
        occupied + large,
        occupied | equals_right << 1 | equals_below << 2 | medium << 3,
        (packed & (ALL * 3)) | (from_16 * 3) | large << 2,
    ]
}

/// For each tuple, the bits of all its cells but the last, and the place of the last.
const fn masks() -> [(u64, u32); TUPLES.len()] {
    let mut masks = [(0, 0); TUPLES.len()];
    let mut i = 0;
    while i < 16 * TUPLES.len() {
        let (tuple, cell) = (i / 16, i as u32 % 16);
        let cells = TUPLES[tuple].1;
        if cell == cells.ilog2() {
            masks[tuple].1 = 4 * cell;
        } else if cells >> cell & 1 == 1 {
            masks[tuple].0 |= 15 << (4 * cell);
        }
        i += 1;
    }
    masks
}
