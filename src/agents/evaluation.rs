//! Whole games, for scoring an agent.

use std::sync::OnceLock;
use std::time::Instant;

use super::{Agent, Control};
use crate::env::{Reset, Workers};
use crate::error::Result;
use crate::game2048::{Game2048, Settings};

/// How one game went.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Played {
    /// The final score.
    pub score: i64,
    /// The value of the largest tile.
    pub max_tile: i64,
    /// The legal moves made.
    pub moves: u64,
    /// A limit ended the game before it was over.
    pub truncated: bool,
    /// The time that it took.
    pub seconds: f64,
}

/// Plays the first episode of each seed to its end. `control` counts the games.
///
/// A game's seed also seeds its player, so the results do not depend on `threads`.
/// `None` takes every core.
pub fn evaluate(
    agent: &dyn Agent,
    settings: &Settings,
    seeds: &[u64],
    threads: Option<usize>,
    control: &Control,
) -> Result<Vec<Played>> {
    let template = Game2048::new(settings.clone())?;
    let (mut games, failure) = (vec![Played::default(); seeds.len()], OnceLock::new());
    let jobs = games
        .iter_mut()
        .zip(seeds)
        .take_while(|_| failure.get().is_none());
    Workers::for_jobs(threads, seeds.len())?.run(jobs, |(played, &seed)| {
        match play(agent, template.clone(), seed, control) {
            Ok(game) => *played = game,
            Err(error) => drop(failure.set(error)),
        }
        control.advance();
    });
    failure.into_inner().map_or(Ok(games), Err)
}

fn play(agent: &dyn Agent, mut game: Game2048, seed: u64, control: &Control) -> Result<Played> {
    let mut player = agent.player(game.settings().size, game.settings().rules, control)?;
    player.seed(seed);
    game.reset(Reset::seeded(seed))?;
    let (start, mut truncated) = (Instant::now(), false);
    while !game.done() {
        control.check()?;
        let step = game.step(player.act(game.board().exponents())?)?;
        truncated = step.truncated && !step.terminated;
    }
    Ok(Played {
        score: game.score(),
        max_tile: game.board().max_tile(),
        moves: game.moves(),
        truncated,
        seconds: start.elapsed().as_secs_f64(),
    })
}
