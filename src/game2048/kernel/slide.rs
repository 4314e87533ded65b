//! Moving and merging tiles.

use super::Tally;
use crate::game2048::{Action, Size};
use crate::simd::{Lanes, Plane, Simd};
use crate::size::MAX_SIDE;

/// Makes each `moving` lane's move, without a new tile, and reports its merges to `tally`.
#[inline(always)]
pub fn slide<S: Simd<L>, const L: usize>(
    simd: S,
    size: Size,
    planes: &mut [Plane<L>],
    actions: S::Lanes,
    moving: S::Lanes,
    chain: bool,
    tally: &mut Tally<S, L>,
) {
    let down = actions.equals(simd.splat(Action::Down as u8));
    let vertical = down | actions.equals(simd.splat(Action::Up as u8));
    let reversed = down | actions.equals(simd.splat(Action::Right as u8));
    let (vertical, reversed) = (simd.load(&vertical.spill()), simd.load(&reversed.spill()));
    let (rows, columns) = (Lines::rows(size), Lines::columns(size));
    if L == 1 {
        // A single game need not be turned: it can be read in its move's direction.
        let lines = if vertical.bits() == 0 { rows } else { columns };
        let lines = if reversed.bits() == 0 {
            lines
        } else {
            lines.backwards()
        };
        slide_lines(simd, planes, lines, moving, simd.splat(0), chain, tally);
    } else if size.is_square() {
        transpose(simd, size.rows(), planes, vertical);
        slide_lines(simd, planes, rows, moving, reversed, chain, tally);
        transpose(simd, size.rows(), planes, vertical);
    } else {
        // A rectangle's transpose has another shape, so each axis takes a pass.
        slide_lines(
            simd,
            planes,
            rows,
            moving & !vertical,
            reversed,
            chain,
            tally,
        );
        slide_lines(
            simd,
            planes,
            columns,
            moving & vertical,
            reversed,
            chain,
            tally,
        );
    }
}

/// The cell that is `i` from the wall in line `n` of a move, if the board has it.
pub fn line_cell(size: Size, action: Action, n: usize, i: usize) -> Option<usize> {
    let lines = match action {
        Action::Up => Lines::columns(size),
        Action::Right => Lines::rows(size).backwards(),
        Action::Down => Lines::columns(size).backwards(),
        Action::Left => Lines::rows(size),
    };
    (n < lines.count && i < lines.length).then(|| lines.cell(n, i))
}

/// A board's rows or its columns.
#[derive(Clone, Copy)]
struct Lines {
    count: usize,
    length: usize,
    first: usize,
    line_stride: usize,
    stride: isize,
}

impl Lines {
    #[inline(always)]
    fn rows(size: Size) -> Self {
        let (count, length) = (size.rows(), size.columns());
        Self {
            count,
            length,
            first: 0,
            line_stride: length,
            stride: 1,
        }
    }

    #[inline(always)]
    fn columns(size: Size) -> Self {
        let (count, length) = (size.columns(), size.rows());
        Self {
            count,
            length,
            first: 0,
            line_stride: 1,
            stride: count as isize,
        }
    }

    #[inline(always)]
    fn backwards(self) -> Self {
        Self {
            first: self.cell(0, self.length - 1),
            stride: -self.stride,
            ..self
        }
    }

    /// The plane of cell `i` of line `n`.
    #[inline(always)]
    fn cell(self, n: usize, i: usize) -> usize {
        (self.first + n * self.line_stride).wrapping_add_signed(i as isize * self.stride)
    }
}

#[inline(always)]
fn transpose<S: Simd<L>, const L: usize>(
    simd: S,
    side: usize,
    planes: &mut [Plane<L>],
    mask: S::Lanes,
) {
    for row in 0..side {
        for column in 0..side {
            if column < row {
                let (below, above) = (row * side + column, column * side + row);
                let (a, b) = swapped(mask, simd.load(&planes[below]), simd.load(&planes[above]));
                (planes[below], planes[above]) = (a.plane(), b.plane());
            }
        }
    }
}

