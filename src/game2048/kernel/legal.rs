//! Which moves change a board. A set of moves is a byte of [`Action::bit`]s.
//!
//! A move is legal if some tile can merge with its neighbour along the move's axis, or has an empty
//! cell next to it in the move's direction. So it is enough to look at each pair of neighbours once,
//! and no move has to be tried.
//!
//! # An example
//!
//! Take this board of exponents. Beside it, each cell is replaced by its *kind*, which is `01` in
//! binary for an empty cell and `10` for a tile.
//!
//! ```text
//! 1 2 0      10 10 01
//! 3 2 0      10 10 01
//! ```
//!
//! For each pair of neighbours we compute `first & !second` of their kinds. That is `00` if both are
//! of one kind, `01` if a tile follows a gap, and `10` if a gap follows a tile. The pairs in each row
//! give `00` and `10`, and so the OR of all four is `10`: some tile can move on to the right, and
//! none can move back to the left. The three pairs in the columns all give `00`, so no gap lets a
//! tile move up or down.
//!
//! Two neighbours merge if they are equal and not empty. To test that in one comparison, we let an
//! empty cell count as 255 when it is the first of a pair, so that it equals nothing. The rows then
//! compare `1 2` and `2 0`, `3 2` and `2 0`, and find no merge. The columns compare `1 3`, `2 2` and
//! `255 0`, and find one. A merge works in both directions of its axis, so the legal moves are right,
//! up and down.

use crate::game2048::{Action, Size};
use crate::rng::choose_small;
use crate::simd::{Lanes, Mask, Plane, Simd, Words, write_front};
use crate::size::MAX_SIDE;

/// The kinds of cell.
const EMPTY: u8 = 0b01;
const TILE: u8 = 0b10;

/// Each lane's set of legal moves.
#[inline(always)]
pub fn legal_moves<S: Simd<L>, const L: usize>(
    simd: S,
    size: Size,
    planes: &[Plane<L>],
) -> S::Lanes {
    let (rows, columns) = size.into();
    let (mut across, mut down) = (Axis::new(simd), Axis::new(simd));
    // The latest cell of each column.
    let mut latest = [Cell::new(simd, &planes[0]); MAX_SIDE];
    for row in 0..rows {
        for column in 0..columns {
            let here = Cell::new(simd, &planes[row * columns + column]);
            if column > 0 {
                across.add(latest[column - 1], here);
            }
            if row > 0 {
                down.add(latest[column], here);
            }
            latest[column] = here;
        }
    }
    across.moves(simd, Action::Left, Action::Right) | down.moves(simd, Action::Up, Action::Down)
}

#[derive(Clone, Copy)]
struct Cell<S: Simd<L>, const L: usize> {
    kind: S::Lanes,
    exponent: S::Lanes,
    /// The exponent, or 255 for an empty cell.
    tile: S::Lanes,
}

impl<S: Simd<L>, const L: usize> Cell<S, L> {
    #[inline(always)]
    fn new(simd: S, plane: &Plane<L>) -> Self {
        let exponent = simd.load(plane);
        let is_empty = exponent.equals(simd.splat(0));
        Self {
            kind: simd.splat(TILE).decrement(is_empty),
            exponent,
            tile: exponent.decrement(is_empty),
        }
    }
}

/// What the neighbours along one axis can do.
struct Axis<S: Simd<L>, const L: usize> {
    /// The lanes where no pair can merge.
    distinct: S::Mask,
    /// Has the bit [`EMPTY`] if a tile follows a gap, and [`TILE`] if a gap follows a tile.
    edges: S::Lanes,
}

impl<S: Simd<L>, const L: usize> Axis<S, L> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        Self {
            distinct: simd.mask(u64::MAX),
            edges: simd.splat(0),
        }
    }

    #[inline(always)]
    fn add(&mut self, first: Cell<S, L>, second: Cell<S, L>) {
        self.distinct = self.distinct & !first.tile.equals(second.exponent);
        self.edges = self.edges | (first.kind & !second.kind);
    }

    #[inline(always)]
    fn moves(self, simd: S, back: Action, on: Action) -> S::Lanes {
        (!self.distinct | has(simd, self.edges, EMPTY)).keep(simd.splat(back.bit()))
            | (!self.distinct | has(simd, self.edges, TILE)).keep(simd.splat(on.bit()))
    }
}

#[inline(always)]
fn has<S: Simd<L>, const L: usize>(simd: S, sets: S::Lanes, bit: u8) -> S::Mask {
    (sets & simd.splat(bit)).equals(simd.splat(bit))
}

/// The lanes whose action is in their set of `legal` moves.
#[inline(always)]
pub fn allows<S: Simd<L>, const L: usize>(simd: S, legal: S::Lanes, actions: S::Lanes) -> S::Mask {
    const BITS: [u8; 16] = [1, 2, 4, 8, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
    (actions.look_up(&BITS) & legal).exceeds(simd.splat(0))
}

/// Writes each set as four flags, 0 or 1, in the order of the actions.
#[inline(always)]
pub fn write_masks<S: Simd<L>, const L: usize>(simd: S, legal: S::Lanes, masks: &mut [[u8; 4]]) {
    // The product holds a copy of the set every 7 bits, so bit `n` of copy `n` begins byte `n`.
    let copies = simd.widen(legal) * simd.splat_words(0x0020_4081);
    write_front(masks, &(copies & simd.splat_words(0x0101_0101)).to_bytes());
}

/// The number of a uniformly chosen move of each set, or 0 where that is empty.
#[inline(always)]
pub fn sample<S: Simd<L>, const L: usize>(simd: S, legal: S::Lanes, draws: S::Words) -> S::Lanes {
    let zero = simd.splat(0);
    // For each action, the legal moves up to and including it.
    let (mut counts, mut count) = ([zero; 4], zero);
    for action in Action::ALL {
        count = count.increment(has(simd, legal, action.bit()));
        counts[action as usize] = count;
    }
    let (rank, _) = choose_small(simd, draws, simd.widen(count));
    // The last move, less one for each earlier one up to which more than `rank` are legal.
    let mut chosen = simd.splat(3);
    for action in 0..3 {
        chosen = chosen.decrement(counts[action].exceeds(rank));
    }
    count.exceeds(zero).keep(chosen)
}
