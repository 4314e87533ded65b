//! From bitboards to the bytes that a caller sees.

use crate::simd::{Bitboard, Lanes, Mask, Runs, Simd, StoredBits, Vector, write_front};

/// Writes a byte for each cell of these rows and columns, whose bit `n` is set if `sets[n]` has
/// the cell. It may spoil the bytes that follow, so boards are written in order.
#[inline(always)]
pub fn write_bytes<S: Simd<L>, const L: usize, const N: usize>(
    simd: S,
    sets: &[StoredBits; N],
    extent: (usize, usize),
    out: &mut [u8],
) {
    match L {
        1 => write_runs(Vector(simd.isa()), sets, extent, out),
        _ => write_runs(simd, sets, extent, out),
    }
}

/// Here each lane is a cell, and so a few rows' bits are a mask.
#[inline(always)]
fn write_runs<S: Simd<L>, const L: usize, const N: usize>(
    simd: S,
    sets: &[StoredBits; N],
    (rows, columns): (usize, usize),
    out: &mut [u8],
) {
    let mut runs = [Bitboard::load(simd.isa(), &sets[0]).runs::<L>(columns); N];
    for n in 1..N {
        runs[n] = Bitboard::load(simd.isa(), &sets[n]).runs(columns);
    }
    let (mut index, mut first) = (0, 0);
    while first < rows * columns {
        let mut bytes = simd.splat(0);
        for n in 0..N {
            bytes = bytes + simd.mask(runs[n].get(index)).keep(simd.splat(1 << n));
        }
        write_front(&mut out[first..], &bytes.plane());
        (index, first) = (index + 1, first + Runs::<L>::ROWS * columns);
    }
}
