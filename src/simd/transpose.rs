//! Between boards one after another, as callers hold them, and one plane per cell.
//!
//! Both directions work on 16 cells at a time. A board's last window overlaps the one before
//! it, and a board of fewer cells borrows the bytes of the boards that follow.

use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u8x32};

use super::{Plane, WIDTH};

const WINDOW: usize = 16;

#[inline(always)]
pub fn pack<I: Simd>(isa: I, boards: &[u8], planes: &mut [Plane<WIDTH>]) {
    let cells = planes.len();
    if boards.len() != WIDTH * cells {
        return pack_bytewise(boards, planes);
    }
    for window in 0..cells.div_ceil(WINDOW) {
        let first = first_cell(window, cells);
        let mut rows = [u8x32::splat(isa, 0); WINDOW];
        for game in 0..WINDOW {
            let low = read(isa, boards, game * cells + first, cells);
            rows[game] = low.combine(read(isa, boards, (game + WINDOW) * cells + first, cells));
        }
        let rows = transpose_halves(rows);
        for cell in 0..cells.min(WINDOW) {
            planes[first + cell] = rows[cell].to_array();
        }
    }
}

#[inline(always)]
pub fn unpack<I: Simd>(isa: I, planes: &[Plane<WIDTH>], boards: &mut [u8]) {
    let cells = planes.len();
    if boards.len() != WIDTH * cells {
        return unpack_bytewise(planes, boards);
    }
    for window in 0..cells.div_ceil(WINDOW) {
        let first = first_cell(window, cells);
        let mut rows = [u8x32::splat(isa, 0); WINDOW];
        for cell in 0..cells.min(WINDOW) {
            rows[cell] = u8x32::load_array_ref(isa, &planes[first + cell]);
        }
        let rows = transpose_halves(rows);
        // In the games' order, so that each small board overwrites the spill of the last.
        for game in 0..WINDOW {
            write(rows[game].split().0, boards, game * cells + first, cells);
        }
        for game in 0..WINDOW {
            write(
                rows[game].split().1,
                boards,
                (game + WINDOW) * cells + first,
                cells,
            );
        }
    }
}

#[inline(always)]
fn first_cell(window: usize, cells: usize) -> usize {
    (window * WINDOW).min(cells.saturating_sub(WINDOW))
}

#[inline(always)]
fn read<I: Simd>(isa: I, boards: &[u8], at: usize, cells: usize) -> u8x16<I> {
    if let Some(window) = boards[at..].first_chunk() {
        return u8x16::load_array_ref(isa, window);
    }
    let mut window = [0; WINDOW];
    window[..cells].copy_from_slice(&boards[at..at + cells]);
    u8x16::load_array(isa, window)
}

#[inline(always)]
fn write<I: Simd>(window: u8x16<I>, boards: &mut [u8], at: usize, cells: usize) {
    match boards[at..].first_chunk_mut() {
        Some(out) => *out = window.to_array(),
        None => boards[at..at + cells].copy_from_slice(&window.to_array()[..cells]),
    }
}

/// Transposes the 16×16 bytes in the rows' low halves, and those in their high halves.
#[inline(always)]
fn transpose_halves<I: Simd>(rows: [u8x32<I>; WINDOW]) -> [u8x32<I>; WINDOW] {
    riffle(riffle(riffle(riffle(rows))))
}

/// Rotates the 8 bits of each byte's (row, column) address by one.
#[inline(always)]
fn riffle<I: Simd>(rows: [u8x32<I>; WINDOW]) -> [u8x32<I>; WINDOW] {
    let mut out = rows;
    for row in 0..WINDOW / 2 {
        (out[2 * row], out[2 * row + 1]) = zip_halves(rows[row], rows[row + WINDOW / 2]);
    }
    out
}

/// Interleaves each half on its own. A full-width interleave takes AVX2 twice as long.
#[inline(always)]
fn zip_halves<I: Simd>(a: u8x32<I>, b: u8x32<I>) -> (u8x32<I>, u8x32<I>) {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = a.simd.level().as_avx2() {
        let (low, high) = zip_halves_avx2(avx2, a.to_array(), b.to_array());
        return (
            u8x32::load_array(a.simd, low),
            u8x32::load_array(a.simd, high),
        );
    }
    let ((a0, a1), (b0, b1)) = (a.split(), b.split());
    (
        a0.zip_low(b0).combine(a1.zip_low(b1)),
        a0.zip_high(b0).combine(a1.zip_high(b1)),
    )
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn zip_halves_avx2(avx2: Avx2, a: [u8; 32], b: [u8; 32]) -> ([u8; 32], [u8; 32]) {
        use std::arch::x86_64::{_mm256_unpackhi_epi8, _mm256_unpacklo_epi8};

        let a = u8x32::load_array(avx2, a).into();
        let b = u8x32::load_array(avx2, b).into();
        let low = u8x32::simd_from(avx2, _mm256_unpacklo_epi8(a, b));
        let high = u8x32::simd_from(avx2, _mm256_unpackhi_epi8(a, b));
        (low.to_array(), high.to_array())
    }
);

#[inline(never)]
fn pack_bytewise(boards: &[u8], planes: &mut [Plane<WIDTH>]) {
    for (lane, board) in boards.chunks_exact(planes.len()).take(WIDTH).enumerate() {
        for (plane, &cell) in planes.iter_mut().zip(board) {
            plane[lane] = cell;
        }
    }
}

#[inline(never)]
fn unpack_bytewise(planes: &[Plane<WIDTH>], boards: &mut [u8]) {
    for (lane, board) in boards
        .chunks_exact_mut(planes.len())
        .take(WIDTH)
        .enumerate()
    {
        for (plane, cell) in planes.iter().zip(board) {
            *cell = plane[lane];
        }
    }
}
