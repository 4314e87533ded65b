//! Copies of the small tables, so that training threads do not fight over them.
//!
//! Nearly every move changes the same few cache lines of a small table, and each change takes the
//! line away from the other cores. So each thread learns in a [`Replica`] of these tables, and
//! now and then exchanges what it has learned with the agent. The large tables stay shared.

use std::sync::{Mutex, PoisonError};

use super::NTuple;
use super::learner::Part;
use crate::agents::network::{KINDS, Network, Table};
use crate::error::Result;

/// The longest table that counts as small.
const SMALL: usize = KINDS.pow(4);
/// The most weights that one thread copies, and that all threads copy together.
const MOST_COPIED: (usize, usize) = (1 << 19, 1 << 24);
/// An exchange visits every copied weight. This keeps it to a few percent of the time.
const WEIGHTS_PER_MOVE: usize = 6;

/// An agent's tuples, divided into those that threads share and those that they copy.
pub struct Division<'a> {
    agent: &'a NTuple,
    shared: Network,
    copied: Vec<Vec<usize>>,
    /// The agent's place for each weight of a replica.
    places: Vec<usize>,
    /// How many exchanges have changed each of these weights. Its lock is held during one.
    changes: Mutex<Vec<u32>>,
}

impl<'a> Division<'a> {
    pub fn new(agent: &'a NTuple, threads: usize) -> Self {
        let network = &*agent.network;
        let stages = (0..network.weights.entries().len()).step_by(network.stage_length);
        let mut room = MOST_COPIED.0.min(MOST_COPIED.1 / threads) / stages.len();
        let mut order: Vec<usize> = (0..network.tuples.len()).collect();
        order.sort_by_key(|&index| network.tuples[index].length());
        let (copied, shared): (Vec<_>, Vec<_>) = order.into_iter().partition(|&index| {
            let length = network.tuples[index].length();
            let fits = length <= SMALL.min(room);
            room = room.saturating_sub(length);
            fits
        });
        let mut places = Vec::new();
        for stage in stages {
            for tuple in copied.iter().map(|&index| &network.tuples[index]) {
                let first = stage + tuple.offset as usize;
                places.extend(first..first + tuple.length());
            }
        }
        Self {
            agent,
            shared: network.only(&shared),
            copied: Vec::from_iter(copied.iter().map(|&i| agent.design.tuples[i].clone())),
            changes: Mutex::new(vec![0; places.len()]),
            places,
        }
    }

    /// `None` if there is nothing to copy.
    pub fn replica(&self) -> Result<Option<Replica<'_>>> {
        if self.places.is_empty() {
            return Ok(None);
        }
        let (design, count) = (&self.agent.design, self.places.len());
        let coherence = design.coherence.then(|| Table::zeroed(2 * count));
        Ok(Some(Replica {
            division: self,
            network: Network::new(design.size, &self.copied, design.thresholds(), 0.0)?,
            coherence: coherence.transpose()?,
        }))
    }
}

/// One thread's copy of the small tables.
pub struct Replica<'a> {
    division: &'a Division<'a>,
    network: Network,
    coherence: Option<Table>,
}

impl Replica<'_> {
    /// The shared tables and the copied ones, whose values add up to the agent's.
    pub fn parts(&self) -> [Part<'_>; 2] {
        let Division { agent, shared, .. } = self.division;
        [
            Part::new(shared, &agent.coherence).contended(),
            Part::new(&self.network, &self.coherence),
        ]
    }

    /// Fills the copy, and keeps it in step with the agent until the result is dropped.
    pub fn link(&self) -> Link<'_> {
        let mut link = Link {
            replica: self,
            taken: vec![Taken::default(); self.division.places.len()],
            moves: 0,
        };
        link.exchange_in_turn();
        link
    }
}

/// The exchanges between a replica and its agent.
pub struct Link<'a> {
    replica: &'a Replica<'a>,
    taken: Vec<Taken>,
    /// Since the last exchange.
    moves: usize,
}

/// A weight as the last exchange left it.
#[derive(Clone, Copy, Default)]
struct Taken {
    weight: f32,
    coherence: [f32; 2],
    changes: u32,
}

impl Link<'_> {
    /// Exchanges if these moves make it due, unless another thread is at it.
    pub fn count(&mut self, moves: usize) {
        self.moves += moves;
        if self.moves * WEIGHTS_PER_MOVE >= self.taken.len()
            && let Ok(mut changes) = self.replica.division.changes.try_lock()
        {
            self.exchange(&mut changes);
        }
    }

    fn exchange_in_turn(&mut self) {
        let changes = self.replica.division.changes.lock();
        self.exchange(&mut changes.unwrap_or_else(PoisonError::into_inner));
    }

    fn exchange(&mut self, changes: &mut [u32]) {
        let Division { agent, places, .. } = self.replica.division;
        let (network, weights) = (&*agent.network, agent.network.weights.entries());
        let own = self.replica.network.weights.entries();
        // Backwards, since a later stage's weight may still inherit from an earlier one.
        for (index, &place) in places.iter().enumerate().rev() {
            let (weight, taken) = (own[index].get(), &self.taken[index]);
            if weight != 0.0 && weight != taken.weight {
                // Threads that changed the same weight have corrected the same error. The sum of
                // their steps would overshoot, so each takes its share.
                let threads = changes[index].wrapping_sub(taken.changes) as f32 + 1.0;
                weights[place].set(network.weight(place) + (weight - taken.weight) / threads);
                changes[index] = changes[index].wrapping_add(1);
            }
        }
        for (index, &place) in places.iter().enumerate() {
            let taken = &mut self.taken[index];
            own[index].set(weights[place].get());
            (taken.weight, taken.changes) = (network.weight(place), changes[index]);
        }
        if let (Some(shared), Some(own)) = (&agent.coherence, &self.replica.coherence) {
            let (shared, own) = (shared.pairs(), own.pairs());
            for ((own, taken), &place) in own.iter().zip(&mut self.taken).zip(places) {
                for sum in 0..2 {
                    let added = own[sum].get() - taken.coherence[sum];
                    taken.coherence[sum] = shared[place][sum].get() + added;
                    own[sum].set(taken.coherence[sum]);
                    if added != 0.0 {
                        shared[place][sum].set(taken.coherence[sum]);
                    }
                }
            }
        }
        self.moves = 0;
    }
}

impl Drop for Link<'_> {
    fn drop(&mut self) {
        self.exchange_in_turn();
    }
}
