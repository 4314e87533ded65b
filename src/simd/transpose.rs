//! Between boards one after another, as callers hold them, and one plane per cell.
//!
//! Both directions work on a window of 16 cells at a time. A board's last window overlaps the one
//! before it, and a board of fewer cells borrows the bytes of the boards that follow.

use super::{Lanes, Plane, Simd, each};

pub const WINDOW: usize = 16;
pub type Window = [u8; WINDOW];

/// Spreads the first `L` boards, or as many as there are, over one plane per cell.
#[inline(always)]
pub fn pack<S: Simd<L>, const L: usize>(simd: S, boards: &[u8], planes: &mut [Plane<L>]) {
    let cells = planes.len();
    for window in 0..cells.div_ceil(WINDOW) {
        let (first, mut copies) = (first_cell(window, cells), None);
        let windows = match boards.as_chunks().0.first_chunk() {
            Some(windows) if cells == WINDOW => windows,
            _ => {
                let copies = copies.insert([[0; WINDOW]; L]);
                match boards.get(..L * cells) {
                    Some(boards) => gather(boards, cells, first, copies),
                    None => gather_fewer(boards, cells, first, copies),
                }
                copies
            }
        };
        let rows = simd.load_windows(windows);
        for cell in 0..cells.min(WINDOW) {
            planes[first + cell] = rows[cell].plane();
        }
    }
}

/// The inverse of [`pack`], for as many lanes as `boards` has room for.
#[inline(always)]
pub fn unpack<S: Simd<L>, const L: usize>(simd: S, planes: &[Plane<L>], boards: &mut [u8]) {
    let cells = planes.len();
    if L == 1 {
        return boards[..cells].copy_from_slice(planes.as_flattened());
    }
    for window in 0..cells.div_ceil(WINDOW) {
        let (first, mut copies) = (first_cell(window, cells), None);
        let rows = each!(CELL < 16 => simd.load(&planes[(first + CELL).min(cells - 1)]));
        let windows = match boards.as_chunks_mut().0.first_chunk_mut() {
            Some(windows) if cells == WINDOW => windows,
            _ => copies.insert([[0; WINDOW]; L]),
        };
        simd.store_windows(rows, windows);
        if let Some(copies) = &copies {
            match boards.get_mut(..L * cells) {
                Some(boards) => scatter(copies, cells, first, boards),
                None => scatter_fewer(copies, cells, first, boards),
            }
        }
    }
}

#[inline(always)]
fn first_cell(window: usize, cells: usize) -> usize {
    (window * WINDOW).min(cells.saturating_sub(WINDOW))
}

/// Copies the window that begins at cell `first` of each board.
#[inline(always)]
fn gather(boards: &[u8], cells: usize, first: usize, windows: &mut [Window]) {
    for (game, window) in windows.iter_mut().enumerate() {
        let rest = &boards[game * cells + first..];
        match rest.first_chunk() {
            Some(bytes) => *window = *bytes,
            None => copy_bytes(&rest[..cells], &mut window[..cells]),
        }
    }
}

/// The inverse of [`gather`]. In the games' order, each small board overwrites the last one's spill.
#[inline(always)]
fn scatter(windows: &[Window], cells: usize, first: usize, boards: &mut [u8]) {
    // Only the last few small boards lack the room for a whole window. Theirs begins at cell 0.
    let whole = windows.len().saturating_sub((WINDOW - 1) / cells);
    for game in 0..whole {
        boards[game * cells + first..][..WINDOW].copy_from_slice(&windows[game]);
    }
    for game in whole..windows.len() {
        boards[game * cells..][..cells].copy_from_slice(&windows[game][..cells]);
    }
}

#[inline(never)]
fn gather_fewer(boards: &[u8], cells: usize, first: usize, windows: &mut [Window]) {
    gather(boards, cells, first, &mut windows[..boards.len() / cells]);
}

#[inline(never)]
fn scatter_fewer(windows: &[Window], cells: usize, first: usize, boards: &mut [u8]) {
    scatter(&windows[..boards.len() / cells], cells, first, boards);
}

/// Kept out of line, or the compiler makes every window's copy a call of `memcpy`.
#[cold]
#[inline(never)]
fn copy_bytes(from: &[u8], to: &mut [u8]) {
    to.copy_from_slice(from);
}

/// Transposes each square of 16×16 bytes in the rows. `zip` interleaves two rows, square by square.
#[inline(always)]
pub fn transpose_windows<V: Copy>(
    rows: [V; WINDOW],
    zip: impl Fn(V, V) -> [V; 2] + Copy,
) -> [V; WINDOW] {
    riffle(riffle(riffle(riffle(rows, zip), zip), zip), zip)
}

/// Rotates the 8 bits of each byte's (row, column) address by one.
#[inline(always)]
fn riffle<V: Copy>(rows: [V; WINDOW], zip: impl Fn(V, V) -> [V; 2]) -> [V; WINDOW] {
    let zipped = each!(ROW < 8 => zip(rows[ROW], rows[ROW + 8]));
    each!(ROW < 16 => zipped[ROW / 2][ROW % 2])
}
