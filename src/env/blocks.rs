//! A batch's games, in blocks as wide as its back end.

use std::any::Any;

use super::block::{Aligned, UNSEEDED};
use super::{Block, Game, Outcome, Progress, Referee, Reset};
use crate::rng::{Purpose, Stream, Streams};
use crate::simd::{NARROW, Simd, WIDE, bit};

#[derive(Clone)]
pub struct Blocks<G: Game, const L: usize> {
    pub games: Vec<Aligned<Block<G, L>>>,
    /// The streams behind `sample_actions`.
    pub samplers: Vec<Streams<L>>,
}

impl<G: Game, const L: usize> Blocks<G, L> {
    fn blank(game: &G, games: usize) -> Self {
        let count = games.div_ceil(L);
        Self {
            games: (0..count).map(|_| Aligned(Block::blank(game))).collect(),
            samplers: vec![Streams::UNSEEDED; count],
        }
    }

    fn bytes(&self, game: &G) -> u64 {
        let each =
            size_of::<Aligned<Block<G, L>>>() + size_of::<Streams<L>>() + game.heap_bytes::<L>();
        self.games.len() as u64 * each as u64
    }

    /// A game's block and its lane there.
    #[inline(always)]
    fn locate(&self, game: usize) -> (usize, usize) {
        (game / L, game % L)
    }
}

/// [`Blocks`] of either width. Its methods take a game's index in the batch.
#[derive(Clone)]
pub enum AnyBlocks<G: Game> {
    Narrow(Blocks<G, NARROW>),
    Wide(Blocks<G, WIDE>),
}

macro_rules! either_width {
    ($any:expr, $blocks:ident => $body:expr) => {
        match $any {
            AnyBlocks::Narrow($blocks) => $body,
            AnyBlocks::Wide($blocks) => $body,
        }
    };
}

const MISMATCH: &str = "the blocks are as wide as the back end";

impl<G: Game> AnyBlocks<G> {
    pub fn blank(game: &G, games: usize, lanes: usize) -> Self {
        match lanes {
            NARROW => Self::Narrow(Blocks::blank(game, games)),
            _ => Self::Wide(Blocks::blank(game, games)),
        }
    }

    /// The blocks, for the back end whose width they have.
    #[inline(always)]
    pub fn on<S: Simd<L>, const L: usize>(&self, _: S) -> &Blocks<G, L> {
        either_width!(self, blocks => (blocks as &dyn Any).downcast_ref()).expect(MISMATCH)
    }

    #[inline(always)]
    pub fn on_mut<S: Simd<L>, const L: usize>(&mut self, _: S) -> &mut Blocks<G, L> {
        either_width!(self, blocks => (blocks as &mut dyn Any).downcast_mut()).expect(MISMATCH)
    }

    pub fn bytes(&self, game: &G) -> u64 {
        either_width!(self, blocks => blocks.bytes(game))
    }

    /// A game's board, progress and sampling stream.
    pub fn get(&self, rules: &G, game: usize) -> (G::Board, Progress, Stream) {
        either_width!(self, blocks => {
            let (index, lane) = blocks.locate(game);
            let block = &blocks.games[index];
            (rules.board(&block.boards, lane), block.progress(lane), blocks.samplers[index].get(lane))
        })
    }

    #[inline]
    pub fn score(&self, game: usize) -> i64 {
        either_width!(self, blocks => {
            let (index, lane) = blocks.locate(game);
            blocks.games[index].scores[lane]
        })
    }

    #[inline]
    pub fn is_from_start_board(&self, game: usize) -> bool {
        either_width!(self, blocks => {
            let (index, lane) = blocks.locate(game);
            bit(blocks.games[index].from_start_board, lane)
        })
    }

    #[inline]
    pub fn start_board_index(&self, game: usize) -> Option<u32> {
        either_width!(self, blocks => {
            let (index, lane) = blocks.locate(game);
            blocks.games[index].start_board_index(lane)
        })
    }

    #[inline]
    pub fn task(&self, rules: &G, game: usize) -> G::Task {
        either_width!(self, blocks => {
            let (index, lane) = blocks.locate(game);
            rules.task_in(&blocks.games[index].boards, lane)
        })
    }

    pub fn set_task(&mut self, rules: &G, game: usize, task: G::Task) {
        either_width!(self, blocks => {
            let (index, lane) = blocks.locate(game);
            rules.set_task(&mut blocks.games[index].boards, lane, task);
        });
    }

    pub fn choose(&mut self, rules: &G, games: &[u32], outcomes: &[Outcome]) {
        either_width!(self, blocks => for (&game, &outcome) in games.iter().zip(outcomes) {
            let (index, lane) = blocks.locate(game as usize);
            rules.choose(&mut blocks.games[index].boards, lane, outcome);
        });
    }

    pub fn is_unseeded(&self, game: usize) -> bool {
        either_width!(self, blocks => {
            let (index, lane) = blocks.locate(game);
            blocks.games[index].is_unseeded(lane)
        })
    }

    /// Each game goes on, and draws a new seed when it is next reset.
    pub fn forget_seeds(&mut self) {
        either_width!(self, blocks => {
            for block in &mut blocks.games {
                block.episodes.fill(UNSEEDED);
            }
        });
    }

    /// Puts a game in. Its legal moves are then stale.
    pub fn place(
        &mut self,
        referee: &Referee<G>,
        game: usize,
        board: &G::Board,
        progress: Progress,
    ) {
        either_width!(self, blocks => {
            let (index, lane) = blocks.locate(game);
            referee.place(&mut blocks.games[index], lane, board, progress);
        });
    }

    pub fn set_sampler(&mut self, game: usize, sampler: Stream) {
        either_width!(self, blocks => {
            let (index, lane) = blocks.locate(game);
            blocks.samplers[index].set(lane, sampler);
        });
    }

    /// Restarts a game, and gives its block's index. Its legal moves are then stale.
    pub fn reset(&mut self, referee: &Referee<G>, game: usize, reset: &Reset<G::Board>) -> usize {
        if let Some(seed) = reset.seed {
            self.set_sampler(game, Stream::new(seed, Purpose::SampledActions, 0));
        }
        either_width!(self, blocks => {
            let (index, lane) = blocks.locate(game);
            referee.reset(&mut blocks.games[index], lane, reset);
            index
        })
    }
}
