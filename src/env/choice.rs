//! Steps in which the caller chooses what chance would, as an adversary does.
//!
//! The moves are first made on a copy. So if the choice fails, no game has moved.

use super::{Env, Game, Outputs, Step, VecEnv};
use crate::error::{Error, Result};
use crate::simd::{Mask, Simd, WIDE, dispatch, padded};
use crate::size::specialise;

/// One of the ways in which chance can follow a move. In 2048, the index of a new tile in
/// [`Positions::spawn_outcomes`](crate::Positions::spawn_outcomes).
pub type Outcome = u16;

/// Fills in an outcome for each afterstate. Those are cells one after another, and at least one.
pub type Chooser<'a> = dyn FnMut(&[u8], &mut [Outcome]) -> Result<()> + 'a;

fn ask<G: Game>(game: &G, afterstates: &[u8], chooser: &mut Chooser) -> Result<Vec<Outcome>> {
    let cells = game.shape().size.cells();
    let mut outcomes = vec![0; afterstates.len() / cells];
    if !outcomes.is_empty() {
        chooser(afterstates, &mut outcomes)?;
    }
    for (index, (after, &outcome)) in afterstates.chunks_exact(cells).zip(&outcomes).enumerate() {
        let checked = game.check_outcome(after, outcome);
        checked.map_err(|error| error.within(format!("spawn's choice for afterstate {index}")))?;
    }
    Ok(outcomes)
}

impl<G: Game> Env<G> {
    /// As [`Self::step`], but `chooser` says what follows a legal move.
    pub fn step_choosing(&mut self, action: G::Action, chooser: &mut Chooser) -> Result<Step> {
        self.check_step(action)?;
        let mut chosen = None;
        if self.is_legal(action) {
            let (game, mut cells) = (&self.referee.game, vec![0; self.shape().size.cells()]);
            game.write_cells(crate::simd::Scalar, &self.block.boards, &mut cells);
            chosen = ask(game, &game.afterstates(&cells, &[action])?, chooser)?.pop();
        }
        Ok(self.make_step(action, chosen))
    }

    /// Makes a recorded step again.
    pub(super) fn repeat(&mut self, action: G::Action, chosen: Option<Outcome>) -> Result<Step> {
        let Some(outcome) = chosen else {
            return self.step(action);
        };
        if !self.is_legal(action) {
            return Err(Error::Invalid("an illegal move has no outcome".into()));
        }
        self.step_choosing(action, &mut |_, outcomes| {
            outcomes.fill(outcome);
            Ok(())
        })
    }
}

impl<G: Game> VecEnv<G> {
    /// As [`Self::step`], but `chooser` says what follows the legal moves, all in one call.
    pub fn step_choosing(
        &mut self,
        actions: &[G::Action],
        outputs: Outputs<'_>,
        chooser: &mut Chooser,
    ) -> Result<()> {
        self.choose_for(0..self.num_envs(), actions, chooser)?;
        self.step(actions, outputs)
    }

    /// For each game, whether it is running and its action is legal.
    fn moving(&self, actions: &[G::Action]) -> Vec<bool> {
        let mut moving = Vec::with_capacity(actions.len() + WIDE);
        dispatch!(self.backend, simd => {
            let blocks = &self.blocks.on(simd).games;
            for (block, actions) in blocks.iter().zip(actions.chunks(self.backend.lanes())) {
                let legal = self.referee.game.allows(simd, &block.boards, &padded(actions));
                moving.extend_from_slice(&(legal & simd.mask(!block.done)).flags());
            }
        });
        moving
    }

    /// Settles what follows the legal moves of these games in the step with these `actions`, which
    /// must come next.
    pub(super) fn choose_for(
        &mut self,
        games: impl Iterator<Item = usize>,
        actions: &[G::Action],
        chooser: &mut Chooser,
    ) -> Result<()> {
        self.check_step(actions)?;
        let (rules, size, moving) = (&self.referee.game, self.shape().size, self.moving(actions));
        let (mut movers, mut count) = (vec![0; actions.len()], 0);
        // Every game is written down, and only a mover's entry stays: a branch would be a toss-up.
        for game in games {
            movers[count] = game as u32;
            count += usize::from(moving[game]);
        }
        let (movers, after) = (&movers[..count], rules.afterstates(&self.cells(), actions)?);
        let mut afterstates = vec![0; count * size.cells()];
        specialise!(size => for (to, &game) in afterstates.chunks_exact_mut(size.cells()).zip(movers) {
            to.copy_from_slice(&after[game as usize * size.cells()..][..size.cells()]);
        });
        let outcomes = ask(rules, &afterstates, chooser)?;
        self.blocks.choose(rules, movers, &outcomes);
        Ok(())
    }
}
