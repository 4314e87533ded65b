//! What follows when a formation's target is built.
//!
//! The target merges into the wall and leaves the board nearly empty. The few small tiles may then
//! lie so that every legal move shifts the wall, and a large tile that has left its place seldom
//! comes back. This can only be avoided many moves earlier, so the large tables must know of it.
//! Small tables, which only hold a wall for a while, give the exact chance.

use super::endgame::Endgame;
use super::formation::Formation;
use crate::agents::expert::board::{Cells, classic_mover};
use crate::agents::expert::cache::{Cache, Writer};
use crate::control::Control;
use crate::error::Result;
use crate::game2048::{Action, Mover};

/// So near its own target, a small table looks too few moves ahead to be of use.
const LAST_LAYER: usize = 35;

pub struct Aftermath {
    /// For walls of different lengths, all with the same target.
    pub holds: Vec<Endgame>,
    mover: Mover<16>,
}

impl Aftermath {
    pub fn new(holds: &[Formation]) -> Result<Self> {
        Ok(Self {
            holds: holds.iter().copied().map(Endgame::new).collect(),
            mover: classic_mover()?,
        })
    }

    /// Whether all the small tables are intact. No risk may be asked for before this is true.
    pub fn load(&self, cache: &Cache) -> bool {
        self.holds.iter().all(|hold| hold.load(cache))
    }

    pub fn build(&self, writer: &Writer, control: &Control, done: impl Fn(u64)) -> Result<()> {
        for hold in &self.holds {
            let final_risk = |after: &Cells| hold.formation.landing_risk(after);
            hold.build(writer, final_risk, control, &done)?;
        }
        self.load(writer.cache)
            .then_some(())
            .ok_or_else(|| writer.cache.spoiled())
    }

    /// The risk in an afterstate with stand-ins that has left the formation's small game.
    #[inline]
    pub fn final_risk(&self, formation: &Formation, after: &Cells) -> f32 {
        let misplaced = formation.landing_risk(after);
        if misplaced == 1.0 {
            return misplaced;
        }
        // One table serves every wall, so it prepares for both one merge and two in a row.
        let with_merges = |merges: u8| {
            let mut board = *after;
            for (rank, cell) in (0..).zip(formation.wall_cells().rev()) {
                board[cell] = formation.target + rank + u8::from(rank >= merges);
            }
            self.shift_risk(&board)
        };
        let shifts = (with_merges(1) + with_merges(2)) / 2.0;
        misplaced + (1.0 - misplaced) * formation.aftermath * shifts
    }

    /// The chance that the wall must move soon, if its merges are made at once. It is 0 where no
    /// table tells.
    fn shift_risk(&self, after: &Cells) -> f32 {
        let large = self.holds[0].formation.target;
        let merges = |pairs: [(usize, usize); 3]| {
            (pairs.iter()).any(|&(a, b)| after[a] >= large && after[a] == after[b])
        };
        let action = if merges([(4, 5), (5, 6), (6, 7)]) {
            Action::Left
        } else if merges([(4, 8), (5, 9), (6, 10)]) {
            Action::Up
        } else {
            let held = |hold: &Endgame| {
                let layer = hold.formation.layer_of(after)?;
                hold.loaded_risk(layer, after)
                    .filter(|_| layer <= LAST_LAYER)
            };
            return self.holds.iter().find_map(held).unwrap_or(0.0);
        };
        let merged = |(cell, tile, share): (usize, u8, f64)| {
            let mut board = *after;
            board[cell] = tile;
            share as f32 * self.shift_risk(&self.mover.moves(&board).after[action as usize])
        };
        self.mover.outcomes(after).map(merged).sum()
    }
}