#[inline(always)]
fn slide_lines<S: Simd<L>, const L: usize>(
    simd: S,
    planes: &mut [Plane<L>],
    lines: Lines,
    moving: S::Lanes,
    reversed: S::Lanes,
    chain: bool,
    tally: &mut Tally<S, L>,
) {
    // A lane stands still at no cost if its empty cell is a byte that no cell reaches.
    let empty = !moving & simd.splat(i8::MAX as u8);
    let mut buffer = [empty; MAX_SIDE];
    let line = &mut buffer[..lines.length];
    for n in 0..lines.count {
        tally.make_room(if chain {
            lines.length - 1
        } else {
            lines.length / 2
        });
        for i in 0..lines.length {
            line[i] = simd.load(&planes[lines.cell(n, i)]);
        }
        mirror(line, reversed);
        slide_line(
            simd,
            line,
            empty,
            chain,
            #[inline(always)]
            |made| tally.add(made),
        );
        mirror(line, reversed);
        for i in 0..lines.length {
            planes[lines.cell(n, i)] = line[i].plane();
        }
    }
}

/// Slides one line towards index 0. `report` gets the tiles made, as exponents or 0.
#[inline(always)]
pub fn slide_line<S: Simd<L>, const L: usize>(
    simd: S,
    line: &mut [S::Lanes],
    empty: S::Lanes,
    chain: bool,
    report: impl FnMut(S::Lanes),
) {
    close_gaps(line, empty);
    if chain {
        merge_onwards(line, empty, report);
        close_gaps(line, empty);
    } else {
        merge(simd, line, empty, report);
        close_gaps(&mut line[1..], empty);
    }
}

#[inline(always)]
fn mirror<V: Lanes<L>, const L: usize>(line: &mut [V], mask: V) {
    for near in 0..line.len() / 2 {
        let far = line.len() - 1 - near;
        (line[near], line[far]) = swapped(mask, line[near], line[far]);
    }
}

/// The two, swapped in the lanes of `mask`. Two blends take longer on most CPUs.
#[inline(always)]
fn swapped<V: Lanes<L>, const L: usize>(mask: V, a: V, b: V) -> (V, V) {
    let difference = (a ^ b) & mask;
    (a ^ difference, b ^ difference)
}

/// Moves the tiles towards index 0. It starts at the far end, so one pass is enough.
#[inline(always)]
fn close_gaps<V: Lanes<L>, const L: usize>(line: &mut [V], empty: V) {
    let last = line.len() - 1;
    for gap in (0..last).rev() {
        let is_gap = line[gap].equals(empty);
        line[gap] = line[gap] | (line[gap + 1] & is_gap);
        // Not `gap..last`: a constant bound unrolls early, which keeps the line in registers.
        for i in 0..last {
            if i > gap {
                line[i] = is_gap.select(line[i + 1], line[i]);
            }
        }
        line[last] = line[last] & !is_gap;
    }
}

/// Merges equal neighbours into the one nearer index 0, and leaves a gap for the other.
#[inline(always)]
fn merge<S: Simd<L>, const L: usize>(
    simd: S,
    line: &mut [S::Lanes],
    empty: S::Lanes,
    mut report: impl FnMut(S::Lanes),
) {
    let pairs = line.len() - 1;
    let mut made = simd.splat(0);
    for i in 0..pairs {
        let merging = line[i].equals(line[i + 1]) & line[i].exceeds(empty);
        line[i] = line[i] - merging;
        line[i + 1] = line[i + 1] & !merging;
        made = made | (line[i] & merging);
        // Overlapping pairs never both merge, so two pairs share one report.
        if i % 2 == 1 || i + 1 == pairs {
            report(made);
            made = simd.splat(0);
        }
    }
}

/// Merges equal neighbours into the one further from index 0, where the next tile meets it.
#[inline(always)]
fn merge_onwards<V: Lanes<L>, const L: usize>(line: &mut [V], empty: V, mut report: impl FnMut(V)) {
    for i in 0..line.len() - 1 {
        let merging = line[i].equals(line[i + 1]) & line[i].exceeds(empty);
        line[i] = line[i] & !merging;
        line[i + 1] = line[i + 1] - merging;
        report(line[i + 1] & merging);
    }
}
