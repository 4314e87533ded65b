//! Bytes side by side, one lane per game.
//!
//! The rules are written once, over [`Simd`]. A single game runs them in one lane ([`Scalar`]),
//! and a batch in [`NARROW`] or [`WIDE`] lanes, on the [`Backend`] that suits the CPU.
//!
//! Everything between [`dispatch!`] or [`Simd::out_of_line`] and a lane operation is
//! `#[inline(always)]`, closures included: a function left standing is compiled without the back
//! end's instructions.

mod backends;
mod bitboard;
mod dispatch;
mod planes;
mod transpose;

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Shl, Shr, Sub};

pub use backends::{Scalar, Vector, baseline};
pub use bitboard::{Bitboard, InstructionSet, Runs, StoredBits, nth_bit};
pub use dispatch::Backend;
pub(crate) use dispatch::{NarrowToken, Token, dispatch, dispatch_narrow};
pub use planes::Planes;
use transpose::Window;
pub use transpose::{WINDOW, pack, unpack};

/// The lanes of AVX2, and of the portable back end.
pub const NARROW: usize = 32;
/// The lanes of AVX-512.
pub const WIDE: usize = 64;

/// One byte of each of `L` games.
pub type Plane<const L: usize> = [u8; L];

/// A way to compute on `L` lanes. Holding one proves that the CPU can.
pub trait Simd<const L: usize>: Copy + Send + Sync {
    type Lanes: Lanes<L, Mask = Self::Mask>;
    type Mask: Mask<L, Lanes = Self::Lanes>;
    type Words: Words<L>;
    type Isa: InstructionSet;

    /// For a game that works on one [`Bitboard`] at a time, and not in lanes.
    fn isa(self) -> Self::Isa;
    /// Runs `work`, an `#[inline(always)]` closure, as a function of its own, which all its
    /// callers share. One huge function would take minutes to compile, and spill its registers.
    fn out_of_line<R>(self, work: impl FnOnce() -> R) -> R;

    fn splat(self, byte: u8) -> Self::Lanes;
    fn load(self, plane: &Plane<L>) -> Self::Lanes;
    /// The mask whose lane `i` is bit `i`.
    fn mask(self, bits: u64) -> Self::Mask;
    fn splat_words(self, word: u32) -> Self::Words;
    fn load_words(self, words: &[u32; L]) -> Self::Words;
    fn widen(self, bytes: Self::Lanes) -> Self::Words;
    /// Of words below 256.
    fn narrow(self, words: Self::Words) -> Self::Lanes;
    /// The words in the lanes of `mask`, and 0 in the others.
    fn keep_words(self, mask: Self::Mask, words: Self::Words) -> Self::Words;
    /// The lanes whose word has its highest bit set.
    fn negative(self, words: Self::Words) -> Self::Mask;
    /// Two to each power below 63, and 0 for 0.
    fn powers(self, exponents: Self::Lanes) -> [i64; L];
    /// Turns 16 bytes of each lane into 16 planes.
    fn load_windows(self, windows: &[Window; L]) -> [Self::Lanes; WINDOW];
    /// The inverse of `load_windows`.
    fn store_windows(self, planes: [Self::Lanes; WINDOW], windows: &mut [Window; L]);
}

/// `L` bytes in registers. Arithmetic wraps.
pub trait Lanes<const L: usize>:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + Not<Output = Self>
{
    type Mask;

    fn plane(self) -> Plane<L>;
    /// The plane, for reading single lanes. It goes by way of memory where the compiler would
    /// otherwise pick them out of a register one by one.
    #[inline(always)]
    fn spill(self) -> Plane<L> {
        self.plane()
    }
    fn equals(self, other: Self) -> Self::Mask;
    /// Compares as signed bytes, which is one instruction everywhere.
    fn exceeds(self, other: Self) -> Self::Mask;
    fn max(self, other: Self) -> Self;
    /// The entries of `table` at these indices, which are below 16.
    fn look_up(self, table: &[u8; 16]) -> Self;
    /// Adds 1 in the lanes of `mask`.
    fn increment(self, mask: Self::Mask) -> Self;
    /// Subtracts 1 in the lanes of `mask`.
    fn decrement(self, mask: Self::Mask) -> Self;
}

