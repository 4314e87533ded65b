//! The reflections and rotations that map a board onto itself.

use super::{Action, Size};

/// A transpose, then a left-right mirror, then a top-bottom flip, each of them optional.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symmetry {
    transpose: bool,
    mirror: bool,
    flip: bool,
}

impl Symmetry {
    /// The 8 of a square or the 4 of a rectangle, the identity first.
    pub fn all(size: Size) -> impl ExactSizeIterator<Item = Self> {
        let count = if size.is_square() { 8 } else { 4 };
        (0..count).map(|n| Self {
            mirror: n & 1 != 0,
            flip: n & 2 != 0,
            transpose: n & 4 != 0,
        })
    }

    /// The move on the image that does what `action` does on the original.
    pub fn action(self, action: Action) -> Action {
        use Action::{Down, Left, Right, Up};
        let swap = |action, swapped: bool, a, b| match action {
            _ if swapped && action == a => b,
            _ if swapped && action == b => a,
            _ => action,
        };
        let action = swap(
            swap(action, self.transpose, Up, Left),
            self.transpose,
            Down,
            Right,
        );
        swap(swap(action, self.mirror, Left, Right), self.flip, Up, Down)
    }

    /// For each cell of the image, row by row, the cell of the original that it shows.
    pub fn sources(self, size: Size) -> impl Iterator<Item = usize> {
        let (rows, columns) = size.into();
        (0..size.cells()).map(move |cell| {
            let (row, column) = (cell / columns, cell % columns);
            let row = if self.flip { rows - 1 - row } else { row };
            let column = if self.mirror {
                columns - 1 - column
            } else {
                column
            };
            if self.transpose {
                column * columns + row
            } else {
                row * columns + column
            }
        })
    }
}
