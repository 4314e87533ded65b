//! All the exact tables of one level.

use super::aftermath::Aftermath;
use super::cache::{Cache, Writer};
use super::endgame::Endgame;
use super::level::Recipe;
use super::{Cells, classic_mover};
use crate::agents::Control;
use crate::agents::certainties::chance_to_lose;
use crate::error::Result;
use crate::game2048::{Mover, Size};

pub struct Tables {
    /// In the order in which they are asked.
    pub endgames: Vec<Endgame>,
    aftermath: Aftermath,
    mover: Mover<16>,
}

impl Tables {
    pub fn new(recipe: &Recipe) -> Result<Self> {
        Ok(Self {
            endgames: recipe
                .formations
                .iter()
                .copied()
                .map(Endgame::new)
                .collect(),
            aftermath: Aftermath::new(recipe.holds)?,
            mover: classic_mover()?,
        })
    }

    fn all(&self) -> impl Iterator<Item = &Endgame> {
        self.aftermath.holds.iter().chain(&self.endgames)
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
        for endgame in &self.endgames {
            if endgame.missing_positions(writer.cache) > 0 {
                endgame.build(writer, &self.aftermath, control, &done)?;
            }
        }
        Ok(())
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
            endgame.build(&cache.writer(control)?, &self.aftermath, control, drop)?;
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