/// A set of lanes: a bit for each under AVX-512, and elsewhere a byte of 255 or 0.
pub trait Mask<const L: usize>:
    Copy + BitAnd<Output = Self> + BitOr<Output = Self> + Not<Output = Self>
{
    type Lanes: Copy;

    /// Bit `i` is lane `i`.
    fn bits(self) -> u64;
    /// Whether each lane is in the set.
    fn flags(self) -> [bool; L];
    /// `chosen` in these lanes, and `otherwise` in the others.
    fn select(self, chosen: Self::Lanes, otherwise: Self::Lanes) -> Self::Lanes;
    /// `bytes` in these lanes, and 0 in the others.
    fn keep(self, bytes: Self::Lanes) -> Self::Lanes;
    /// 0 in these lanes, and `bytes` in the others.
    #[inline(always)]
    fn clear(self, bytes: Self::Lanes) -> Self::Lanes {
        (!self).keep(bytes)
    }
    /// The two, swapped in these lanes.
    #[inline(always)]
    fn swap(self, a: Self::Lanes, b: Self::Lanes) -> (Self::Lanes, Self::Lanes) {
        (self.select(b, a), self.select(a, b))
    }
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
    /// Each word's bytes, the lowest first.
    fn to_bytes(self) -> [[u8; 4]; L];
    /// Of words below 2^31.
    fn to_f32(self) -> [f32; L];
    fn add_to(self, sums: &mut [i64; L]);
}

/// An array of `$value` for each `$index`, which is a constant. A loop or a closure would leave it
/// to the compiler whether the array stays in registers.
macro_rules! each {
    ($index:ident < 4 => $value:expr) => {
        each!($index in [0 1 2 3] => $value)
    };
    ($index:ident < 8 => $value:expr) => {
        each!($index in [0 1 2 3 4 5 6 7] => $value)
    };
    ($index:ident < 16 => $value:expr) => {
        each!($index in [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15] => $value)
    };
    ($index:ident in [$($number:literal)*] => $value:expr) => {
        [$({
            const $index: usize = $number;
            $value
        }),*]
    };
}
use each;

/// The bits of the first `count` lanes, which are from 1 to 64.
#[inline(always)]
pub fn first_lanes(count: usize) -> u64 {
    u64::MAX >> (64 - count)
}

/// Whether the bit of this lane is set.
#[inline(always)]
pub fn bit(bits: u64, lane: usize) -> bool {
    bits >> lane & 1 != 0
}

/// The lanes whose bits are set, lowest first.
#[inline(always)]
pub fn lanes_of(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lane
    })
}

/// Fills the first `L` items of `out`, or as many as it has, lane by lane.
#[inline(always)]
pub fn fill<T, const L: usize>(out: &mut [T], value: impl Fn(usize) -> T) {
    // A constant length lets the first loop compile to a few whole stores.
    if let Some(out) = out.first_chunk_mut::<L>() {
        for lane in 0..L {
            out[lane] = value(lane);
        }
    } else {
        for (lane, out) in out.iter_mut().enumerate() {
            *out = value(lane);
        }
    }
}

/// Writes a block's `items` at the front of `out`, or as many as it has room for.
#[inline(always)]
pub fn write_front<T: Copy, const L: usize>(out: &mut [T], items: &[T; L]) {
    #[cold]
    #[inline(never)]
    fn write_part<T: Copy, const L: usize>(out: &mut [T], items: &[T; L]) {
        out.copy_from_slice(&items[..out.len()]);
    }
    match out.first_chunk_mut() {
        Some(out) => *out = *items,
        // By way of a copy, so that the usual case needs no items in memory.
        None => write_part(out, &std::hint::black_box(*items)),
    }
}

/// The first `L` items, padded if there are fewer.
#[inline(always)]
pub fn padded<T: Copy + Default, const L: usize>(items: &[T]) -> [T; L] {
    items.first_chunk().copied().unwrap_or_else(|| {
        let mut block = [T::default(); L];
        block[..items.len()].copy_from_slice(items);
        block
    })
}

/// Starts loading an item into the cache. The index may be out of range.
#[inline(always)]
pub fn prefetch<T>(items: &[T], index: usize) {
    prefetch_address(items.as_ptr().wrapping_add(index).cast());
}

#[inline(always)]
#[allow(unsafe_code)]
fn prefetch_address(_address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch of any address has no effect but on speed.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(_address.cast());
    }
}

/// The same for all the cache lines of one item.
#[inline(always)]
pub fn prefetch_whole<T>(item: &T) {
    let lines = std::ptr::from_ref(item).cast::<u8>();
    for offset in (0..size_of::<T>() + 63).step_by(64) {
        prefetch_address(lines.wrapping_add(offset));
    }
}

/// The same for an item that will be written: the other cores give up their copies at once.
#[inline(always)]
#[allow(unsafe_code)]
pub fn prefetch_to_write<T>(items: &[T], index: usize) {
    let _address = items.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch of any address has no effect but on speed, and Intel's CPUs from before
    // this instruction ignore it. The intrinsic would give a plain prefetch in a portable build.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) _address, options(nostack, preserves_flags, readonly));
    }
}
