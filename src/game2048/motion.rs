//! Where each tile went, for views to draw.

use serde::Serialize;

use super::board::value_of;
use super::kernel::line_cell;
use super::{Action, Board, Dynamics, Game2048, Mover};
use crate::control::Control;
use crate::env::Replay;
use crate::error::Result;
use crate::size::{MAX_CELLS, MAX_SIDE};

/// What a step did to the tiles. Cells are numbered row by row.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Motion {
    /// The exponents before it.
    pub before: Vec<u8>,
    /// For each cell, where its tile went. Tiles that share a destination merged there.
    pub destinations: Vec<u8>,
    /// Where a new tile appeared, if one did.
    pub spawned: Option<u8>,
}

impl Game2048 {
    /// What the last step did, if it was recorded and nothing has happened since.
    pub fn last_motion(&self) -> Option<Motion> {
        let (action, before, _) = self.last_step()?;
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
            before: before.exponents().into(),
        })
    }
}

impl Replay<Dynamics> {
    /// For each step, the new tile's cell and exponent (0 for none), and then how far each tile
    /// went, modulo 256. Distances repeat where destinations do not, so they compress far better.
    pub(crate) fn motions(&self, control: &Control) -> Result<Vec<u8>> {
        let (mut cells, mut tiles, mut distances) = (Vec::new(), Vec::new(), Vec::new());
        self.visit(control, |_, env| {
            let Some(motion) = env.last_motion() else {
                return;
            };
            let tile_at = |cell: u8| env.board().exponents()[usize::from(cell)];
            cells.push(motion.spawned.unwrap_or(0));
            tiles.push(motion.spawned.map_or(0, tile_at));
            let moved = (0..motion.before.len()).filter(|&cell| motion.before[cell] != 0);
            distances.extend(moved.map(|cell| motion.destinations[cell].wrapping_sub(cell as u8)));
        })?;
        Ok([cells, tiles, distances].concat())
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
