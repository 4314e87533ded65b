//! Many games at once in a batch, for policies that are quick, or that want large batches.
//!
//! A lane takes the next game as soon as its last one ends, so the batches stay full.

use std::time::Instant;

use super::episode::{extend, uniform_legal};
use super::{Collector, Detail, Episode};
use crate::env::{Buffers, Chooser, Game, IllegalMove, VecEnv, VecSettings};
use crate::error::{Error, Result};
use crate::rng::{Purpose, Stream};

/// A policy's answers for the running games, one after another.
#[derive(Default)]
pub struct Decisions {
    /// The games' numbers, which the policy is told.
    pub games: Vec<u64>,
    pub actions: Vec<usize>,
    /// Empty unless the request wants them.
    pub action_values: Vec<f32>,
}

pub enum Policy<'a> {
    /// A uniformly chosen legal action, from this stream of the game's seed. Each is worth 0.
    Uniform(Purpose),
    /// Fills in the decisions from the running games' cells and masks.
    #[allow(clippy::type_complexity)]
    Function(&'a mut dyn FnMut(&[u8], &[u8], &mut Decisions) -> Result<()>),
}

struct Running {
    /// The episode's, kept where a pass over all games finds it without a detour.
    number: u64,
    lane: usize,
    episode: Box<Episode>,
    draws: Option<Stream>,
    /// The clock when it began.
    start: f64,
}

/// Plays one thread's share of the games with [`Policy::Uniform`].
pub fn play_uniformly<G: Game>(
    collector: &Collector<G>,
    threads: usize,
    draws: Purpose,
) -> Result<()> {
    play_in_lockstep(
        collector,
        collector.lanes(threads),
        Policy::Uniform(draws),
        None,
    )
}

/// Plays the collector's games, up to `lanes` at a time, until none is left. A `chooser` takes the
/// place of chance.
pub fn play_in_lockstep<G: Game>(
    collector: &Collector<G>,
    lanes: usize,
    mut policy: Policy,
    mut chooser: Option<&mut Chooser>,
) -> Result<()> {
    let mut referee = collector.referee.clone();
    // Idle lanes run on unseen, with any action, and must not fail the step.
    let raises = referee.limits.illegal == IllegalMove::Raise;
    if raises {
        referee.limits.illegal = IllegalMove::Noop;
    }
    let (cells, actions) = (
        referee.game.shape().size.cells(),
        referee.game.shape().actions,
    );
    let valued = if collector.request.detail == Detail::ActionValues {
        actions
    } else {
        0
    };
    let one_thread = VecSettings {
        threads: Some(1),
        ..VecSettings::default()
    };
    let mut envs = VecEnv::blank(referee, lanes, one_thread)?;
    let (mut buffers, mut moves) = (Buffers::new(&envs), vec![G::Action::default(); lanes]);
    let (mut running, mut idle) = (Vec::<Running>::new(), Vec::from_iter((0..lanes).rev()));
    let (mut shown_cells, mut shown_masks, mut decisions) =
        (Vec::new(), Vec::new(), Decisions::default());
    // Each step's time is shared among its games.
    let (mut clock, mut last_tick) = (0.0, Instant::now());

    while collector.goes_on()? {
        let older = running.len();
        while let Some(&lane) = idle.last()
            && let Some(episode) = collector.start(!running.is_empty())
        {
            let draws = match policy {
                Policy::Uniform(purpose) => Some(Stream::new(episode.summary.seed, purpose, 0)),
                Policy::Function(_) => None,
            };
            running.push(Running {
                number: episode.number,
                lane,
                episode: episode.into(),
                draws,
                start: clock,
            });
            idle.pop();
        }
        if running.is_empty() {
            break;
        }
        if running.len() > older {
            envs.reset(
                running[older..]
                    .iter()
                    .map(|game| (game.lane, collector.reset_of(&game.episode))),
            )?;
            envs.observe(buffers.outputs().view);
        }

        let cells_of = |lane: usize| &buffers.cells[lane * cells..][..cells];
        let mask_of = |lane: usize| &buffers.action_masks[lane * actions..][..actions];
        decisions.actions.resize(running.len(), 0);
        decisions.action_values.resize(running.len() * valued, 0.0);
        if let Policy::Function(decide) = &mut policy {
            shown_cells.clear();
            shown_masks.clear();
            decisions.games.clear();
            (decisions.games).extend(running.iter().map(|game| game.number));
            for game in &running {
                extend::<16>(&mut shown_cells, cells_of(game.lane));
                extend::<4>(&mut shown_masks, mask_of(game.lane));
            }
            decide(&shown_cells, &shown_masks, &mut decisions)?;
        }
        for (
            index,
            Running {
                lane,
                episode,
                draws,
                ..
            },
        ) in running.iter_mut().enumerate()
        {
            let (mask, values) = (
                mask_of(*lane),
                &mut decisions.action_values[index * valued..][..valued],
            );
            let action = match draws {
                Some(draws) => {
                    for (value, &legal) in values.iter_mut().zip(mask) {
                        *value = if legal != 0 { 0.0 } else { f32::NEG_INFINITY };
                    }
                    uniform_legal(mask, draws.draw())
                }
                None => decisions.actions[index],
            };
            let action = episode.choose(cells_of(*lane), mask, action, values);
            moves[*lane] = G::action(action);
            if raises && mask[action] == 0 {
                let (game, action) = (Some(episode.number as usize), moves[*lane].to_string());
                return Err(Error::IllegalMove { game, action });
            }
        }

        if let Some(chooser) = &mut chooser {
            envs.choose_for(running.iter().map(|game| game.lane), &moves, chooser)?;
        }
        envs.step(&moves, buffers.outputs())?;
        collector.count_steps(running.len() as u64);
        let elapsed = std::mem::replace(&mut last_tick, Instant::now()).elapsed();
        clock += elapsed.as_secs_f64() / running.len() as f64;
        if collector.request.detail >= Detail::Steps {
            for game in &mut running {
                game.episode.pay(buffers.rewards[game.lane])?;
            }
        }
        let has_ended =
            |game: &mut Running| buffers.terminated[game.lane] | buffers.truncated[game.lane];
        for Running {
            lane,
            mut episode,
            start,
            ..
        } in running.extract_if(.., has_ended)
        {
            let last = &buffers.cells[lane * cells..][..cells];
            episode.end(
                last,
                buffers.scores[lane],
                !buffers.terminated[lane],
                clock - start,
            );
            collector.finish(*episode)?;
            idle.push(lane);
        }
    }
    Ok(())
}
