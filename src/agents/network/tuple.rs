//! From the tiles under a tuple of cells to a place in its table.
//!
//! Small tiles come and go with every move, while large ones stay. So the lowest four bits of an
//! index, which choose within a cache line, are the two low bits of two cells, and not one cell's
//! four: the weights that a game needs in a row then share far fewer lines.

use crate::game2048::{Size, Symmetry};
use crate::simd::{Lanes, Mask, NARROW, Plane, Simd};

/// The exponents that a table tells apart. Larger ones count as the last.
pub const KINDS: usize = 16;
/// A rectangle has four symmetries, and takes each twice.
pub const IMAGES: usize = 8;

/// A tuple's entry in each image of a board.
pub type Entries = [u32; IMAGES];

/// An exponent's two low bits and its two high ones, with room for another's in between.
const SPREAD: [u8; KINDS] = [0, 1, 2, 3, 16, 17, 18, 19, 32, 33, 34, 35, 48, 49, 50, 51];

#[derive(Clone)]
pub struct Tuple {
    /// Where its table begins, within a stage.
    pub offset: u32,
    /// For each of its cells, what each exponent adds to the index.
    parts: Vec<[u32; KINDS]>,
    /// For each of its cells, the board's cell that each image shows there.
    sources: Vec<[u8; IMAGES]>,
    /// For each of [`Digits`]' forms, the cell behind each byte of the eight indices, and a mask
    /// of the bytes that take this form.
    shuffles: [(Plane<NARROW>, Plane<NARROW>); 3],
}

/// A board of up to 16 cells as the first of a pair, as the second, and as a cell with no partner.
pub struct Digits([[u8; 16]; 3]);

impl Digits {
    #[inline(always)]
    pub fn new<S: Simd<NARROW>>(simd: S, board: &[u8; 16]) -> Self {
        let mut twice = [0; NARROW];
        twice.as_chunks_mut().0.fill(*board);
        let (exponents, last) = (simd.load(&twice), simd.splat(KINDS as u8 - 1));
        let plain = exponents.exceeds(last).select(last, exponents);
        let first = plain.look_up(&SPREAD);
        let doubled = first + first;
        let forms = [first.plane(), (doubled + doubled).plane(), plain.plane()];
        Self([
            forms[0].as_chunks().0[0],
            forms[1].as_chunks().0[0],
            forms[2].as_chunks().0[0],
        ])
    }
}

impl Tuple {
    /// At most eight `cells`.
    pub fn new(size: Size, cells: &[usize], offset: u32) -> Self {
        let images: Vec<Vec<usize>> = Symmetry::all(size)
            .map(|symmetry| symmetry.sources(size).collect())
            .collect();
        let source =
            |cell: usize| std::array::from_fn(|image| images[image % images.len()][cell] as u8);
        let sources: Vec<[u8; IMAGES]> = cells.iter().map(|&cell| source(cell)).collect();

        // The cells nearest the middle hold the smallest tiles, and take the lowest bits.
        let mut order: Vec<usize> = (0..cells.len()).collect();
        order.sort_by_key(|&index| {
            let (row, column) = (cells[index] / size.columns(), cells[index] % size.columns());
            (2 * row + 1).abs_diff(size.rows()) + (2 * column + 1).abs_diff(size.columns())
        });
        let mut parts = vec![[0; KINDS]; cells.len()];
        let mut shuffles = [([0; NARROW], [0; NARROW]); 3];
        for (slot, &index) in order.iter().enumerate() {
            let (byte, form) = (slot / 2, if slot ^ 1 == cells.len() { 2 } else { slot % 2 });
            parts[index] = std::array::from_fn(|exponent| {
                u32::from([SPREAD[exponent], SPREAD[exponent] << 2, exponent as u8][form])
                    << (8 * byte)
            });
            for image in 0..IMAGES {
                shuffles[form].0[4 * image + byte] = sources[index][image];
                shuffles[form].1[4 * image + byte] = u8::MAX;
            }
        }
        Self {
            offset,
            parts,
            sources,
            shuffles,
        }
    }

    /// The entries of its table.
    pub fn length(&self) -> usize {
        KINDS.pow(self.parts.len() as u32)
    }

    /// Each entry's place within a stage, in the order of an array with an axis for each cell.
    pub fn places(&self) -> impl Iterator<Item = usize> {
        let (last, others) = self.parts.split_last().expect("a tuple has a cell");
        (0..self.length() / KINDS).flat_map(move |row| {
            let digits = others.iter().rev().enumerate();
            let base: u32 = digits
                .map(|(axis, parts)| parts[(row >> (4 * axis)) % KINDS])
                .sum();
            last.iter()
                .map(move |part| (self.offset + base + part) as usize)
        })
    }

    /// On a board of any size.
    #[inline(always)]
    pub fn entries(&self, board: &[u8]) -> Entries {
        let mut entries = [self.offset; IMAGES];
        for (parts, sources) in self.parts.iter().zip(&self.sources) {
            for image in 0..IMAGES {
                entries[image] +=
                    parts[usize::from(board[usize::from(sources[image])]).min(KINDS - 1)];
            }
        }
        entries
    }

    /// The same, by three byte shuffles.
    #[inline(always)]
    pub fn shuffled_entries<S: Simd<NARROW>>(&self, simd: S, digits: &Digits) -> Entries {
        let mut bytes = simd.splat(0);
        for ((cells, mask), form) in self.shuffles.iter().zip(&digits.0) {
            bytes = bytes | (simd.load(cells).look_up(form) & simd.load(mask));
        }
        let (bytes, mut entries) = (bytes.plane(), [0; IMAGES]);
        for image in 0..IMAGES {
            entries[image] = self.offset + u32::from_le_bytes(bytes.as_chunks().0[image]);
        }
        entries
    }
}
