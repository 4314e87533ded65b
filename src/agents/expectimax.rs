//! Search over moves and new tiles.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use foldhash::HashMap;

use super::network::{Lookup, Network};
use super::{Agent, Control, NTuple, Player, heuristic, move_values, position, position_value};
use crate::error::{Error, Result, check_probability};
use crate::fork;
use crate::game2048::{Mover, Rules, Size, with_capacity};

/// The transposition table takes no more positions once they fill this many bytes.
const TABLE_BYTES: usize = 1 << 26;

/// How far to search. With neither limit, it searches deeper where the board is crowded.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Search {
    /// The moves to look ahead, from 1 to [`Self::MAX_DEPTH`].
    pub depth: Option<u8>,
    /// Deepens for this long on each move. The results then depend on the machine.
    pub seconds: Option<f64>,
    /// A position less likely than this is looked at one move deep only.
    pub cutoff: f64,
}

impl Search {
    /// The deepest search.
    pub const MAX_DEPTH: u8 = 32;
}

impl Default for Search {
    fn default() -> Self {
        Self {
            depth: None,
            seconds: None,
            cutoff: 2e-3,
        }
    }
}

/// Plays the move with the best expected value.
pub struct Expectimax {
    search: Search,
    value: Option<Arc<NTuple>>,
    /// The built-in evaluation, for the size that was last played.
    built_in: Mutex<Option<Arc<Network>>>,
}

impl Expectimax {
    /// Over the values of a trained agent, or else over an evaluation that needs no training.
    pub fn new(search: Search, value: Option<Arc<NTuple>>) -> Result<Self> {
        check_probability("cutoff", search.cutoff)?;
        if let Some(depth) = search.depth
            && !(1..=Search::MAX_DEPTH).contains(&depth)
        {
            return Err(Error::must_be(
                "depth",
                format!("from 1 to {}", Search::MAX_DEPTH),
                depth,
            ));
        }
        search.seconds.map(super::duration).transpose()?;
        Ok(Self {
            search,
            value,
            built_in: Mutex::new(None),
        })
    }

    fn network(&self, size: Size) -> Result<Arc<Network>> {
        if let Some(agent) = &self.value {
            return agent.network_for(size);
        }
        let built_in = || self.built_in.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(network) = fork::postponed(|| built_in().clone()).filter(|it| it.size == size) {
            return Ok(network);
        }
        let network = Arc::new(heuristic::network(size)?);
        fork::postponed(|| *built_in() = Some(Arc::clone(&network)));
        Ok(network)
    }
}

impl Agent for Expectimax {
    fn player<'a>(
        &'a self,
        size: Size,
        rules: Rules,
        control: &'a Control,
    ) -> Result<Box<dyn Player + 'a>> {
        rules.check_no_combo("Expectimax")?;
        searcher(self.network(size)?, self.search, rules, control)
    }
}

/// A player that searches over `network`'s values.
pub fn searcher<'a>(
    network: Arc<Network>,
    search: Search,
    rules: Rules,
    control: &'a Control,
) -> Result<Box<dyn Player + 'a>> {
    with_capacity!(network.size, N => Ok(Box::new(Searcher::<N> {
        mover: Mover::new(network.size, rules)?,
        lookups: network.lookups(),
        table: HashMap::default(),
        budget: search.seconds.map(super::duration).transpose()?,
        network,
        search,
        control,
    })))
}

struct Searcher<'a, const N: usize> {
    mover: Mover<N>,
    network: Arc<Network>,
    search: Search,
    budget: Option<Duration>,
    control: &'a Control,
    lookups: [Lookup; 4],
    table: HashMap<([u8; N], u8), f64>,
}

