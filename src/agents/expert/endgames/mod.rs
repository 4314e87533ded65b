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
    /// In the order in which they are asked.
    pub playing: Vec<Endgame>,
    aftermath: Aftermath,
    mover: Mover<16>,
}

impl Endgames {
    pub fn new(formations: &[Formation], holds: &[Formation]) -> Result<Self> {
        Ok(Self {
            playing: formations.iter().copied().map(Endgame::new).collect(),
            aftermath: Aftermath::new(holds)?,
            mover: classic_mover()?,
        })
    }

    fn all(&self) -> impl Iterator<Item = &Endgame> {
        self.aftermath.holds.iter().chain(&self.playing)
    }

    pub fn positions(&self) -> u64 {
        self.all().map(Endgame::positions).sum()
    }

    pub fn missing_positions(&self, cache: &Cache) -> u64 {
        self.all().map(|it| it.missing_positions(cache)).sum()
    }

    /// Whether play can begin without [`Self::build`].
    pub fn load(&self, cache: &Cache) -> bool {
        self.missing_positions(cache) == 0 && self.aftermath.load(cache)
    }

    /// Tells `done` the positions of each layer that it solves.
    pub fn build(&self, writer: &Writer, control: &Control, done: impl Fn(u64)) -> Result<()> {
        self.aftermath.build(writer, control, &done)?;
        for endgame in &self.playing {
            if endgame.missing_positions(writer.cache) > 0 {
                self.build_one(endgame, writer, control, &done)?;
            }
        }
        Ok(())
    }

    fn build_one(
        &self,
        endgame: &Endgame,
        writer: &Writer,
        control: &Control,
        done: &dyn Fn(u64),
    ) -> Result<()> {
        let final_risk = |after: &Cells| self.aftermath.final_risk(&endgame.formation, after);
        endgame.build(writer, final_risk, control, done)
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
                endgame.loaded_risk(layer, after).unwrap_or(1.0)
            } else {
                // The small game is won with its target, but the real board may then be stuck.
                let real = self.mover.moves(board).after[action];
                let stuck = chance_to_lose(&self.mover, Size::default(), &real) as f32;
                stuck.max(self.aftermath.final_risk(formation, after))
            }
        })))
    }
}
