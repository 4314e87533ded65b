//! Which moves change a board. A set of moves is a byte of [`Action::bit`]s.

use crate::game2048::{Action, Size};
use crate::rng::choose_small;
use crate::simd::{Lanes, Plane, Simd, write_front};

/// Each lane's set of legal moves.
#[inline(always)]
pub fn legal_moves<S: Simd<L>, const L: usize>(
    simd: S,
    size: Size,
    planes: &[Plane<L>],
) -> S::Lanes {
    let (zero, (rows, columns)) = (simd.splat(0), size.into());
    let (mut across, mut down) = (Axis::new(zero), Axis::new(zero));
    for row in 0..rows {
        for column in 0..columns {
            let cell = row * columns + column;
            let (here, is_odd) = (simd.load(&planes[cell]), (row + column) % 2 == 1);
            match column {
                0 => across.add_first(here, zero),
                _ => across.add_pair(simd.load(&planes[cell - 1]), here, is_odd, zero),
            }
            match row {
                0 => down.add_first(here, zero),
                _ => down.add_pair(simd.load(&planes[cell - columns]), here, is_odd, zero),
            }
            if column == columns - 1 {
                across.add_last(here, zero);
            }
            if row == rows - 1 {
                down.add_last(here, zero);
            }
        }
    }
    across.moves(simd, Action::Left, Action::Right) | down.moves(simd, Action::Up, Action::Down)
}

/// What the neighbours along one axis can do.
struct Axis<V> {
    /// The mask of the lanes where some pair can merge.
    merge: V,
    /// Minus the number of gaps that a tile follows.
    gaps_before: V,
    /// The lines that begin with a gap, less those that end with one. Gaps and tiles alternate, so
    /// this turns the count of the gaps before a tile into that of the gaps after one.
    surplus: V,
}

impl<V: Copy> Axis<V> {
    #[inline(always)]
    fn new(zero: V) -> Self {
        Self {
            merge: zero,
            gaps_before: zero,
            surplus: zero,
        }
    }

    #[inline(always)]
    fn add_first<const L: usize>(&mut self, cell: V, zero: V)
    where
        V: Lanes<L>,
    {
        self.surplus = self.surplus - cell.equals(zero);
    }

    #[inline(always)]
    fn add_last<const L: usize>(&mut self, cell: V, zero: V)
    where
        V: Lanes<L>,
    {
        self.surplus = self.surplus + cell.equals(zero);
    }

    #[inline(always)]
    fn add_pair<const L: usize>(&mut self, first: V, second: V, second_is_odd: bool, zero: V)
    where
        V: Lanes<L>,
    {
        // Empty cells of one colour of a chessboard count as 255, so that no two are equal.
        let (odd, even) = if second_is_odd {
            (second, first)
        } else {
            (first, second)
        };
        self.merge = self.merge | (odd | odd.equals(zero)).equals(even);
        self.gaps_before = self.gaps_before + (first.equals(zero) & !second.equals(zero));
    }

    #[inline(always)]
    fn moves<S: Simd<L, Lanes = V>, const L: usize>(self, simd: S, back: Action, on: Action) -> V
    where
        V: Lanes<L>,
    {
        let (zero, gaps_after) = (simd.splat(0), self.gaps_before + self.surplus);
        ((self.merge | !self.gaps_before.equals(zero)) & simd.splat(back.bit()))
            | ((self.merge | !gaps_after.equals(zero)) & simd.splat(on.bit()))
    }
}

/// The mask of the lanes whose action is in their set of `legal` moves.
#[inline(always)]
pub fn allows<S: Simd<L>, const L: usize>(simd: S, legal: S::Lanes, actions: S::Lanes) -> S::Lanes {
    const BITS: [u8; 16] = [1, 2, 4, 8, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
    (actions.look_up(&BITS) & legal).exceeds(simd.splat(0))
}

/// Writes each set as four flags, 0 or 1, in the order of the actions.
#[inline(always)]
pub fn write_masks<S: Simd<L>, const L: usize>(simd: S, legal: S::Lanes, masks: &mut [[u8; 4]]) {
    write_front(masks, &simd.interleave(flags(simd, legal)));
}

/// For each action, 1 in the lanes whose set has it, and 0 in the others.
#[inline(always)]
fn flags<S: Simd<L>, const L: usize>(simd: S, legal: S::Lanes) -> [S::Lanes; 4] {
    let mut flags = [legal; 4];
    for action in 0..4 {
        flags[action] = (legal & simd.splat(1 << action)).exceeds(simd.splat(0)) & simd.splat(1);
    }
    flags
}

/// The number of a uniformly chosen move of each set, or 0 where that is empty.
#[inline(always)]
pub fn sample<S: Simd<L>, const L: usize>(simd: S, legal: S::Lanes, draws: S::Words) -> S::Lanes {
    let [up, right, down, left] = flags(simd, legal);
    let count = up + right + down + left;
    let (rank, _) = choose_small(simd, draws, simd.widen(count));
    // The last move, less one for each earlier one up to which more than `rank` are legal.
    let passed = up.exceeds(rank) + (up + right).exceeds(rank) + (up + right + down).exceeds(rank);
    (simd.splat(3) + passed) & count.exceeds(simd.splat(0))
}
