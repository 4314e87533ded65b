//! One image of each position, with a position in each lane.
//!
//! The canonical image has the largest tile in its top left quarter, which includes a middle row
//! and column. Among those, it has the larger tile in the first cell where they differ, row by row.

use super::{Action, Size, Symmetry};
use crate::simd::{Lanes, Mask, Plane, Simd};

pub struct Orienter {
    /// For each symmetry, what [`Symmetry::sources`] gives.
    sources: Vec<Vec<usize>>,
    /// The cells of the top left quarter.
    quarter: Vec<usize>,
    /// For each symmetry, the number that each move has on its image.
    pub actions: Vec<[i64; 4]>,
}

impl Orienter {
    pub fn new(size: Size) -> Self {
        let (rows, columns) = size.into();
        let is_in_quarter =
            |cell: &usize| 2 * (cell / columns) < rows && 2 * (cell % columns) < columns;
        let moves = |symmetry: Symmetry| Action::ALL.map(|action| symmetry.action(action) as i64);
        Self {
            sources: Vec::from_iter(Symmetry::all(size).map(|it| it.sources(size).collect())),
            quarter: (0..size.cells()).filter(is_in_quarter).collect(),
            actions: Symmetry::all(size).map(moves).collect(),
        }
    }

    /// Writes the image that each lane's symmetry gives, and gives the symmetries back.
    #[inline(always)]
    pub fn apply<S: Simd<L>, const L: usize>(
        &self,
        simd: S,
        symmetries: Plane<L>,
        planes: &[Plane<L>],
        image: &mut [Plane<L>],
    ) -> Plane<L> {
        for (index, sources) in (0..).zip(&self.sources) {
            let lanes = simd.load(&symmetries).equals(simd.splat(index));
            take(simd, lanes, sources, planes, image);
        }
        symmetries
    }

    /// Writes the canonical image, and gives the first symmetry that makes it.
    #[inline(always)]
    pub fn canonical<S: Simd<L>, const L: usize>(
        &self,
        simd: S,
        planes: &[Plane<L>],
        image: &mut [Plane<L>],
    ) -> Plane<L> {
        image.copy_from_slice(planes);
        let (mut symmetries, mut best) = (simd.splat(0), simd.splat(0));
        for (index, sources) in (0..).zip(&self.sources) {
            let mut largest = simd.splat(0);
            for &cell in &self.quarter {
                largest = largest.max(simd.load(&planes[sources[cell]]));
            }
            let (mut is_better, mut is_tied) = (largest.exceeds(best), largest.equals(best));
            for (held, &source) in image.iter().zip(sources) {
                let (held, offered) = (simd.load(held), simd.load(&planes[source]));
                is_better = is_better | is_tied & offered.exceeds(held);
                is_tied = is_tied & offered.equals(held);
            }
            take(simd, is_better, sources, planes, image);
            symmetries = is_better.select(simd.splat(index), symmetries);
            best = best.max(largest);
        }
        symmetries.plane()
    }
}

/// Writes the image with these `sources` in these lanes.
#[inline(always)]
fn take<S: Simd<L>, const L: usize>(
    simd: S,
    lanes: S::Mask,
    sources: &[usize],
    planes: &[Plane<L>],
    image: &mut [Plane<L>],
) {
    for (held, &source) in image.iter_mut().zip(sources) {
        *held = (lanes.select(simd.load(&planes[source]), simd.load(held))).plane();
    }
}
