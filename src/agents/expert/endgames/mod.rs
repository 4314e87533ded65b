//! The half of the expert that is exact: tables of the small games beside a wall of large tiles.

mod aftermath;
mod endgame;
mod formation;
mod induction;
mod layer;
mod numbering;
#[cfg(test)]
mod tests;

use self::aftermath::Aftermath;
use self::endgame::Endgame;
pub use self::formation::{Formation, WALL};
use crate::agents::certainties::chance_to_lose;
use crate::agents::expert::board::{Cells, classic_mover};
use crate::agents::expert::cache::{Cache, Writer};
use crate::control::Control;
use crate::error::Result;
use crate::game2048::{Mover, Size};

/// All the tables of one level.
pub struct Endgames {
    /// In the order in which they are built: the holds, and then those that play.
    tables: Vec<Endgame>,
    holds: usize,
    mover: Mover<16>,
}

impl Endgames {
    pub fn new(holds: &[Formation], playing: &[Formation]) -> Result<Self> {
        let formations = [holds, playing].concat();
        let table = |last: usize| Endgame::new(&formations[..=last]);
        Ok(Self {
            tables: (0..formations.len()).map(table).collect(),
            holds: holds.len(),
            mover: classic_mover()?,
        })
    }

    /// In the order in which they are asked, which is the latest first.
    pub fn playing(&self) -> impl Iterator<Item = &Endgame> {
        self.tables[self.holds..].iter().rev()
    }

    pub fn positions(&self) -> u64 {
        self.tables.iter().map(Endgame::positions).sum()
    }

    pub fn missing_positions(&self, cache: &Cache) -> u64 {
        let missing = self.tables.iter().map(|it| it.missing_positions(cache));
        missing.sum()
    }

    /// Whether play can begin without [`Self::build`].
    pub fn load(&self, cache: &Cache) -> bool {
        self.missing_positions(cache) == 0 && self.tables.iter().all(|it| it.load_opening(cache))
    }

    /// Solves the layers that are missing or damaged, and tells `done` the positions of each.
    pub fn build(&self, writer: &Writer, control: &Control, done: impl Fn(u64)) -> Result<()> {
        for endgame in &self.tables {
            self.build_one(endgame, writer, control, &done)?;
            if !endgame.load_opening(writer.cache) {
                return Err(writer.cache.spoiled());
            }
        }
        Ok(())
    }

    /// The openings of the tables before it must be loaded.
    fn build_one(
        &self,
        endgame: &Endgame,
        writer: &Writer,
        control: &Control,
        done: &dyn Fn(u64),
    ) -> Result<()> {
        let final_risk = |after: &Cells| self.final_risk(endgame, after);
        endgame.build(writer, final_risk, control, done)
    }

    /// The risk in an afterstate with stand-ins that has left a table's small game.
    #[inline]
    fn final_risk(&self, endgame: &Endgame, after: &Cells) -> f32 {
        let formation = &endgame.formation;
        if endgame.index < self.holds {
            return formation.landing_risk(after);
        }
        let (holds, earlier) = self.tables[..endgame.index].split_at(self.holds);
        let aftermath = Aftermath {
            formation,
            earlier,
            holds,
            mover: &self.mover,
        };
        aftermath.final_risk(after)
    }

    /// The risk after each move, with ∞ for an illegal one, if `endgame` covers this board.
    pub fn move_risks(
        &self,
        endgame: &Endgame,
        board: &Cells,
        (cache, control): (&Cache, &Control),
    ) -> Result<Option<[f32; 4]>> {
        let formation = &endgame.formation;
        let Some(layer) = formation
            .layer_of(board)
            .filter(|_| formation.serves(board))
        else {
            return Ok(None);
        };
        if !endgame.load_layer(layer, cache) {
            self.build_one(endgame, &cache.writer(control)?, control, &drop)?;
            if !endgame.load_layer(layer, cache) {
                return Err(cache.spoiled());
            }
        }
        let moves = self.mover.moves(&formation.with_stand_ins(board));
        Ok(Some(std::array::from_fn(|action| {
            let after = &moves.after[action];
            if !moves.legal[action] {
                f32::INFINITY
            } else if formation.layer_of(after).is_some() {
                endgame.loaded_risk(layer, after)
            } else {
                // The small game is won with its target, but the real board may then be stuck.
                let real = self.mover.moves(board).after[action];
                let stuck = chance_to_lose(&self.mover, Size::default(), &real) as f32;
                stuck.max(self.final_risk(endgame, after))
            }
        })))
    }
}
