//! Solves a formation exactly, from its last layer to its first.
//!
//! A move keeps the sum of the tiles and a new tile raises it by 2 or 4, so the afterstates of one
//! layer need only the positions of the next two.

use std::hint::select_unpredictable;

use super::formation::Formation;
use super::layer::{self, Layer, Rounded};
use super::numbering::{Block, Code, Filling, Numbering};
use crate::agents::expert::board::{Cells, classic_mover};
use crate::env::Workers;
use crate::error::Result;
use crate::game2048::{Action, Mover, Rules};
use crate::simd::lanes_of;

const POSITIONS_PER_JOB: usize = 1 << 15;

/// Takes the layers in falling order, each either to solve or as solved before.
pub struct Induction<'a, F> {
    moves: CodedMoves<'a, F>,
    workers: Workers,
    afterstates: Vec<Rounded>,
    /// The positions of the last layer taken, and of the one above it.
    positions: [Vec<Rounded>; 2],
    bytes: Vec<u8>,
}

impl<'a, F: Fn(&Cells) -> f32 + Sync> Induction<'a, F> {
    pub fn new(formation: &'a Formation, numbering: &'a Numbering, final_risk: F) -> Result<Self> {
        Ok(Self {
            moves: CodedMoves::new(formation, numbering, final_risk)?,
            workers: Workers::for_jobs(None, usize::MAX)?,
            afterstates: Vec::new(),
            positions: Default::default(),
            bytes: Vec::new(),
        })
    }

    /// Gives the layer's bytes. The last two layers taken must be the two above it.
    pub fn solve(&mut self, index: usize) -> &[u8] {
        let (numbering, next) = (self.moves.numbering, &self.positions);
        let afterstates = &mut self.afterstates;
        fill(
            afterstates,
            numbering,
            index,
            &mut self.workers,
            |block, risks| average_over_new_tiles(numbering, block, next, risks),
        );
        layer::pack(afterstates, &mut self.bytes);
        self.choose_moves(index);
        &self.bytes
    }

    pub fn take_solved(&mut self, index: usize, layer: Layer) {
        layer.unpack(&mut self.afterstates);
        self.choose_moves(index);
    }

    fn choose_moves(&mut self, index: usize) {
        // Every move that leaves the formation leads here.
        self.afterstates.push(Rounded::LOST);
        self.positions.swap(0, 1);
        let (moves, afterstates) = (&self.moves, &self.afterstates);
        let positions = &mut self.positions[0];
        fill(
            positions,
            moves.numbering,
            index,
            &mut self.workers,
            |block, risks| moves.least_risks(block, afterstates, risks),
        );
    }
}

/// Has `work` write each block's part of `risks`.
fn fill(
    risks: &mut Vec<Rounded>,
    numbering: &Numbering,
    index: usize,
    workers: &mut Workers,
    work: impl Fn(Block, &mut [Rounded]) + Sync,
) {
    risks.resize(numbering.positions(index), Rounded::LOST);
    let (mut rest, mut blocks) = (&mut risks[..], numbering.blocks(index));
    let jobs = std::iter::from_fn(|| {
        let (mut job, mut positions) = (Vec::new(), 0);
        while positions < POSITIONS_PER_JOB
            && let Some(block) = blocks.next()
        {
            let length = block.rows.len() * block.columns.len();
            job.push((block, rest.split_off_mut(..length)?));
            positions += length;
        }
        (positions > 0).then_some(job)
    });
    workers.run(jobs, |job| {
        job.into_iter()
            .for_each(|(block, risks)| work(block, risks))
    });
}

/// A new tile in one half leaves the other half as it is. So a whole row of the block leads to a
/// row of another block, or a whole column to a column.
fn average_over_new_tiles(
    numbering: &Numbering,
    Block { rows, columns, .. }: Block,
    next: &[Vec<Rounded>; 2],
    risks: &mut [Rounded],
) {
    let (four, width) = (Rules::CLASSIC.four_probability as f32, columns.len());
    let mut sums = vec![0f32; risks.len()];
    for (exponent, share, next) in [(1, 1.0 - four, &next[0]), (2, four, &next[1])] {
        let place =
            |code: Code, cell: usize| numbering.place(code + numbering.digits[cell][exponent]);
        for (row, sums) in rows.iter().zip(sums.chunks_mut(width)) {
            for cell in lanes_of(row.empty.into()) {
                match next.get(place(row.code | columns[0].code, cell).number..) {
                    Some(next) => {
                        (sums.iter_mut().zip(next)).for_each(|(sum, it)| *sum += share * it.risk())
                    }
                    None => sums.iter_mut().for_each(|sum| *sum += share),
                }
            }
        }
        for (index, column) in columns.iter().enumerate() {
            for cell in lanes_of(column.empty.into()) {
                let first = place(rows[0].code | column.code, cell);
                for row in 0..rows.len() {
                    let next = next.get(first.number + row * first.width);
                    sums[row * width + index] += share * next.map_or(1.0, |it| it.risk());
                }
            }
        }
    }
    let empties: Vec<u16> = columns.iter().map(|column| column.empty).collect();
    for ((row, sums), risks) in rows
        .iter()
        .zip(sums.chunks(width))
        .zip(risks.chunks_mut(width))
    {
        for ((empty, sum), risk) in empties.iter().zip(sums).zip(risks) {
            let empty = row.empty | empty;
            let mean = Rounded::new(sum / empty.count_ones() as f32);
            *risk = select_unpredictable(follows_a_move(empty), mean, Rounded::LOST);
        }
    }
}

