//! Handing out a rollout's games, and putting the finished ones in order.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{Amount, Detail, Episode, Request, Rollout, Steps, Summary};
use crate::control::Control;
use crate::env::{Game, Referee, Reset, Workers};
use crate::error::{Error, Result, check_probability};
use crate::memory;

/// So many games tell the size of the rest well enough to refuse a hopeless request.
const SAMPLE_GAMES: usize = 16;
/// The steps that a game is taken to have before any has ended.
const GUESSED_STEPS: u64 = 2048;

pub struct Collector<'a, G: Game> {
    pub referee: &'a Referee<G>,
    pub request: Request<'a, G::Board>,
    /// Counts the games, or under [`Amount::Transitions`] the steps.
    pub control: &'a Control,
    /// The steps of all the games that were started, as far as they have been reported.
    steps: AtomicU64,
    /// The rollout is complete, or has failed.
    is_over: AtomicBool,
    ledger: Mutex<Ledger>,
}

#[derive(Default)]
struct Ledger {
    started: u64,
    /// Finished games that wait for an earlier one.
    waiting: BTreeMap<u64, Episode>,
    rollout: Rollout,
    spare_memory: Vec<Steps>,
    failure: Option<Error>,
}

impl<'a, G: Game> Collector<'a, G> {
    pub fn new(
        referee: &'a Referee<G>,
        request: Request<'a, G::Board>,
        control: &'a Control,
    ) -> Result<Self> {
        check_probability("epsilon", request.epsilon)?;
        referee.check_starts("start_boards", request.start_boards)?;
        let shape = referee.game.shape();
        let step_bytes = match request.detail {
            Detail::Summaries => 0,
            Detail::Steps => shape.size.cells() + shape.actions + 12,
            Detail::ActionValues => shape.size.cells() + 5 * shape.actions + 12,
        };
        let (name, count, bytes) = match request.amount {
            Amount::Games(games) => ("games", games, step_bytes + 2 * size_of::<Summary>()),
            Amount::Transitions(steps) => ("transitions", steps, step_bytes),
        };
        memory::check_room(
            format_args!("{name}={count}"),
            count.saturating_mul(bytes as u64),
        )?;
        Ok(Self {
            referee,
            request,
            control,
            steps: AtomicU64::new(0),
            is_over: AtomicBool::new(false),
            ledger: Mutex::default(),
        })
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The most games that the request can take.
    pub fn most_games(&self) -> usize {
        let (Amount::Games(count) | Amount::Transitions(count)) = self.request.amount;
        count.try_into().unwrap_or(usize::MAX)
    }

    /// How many games each of so many `threads` should play side by side, for a quick policy.
    pub fn lanes(&self, threads: usize) -> usize {
        // Few enough for their latest steps to stay in the cache.
        let most = if self.request.detail == Detail::Summaries {
            128
        } else {
            64
        };
        self.most_games().div_ceil(threads).clamp(1, most)
    }

    /// Runs `play` on each thread. It gets their number, and must play until no game is left.
    pub fn share(self, play: impl Fn(&Self, usize) -> Result<()> + Sync) -> Result<Rollout> {
        let mut workers = Workers::for_jobs(self.request.threads, self.most_games())?;
        let threads = workers.threads();
        workers.run(0..threads, |_| {
            if let Err(error) = play(&self, threads) {
                self.ledger().failure.get_or_insert(error);
                self.is_over.store(true, Relaxed);
            }
        });
        self.into_rollout()
    }

    pub fn into_rollout(self) -> Result<Rollout> {
        let ledger = self
            .ledger
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        ledger.failure.map_or(Ok(ledger.rollout), Err)
    }

    /// Whether the games that are being played are still wanted.
    #[inline]
    pub fn goes_on(&self) -> Result<bool> {
        self.control.check().map(|()| !self.is_over.load(Relaxed))
    }

    /// The next game, unless enough are under way. A caller that `has_others` to play gets one
    /// only if it will probably be needed.
    pub fn start(&self, has_others: bool) -> Option<Episode> {
        let (mut ledger, request) = (self.ledger(), &self.request);
        let is_wanted = match request.amount {
            Amount::Games(games) => ledger.started < games,
            Amount::Transitions(wanted) => {
                let steps = self.steps.load(Relaxed);
                let ended = (ledger.rollout.summaries.len() + ledger.waiting.len()) as u64;
                // The running games' steps count too: the first games to end are the short ones.
                let length = (steps + GUESSED_STEPS) / (ended + 1);
                let coming = if has_others {
                    (ledger.started - ended) * length
                } else {
                    0
                };
                steps + coming < wanted
            }
        };
        if !is_wanted || self.is_over.load(Relaxed) {
            return None;
        }
        let number = request.first_game + ledger.started;
        ledger.started += 1;
        let (seed, steps) = (
            (request.seed_of)(number),
            ledger.spare_memory.pop().unwrap_or_default(),
        );
        Some(Episode::new(
            number,
            seed,
            request.epsilon,
            request.detail,
            steps,
        ))
    }

    /// How this game begins.
    pub fn reset_of(&self, episode: &Episode) -> Reset<'a, G::Board> {
        let boards = self.request.start_boards;
        let index = episode.number.checked_rem(boards.len() as u64);
        Reset::seeded(episode.summary.seed).on(index.map(|index| &boards[index as usize]))
    }

    /// Reports steps that were made. A game's must all be reported before it is finished.
    pub fn count_steps(&self, steps: u64) {
        if let Amount::Transitions(_) = self.request.amount {
            self.steps.fetch_add(steps, Relaxed);
            self.control.advance_by(steps);
        }
    }

    pub fn finish(&self, episode: Episode) -> Result<()> {
        if let Amount::Games(_) = self.request.amount {
            self.control.advance();
        }
        let mut ledger = self.ledger();
        let Ledger {
            waiting,
            rollout,
            spare_memory,
            ..
        } = &mut *ledger;
        waiting.insert(episode.number - self.request.first_game, episode);
        while !self.is_over.load(Relaxed)
            && let Some(mut episode) = waiting.remove(&(rollout.summaries.len() as u64))
        {
            let expected = match self.request.amount {
                Amount::Games(_) => 0,
                // The last game is played to its end.
                Amount::Transitions(wanted) => (wanted + wanted / 8) as usize,
            };
            rollout.steps.append(&mut episode.steps, expected)?;
            rollout.final_cells.extend(episode.final_cells);
            rollout.summaries.push(episode.summary);
            spare_memory.push(episode.steps);
            match self.request.amount {
                Amount::Games(games) if rollout.summaries.len() == SAMPLE_GAMES => {
                    let rest =
                        rollout.steps.bytes() / SAMPLE_GAMES as u64 * (games - SAMPLE_GAMES as u64);
                    memory::check_room(
                        format_args!("games={games}, judged by the first few,"),
                        rest,
                    )?;
                }
                Amount::Transitions(wanted) if rollout.steps.actions.len() as u64 >= wanted => {
                    self.is_over.store(true, Relaxed);
                }
                _ => {}
            }
        }
        Ok(())
    }
}
