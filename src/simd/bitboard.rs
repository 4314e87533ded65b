//! A set of cells of a board of up to 16×16, in one 256-bit register.

use std::ops::{BitAnd, BitOr, BitXor, Not};

pub use fearless_simd::Simd as InstructionSet;
use fearless_simd::prelude::*;
use fearless_simd::{u16x16, u64x4};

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

    /// From four rows to a word, the first one lowest.
    #[inline(always)]
    pub fn from_words(isa: I, words: [u64; 4]) -> Self {
        const { assert!(cfg!(target_endian = "little")) };
        Self(u64x4::load_array(isa, words).bitcast())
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

    /// `chosen` in these cells, and `otherwise` in the rest.
    #[inline(always)]
    pub fn select(self, chosen: Self, otherwise: Self) -> Self {
        (self & chosen) | (!self & otherwise)
    }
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