impl<const N: usize> Player for Searcher<'_, N> {
    fn action_values(&mut self, exponents: &[u8]) -> Result<[f64; 4]> {
        let board = position(self.network.size, exponents);
        // What an earlier move left would make this one depend on the order of the calls.
        self.table.clear();
        let mut tree = Tree {
            mover: &self.mover,
            network: &self.network,
            control: self.control,
            lookups: &mut self.lookups,
            table: &mut self.table,
            cutoff: self.search.cutoff,
            deadline: self.budget.map(|budget| Instant::now() + budget),
            positions: 0,
            expanded: 0,
            reached_depth: false,
            abandoned: false,
        };
        let values = match (self.search.depth, self.budget) {
            (Some(depth), None) => tree.move_values(&board, depth, 1.0),
            (depth, Some(_)) => tree.deepen(&board, depth.unwrap_or(Search::MAX_DEPTH), u64::MAX),
            (None, None) => tree.deepen(&board, Search::MAX_DEPTH, own_effort(exponents)),
        };
        self.control.check().map(|()| values)
    }
}

/// With no limit given, the search deepens until it has looked at this many positions. Games are
/// lost where many different tiles crowd the board, so that is where the time goes.
fn own_effort(exponents: &[u8]) -> u64 {
    let kinds = exponents
        .iter()
        .fold(0u64, |kinds, &exponent| kinds | 1 << exponent);
    3u64.pow((kinds >> 1).count_ones().clamp(7, 11) - 1)
}

/// The search of one position.
struct Tree<'a, const N: usize> {
    mover: &'a Mover<N>,
    network: &'a Network,
    control: &'a Control,
    lookups: &'a mut [Lookup; 4],
    /// The values of afterstates, by the depth below them.
    table: &'a mut HashMap<([u8; N], u8), f64>,
    cutoff: f64,
    deadline: Option<Instant>,
    positions: u64,
    expanded: u64,
    /// Some line was ended by the depth alone, so a deeper search would see more.
    reached_depth: bool,
    /// Time is up, and the values being worked out mean nothing.
    abandoned: bool,
}

impl<const N: usize> Tree<'_, N> {
    /// The values of the deepest search that finishes.
    fn deepen(&mut self, board: &[u8; N], deepest: u8, effort: u64) -> [f64; 4] {
        let mut values = self.move_values(board, 1, 1.0);
        for depth in 2..=deepest {
            if self.positions >= effort || !std::mem::take(&mut self.reached_depth) {
                break;
            }
            self.table.clear();
            let deeper = self.move_values(board, depth, 1.0);
            if self.abandoned {
                break;
            }
            values = deeper;
        }
        values
    }

    fn move_values(&mut self, board: &[u8; N], depth: u8, probability: f64) -> [f64; 4] {
        self.positions += 1;
        let moves = self.mover.moves(board);
        if depth == 1 || probability < self.cutoff {
            self.reached_depth |= probability >= self.cutoff;
            return self.network.move_values(&moves, self.lookups);
        }
        move_values(&moves, |action| {
            self.afterstate_value(&moves.after[action], depth - 1, probability)
        })
    }

    fn afterstate_value(&mut self, after: &[u8; N], depth: u8, probability: f64) -> f64 {
        if let Some(&value) = self.table.get(&(*after, depth)) {
            return value;
        }
        if self.should_abandon() {
            return 0.0;
        }
        let outcomes = self.mover.outcomes(after).map(|(cell, tile, share)| {
            let mut board = *after;
            board[cell] = tile;
            share * position_value(&self.move_values(&board, depth, probability * share))
        });
        let value = outcomes.sum();
        if self.table.len() < TABLE_BYTES / (N + 16) {
            self.table.insert((*after, depth), value);
        }
        value
    }

    fn should_abandon(&mut self) -> bool {
        // The clock costs as much as a position.
        const EXPANSIONS_PER_CHECK: u64 = 16;
        self.expanded += 1;
        if self.expanded.is_multiple_of(EXPANSIONS_PER_CHECK) {
            self.abandoned |= self.control.check().is_err()
                || self.deadline.is_some_and(|end| Instant::now() >= end);
        }
        self.abandoned
    }
}
