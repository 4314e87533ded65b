//! Curricula: episodes that start from given positions.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, check_probability};
use crate::rng::{Chance, Purpose, Stream, choose};

/// Positions that a share of new episodes starts from.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Curriculum<Board> {
    /// The positions, which are equally likely.
    pub boards: Vec<Board>,
    /// The share of episodes.
    pub probability: f64,
}

/// A curriculum whose positions may have weights, as saves hold it.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StartBoards<Board> {
    pub boards: Vec<Board>,
    probability: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    weights: Option<Vec<f64>>,
    /// The sum of the weights up to and with each, as a share of all.
    #[serde(skip)]
    shares: Vec<f64>,
    /// As [`Game::furthest`](super::Game::furthest) gives it.
    #[serde(skip)]
    pub(super) furthest: usize,
}

impl<Board> From<Curriculum<Board>> for StartBoards<Board> {
    fn from(
        Curriculum {
            boards,
            probability,
        }: Curriculum<Board>,
    ) -> Self {
        Self::new(boards, probability, None)
    }
}

impl<Board> StartBoards<Board> {
    pub fn new(boards: Vec<Board>, probability: f64, weights: Option<Vec<f64>>) -> Self {
        Self {
            boards,
            probability,
            weights,
            shares: Vec::new(),
            furthest: 0,
        }
    }

    /// Checks all but the boards themselves, and makes it ready for [`Self::pick`].
    pub(super) fn prepared(mut self, furthest: fn(&[Board]) -> usize) -> Result<Self> {
        check_probability("probability", self.probability)?;
        if self.boards.is_empty() {
            return Err(Error::must_be("boards", "at least one position", "none"));
        }
        self.furthest = furthest(&self.boards);
        let Some(weights) = &self.weights else {
            return Ok(self);
        };
        if weights.len() != self.boards.len() {
            let allowed = format!("one for each of the {} boards", self.boards.len());
            return Err(Error::must_be("weights", allowed, weights.len()));
        }
        let mut total = 0.0;
        for (index, &weight) in weights.iter().enumerate() {
            if !(0.0..f64::INFINITY).contains(&weight) {
                return Err(Error::must_be(
                    format!("weights[{index}]"),
                    "finite and at least 0",
                    weight,
                ));
            }
            total += weight;
            self.shares.push(total);
        }
        if total == 0.0 || total.is_infinite() {
            return Err(Error::must_be(
                "the sum of weights",
                "finite and above 0",
                total,
            ));
        }
        self.shares.iter_mut().for_each(|share| *share /= total);
        Ok(self)
    }

    /// The index of the board that this episode starts from, if it starts from one.
    /// It draws from a stream of its own, so the other episodes are as without a curriculum.
    pub(super) fn pick(&self, seed: u64, episode: u64) -> Option<u32> {
        let mut stream = Stream::new(seed, Purpose::Curriculum, episode);
        if !Chance::new(self.probability).happens(stream.draw()) {
            return None;
        }
        let draw = stream.draw();
        Some(match self.weights {
            None => choose(draw, self.boards.len() as u32).0,
            Some(_) => {
                let point = f64::from(draw) / 2f64.powi(32);
                self.shares.partition_point(|&share| share <= point) as u32
            }
        })
    }
}
