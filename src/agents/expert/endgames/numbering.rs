//! Numbers the positions of each layer without gaps, so that a table stores no boards.
//!
//! The free cells are split in two halves. The fillings of a half that hold the same tiles make a
//! class. Two classes that the formation allows together make a block of consecutive numbers, with
//! a row for each filling of the first half and a column for each of the second.

use std::collections::BTreeMap;

use super::formation::Formation;
use crate::agents::expert::board::Cells;

/// Each half's tiles as the digits of a number, the second half's in the upper 32 bits.
pub type Code = u64;

/// What a cell adds to a code if its tile is not allowed there. No sum of these overflows.
const OUT_OF_RANGE: Code = 1 << 26;
/// The first number of a block that the formation does not allow.
const NOWHERE: u32 = 1 << 31;

pub struct Numbering {
    /// What each cell adds to the code, for each exponent.
    pub digits: [[Code; 16]; 16],
    halves: [Half; 2],
    /// For each pair of classes, the first number and the width of their block.
    blocks: Vec<(u32, u32)>,
    /// Each layer's pairs of classes, and how many positions they hold.
    layers: Vec<(Vec<[u16; 2]>, usize)>,
}

struct Half {
    /// For each code, its class and its place there. The last code stands for all larger ones.
    places: Vec<(u16, u16)>,
    /// The last class is for the codes that the formation does not allow.
    classes: Vec<Class>,
}

#[derive(Default)]
struct Class {
    /// How many tiles there are of each exponent.
    counts: [u8; 16],
    half_sum: usize,
    fillings: Vec<Filling>,
}

/// One half of a position. The other half's cells are 0, so the two combine by `|`.
#[derive(Clone, Copy)]
pub struct Filling {
    pub code: Code,
    /// Four bits for each cell, row by row and then column by column.
    pub lines: [u64; 2],
    /// A bit for each empty cell.
    pub empty: u16,
}

#[derive(Clone, Copy)]
pub struct Block<'a> {
    pub rows: &'a [Filling],
    pub columns: &'a [Filling],
    /// How many tiles there are of each exponent.
    pub counts: [u8; 16],
}

/// Where a position is in its layer.
#[derive(Clone, Copy)]
pub struct Place {
    /// This is past the layer's end for a position outside the formation's limits.
    pub number: usize,
    /// How far it is to the same column of the block's next row.
    pub width: usize,
}

impl Numbering {
    pub fn new(formation: &Formation) -> Self {
        let wall = formation.with_stand_ins(&[0; 16]);
        let mut digits = [[OUT_OF_RANGE; 16]; 16];
        for cell in formation.wall_cells() {
            digits[cell][usize::from(wall[cell])] = 0;
        }
        let free: Vec<usize> = formation.free_cells().collect();
        let (first, second) = free.split_at(free.len() / 2);
        let halves = [(first, 0, wall), (second, 32, [0; 16])]
            .map(|(cells, shift, base)| Half::new(formation, cells, shift, base, &mut digits));

        let (mut blocks, kept) = (Vec::new(), formation.layers());
        let mut layers = vec![(Vec::new(), 0); kept.end];
        for (i, first) in halves[0].classes.iter().enumerate() {
            for (j, second) in halves[1].classes.iter().enumerate() {
                let (height, width) = (first.fillings.len(), second.fillings.len());
                let layer = first.half_sum + second.half_sum;
                let is_kept = height * width > 0 && kept.contains(&layer);
                if is_kept && formation.allows(&first.counts_with(second)) {
                    let (pairs, positions) = &mut layers[layer];
                    pairs.push([i as u16, j as u16]);
                    blocks.push((*positions as u32, width as u32));
                    *positions += height * width;
                } else {
                    blocks.push((NOWHERE, 0));
                }
            }
        }
        Self {
            digits,
            halves,
            blocks,
            layers,
        }
    }

    /// How many positions a layer has, which is 0 past the last one.
    pub fn positions(&self, layer: usize) -> usize {
        self.layers.get(layer).map_or(0, |it| it.1)
    }

    /// A layer's blocks, in the order of their numbers.
    pub fn blocks(&self, layer: usize) -> impl Iterator<Item = Block<'_>> {
        self.layers[layer].0.iter().map(|pair| {
            let [first, second] = [0, 1].map(|it| &self.halves[it].classes[usize::from(pair[it])]);
            Block {
                rows: &first.fillings,
                columns: &second.fillings,
                counts: first.counts_with(second),
            }
        })
    }

    /// For a board with stand-ins, whose exponents are all below 16.
    pub fn code(&self, board: &Cells) -> Code {
        let digit = |cell: usize| self.digits[cell][usize::from(board[cell])];
        (0..16).map(digit).sum()
    }

    /// It has no branch, since none could be predicted.
    #[inline(always)]
    pub fn place(&self, code: Code) -> Place {
        let [first, second] = &self.halves;
        let ((i, row), (j, column)) = (first.place(code as u32), second.place((code >> 32) as u32));
        let (start, width) = self.blocks[i * second.classes.len() + j];
        Place {
            number: start as usize + row * width as usize + column,
            width: width as usize,
        }
    }
}

impl Half {
    /// Also writes the `digits` of its cells. Each filling is laid over `base`.
    fn new(
        formation: &Formation,
        cells: &[usize],
        shift: u32,
        base: Cells,
        digits: &mut [[Code; 16]; 16],
    ) -> Self {
        let radix = |cell: usize| u64::from(formation.limits[cell].min(formation.target - 1)) + 1;
        let mut codes = 1;
        for &cell in cells {
            for exponent in 0..radix(cell) {
                digits[cell][exponent as usize] = (exponent * codes) << shift;
            }
            codes *= radix(cell);
        }
        let mut classes = BTreeMap::<_, Vec<_>>::new();
        for code in 0..codes {
            let (mut board, mut counts, mut empty, mut rest) = (base, [0; 16], 0, code);
            for &cell in cells {
                board[cell] = (rest % radix(cell)) as u8;
                counts[usize::from(board[cell])] += 1;
                empty |= u16::from(board[cell] == 0) << cell;
                rest /= radix(cell);
            }
            if formation.allows(&counts) {
                let packed = |place: fn(usize) -> usize| {
                    (0..16).fold(0, |all, cell| {
                        all | u64::from(board[cell]) << (4 * place(cell))
                    })
                };
                classes.entry(counts).or_default().push(Filling {
                    code: code << shift,
                    lines: [packed(|cell| cell), packed(|cell| cell % 4 * 4 + cell / 4)],
                    empty,
                });
            }
        }
        let mut places = vec![(classes.len() as u16, 0); codes as usize + 1];
        for (class, fillings) in classes.values().enumerate() {
            for (place, filling) in fillings.iter().enumerate() {
                places[(filling.code >> shift) as usize] = (class as u16, place as u16);
            }
        }
        let classes = classes.into_iter();
        let classes = classes.map(|(counts, fillings)| Class {
            counts,
            half_sum: (1..16).map(|it| usize::from(counts[it]) << (it - 1)).sum(),
            fillings,
        });
        Self {
            places,
            classes: classes.chain([Class::default()]).collect(),
        }
    }

    #[inline(always)]
    fn place(&self, code: u32) -> (usize, usize) {
        let (class, place) = self.places[(code as usize).min(self.places.len() - 1)];
        (class.into(), place.into())
    }
}

impl Class {
    fn counts_with(&self, other: &Self) -> [u8; 16] {
        std::array::from_fn(|exponent| self.counts[exponent] + other.counts[exponent])
    }
}
