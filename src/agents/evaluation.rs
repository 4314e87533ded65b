//! Whole games, for scoring an agent or for learning from it.

use std::time::Instant;

use super::{Agent, Player, best};
use crate::control::Control;
use crate::env::rollout::{Amount, Collector, Detail, Episode, Request};
use crate::env::{Game, value_of};
use crate::error::Result;
use crate::game2048::{Action, Dynamics, Game2048, Settings};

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
    let game = Game2048::new(settings.clone())?;
    let request = Request {
        first_game: 0,
        seed_of: &|number| seeds[number as usize],
        amount: Amount::Games(seeds.len() as u64),
        start_boards: &[],
        epsilon: 0.0,
        detail: Detail::Summaries,
        threads,
    };
    let rollout = Collector::new(&game.referee, request, control)?
        .share(|collector, threads| agent.play(collector, settings.rules, threads))?;
    let played = rollout.summaries.into_iter().map(|game| Played {
        score: game.score,
        max_tile: value_of(game.largest_cell),
        moves: game.steps - game.illegal_steps,
        truncated: game.truncated,
        seconds: game.seconds,
    });
    Ok(played.collect())
}

/// Plays the collector's games, each with a new player, until none is left.
pub(super) fn play_one_by_one<'a>(
    collector: &Collector<Dynamics>,
    new_player: &dyn Fn() -> Result<Box<dyn Player + 'a>>,
) -> Result<()> {
    let mut game = Game2048::new(collector.referee.game.settings().clone())?;
    while let Some(episode) = collector.start(false) {
        play(&mut *new_player()?, &mut game, episode, collector)?;
    }
    Ok(())
}

fn play(
    player: &mut dyn Player,
    game: &mut Game2048,
    mut episode: Episode,
    collector: &Collector<Dynamics>,
) -> Result<()> {
    player.seed(episode.summary.seed);
    game.reset(collector.reset_of(&episode))?;
    let (start, mut truncated, mut mask) = (Instant::now(), false, [0; 4]);
    while !game.done() {
        if !collector.goes_on()? {
            return Ok(());
        }
        let board = game.board();
        let (action, values) = match collector.request.detail {
            Detail::ActionValues => {
                let values = player.action_values(board.exponents())?;
                (best(&values), values.map(|value| value as f32))
            }
            _ => (player.act(board.exponents())?.into(), [0.0; 4]),
        };
        game.action_mask(&mut mask);
        let step =
            game.step(Action::ALL[episode.choose(board.exponents(), &mask, action, &values)])?;
        episode.pay(step.reward as f32)?;
        truncated = step.truncated && !step.terminated;
    }
    let seconds = start.elapsed().as_secs_f64();
    episode.end(game.board().exponents(), game.score(), truncated, seconds);
    collector.count_steps(episode.summary.steps);
    collector.finish(episode)
}
