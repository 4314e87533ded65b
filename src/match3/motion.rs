//! What a move did, round by round, for views to draw.

use serde::Serialize;

use super::{Dynamics, Match3};
use crate::control::Control;
use crate::env::Replay;
use crate::error::Result;
use crate::simd::{StoredBits, baseline};
use crate::size::Size;
use crate::{json, memory};

/// The rounds that are told of a longer cascade.
const MAX_ROUNDS: usize = 24;

/// What a step did to the board. Cells are numbered row by row.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Motion {
    /// Each cell's kind before it.
    pub before: Vec<u8>,
    /// The tapped cell, or the two of the swap.
    pub touched: Vec<u8>,
    /// None if the move was illegal, and at most 24. If the last one leaves another board than the
    /// game's, the cascade went on, or the board was dealt afresh.
    pub rounds: Vec<Round>,
}

/// Lines clear, and their cells are replaced.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Round {
    /// The cells that were cleared.
    pub cleared: Vec<u8>,
    /// Each cell's kind afterwards.
    pub after: Vec<u8>,
    /// With gravity, for each cell the rows that it fell; a new one, from above the board.
    pub falls: Option<Vec<u8>>,
}

impl Match3 {
    /// What the last step did, if it was recorded and nothing has happened since.
    pub fn last_motion(&self) -> Option<Motion> {
        let (action, before, mut stream) = self.last_step()?;
        let (game, size) = (&self.referee.game, before.size());
        let (action, mut position) = (
            game.moves[usize::from(action)],
            game.rules.position(&before),
        );
        let mut rounds = Vec::new();
        if position.legal.contains(action) {
            game.rules.play(
                baseline(),
                &mut position,
                action,
                &mut stream,
                |cleared, gems| {
                    if rounds.len() < MAX_ROUNDS {
                        let cleared = cleared.store();
                        let cells = (0..size.cells()).filter(|&cell| {
                            contains(&cleared, cell / size.columns(), cell % size.columns())
                        });
                        rounds.push(Round {
                            cleared: cells.map(|cell| cell as u8).collect(),
                            after: gems.store().cells(size),
                            falls: self.settings().gravity.then(|| falls(size, &cleared)),
                        });
                    }
                },
            );
        }
        let touched = std::iter::once(action.cell()).chain(action.partner());
        Some(Motion {
            before: before.cells().into(),
            touched: touched
                .map(|(row, column)| (row * size.columns() + column) as u8)
                .collect(),
            rounds,
        })
    }
}

impl Replay<Dynamics> {
    /// For each step, a line of JSON: its motion, and the board that it leaves.
    pub(crate) fn motions(&self, control: &Control) -> Result<Vec<u8>> {
        /// Up to three numbers and their commas, in each round.
        const CELL_BYTES: usize = 8 * (MAX_ROUNDS + 1);
        let cells = self.actions().len() * self.end().shape().size.cells();
        memory::check_room("this replay", (cells * CELL_BYTES) as u64)?;
        let mut lines = Vec::new();
        self.visit(control, |_, env| {
            if let Some(motion) = env.last_motion() {
                lines.extend(json::write(&(motion, env.board().cells())).bytes());
                lines.push(b'\n');
            }
        })?;
        Ok(lines)
    }
}

fn contains(cells: &StoredBits, row: usize, column: usize) -> bool {
    cells[row] >> column & 1 != 0
}

fn falls(size: Size, cleared: &StoredBits) -> Vec<u8> {
    let mut falls = vec![0; size.cells()];
    for column in 0..size.columns() {
        let mut gaps = 0;
        for row in (0..size.rows()).rev() {
            match contains(cleared, row, column) {
                true => gaps += 1,
                false => falls[(row + gaps) * size.columns() + column] = gaps as u8,
            }
        }
        for row in 0..gaps {
            falls[row * size.columns() + column] = gaps as u8;
        }
    }
    falls
}
