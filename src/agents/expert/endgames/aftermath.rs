//! What follows when a formation's target is built.
//!
//! The target merges into the wall, and the few tiles that are left start the next small game. They
//! may lie badly for it, or so that every legal move shifts the wall. This can only be avoided many
//! moves earlier, so a table takes its final risks from the tables that were built before it.

use super::endgame::Endgame;
use super::formation::Formation;
use crate::agents::expert::board::Cells;
use crate::game2048::{Action, Mover};

/// The chance that a wall which is forced from its place loses the game.
const SHIFT_RISK: f32 = 0.75;
/// The risk on a board that no table covers, which mostly has a large tile left over.
const UNKNOWN_RISK: f32 = 0.02;

pub struct Aftermath<'a> {
    pub formation: &'a Formation,
    /// The playing tables that were built before it. Their openings are loaded.
    pub earlier: &'a [Endgame],
    /// Small tables, for where those do not apply. They only keep a wall in place for a while.
    pub holds: &'a [Endgame],
    pub mover: &'a Mover<16>,
}

impl Aftermath<'_> {
    /// The risk in an afterstate with stand-ins that has left the formation's small game.
    #[inline]
    pub fn final_risk(&self, after: &Cells) -> f32 {
        let formation = self.formation;
        let misplaced = formation.landing_risk(after);
        if misplaced == 1.0 {
            return misplaced;
        }
        // From its smallest tile up, this wall doubles as far as it merges, and then skips a tile.
        let with_merges = |merges: u8| {
            let mut board = *after;
            for (rank, cell) in (0..).zip(formation.wall_cells().rev()) {
                board[cell] = formation.target + rank + u8::from(rank >= merges);
            }
            self.risk_after_merges(&board)
        };
        let risks = formation.merges.iter().copied().map(with_merges);
        misplaced + (1.0 - misplaced) * risks.sum::<f32>() / formation.merges.len() as f32
    }

    /// The merges into the wall's third column, which is cells 2 and 6, are made at once.
    fn risk_after_merges(&self, after: &Cells) -> f32 {
        let merges = |pairs: [(usize, usize); 2]| {
            (pairs.iter()).any(|&(a, b)| after[a] >= self.formation.target && after[a] == after[b])
        };
        let action = if merges([(2, 3), (6, 7)]) {
            Action::Left
        } else if merges([(2, 6), (6, 10)]) {
            Action::Up
        } else {
            return self.next_risk(after);
        };
        let merged = |(cell, tile, share): (usize, u8, f64)| {
            let mut board = *after;
            board[cell] = tile;
            let after = self.mover.moves(&board).after[action as usize];
            share as f32 * self.risk_after_merges(&after)
        };
        self.mover.outcomes(after).map(merged).sum()
    }

    fn next_risk(&self, after: &Cells) -> f32 {
        let mut playing = (self.earlier.iter().rev()).filter(|it| it.formation.serves(after));
        let held = || self.holds.iter().find_map(|it| it.opening_risk(after));
        (playing.find_map(|it| it.opening_risk(after)))
            .unwrap_or_else(|| held().map_or(UNKNOWN_RISK, |risk| SHIFT_RISK * risk))
    }
}
