//! The walk over moves and new tiles. An [`Evaluator`] does its arithmetic.

use std::time::{Duration, Instant};

use foldhash::HashMap;

use super::downgrade::downgrade;
use super::{Objective, Search};
use crate::agents::certainties::{equalise_mirrors, put_losses_last};
use crate::agents::{duration, position};
use crate::control::Control;
use crate::error::Result;
use crate::game2048::{Mover, Moves, Rules, Size, add_tile};

/// The transposition table takes no more afterstates once they fill this many bytes.
const TABLE_BYTES: usize = 1 << 26;

/// The four moves from a position. Each is worth its reward, plus `discount` times its future.
#[derive(Clone, Copy)]
pub struct Choice<V> {
    /// −∞ for an illegal move.
    pub rewards: [f64; 4],
    pub discount: f64,
    pub futures: [V; 4],
}

impl<V: Copy> Choice<V> {
    #[inline(always)]
    pub fn worths(&self, number: impl Fn(V) -> f64) -> [f64; 4] {
        std::array::from_fn(|action| {
            self.rewards[action] + self.discount * number(self.futures[action])
        })
    }
}

/// Values the last afterstates, and averages upwards from them.
///
/// The walk never looks at a value. So a `Value` can be a number, or the place where one will be
/// once a whole batch of afterstates has been valued.
pub trait Evaluator<const N: usize> {
    /// The default stands for an illegal move's future, and must be finite.
    type Value: Copy + Default;

    /// A search to one depth begins.
    fn begin(&mut self) {}
    /// Whether the walk that has just ended must be made again.
    fn reconsider(&mut self) -> bool {
        false
    }
    /// The values of the legal moves' afterstates.
    fn leaves(&mut self, moves: &Moves<N>) -> [Self::Value; 4];
    /// A sum at 0. An earlier sum with the same `slot` is no longer needed.
    fn new_sum(&mut self, slot: usize) -> Self::Value;
    /// Adds `share` times the worth of the best move.
    fn add(&mut self, sum: &mut Self::Value, share: f64, choice: Choice<Self::Value>);
    /// A finished sum, as the transposition table's entry with this `index`.
    fn keep(&mut self, sum: Self::Value, index: usize) -> Self::Value;
    /// Takes the moves at the root. A deeper search of it may give others later.
    fn answer(&mut self, choice: Choice<Self::Value>);
}

pub struct Tree<'a, const N: usize, E: Evaluator<N>> {
    pub evaluator: E,
    size: Size,
    search: Search,
    budget: Option<Duration>,
    /// Positions are downgraded from this exponent on.
    downgrade: Option<u8>,
    objective: &'a Objective,
    mover: Mover<N>,
    control: &'a Control,
    /// The sums of afterstates, by the depth below them.
    table: HashMap<([u8; N], u8), E::Value>,
    state: State,
}

/// How the search of one position stands.
#[derive(Default)]
struct State {
    deadline: Option<Instant>,
    positions: u64,
    /// Some line was ended by the depth alone, so a deeper search would see more.
    reached_depth: bool,
    /// Time is up, and the values being worked out mean nothing.
    abandoned: bool,
}

