//! Moves and new tiles on positions that are packed into one number.
//!
//! A position's *code* has a digit for each cell's exponent, and its *key* is the least code among
//! its symmetric images. A code is a sum over cells, so it can be put together from parts of the
//! board. The [`Mover`] is therefore asked once about each line, and the rest is look-ups.

use crate::error::Result;
use crate::game2048::{Action, Mover, Rules, Size, Symmetry};

pub const MAX_CELLS: usize = 9;
/// Nine cells hold exponents up to 10, and nine digits of base 11 fit 32 bits.
pub const BASE: u32 = MAX_CELLS as u32 + 2;
/// A code is read in three parts of this many cells.
const PART_CELLS: usize = 3;
const PART_CODES: u32 = BASE.pow(PART_CELLS as u32);

pub type Cells = [u8; 16];
/// A position's code in each symmetry.
type Images = [u32; 8];

pub struct Keys {
    parts: [Vec<Part>; 3],
    /// The rows, which move left and right, and then the columns. Each has a table by its own code.
    lines: [Vec<Vec<[Slid; 2]>>; 2],
    /// For each set of empty cells.
    spawns: Vec<Vec<Spawn>>,
}

/// What the tiles in some cells add to a position.
#[derive(Clone, Copy, Default)]
struct Part {
    images: Images,
    /// The codes of up to four rows, and then of as many columns.
    lines: [u16; 8],
    /// A bit for each empty cell.
    empty: u16,
}

/// A line or a whole board after a move.
#[derive(Clone, Copy, Default)]
pub struct Slid {
    pub code: u32,
    pub points: f32,
}

struct Spawn {
    images: Images,
    tile: usize,
    probability: f64,
}

#[inline(always)]
fn add<T: Copy + std::ops::AddAssign>(mut sums: [T; 8], other: [T; 8]) -> [T; 8] {
    for index in 0..8 {
        sums[index] += other[index];
    }
    sums
}

#[inline(always)]
fn least(images: Images) -> u32 {
    images.into_iter().fold(u32::MAX, u32::min)
}

/// The code of a board, or of a line. An exponent that no game reaches counts as the last.
pub fn code(exponents: &[u8]) -> u32 {
    let digits = exponents.iter().take(MAX_CELLS).rev();
    digits.fold(0, |code, &exponent| {
        code * BASE + u32::from(exponent).min(BASE - 1)
    })
}

/// A board with the digits of `code` in these cells.
pub fn board(mut code: u32, cells: impl IntoIterator<Item = usize>) -> Cells {
    let mut board = [0; 16];
    for cell in cells {
        (board[cell], code) = ((code % BASE) as u8, code / BASE);
    }
    board
}

impl Part {
    /// Of the tiles in `cells`, where the rest of the board has none.
    fn new(size: Size, board: &Cells, cells: impl Iterator<Item = usize>) -> Self {
        let mut part = Self::default();
        for (image, symmetry) in part.images.iter_mut().zip(Symmetry::all(size)) {
            let shown: Vec<u8> = symmetry.sources(size).map(|cell| board[cell]).collect();
            *image = code(&shown);
        }
        if !size.is_square() {
            part.images.copy_within(..4, 4);
        }
        for cell in cells.filter(|&cell| cell < size.cells()) {
            let (row, column) = (cell / size.columns(), cell % size.columns());
            let digit = |place: usize| u16::from(board[cell]) * BASE.pow(place as u32) as u16;
            part.lines[row] += digit(column);
            part.lines[4 + column] += digit(row);
            part.empty |= u16::from(board[cell] == 0) << cell;
        }
        part
    }
}

impl Keys {
    pub fn new(size: Size, rules: Rules) -> Result<Self> {
        let mover = Mover::<16>::new(size, rules)?;
        let parts = std::array::from_fn(|index| {
            let cells = index * PART_CELLS..(index + 1) * PART_CELLS;
            let part = |code| Part::new(size, &board(code, cells.clone()), cells.clone());
            (0..PART_CODES).map(part).collect()
        });

        let line = |cells: Vec<usize>, actions: [Action; 2]| {
            let slide = |line| {
                let moves = mover.moves(&board(line, cells.iter().copied()));
                actions.map(|action| Slid {
                    code: code(&moves.after[action as usize]),
                    points: moves.points[action as usize],
                })
            };
            (0..BASE.pow(cells.len() as u32)).map(slide).collect()
        };
        let (rows, columns) = size.into();
        let row = |row| (row * columns..(row + 1) * columns).collect();
        let column = |column| (column..size.cells()).step_by(columns).collect();
        let lines = [
            Vec::from_iter((0..rows).map(|n| line(row(n), [Action::Left, Action::Right]))),
            Vec::from_iter((0..columns).map(|n| line(column(n), [Action::Up, Action::Down]))),
        ];

        let spawns = (0..1 << size.cells()).map(|empty: usize| {
            let after = std::array::from_fn(|cell| u8::from(empty >> cell & 1 == 0));
            let spawn = |(cell, tile, probability): (usize, u8, f64)| Spawn {
                images: Part::new(size, &board(tile.into(), [cell]), [cell].into_iter()).images,
                tile: tile.into(),
                probability,
            };
            mover.outcomes(&after).map(spawn).collect()
        });
        Ok(Self {
            parts,
            lines,
            spawns: spawns.collect(),
        })
    }

    #[inline(always)]
    fn read(&self, code: u32) -> Part {
        let part = |index: usize| {
            &self.parts[index][(code / PART_CODES.pow(index as u32) % PART_CODES) as usize]
        };
        let (a, b, c) = (part(0), part(1), part(2));
        Part {
            images: add(add(a.images, b.images), c.images),
            lines: add(add(a.lines, b.lines), c.lines),
            empty: a.empty | b.empty | c.empty,
        }
    }

    #[inline(always)]
    pub fn key(&self, code: u32) -> u32 {
        least(self.read(code).images)
    }

    /// The four moves, in no fixed order. An illegal one leaves the code as it is.
    #[inline(always)]
    pub fn moves(&self, code: u32) -> [Slid; 4] {
        let (codes, mut moves) = (self.read(code).lines, [Slid::default(); 4]);
        for axis in 0..2 {
            for (table, &line) in self.lines[axis].iter().zip(&codes[4 * axis..]) {
                for (direction, slid) in table[usize::from(line)].iter().enumerate() {
                    moves[2 * axis + direction].code += slid.code;
                    moves[2 * axis + direction].points += slid.points;
                }
            }
        }
        moves
    }

    /// The key after each new tile, the tile's exponent, and its probability.
    #[inline(always)]
    pub fn spawns(&self, after: u32) -> impl Iterator<Item = (u32, usize, f64)> {
        let Part { images, empty, .. } = self.read(after);
        self.spawns[usize::from(empty)].iter().map(move |spawn| {
            let key = least(add(images, spawn.images));
            (key, spawn.tile, spawn.probability)
        })
    }
}
