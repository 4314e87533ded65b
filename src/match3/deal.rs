//! New boards.

use super::gems::StoredGems;
use crate::rng::{Stream, choose};
use crate::size::{MAX_CELLS, Size};

/// One draw for each cell, row by row. With `no_lines`, it chooses among the kinds that would
/// not be the third in a row or a column.
pub fn draw_board(size: Size, kinds: u8, no_lines: bool, stream: &mut Stream) -> StoredGems {
    const NONE: u8 = u8::MAX;
    let (mut cells, columns) = ([0; MAX_CELLS], size.columns());
    for row in 0..size.rows() {
        for column in 0..columns {
            let cell = row * columns + column;
            let pair = |is_there: bool, stride: usize| match is_there && no_lines {
                true => std::hint::select_unpredictable(
                    cells[cell - stride] == cells[cell - 2 * stride],
                    cells[cell - stride],
                    NONE,
                ),
                false => NONE,
            };
            let (left, above) = (pair(column >= 2, 1), pair(row >= 2, columns));
            let low = left.min(above);
            let high = if left == above { NONE } else { left.max(above) };
            let allowed = kinds - u8::from(low != NONE) - u8::from(high != NONE);
            let mut kind = choose(stream.draw(), allowed.into()).0 as u8;
            kind += u8::from(kind >= low);
            cells[cell] = kind + u8::from(kind >= high);
        }
    }
    StoredGems::from_cells(size, &cells[..size.cells()])
}
