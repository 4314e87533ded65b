//! Where each tile went, for views to draw.

use super::board::value_of;
use super::kernel::line_cell;
use super::size::{MAX_CELLS, MAX_SIDE};
use super::{Action, Board, Game2048, Mover};

/// What a step did to the tiles. Cells are numbered row by row.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Motion {
    /// The position before it.
    pub before: Board,
    /// For each cell, where its tile went. Tiles that share a destination merged there.
    pub destinations: Vec<u8>,
    /// Where a new tile appeared, if one did.
    pub spawned: Option<u8>,
}

impl Game2048 {
    /// What the last step did, if it was recorded and nothing has happened since.
    pub fn last_motion(&self) -> Option<Motion> {
        let recording = self.recording.as_ref()?;
        let (before, &action) = (recording.previous.clone()?, recording.actions.last()?);
        let (size, mut slid) = (before.size(), [0; MAX_CELLS]);
        slid[..size.cells()].copy_from_slice(before.exponents());
        Mover::new(size, self.settings().rules)
            .ok()?
            .slide(&mut slid, action as u8);
        let now = self.board();
        let spawned = now
            .exponents()
            .iter()
            .zip(slid)
            .position(|(&now, slid)| now != slid);
        Some(Motion {
            destinations: destinations(&before, action, &slid),
            spawned: spawned.map(|cell| cell as u8),
            before,
        })
    }
}

/// Under any rules tiles keep their order, and a merge keeps their sum. So the tiles of a line
/// fill its `slid` cells one after another, from the wall.
fn destinations(before: &Board, action: Action, slid: &[u8]) -> Vec<u8> {
    let size = before.size();
    let mut destinations: Vec<u8> = (0..size.cells()).map(|cell| cell as u8).collect();
    for n in 0..MAX_SIDE {
        let line = (0..).map_while(|i| line_cell(size, action, n, i));
        let mut tiles = line.clone().filter(|&cell| before.exponents()[cell] != 0);
        for destination in line {
            let mut missing = value_of(slid[destination]);
            while missing > 0
                && let Some(cell) = tiles.next()
            {
                destinations[cell] = destination as u8;
                missing -= value_of(before.exponents()[cell]);
            }
        }
    }
    destinations
}
