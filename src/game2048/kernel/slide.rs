//! Moving and merging tiles.
//!
//! Every lane has a move of its own, and yet all must run the same instructions. So we first turn
//! each board until its move points left: a board that moves up or down is transposed, and the rows
//! of one that moves right or down are mirrored. Both are swaps of cells under a mask. Then every
//! row slides towards index 0, and the boards are turned back.
//!
//! # An example
//!
//! Take the row `2 . 2 4` in a lane that moves left. Its exponents are `1 0 1 2`, and each of them
//! lies in another register, among the same cells of the other games.
//!
//! 1. [`close_gaps`] visits the cells from the far end. Wherever a cell is empty, it and all those
//!    behind it take their successor's tile. Cell 2 is not empty, so nothing changes in this lane.
//!    Cell 1 is, and the row becomes `1 1 2 0`. Cell 0 is not.
//! 2. [`merge`] compares the neighbours from the near end. Cells 0 and 1 are equal, so cell 0 grows,
//!    which gives `2 1 2 0`, and the new tile is reported for its 4 points. Cell 1 is now spent and
//!    may not merge with cell 2. Cells 2 and 3 differ.
//! 3. Each spent cell is then closed up as a gap was, and the row ends as `2 2 0 0`. That is `4 4 . .`:
//!    the new 4 does not merge again in this move.
//!
//! A lane in which nothing is empty or equal goes through the same steps with empty masks.

use super::tally::{CAPACITY, Tally};
use crate::game2048::{Action, Size};
use crate::simd::{Lanes, Mask, Plane, Simd};
use crate::size::MAX_SIDE;

