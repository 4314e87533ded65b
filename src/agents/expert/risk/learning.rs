//! Trains the risk network by temporal differences, on short games from every stage.
//!
//! It takes one thread, so that every build gives the same weights.

use super::features::{Features, Ranks};
use super::network::{Question, RiskNetwork, risk};
use super::order::{disorder, risk_before};
use crate::agents::expert::board::{Cells, HOMES, classic_mover, safest};
use crate::agents::expert::cache::{Cache, Entry, Stored, Writer};
use crate::control::Control;
use crate::error::Result;
use crate::game2048::{Mover, Moves};
use crate::rng::{Purpose, Stream, choose};

/// The weights learn from this many moves at a time, which are then still in the CPU's cache.
const STRETCH: usize = 64;
const LAMBDA: f32 = 0.7;
/// The games take turns, so that each one's weights load while the others move.
const GAMES: usize = 4;
const MOVES_PER_REPORT: u64 = 1000;
/// Enough to build a 2048.
const GAME_MOVES: usize = 1200;
/// How many large tiles a game starts with. The tables play most positions that have five or six.
const START_TILES: [usize; 16] = [0, 1, 2, 2, 3, 3, 3, 3, 4, 4, 4, 4, 4, 5, 5, 6];

/// The network is stored after each round, so a longer schedule goes on from a shorter one.
#[derive(Clone, Copy)]
pub struct Schedule {
    pub hash_bits: u32,
    pub moves_per_round: u64,
    pub rounds: u64,
    /// This round's network stays in the cache, for a shorter schedule that ends there.
    pub kept_round: u64,
}

impl Schedule {
    fn entry(&self) -> Entry {
        Entry {
            name: format!("network-{}", self.rounds),
            recipe: format!("{} {}", self.hash_bits, self.moves_per_round),
        }
    }

    fn up_to(&self, rounds: u64) -> Self {
        Self { rounds, ..*self }
    }

    /// The trained network, if the cache has it intact.
    pub fn load(&self, cache: &Cache) -> Result<Option<RiskNetwork>> {
        let stored = cache.open_intact(&self.entry());
        (stored.map(|it| RiskNetwork::from_bytes(self.hash_bits, it.contents()))).transpose()
    }

    /// The rounds that [`Self::train`] will not have to play again.
    pub fn rounds_done(&self, cache: &Cache) -> u64 {
        self.latest(cache).map_or(0, |(rounds, _)| rounds)
    }

    /// The last stored round and its file, which stays readable if another builder removes it.
    fn latest(&self, cache: &Cache) -> Option<(u64, Stored)> {
        let open = |rounds| Some((rounds, cache.open_intact(&self.up_to(rounds).entry())?));
        (1..=self.rounds).rev().find_map(open)
    }

    /// Tells `done` the moves as it makes them.
    pub fn train(
        &self,
        writer: &Writer,
        control: &Control,
        done: impl Fn(u64),
    ) -> Result<RiskNetwork> {
        let (first, network) = match self.latest(writer.cache) {
            Some((rounds, it)) => (
                rounds,
                RiskNetwork::from_bytes(self.hash_bits, it.contents())?,
            ),
            None => (0, RiskNetwork::untrained(self.hash_bits)?),
        };
        let mover = classic_mover()?;
        for round in first..self.rounds {
            let mut stream = Stream::new(0, Purpose::Training, round);
            let mut games = [(); GAMES].map(|()| Game::start(&network, &mover, &mut stream));
            for _ in 0..self.moves_per_round.div_ceil(MOVES_PER_REPORT) {
                control.check()?;
                for turn in 0..MOVES_PER_REPORT as usize {
                    games[turn % GAMES].step(&network, &mover, &mut stream);
                }
                done(MOVES_PER_REPORT);
            }
            writer.write(&self.up_to(round + 1).entry(), &network.to_bytes())?;
            if round != self.kept_round {
                writer.remove(&self.up_to(round).entry());
            }
        }
        Ok(network)
    }
}

/// A game that waits for the network's answer about its moves.
struct Game {
    moves: Moves<16>,
    ranks: Ranks,
    question: Question,
    /// The afterstates that are still to be learned from, with their disorder.
    path: Vec<(Features, f32)>,
    played: usize,
}

impl Game {
    fn start(network: &RiskNetwork, mover: &Mover<16>, stream: &mut Stream) -> Self {
        let board = start_board(mover, stream);
        let mut game = Self {
            moves: mover.moves(&board),
            ranks: Ranks::of(&board),
            question: Question::default(),
            path: Vec::with_capacity(STRETCH),
            played: 0,
        };
        network.ask(&game.moves, &game.ranks, &mut game.question);
        game
    }

    /// Makes one move, or starts anew.
    fn step(&mut self, network: &RiskNetwork, mover: &Mover<16>, stream: &mut Stream) {
        let log_odds = network.answer(&self.question);
        let action = safest(&log_odds);
        let is_over = !self.moves.legal[action] || self.played == GAME_MOVES;
        if is_over || self.path.len() == STRETCH {
            learn(network, &self.path, risk(log_odds[action]));
            self.path.clear();
        }
        if is_over {
            *self = Self::start(network, mover, stream);
            return;
        }
        let (after, features) = (self.moves.after[action], self.question.features[action]);
        network.prepare_to_learn(&features);
        self.path.push((features, disorder(&after)));
        self.ranks = self.ranks.after(&self.moves, action);
        self.moves = mover.moves(&mover.spawn(after, stream));
        self.played += 1;
        network.ask(&self.moves, &self.ranks, &mut self.question);
    }
}

/// TD(λ), backwards from the risk that follows the path.
fn learn(network: &RiskNetwork, path: &[(Features, f32)], mut later: f32) {
    for (features, disorder) in path.iter().rev() {
        let target = risk_before(*disorder, later);
        let predicted = network.learn(features, target);
        later = predicted + LAMBDA * (target - predicted);
    }
}

/// Some of the tiles from 512 to 32768 at their homes, and two new ones.
fn start_board(mover: &Mover<16>, stream: &mut Stream) -> Cells {
    let mut draw = |count: usize| choose(stream.draw(), count as u32).0 as usize;
    let mut tiles: Vec<u8> = (9..16).rev().collect();
    let count = START_TILES[draw(START_TILES.len())];
    while tiles.len() > count {
        tiles.remove(draw(tiles.len()));
    }
    let mut board = [0; 16];
    for (cell, tile) in HOMES.into_iter().zip(tiles) {
        board[cell] = tile;
    }
    let board = mover.spawn(board, stream);
    mover.spawn(board, stream)
}
