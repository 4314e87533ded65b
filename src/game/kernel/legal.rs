//! Which moves change a board. A set of moves is a byte of [`Action::bit`]s.

use crate::game::{Action, Size};
use crate::simd::{Lanes, Plane, Simd, fill};

/// Each lane's set of legal moves.
#[inline(always)]
pub fn legal_moves<S: Simd<L>, const L: usize>(
    simd: S,
    size: Size,
    planes: &[Plane<L>],
) -> S::Lanes {
    let zero = simd.splat(0);
    let (mut across, mut down) = (Axis::new(zero), Axis::new(zero));
    for row in 0..size.rows() {
        for column in 0..size.columns() {
            let cell = row * size.columns() + column;
            let here = simd.load(&planes[cell]);
            if column > 0 {
                across.add_pair(simd.load(&planes[cell - 1]), here, zero);
            }
            if row > 0 {
                down.add_pair(simd.load(&planes[cell - size.columns()]), here, zero);
            }
        }
    }
    across.moves(simd, Action::Left, Action::Right) | down.moves(simd, Action::Up, Action::Down)
}

/// What the neighbours along one axis can do. A lane is not 0 where some pair can.
struct Axis<V> {
    merge: V,
    slide_back: V,
    slide_on: V,
}

impl<V> Axis<V> {
    #[inline(always)]
    fn new(zero: V) -> Self
    where
        V: Copy,
    {
        Self {
            merge: zero,
            slide_back: zero,
            slide_on: zero,
        }
    }

    #[inline(always)]
    fn add_pair<const L: usize>(&mut self, first: V, second: V, zero: V)
    where
        V: Lanes<L>,
    {
        self.merge = self.merge | (first.equals(second) & first);
        self.slide_back = self.slide_back | (first.equals(zero) & second);
        self.slide_on = self.slide_on | (second.equals(zero) & first);
    }

    #[inline(always)]
    fn moves<S: Simd<L, Lanes = V>, const L: usize>(self, simd: S, back: Action, on: Action) -> V
    where
        V: Lanes<L>,
    {
        let zero = simd.splat(0);
        (!(self.merge | self.slide_back).equals(zero) & simd.splat(back.bit()))
            | (!(self.merge | self.slide_on).equals(zero) & simd.splat(on.bit()))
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
pub fn write_masks<const L: usize>(legal: &Plane<L>, masks: &mut [[u8; 4]]) {
    // The product holds the set shifted by 0, 7, 14 and 21: bit `i` lands at the foot of byte `i`.
    fill::<_, L>(masks, |lane| {
        ((u32::from(legal[lane]) * 0x0020_4081) & 0x0101_0101).to_le_bytes()
    });
}
