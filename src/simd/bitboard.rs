//! A set of cells of a board of up to 16×16, in one 256-bit register.

use std::ops::{BitAnd, BitOr, BitXor, Not};

pub use fearless_simd::Simd as InstructionSet;
use fearless_simd::prelude::*;
use fearless_simd::{u8x32, u16x16, u32x8, u64x4};

use super::{NARROW, each};

/// Bit `c` of entry `r` is the cell in row `r` and column `c`.
pub type StoredBits = [u16; 16];

/// Each row has a lane of its own, so no shift wraps round to the next row.
#[derive(Clone, Copy)]
pub struct Bitboard<I: InstructionSet>(u16x16<I>);

impl<I: InstructionSet> Bitboard<I> {
    #[inline(always)]
    pub fn load(isa: I, rows: &StoredBits) -> Self {
        Self(u16x16::load_array_ref(isa, rows))
    }

    /// Four rows to a word, the first one lowest.
    #[inline(always)]
    fn words(self) -> [u64; 4] {
        const { assert!(cfg!(target_endian = "little")) };
        self.0.bitcast::<u64x4<I>>().to_array()
    }

    #[inline(always)]
    pub fn count(self) -> u32 {
        let [a, b, c, d] = self.words();
        a.count_ones() + b.count_ones() + c.count_ones() + d.count_ones()
    }

    /// Numbers these cells row by row. For each of `choices`, gives the cells whose bit it has.
    #[inline(always)]
    pub fn pick<const N: usize>(self, mut choices: [u64; N]) -> [Self; N] {
        let (isa, words) = (self.0.simd, self.words());
        let picked = each!(WORD < 4 => {
            let picked = deposit(isa, choices, words[WORD]);
            for choice in &mut choices {
                *choice = choice.unbounded_shr(words[WORD].count_ones());
            }
            picked
        });
        let mut cells = [self; N];
        for n in 0..N {
            cells[n] = Self(u64x4::load_array(isa, each!(WORD < 4 => picked[WORD][n])).bitcast());
        }
        cells
    }

    /// The rows of a board of these `columns`, joined end to end in runs of `L` bits: two rows to
    /// a narrow run, and four to a wide one.
    #[inline(always)]
    pub fn runs<const L: usize>(self, columns: usize) -> Runs<L> {
        let (pairs, columns) = (self.0.bitcast::<u32x8<I>>(), columns as u32);
        let pairs = (pairs & 0xffff) | (pairs >> 16 << columns);
        if L == NARROW {
            return Runs(pairs.bitcast::<u8x32<I>>().to_array());
        }
        let fours = pairs.bitcast::<u64x4<I>>();
        let fours = (fours & 0xffff_ffff) | (fours >> 32 << (2 * columns));
        Runs(fours.bitcast::<u8x32<I>>().to_array())
    }

    #[inline(always)]
    pub fn store(self) -> StoredBits {
        self.0.to_array()
    }

    /// No cell, or every cell.
    #[inline(always)]
    pub fn all_if(isa: I, condition: bool) -> Self {
        Self(u16x16::splat(isa, u16::from(condition).wrapping_neg()))
    }

    #[inline(always)]
    pub fn cell(isa: I, row: u8, column: u8) -> Self {
        const ROWS: StoredBits = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
        let in_row = Self::load(isa, &ROWS).0.simd_eq(u16::from(row));
        Self(in_row.select(u16x16::splat(isa, 1 << column), u16x16::splat(isa, 0)))
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0.simd_eq(0).all_true()
    }

    /// The cells one column to the left of these.
    #[inline(always)]
    pub fn left(self) -> Self {
        Self(self.0 >> 1)
    }

    #[inline(always)]
    pub fn right(self) -> Self {
        Self(self.0 << 1)
    }

    /// The cells `N` rows above these.
    #[inline(always)]
    pub fn up<const N: usize>(self) -> Self {
        Self(self.0.shift_elements_left::<N>(0))
    }

    #[inline(always)]
    pub fn down(self) -> Self {
        Self(self.0.shift_elements_right::<1>(0))
    }

    /// The cells that have one of these `ROWS` below them and `COLUMNS` to their right. Both are
    /// from −2 to 2.
    #[inline(always)]
    pub fn at<const ROWS: i32, const COLUMNS: i32>(self) -> Self {
        let rows = match ROWS {
            -2 => self.0.shift_elements_right::<2>(0),
            -1 => self.down().0,
            0 => self.0,
            1 => self.up::<1>().0,
            _ => self.up::<2>().0,
        };
        Self(if COLUMNS < 0 {
            rows << COLUMNS.unsigned_abs()
        } else {
            rows >> COLUMNS.unsigned_abs()
        })
    }

    /// `chosen` in these cells, and `otherwise` in the rest.
    #[inline(always)]
    pub fn select(self, chosen: Self, otherwise: Self) -> Self {
        (self & chosen) | (!self & otherwise)
    }
}

/// What [`Bitboard::runs`] gives.
#[derive(Clone, Copy)]
pub struct Runs<const L: usize>([u8; 32]);

impl<const L: usize> Runs<L> {
    pub const ROWS: usize = L / 16;

    #[inline(always)]
    pub fn get(&self, index: usize) -> u64 {
        let mut bytes = [0; 8];
        bytes[..L / 8].copy_from_slice(&self.0[index * (L / 8) % 32..][..L / 8]);
        u64::from_le_bytes(bytes)
    }
}

/// Moves the lowest bits of each of `bits` to the set bits of `places`, in order.
#[inline(always)]
fn deposit<const N: usize>(
    _isa: impl InstructionSet,
    mut bits: [u64; N],
    mut places: u64,
) -> [u64; N] {
    let mut moved = [0; N];
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = _isa.level().as_avx2() {
        for n in 0..N {
            moved[n] = super::backends::x86::deposit(avx2, bits[n], places);
        }
        return moved;
    }
    while places != 0 {
        for n in 0..N {
            moved[n] |= (bits[n] & 1) << places.trailing_zeros();
            bits[n] >>= 1;
        }
        places &= places - 1;
    }
    moved
}

/// The place of the set bit that has `rank` set bits below it.
#[inline(always)]
pub fn nth_bit(_isa: impl InstructionSet, word: u64, rank: u32) -> usize {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = _isa.level().as_avx2() {
        return super::backends::x86::deposit(avx2, 1 << rank, word).trailing_zeros() as usize;
    }
    let mut place = 0;
    for width in [32, 16, 8, 4, 2, 1] {
        let below = (word & ((1 << (place + width)) - 1)).count_ones();
        place += if below <= rank { width } else { 0 };
    }
    place
}

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        impl<I: InstructionSet> $operator for Bitboard<I> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }
    )*};
}
operators!(BitAnd bitand, BitOr bitor, BitXor bitxor);

impl<I: InstructionSet> Not for Bitboard<I> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(!self.0)
    }
}
