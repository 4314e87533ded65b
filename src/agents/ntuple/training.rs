//! A training run: its settings, its threads and its end.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::learner::{Learner, Part};
use super::record::MAX_COUNT;
use super::replica::{Division, Replica};
use super::{Design, NTuple};
use crate::agents::duration;
use crate::control::Control;
use crate::env::Workers;
use crate::error::{Error, Result, check_probability};
use crate::game2048::{Mover, with_capacity};
use crate::rng::{Purpose, Stream};

/// How an agent learns. Start from its [`Record`](super::Record)'s.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Learning {
    /// The share of an error that one update removes, at most: above 0, and up to 1.
    pub learning_rate: f64,
    /// The λ of TD(λ): 0 learns from the next afterstate's value, and 1 from the final score.
    pub td_lambda: f64,
    /// After each game, plays again from its middle, and so on, which practises the hard part.
    pub restarts: bool,
}

impl Learning {
    pub(super) fn suited_to(design: &Design) -> Self {
        Self {
            learning_rate: if design.coherence { 1.0 } else { 0.1 },
            td_lambda: 0.5,
            restarts: true,
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        if !(self.learning_rate > 0.0 && self.learning_rate <= 1.0) {
            return Err(Error::must_be(
                "learning_rate",
                "above 0 and at most 1",
                self.learning_rate,
            ));
        }
        check_probability("td_lambda", self.td_lambda)
    }
}

/// One run of training. It ends at the first of its limits, and needs at least one.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Plan {
    /// The wall time.
    pub seconds: Option<f64>,
    /// The games from a first board. On one thread, they repeat exactly.
    pub episodes: Option<u64>,
    /// An episode's tiles depend on this and on its number, which goes on from earlier runs.
    /// `None` keeps the last run's, which is 0 at first.
    pub seed: Option<u64>,
    /// `None` takes every core.
    pub threads: Option<usize>,
    /// `None` learns as the last run did.
    pub learning: Option<Learning>,
}

/// The right to train an agent, which one thread of a process has at a time.
struct Claim<'a>(&'a AtomicU32);

impl<'a> Claim<'a> {
    fn new(trainer: &'a AtomicU32) -> Result<Self> {
        let process = std::process::id();
        if trainer.swap(process, Relaxed) == process {
            return Err(Error::Invalid(
                "the agent is training already, in another thread".into(),
            ));
        }
        Ok(Self(trainer))
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.0.store(0, Relaxed);
    }
}

impl NTuple {
    /// Learns by playing. `control` counts the episodes; a stop keeps what was learned.
    pub fn train(&self, plan: Plan, control: &Control) -> Result<()> {
        if plan.seconds.is_none() && plan.episodes.is_none() {
            return Err(Error::Invalid(
                "training needs a limit: give seconds or episodes".into(),
            ));
        }
        let learning = plan
            .learning
            .unwrap_or_else(|| self.with_record(|record| record.learning));
        learning.check()?;
        let (start, limit) = (Instant::now(), plan.seconds.map(duration).transpose()?);
        let mut workers = Workers::for_jobs(plan.threads, usize::MAX)?;
        let _claim = Claim::new(&self.trainer)?;
        let threads = workers.threads();
        let division = (threads > 1).then(|| Division::new(self, threads));
        let replicas = (0..threads).map(|_| division.as_ref().map_or(Ok(None), Division::replica));
        let replicas = replicas.collect::<Result<Vec<_>>>()?;

        let (seed, first, earlier_seconds) = self.with_record(|record| {
            (record.learning, record.seed) = (learning, plan.seed.unwrap_or(record.seed));
            (record.seed, record.episodes, record.seconds)
        });
        let end = first
            .saturating_add(plan.episodes.unwrap_or(u64::MAX))
            .min(MAX_COUNT);
        let goes_on = || {
            control.check().is_ok()
                && !self.diverged.load(Relaxed)
                && limit.is_none_or(|limit| start.elapsed() < limit)
        };
        let next_episode = || {
            self.with_record(|record| {
                let number = Some(record.episodes).filter(|&number| number < end && goes_on())?;
                record.episodes += 1;
                Some(number)
            })
        };
        let bound = self.design.value_bound();
        let count = |moves: usize, value: f32| {
            if !(-bound..bound).contains(&value) {
                self.diverged.store(true, Relaxed);
            }
            let seconds = earlier_seconds + start.elapsed().as_secs_f64();
            self.with_record(|record| {
                record.moves = (record.moves + moves as u64).min(MAX_COUNT);
                record.seconds = record.seconds.max(seconds);
            });
            goes_on()
        };
        with_capacity!(self.design.size, N => {
            let mover = Mover::<N>::new(self.design.size, self.design.rules)?;
            workers.run(replicas.iter().map(Option::as_ref), |replica| {
                let whole = Part::new(&self.network, &self.coherence);
                let parts = match replica {
                    Some(replica) => replica.parts().into(),
                    None if threads > 1 => vec![whole.contended()],
                    None => vec![whole],
                };
                let mut link = replica.map(Replica::link);
                let mut count = |moves, value| {
                    if let Some(link) = &mut link {
                        link.count(moves);
                    }
                    count(moves, value)
                };
                let mut learner = Learner::new(parts, &mover, learning, &mut count);
                while let Some(number) = next_episode() {
                    let mut stream = Stream::new(seed, Purpose::Training, number);
                    let Some(score) = learner.play(mover.deal(&mut stream), &mut stream) else { return };
                    self.with_record(|record| record.add(number, score));
                    if learning.restarts {
                        learner.replay_endings(&mut stream);
                    }
                    control.advance();
                }
            });
        });
        if self.diverged.load(Relaxed) {
            return Err(Error::Invalid(format!(
                "training diverged, and the weights in memory are spoilt: start again from a saved \
                 or a new agent, with a learning_rate below {}",
                learning.learning_rate
            )));
        }
        control.check()
    }
}
