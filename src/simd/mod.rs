//! Bytes side by side, one lane per game.
//!
//! The rules are written once, over [`Simd`]. A single game runs them in one lane
//! ([`Scalar`]) and a batch in [`WIDTH`] lanes, on the [`Backend`] that suits the CPU.
//!
//! Everything between [`dispatch!`] or [`Simd::out_of_line`] and a lane operation is
//! `#[inline(always)]`, closures included: a function left standing is compiled without the back
//! end's instructions.

mod backend;
mod bitboard;
mod planes;
mod scalar;
mod transpose;
mod vector;
mod words;

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Shl, Shr, Sub};

pub use backend::Backend;
pub(crate) use backend::{Token, baseline, dispatch};
pub use bitboard::{Bitboard, InstructionSet, StoredBits};
pub use planes::Planes;
pub use scalar::Scalar;
pub use vector::Vector;

/// The games in a block of a batch, on every back end.
pub const WIDTH: usize = 32;

/// One byte of each of `L` games.
pub type Plane<const L: usize> = [u8; L];

/// A way to compute on `L` lanes. Holding one proves that the CPU can.
pub trait Simd<const L: usize>: Copy {
    type Lanes: Lanes<L>;
    type Words: Words<L>;
    type Isa: InstructionSet;

    /// For a game that works on one [`Bitboard`] at a time, and not in lanes.
    fn isa(self) -> Self::Isa;
    /// Runs `work`, an `#[inline(always)]` closure, as a function of its own. One huge function
    /// would take minutes to compile, and spill its registers.
    fn out_of_line<R>(self, work: impl FnOnce() -> R) -> R;

    fn splat(self, byte: u8) -> Self::Lanes;
    fn load(self, plane: &Plane<L>) -> Self::Lanes;
    /// The mask whose lane `i` is bit `i`.
    fn mask(self, bits: u32) -> Self::Lanes;
    fn splat_words(self, word: u32) -> Self::Words;
    fn load_words(self, words: &[u32; L]) -> Self::Words;
    fn widen(self, bytes: Self::Lanes) -> Self::Words;
    /// Of words below 256.
    fn narrow(self, words: Self::Words) -> Self::Lanes;
    /// Two to each power below 63, and 0 for 0.
    fn powers(self, exponents: Self::Lanes) -> [i64; L];
    /// Each lane's four bytes.
    fn interleave(self, planes: [Self::Lanes; 4]) -> [[u8; 4]; L];
    /// Spreads up to `L` boards, stored one after another, over one plane per cell.
    fn pack(self, boards: &[u8], planes: &mut [Plane<L>]);
    /// The inverse of `pack`, for as many boards as `boards` holds.
    fn unpack(self, planes: &[Plane<L>], boards: &mut [u8]);
}

/// `L` bytes in registers. Arithmetic wraps. A *mask* is 255 (that is, −1) or 0 in each lane.
pub trait Lanes<const L: usize>:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Not<Output = Self>
{
    fn plane(self) -> Plane<L>;
    /// The plane, by way of memory, where the compiler loses sight of how it was made. Otherwise
    /// it picks single lanes out of a register, and turns logic on a mask into slower blends.
    fn spill(self) -> Plane<L>;
    fn equals(self, other: Self) -> Self;
    /// Compares as signed bytes, which is one instruction everywhere.
    fn exceeds(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    /// The entries of `table` at these indices, which are below 16.
    fn look_up(self, table: &[u8; 16]) -> Self;
    /// Of a mask: `chosen` in its lanes, `otherwise` in the rest.
    fn select(self, chosen: Self, otherwise: Self) -> Self;
    /// Of a mask: bit `i` is lane `i`.
    fn bits(self) -> u32;
    /// Of a mask: whether each lane is in it.
    fn flags(self) -> [bool; L];
}

/// `L` 32-bit numbers in registers. Arithmetic wraps.
///
/// Plain loops would do, but what the compiler makes of them changes with their surroundings.
pub trait Words<const L: usize>:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + BitAnd<Output = Self>
    + BitXor<Output = Self>
    + Shl<usize, Output = Self>
    + Shr<usize, Output = Self>
{
    fn store(self) -> [u32; L];
    /// Of words below 2^31.
    fn to_f32(self) -> [f32; L];
    fn add_to(self, sums: &mut [i64; L]);
}

/// The lanes whose bits are set, lowest first.
#[inline(always)]
pub fn lanes_of(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lane
    })
}

/// Fills `out`, which is shorter than `L` only in a batch's last block, lane by lane.
#[inline(always)]
pub fn fill<T, const L: usize>(out: &mut [T], value: impl Fn(usize) -> T) {
    // A constant length lets the first loop compile to a few whole stores.
    if let Ok(out) = <&mut [T; L]>::try_from(&mut *out) {
        for lane in 0..L {
            out[lane] = value(lane);
        }
    } else {
        for (lane, out) in out.iter_mut().enumerate() {
            *out = value(lane);
        }
    }
}

/// Fills `out`, which is shorter than `L` only in a batch's last block, from a whole block's items.
#[inline(always)]
pub fn write_front<T: Copy, const L: usize>(out: &mut [T], items: &[T; L]) {
    #[cold]
    #[inline(never)]
    fn write_part<T: Copy, const L: usize>(out: &mut [T], items: &[T; L]) {
        out.copy_from_slice(&items[..out.len()]);
    }
    match <&mut [T; L]>::try_from(&mut *out) {
        Ok(out) => *out = *items,
        // By way of a copy, so that the usual case needs no items in memory.
        Err(_) => write_part(out, &std::hint::black_box(*items)),
    }
}

/// Up to `L` items as a whole block's worth.
#[inline(always)]
pub fn padded<T: Copy + Default, const L: usize>(items: &[T]) -> [T; L] {
    items.try_into().unwrap_or_else(|_| {
        let mut block = [T::default(); L];
        block[..items.len()].copy_from_slice(items);
        block
    })
}
