//! New boards.

use std::hint::select_unpredictable;

use super::gems::StoredGems;
use crate::rng::{Stream, choose};
use crate::size::{MAX_SIDE, Size};

const NONE: u32 = u32::MAX;

/// The latest cell of a row or a column, and its kind again if the one before it has that too.
#[derive(Clone, Copy)]
struct Run {
    last: u32,
    pair: u32,
}

impl Run {
    const EMPTY: Self = Self {
        last: NONE,
        pair: NONE,
    };

    #[inline(always)]
    fn push(&mut self, kind: u32) {
        (self.last, self.pair) = (kind, select_unpredictable(kind == self.last, kind, NONE));
    }
}

/// One draw for each cell, row by row. With `no_lines`, it chooses among the kinds that would
/// not be the third in a row or a column.
pub fn draw_board(size: Size, kinds: u8, no_lines: bool, stream: &mut Stream) -> StoredGems {
    let (mut gems, mut columns) = (StoredGems::default(), [Run::EMPTY; MAX_SIDE]);
    for row in 0..size.rows() {
        // The row's three bitboards, 16 bits each.
        let (mut bits, mut across) = (0, Run::EMPTY);
        for (column, down) in columns[..size.columns()].iter_mut().enumerate() {
            let kind = if no_lines {
                let kind = choose_other(stream.draw(), kinds.into(), across.pair, down.pair);
                across.push(kind);
                down.push(kind);
                kind
            } else {
                choose(stream.draw(), kinds.into()).0
            };
            // The product holds the kind at bits 0, 15 and 30, which puts its three bits 16 apart.
            bits |= ((u64::from(kind) * 0x4000_8001) & 0x1_0001_0001) << column;
        }
        for bit in 0..3 {
            gems.0[bit][row] = (bits >> (16 * bit)) as u16;
        }
    }
    gems
}

/// A kind that is neither of these two, each of which may be [`NONE`].
#[inline(always)]
fn choose_other(draw: u32, kinds: u32, one: u32, other: u32) -> u32 {
    let (low, high) = (
        one.min(other),
        select_unpredictable(one == other, NONE, one.max(other)),
    );
    let mut kind = choose(
        draw,
        kinds - u32::from(low != NONE) - u32::from(high != NONE),
    )
    .0;
    kind += u32::from(kind >= low);
    kind + u32::from(kind >= high)
}