/// A move leaves an empty cell, and all the tiles against one side.
#[inline(always)]
fn follows_a_move(empty: u16) -> bool {
    let full = !empty;
    let is_packed = |neighbours: u16| empty & neighbours == 0;
    let vertical = is_packed(full >> 4) | is_packed(full << 4);
    let horizontal = is_packed(full >> 1 & 0x7777) | is_packed(full << 1 & 0xeeee);
    (empty != 0) & (vertical | horizontal)
}

/// The engine's moves, from a position's lines straight to its afterstates' codes.
struct CodedMoves<'a, F> {
    formation: &'a Formation,
    numbering: &'a Numbering,
    final_risk: F,
    mover: Mover<16>,
    /// For the rows and then the columns: what each content adds to the code after its two moves.
    lines: Vec<[Code; 2]>,
}

impl<'a, F: Fn(&Cells) -> f32> CodedMoves<'a, F> {
    fn new(formation: &'a Formation, numbering: &'a Numbering, final_risk: F) -> Result<Self> {
        let mover = classic_mover()?;
        let slid = |content| {
            let after = mover.moves(&unpacked(content)).after;
            [Action::Left, Action::Right].map(|action| after[action as usize])
        };
        let slid: Vec<[Cells; 2]> = (0..1 << 16).map(slid).collect();
        let rows = (0..4).map(|row| (4 * row, 1));
        let lines = rows.chain((0..4).map(|column| (column, 4)));
        let lines = lines.flat_map(|(first, stride)| {
            let code = move |line: Cells| {
                let digit =
                    |i: usize| numbering.digits[first + i * stride][usize::from(line[i].min(15))];
                (0..4).map(digit).sum()
            };
            slid.iter().map(move |both| both.map(code))
        });
        Ok(Self {
            formation,
            numbering,
            final_risk,
            lines: lines.collect(),
            mover,
        })
    }

    /// The last of the `afterstates` is a lost one.
    fn least_risks(&self, block: Block, afterstates: &[Rounded], risks: &mut [Rounded]) {
        let may_land = block.counts[usize::from(self.formation.target) - 1] >= 2;
        for (row, risks) in block.rows.iter().zip(risks.chunks_mut(block.columns.len())) {
            for (column, least) in block.columns.iter().zip(risks) {
                *least = self.least_risk(row, column, afterstates);
                if may_land {
                    let moves = self.mover.moves(&unpacked(row.lines[0] | column.lines[0]));
                    let landed = moves.after.map(|after| (self.final_risk)(&after));
                    *least = (*least).min(Rounded::new(landed.into_iter().fold(1.0, f32::min)));
                }
            }
        }
    }

    #[inline(always)]
    fn least_risk(&self, row: &Filling, column: &Filling, afterstates: &[Rounded]) -> Rounded {
        let (unmoved, lost) = (row.code | column.code, afterstates.len() - 1);
        let (lines, mut least) = (&self.lines[..8 << 16], Rounded::LOST);
        for axis in 0..2 {
            let (contents, mut codes) = (row.lines[axis] | column.lines[axis], [0; 2]);
            for line in 0..4 {
                let content = usize::from((contents >> (16 * line)) as u16);
                let both = lines[(4 * axis + line) << 16 | content];
                codes = [codes[0] + both[0], codes[1] + both[1]];
            }
            for code in codes {
                let number = self.numbering.place(code).number.min(lost);
                least = least.min(afterstates[select_unpredictable(code == unmoved, lost, number)]);
            }
        }
        least
    }
}

fn unpacked(packed: u64) -> Cells {
    std::array::from_fn(|cell| (packed >> (4 * cell)) as u8 % 16)
}
