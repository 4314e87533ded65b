//! An agent that learns afterstate values.

mod design;
mod file;
mod learner;
mod own_rule;
mod record;
mod replica;
mod training;

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use design::Design;
pub use record::{Record, TrainingGame};
pub use training::{Learning, Plan};

use super::expectimax::searcher;
use super::network::{Network, Table};
use super::{Agent, Objective, Player, Search};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::fork;
use crate::game2048::{Rules, Size};

/// Plays the move whose points and learned afterstate value add up to the most.
pub struct NTuple {
    design: Design,
    network: Arc<Network>,
    /// For each weight, the sum of its errors and the sum of their magnitudes.
    coherence: Option<Table>,
    record: Mutex<Record>,
    /// The process that trains it now, or 0. A child that was forked meanwhile is free to train.
    trainer: AtomicU32,
    /// Training or updates have spoilt the weights. It then neither plays nor is saved.
    diverged: AtomicBool,
}

impl NTuple {
    /// An untrained agent. One that memory would not hold is refused before anything is allocated.
    pub fn new(design: Design) -> Result<Self> {
        design.check()?;
        design.check_room()?;
        let network = Network::new(
            design.size,
            &design.tuples,
            design.thresholds(),
            design.initial_value,
        )?;
        let coherence = design
            .coherence
            .then(|| Table::zeroed(2 * network.weights.entries().len()));
        Ok(Self {
            coherence: coherence.transpose()?,
            network: Arc::new(network),
            record: Mutex::new(Record::new(Learning::suited_to(&design))),
            trainer: AtomicU32::new(0),
            diverged: AtomicBool::new(false),
            design,
        })
    }

    /// What it is made of.
    pub fn design(&self) -> &Design {
        &self.design
    }

    /// Its training so far. Training waits while this is held.
    pub fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn with_record<T>(&self, work: impl FnOnce(&mut Record) -> T) -> T {
        fork::postponed(|| work(&mut self.record()))
    }

    pub(super) fn network_for(&self, size: Size) -> Result<Arc<Network>> {
        if self.diverged.load(Relaxed) {
            return Err(Error::Invalid(
                "the agent's training diverged, and its weights are spoilt: start again from a \
                 saved or a new agent"
                    .into(),
            ));
        }
        if size != self.design.size {
            return Err(Error::must_be(
                "the board",
                format!("{}, as the network is", self.design.size),
                size,
            ));
        }
        Ok(Arc::clone(&self.network))
    }
}

impl Agent for NTuple {
    fn player<'a>(
        &'a self,
        size: Size,
        rules: Rules,
        control: &'a Control,
    ) -> Result<Box<dyn Player + 'a>> {
        static SCORE: Objective = Objective::SCORE;
        let search = Search {
            depth: Some(1),
            ..Search::default()
        };
        rules.check_no_combo("NTuple")?;
        searcher(self.network_for(size)?, (search, &SCORE), rules, control)
    }
}
