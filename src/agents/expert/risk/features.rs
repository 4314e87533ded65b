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

/// The index of each tuple's weight.
pub type Features = [u32; 26];

/// The tuples share one hash table of `2^hash_bits` weights.
#[inline(always)]
#[rustfmt::skip]
pub fn features(packed: u64, hash_bits: u32) -> Features {
    let Views { whole, capped, large, medium, occupied, pairs, small } = Views::of(packed);
    // Written out like this, each tuple's masks are constants.
    macro_rules! tuples {
        ($($view:ident $cells:literal),*) => {{
            let mut salt = 0u64;
            [$({
                salt = salt.wrapping_add(0xd1b5_4a32_d192_ed03);
                index::<$cells>($view, salt, hash_bits)
            }),*]
        }};
    }
    // A hexadecimal digit is a row of a tuple's cells, and the top left cell is the lowest bit.
    tuples![
        // Two rows of three, and three rows of two.
        whole 0x0077, whole 0x00ee, capped 0x0770, capped 0x0ee0, capped 0x7700, capped 0xee00,
        whole 0x0333, capped 0x0666, capped 0x0ccc, capped 0x3330, capped 0x6660, capped 0xccc0,
        // The two far sides, each with two more cells.
        capped 0xf300, capped 0x88cc,
        // Rows and columns.
        whole 0x000f, whole 0x00f0, whole 0x0f00, whole 0xf000, whole 0x1111, whole 0x4444, whole 0x8888,
        // The whole board, seen coarsely. The last three tell when a move will be forced.
        large 0xffff, medium 0xffff, occupied 0xffff, pairs 0xffff, small 0xffff
    ]
}

/// Boards that differ only in the tuple's last cell have their weights side by side.
#[inline(always)]
fn index<const CELLS: u16>(seen: u64, salt: u64, hash_bits: u32) -> u32 {
    let (first, last) = (CELLS.trailing_zeros(), CELLS.ilog2());
    let hashed = const { nibbles(CELLS ^ 1 << CELLS.ilog2()) };
    let hash = ((seen & hashed) >> (4 * first) ^ salt).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (hash >> (64 - hash_bits)) as u32 ^ ((seen >> (4 * last)) as u32 % 16)
}

/// Four bits for each bit of `cells`.
const fn nibbles(cells: u16) -> u64 {
    match cells {
        0 => 0,
        _ => (nibbles(cells >> 1) << 4) | ((cells as u64 & 1) * 15),
    }
}

/// The ways to see a board, again with four bits for each cell.
struct Views {
    /// Every tile's rank.
    whole: u64,
    /// All ranked tiles alike.
    capped: u64,
    /// Only the tiles from 256 up.
    large: u64,
    /// Only the tiles from 64 up.
    medium: u64,
    /// Which cells are empty, and which hold a tile from 256 up.
    occupied: u64,
    /// Which are empty, which hold a tile from 64 up, and which neighbours are equal.
    pairs: u64,
    /// The 2s and the 4s, and which of the other tiles are from 256 up.
    small: u64,
}

impl Views {
    #[inline(always)]
    fn of(packed: u64) -> Self {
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
        Self {
            whole: packed,
            capped: (packed & !(ranked * 7)) | (ranked * 2),
            large: packed & (large * 15),
            medium: packed & (medium * 15),
            occupied: occupied + large,
            pairs: occupied | equals_right << 1 | equals_below << 2 | medium << 3,
            small: (packed & (ALL * 3)) | (from_16 * 3) | large << 2,
        }
    }
}