impl<'a, const N: usize, E: Evaluator<N>> Tree<'a, N, E> {
    pub fn new(
        evaluator: E,
        (size, rules): (Size, Rules),
        (search, objective): (Search, &'a Objective),
        control: &'a Control,
    ) -> Result<Self> {
        Ok(Self {
            evaluator,
            size,
            search,
            budget: search.seconds.map(duration).transpose()?,
            downgrade: search.downgrade_exponent()?,
            objective,
            mover: Mover::new(size, rules)?,
            control,
            table: HashMap::default(),
            state: State::default(),
        })
    }

    /// Gives the evaluator its answer for this position: that of the deepest search that finishes.
    pub fn search(&mut self, exponents: &[u8]) -> Result<()> {
        let (mut board, deadline) = (
            position(self.size, exponents),
            self.budget.map(|it| Instant::now() + it),
        );
        if let Some(limit) = self.downgrade {
            downgrade(&mut board, limit);
        }
        self.state = State {
            deadline,
            ..State::default()
        };
        let (depths, effort) = match (self.search.depth, self.budget) {
            (Some(depth), None) => (depth..=depth, u64::MAX),
            (depth, Some(_)) => (1..=depth.unwrap_or(Search::MAX_DEPTH), u64::MAX),
            (None, None) => (1..=Search::MAX_DEPTH, own_effort(exponents)),
        };
        for depth in depths {
            let choice = self.root_choice(&board, depth);
            if self.state.abandoned {
                break;
            }
            self.evaluator.answer(choice);
            if self.state.positions >= effort || !std::mem::take(&mut self.state.reached_depth) {
                break;
            }
        }
        self.control.check()
    }

    /// Holds the values that a search gave for this position to what is certain there. It looks at
    /// the real tiles, since downgraded ones may merge where those do not.
    pub fn correct(&self, exponents: &[u8], values: &mut [f64; 4]) {
        let board = position(self.size, exponents);
        // A network is symmetric, but deeper values depend on the order of the walk.
        if self.search.depth != Some(1) {
            let moves = self.mover.moves(&board);
            equalise_mirrors(self.size, &moves, values, |first, _| first);
        }
        let rewards = |moves: &Moves<N>| self.objective.rewards(&board, moves);
        put_losses_last((&self.mover, self.size), &board, rewards, values);
    }

    #[inline(always)]
    fn root_choice(&mut self, board: &[u8; N], depth: u8) -> Choice<E::Value> {
        let positions = self.state.positions;
        self.evaluator.begin();
        loop {
            // What an earlier walk left would make this one depend on the order of the calls.
            self.table.clear();
            let choice = self.choice(board, depth, 1.0);
            if self.state.abandoned || !self.evaluator.reconsider() {
                return choice;
            }
            self.state.positions = positions;
        }
    }

    #[inline(always)]
    fn choice(&mut self, board: &[u8; N], depth: u8, probability: f64) -> Choice<E::Value> {
        self.state.positions += 1;
        let moves = self.mover.moves(board);
        let rewards = self.objective.rewards(board, &moves);
        if depth == 1 || probability < self.search.cutoff {
            self.state.reached_depth |= probability >= self.search.cutoff;
            return Choice {
                rewards,
                discount: 1.0,
                futures: self.evaluator.leaves(&moves),
            };
        }
        let mut futures = [E::Value::default(); 4];
        for action in (0..4).filter(|&action| moves.legal[action]) {
            futures[action] = self.mean_worth(&moves.after[action], action, depth - 1, probability);
        }
        Choice {
            rewards,
            discount: self.objective.discount,
            futures,
        }
    }

    /// The mean, over the new tiles, of the best move's worth.
    fn mean_worth(
        &mut self,
        after: &[u8; N],
        action: usize,
        depth: u8,
        probability: f64,
    ) -> E::Value {
        if let Some(&value) = self.table.get(&(*after, depth)) {
            return value;
        }
        let mut sum = self.evaluator.new_sum(4 * usize::from(depth) + action);
        let mut board = [0; N];
        for (cell, tile, share) in self.mover.outcomes(after) {
            if self.should_abandon() {
                return sum;
            }
            add_tile(after, cell, tile, &mut board);
            let choice = self.choice(&board, depth, probability * share);
            self.evaluator.add(&mut sum, share, choice);
        }
        if self.table.len() < TABLE_BYTES / (N + 16) {
            sum = self.evaluator.keep(sum, self.table.len());
            self.table.insert((*after, depth), sum);
        }
        sum
    }

    #[inline(always)]
    fn should_abandon(&mut self) -> bool {
        // On a small board the clock costs as much as a position. On a large one, a single
        // afterstate has hundreds of outcomes, and each takes a thousand times as long.
        let (state, positions_per_check) = (&mut self.state, (256 / N as u64).pow(2));
        if state.positions.is_multiple_of(positions_per_check) {
            state.abandoned |= self.control.check().is_err()
                || state.deadline.is_some_and(|end| Instant::now() >= end);
        }
        state.abandoned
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