/// Makes each `moving` lane's move, without a new tile, and reports its merges to `tally`.
#[inline(always)]
pub fn slide<S: Simd<L>, const L: usize>(
    simd: S,
    size: Size,
    planes: &mut [Plane<L>],
    actions: S::Lanes,
    moving: S::Mask,
    chain: bool,
    tally: &mut Tally<S, L>,
) {
    let down = actions.equals(simd.splat(Action::Down as u8));
    let vertical = down | actions.equals(simd.splat(Action::Up as u8));
    let reversed = down | actions.equals(simd.splat(Action::Right as u8));
    let (rows, columns) = (Lines::rows(size), Lines::columns(size));
    if L == 1 {
        // A single game need not be turned: it can be read in its move's direction.
        let lines = if vertical.bits() == 0 { rows } else { columns };
        let lines = if reversed.bits() == 0 {
            lines
        } else {
            lines.backwards()
        };
        slide_lines(simd, planes, lines, moving, simd.mask(0), chain, tally);
    } else if size.is_square() {
        transpose(simd, size.rows(), planes, vertical);
        slide_lines(simd, planes, rows, moving, reversed, chain, tally);
        transpose(simd, size.rows(), planes, vertical);
    } else {
        // A rectangle's transpose has another shape, so each axis takes a pass.
        for (lines, along) in [(rows, !vertical), (columns, vertical)] {
            slide_lines(simd, planes, lines, moving & along, reversed, chain, tally);
        }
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
    mask: S::Mask,
) {
    for row in 0..side {
        for column in 0..side {
            if column < row {
                let (below, above) = (row * side + column, column * side + row);
                let (a, b) = mask.swap(simd.load(&planes[below]), simd.load(&planes[above]));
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
    moving: S::Mask,
    reversed: S::Mask,
    chain: bool,
    tally: &mut Tally<S, L>,
) {
    // A lane stands still at no cost if its empty cell is a byte that no cell reaches.
    let empty = moving.clear(simd.splat(i8::MAX as u8));
    let (mut buffer, mut merging) = ([empty; MAX_SIDE], [moving; MAX_SIDE]);
    let line = &mut buffer[..lines.length];
    let reports = if chain {
        lines.length - 1
    } else {
        lines.length / 2
    };
    // For the small square boards this is a constant, and so is then the number of reports.
    let may_fill_up = lines.count != lines.length || lines.count * reports > CAPACITY;
    for_each_line::<L>(
        lines,
        #[inline(always)]
        |n| {
            if may_fill_up {
                tally.make_room(reports);
            }
            for i in 0..lines.length {
                line[i] = simd.load(&planes[lines.cell(n, i)]);
            }
            mirror::<S, L>(line, reversed);
            slide_line(
                simd,
                line,
                &mut merging,
                empty,
                chain,
                #[inline(always)]
                |made| tally.add(made),
            );
            mirror::<S, L>(line, reversed);
            for i in 0..lines.length {
                planes[lines.cell(n, i)] = line[i].plane();
            }
        },
    );
}

/// Spelled out for 4×4, where the compiler would keep the loop and pass the planes through memory.
#[inline(always)]
fn for_each_line<const L: usize>(lines: Lines, mut slide: impl FnMut(usize)) {
    if L > 1 && (lines.count, lines.length) == (4, 4) {
        slide(0);
        slide(1);
        slide(2);
        slide(3);
    } else {
        for n in 0..lines.count {
            slide(n);
        }
    }
}

/// Slides one line towards index 0. `report` gets the tiles made, as exponents or 0. `merging` is
/// room for a mask for each cell.
#[inline(always)]
pub fn slide_line<S: Simd<L>, const L: usize>(
    simd: S,
    line: &mut [S::Lanes],
    merging: &mut [S::Mask],
    empty: S::Lanes,
    chain: bool,
    report: impl FnMut(S::Lanes),
) {
    // With the gaps closed, a gap has only gaps behind it. Raised to this, it equals none of them.
    let least = empty | simd.splat(1);
    close_gaps::<S, L>(line, empty);
    if chain {
        merge_onwards::<S, L>(line, least, report);
        close_gaps::<S, L>(line, empty);
    } else {
        merge(simd, line, &mut merging[..line.len() - 1], least, report);
    }
}

#[inline(always)]
fn mirror<S: Simd<L>, const L: usize>(line: &mut [S::Lanes], mask: S::Mask) {
    for near in 0..line.len() / 2 {
        let far = line.len() - 1 - near;
        (line[near], line[far]) = mask.swap(line[near], line[far]);
    }
}

/// Moves the tiles towards index 0. It starts at the far end, so one pass is enough.
#[inline(always)]
fn close_gaps<S: Simd<L>, const L: usize>(line: &mut [S::Lanes], empty: S::Lanes) {
    for gap in (0..line.len() - 1).rev() {
        let is_gap = line[gap].equals(empty);
        line[gap] = line[gap] + is_gap.keep(line[gap + 1]);
        remove::<S, L>(line, gap + 1, is_gap);
    }
}

/// Takes out one cell in the lanes of `mask`: those behind it move up, and the last becomes empty.
#[inline(always)]
fn remove<S: Simd<L>, const L: usize>(line: &mut [S::Lanes], cell: usize, mask: S::Mask) {
    let last = line.len() - 1;
    // Not `cell..last`: a constant bound unrolls early, which keeps the line in registers.
    for i in 0..last {
        if i >= cell {
            line[i] = mask.select(line[i + 1], line[i]);
        }
    }
    line[last] = mask.clear(line[last]);
}

/// Merges equal neighbours into the one nearer index 0, and removes the other.
#[inline(always)]
fn merge<S: Simd<L>, const L: usize>(
    simd: S,
    line: &mut [S::Lanes],
    merging: &mut [S::Mask],
    least: S::Lanes,
    mut report: impl FnMut(S::Lanes),
) {
    let (mut spent, mut made) = (simd.mask(0), simd.splat(0));
    for i in 0..merging.len() {
        merging[i] = !spent & line[i].max(least).equals(line[i + 1]);
        spent = merging[i];
        line[i] = line[i].increment(merging[i]);
        made = made + merging[i].keep(line[i]);
        // Overlapping pairs never both merge, so two pairs share one report.
        if i % 2 == 1 || i + 1 == merging.len() {
            report(made);
            made = simd.splat(0);
        }
    }
    for i in (0..merging.len()).rev() {
        remove::<S, L>(line, i + 1, merging[i]);
    }
}

/// Merges equal neighbours into the one further from index 0, where the next tile meets it.
#[inline(always)]
fn merge_onwards<S: Simd<L>, const L: usize>(
    line: &mut [S::Lanes],
    least: S::Lanes,
    mut report: impl FnMut(S::Lanes),
) {
    for i in 0..line.len() - 1 {
        let merging = line[i].max(least).equals(line[i + 1]);
        line[i] = merging.clear(line[i]);
        line[i + 1] = line[i + 1].increment(merging);
        report(merging.keep(line[i + 1]));
    }
}
