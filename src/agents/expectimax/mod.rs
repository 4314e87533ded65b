//! Search over moves and new tiles.

mod batched;
mod downgrade;
mod tree;

use std::convert::identity;
use std::sync::{Arc, Mutex, PoisonError};

pub(crate) use batched::BatchedSearch;
use tree::{Choice, Evaluator, Tree};

use super::network::{Lookup, Network};
use super::{Agent, NTuple, Objective, Player, best, heuristic};
use crate::control::Control;
use crate::error::{Error, Result, check_probability};
use crate::fork;
use crate::game2048::board::exponent_of;
use crate::game2048::{Moves, Rules, Size, with_capacity};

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
    /// A position with this tile or a larger one is searched as a like one with smaller tiles: those
    /// above the largest missing tile are halved, as often as needed. The values are that position's.
    pub downgrade: Option<i64>,
}

impl Search {
    /// The deepest search.
    pub const MAX_DEPTH: u8 = 32;

    fn check(&self) -> Result<()> {
        check_probability("cutoff", self.cutoff)?;
        if let Some(depth) = self.depth
            && !(1..=Search::MAX_DEPTH).contains(&depth)
        {
            return Err(Error::must_be(
                "depth",
                format!("from 1 to {}", Search::MAX_DEPTH),
                depth,
            ));
        }
        self.seconds.map(super::duration).transpose()?;
        self.downgrade_exponent().map(drop)
    }

    fn downgrade_exponent(&self) -> Result<Option<u8>> {
        let exponent = |tile| {
            exponent_of(tile)
                .filter(|&exponent| exponent > 0)
                .ok_or_else(|| Error::must_be("downgrade", "a tile, such as 32768", tile))
        };
        self.downgrade.map(exponent).transpose()
    }
}

impl Default for Search {
    fn default() -> Self {
        Self {
            depth: None,
            seconds: None,
            cutoff: 2e-3,
            downgrade: None,
        }
    }
}

/// Plays the move with the best expected value.
pub struct Expectimax {
    search: Search,
    objective: Objective,
    value: Option<Arc<NTuple>>,
    /// The built-in evaluation, for the size that was last played.
    built_in: Mutex<Option<Arc<Network>>>,
}

impl Expectimax {
    /// Over the values of a trained agent, or else over an evaluation that needs no training.
    pub fn new(search: Search, value: Option<Arc<NTuple>>) -> Result<Self> {
        search.check()?;
        Ok(Self {
            search,
            objective: Objective::SCORE,
            value,
            built_in: Mutex::new(None),
        })
    }

    pub(crate) fn maximising(self, objective: Objective) -> Self {
        Self { objective, ..self }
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
        searcher(
            self.network(size)?,
            (self.search, &self.objective),
            rules,
            control,
        )
    }
}

/// A player that searches over `network`'s values.
pub fn searcher<'a>(
    network: Arc<Network>,
    settings: (Search, &'a Objective),
    rules: Rules,
    control: &'a Control,
) -> Result<Box<dyn Player + 'a>> {
    let size = network.size;
    let evaluator = Lookups {
        lookups: network.lookups(),
        network,
        losses: Losses::default(),
        answer: [0.0; 4],
    };
    with_capacity!(size, N => Ok(Box::new(Tree::<N, _>::new(evaluator, (size, rules), settings, control)?)))
}

/// Values afterstates at once, from an n-tuple network's tables.
struct Lookups {
    network: Arc<Network>,
    lookups: [Lookup; 4],
    losses: Losses,
    answer: [f64; 4],
}

/// What a lost game is worth in one search.
///
/// That is 0, unless the network rates a position below 0: the search would then steer into a loss.
/// So it walks again, with a loss worth twice the lowest rating. To raise the ratings to 0 instead
/// would lose their order just where the game is in danger.
#[derive(Default)]
struct Losses {
    worth: f64,
    /// The walk has come to a lost game.
    met: bool,
    /// The least worth of a position that has a move, or 0 if that is less.
    lowest: f64,
}

impl<const N: usize> Evaluator<N> for Lookups {
    type Value = f64;

    fn begin(&mut self) {
        self.losses = Losses::default();
    }

    fn reconsider(&mut self) -> bool {
        let Losses { worth, met, lowest } = self.losses;
        self.losses.worth = 2.0 * lowest;
        met && lowest < 0.0 && worth == 0.0
    }

    #[inline(always)]
    fn leaves(&mut self, moves: &Moves<N>) -> [f64; 4] {
        self.network.afterstate_values(moves, &mut self.lookups)
    }

    fn new_sum(&mut self, _: usize) -> f64 {
        0.0
    }

    #[inline(always)]
    fn add(&mut self, sum: &mut f64, share: f64, choice: Choice<f64>) {
        let (worths, losses) = (choice.worths(identity), &mut self.losses);
        let mut worth = worths[best(&worths)];
        if worth == f64::NEG_INFINITY {
            (worth, losses.met) = (losses.worth, true);
        } else if worth < losses.lowest {
            losses.lowest = worth;
        }
        *sum += share * worth;
    }

    fn keep(&mut self, sum: f64, _: usize) -> f64 {
        sum
    }

    fn answer(&mut self, choice: Choice<f64>) {
        self.answer = choice.worths(identity);
    }
}

impl<const N: usize> Player for Tree<'_, N, Lookups> {
    fn action_values(&mut self, exponents: &[u8]) -> Result<[f64; 4]> {
        self.search(exponents)?;
        let mut values = self.evaluator.answer;
        self.correct(exponents, &mut values);
        Ok(values)
    }
}
