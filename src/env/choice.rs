//! Steps in which the caller chooses what chance would, as an adversary does.
//!
//! The moves are first made on a copy. So if the choice fails, no game has moved.

use super::{Env, Game, Outputs, Step, VecEnv};
use crate::error::{Error, Result};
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

    /// Settles what follows the legal moves of these games in the step with these `actions`, which
    /// must come next.
    pub(super) fn choose_for(
        &mut self,
        games: impl Iterator<Item = usize>,
        actions: &[G::Action],
        chooser: &mut Chooser,
    ) -> Result<()> {
        self.check_step(actions)?;
        let (rules, size, before) = (&self.referee.game, self.shape().size, self.cells());
        let after = rules.afterstates(&before, actions)?;
        let (mut movers, mut afterstates) = (vec![0; actions.len()], vec![0; after.len()]);
        let mut count = 0;
        // Every game is written down, and only a mover's entry stays: a branch would be a toss-up.
        specialise!(size => for game in games {
            let cells = size.cells();
            let (before, after) = (&before[game * cells..][..cells], &after[game * cells..][..cells]);
            movers[count] = game;
            afterstates[count * cells..][..cells].copy_from_slice(after);
            count += usize::from((before != after) & !self.blocks.is_done(game));
        });
        afterstates.truncate(count * size.cells());
        for (game, outcome) in movers.into_iter().zip(ask(rules, &afterstates, chooser)?) {
            self.blocks.choose(rules, game, outcome);
        }
        Ok(())
    }
}
