//! Random playouts, a block of them at a time.
//!
//! Each lane has streams of its own, so the block is [`NARROW`] on every back end: another width
//! would give other playouts for the same seed.

use super::certainties::{equalise_mirrors, put_losses_last};
use super::{Agent, Player, move_values, position};
use crate::control::Control;
use crate::env::{Aligned, Block, Game};
use crate::error::{Error, Result};
use crate::game2048::{Action, Board, Dynamics, Mover, Moves, Rules, Settings, Size};
use crate::rng::{Purpose, Stream, Streams};
use crate::simd::{Backend, Lanes, Mask, NARROW, Simd, dispatch_narrow, first_lanes, lanes_of};

/// Values each move by the mean score of random games that begin with it.
#[derive(Clone, Copy, Debug)]
pub struct MonteCarlo {
    playouts: u32,
    horizon: u32,
}

impl MonteCarlo {
    /// With this many `playouts` for each move, each cut off after `horizon` moves.
    pub fn new(playouts: u32, horizon: u32) -> Result<Self> {
        for (name, count) in [("playouts", playouts), ("horizon", horizon)] {
            if count == 0 {
                return Err(Error::must_be(name, "at least 1", 0));
            }
        }
        Ok(Self { playouts, horizon })
    }
}

impl Agent for MonteCarlo {
    fn player<'a>(
        &'a self,
        size: Size,
        rules: Rules,
        control: &'a Control,
    ) -> Result<Box<dyn Player + 'a>> {
        rules.check_no_combo("MonteCarlo")?;
        let game = Dynamics::referee(Settings {
            size,
            rules,
            ..Settings::default()
        })?
        .game;
        let mut player = Playouts {
            agent: *self,
            mover: Mover::new(size, rules)?,
            block: Aligned(Block::blank(&game)),
            samplers: Streams::UNSEEDED,
            backend: Backend::selected()?,
            game,
            control,
        };
        player.seed(0);
        Ok(Box::new(player))
    }
}

struct Playouts<'a> {
    agent: MonteCarlo,
    /// It makes only the first moves, so one capacity serves every size.
    mover: Mover<256>,
    game: Dynamics,
    block: Aligned<Block<Dynamics, NARROW>>,
    samplers: Streams<NARROW>,
    backend: Backend,
    control: &'a Control,
}

impl Player for Playouts<'_> {
    fn seed(&mut self, seed: u64) {
        for lane in 0..NARROW {
            let stream = |index| Stream::new(seed, Purpose::Agent, index as u64);
            self.block.streams.set(lane, stream(2 * lane));
            self.samplers.set(lane, stream(2 * lane + 1));
        }
    }

    fn action_values(&mut self, exponents: &[u8]) -> Result<[f64; 4]> {
        let size = self.game.settings().size;
        let cells = position(size, exponents);
        let moves = self.mover.moves(&cells);
        let mut totals = move_values(&moves, |_| 0.0).map(|points| points.min(0.0));
        let board = Board::unchecked(size, exponents.into());
        dispatch_narrow!(self.backend, simd => self.play_out(simd, &board, &mut totals))?;
        let mut values = totals.map(|total| total / f64::from(self.agent.playouts));
        // The higher of two samples would be too high.
        equalise_mirrors(size, &moves, &mut values, |first, _| first);
        let points = |moves: &Moves<256>| moves.points.map(f64::from);
        put_losses_last((&self.mover, size), &cells, points, &mut values);
        Ok(values)
    }
}

impl Playouts<'_> {
    /// Adds the playouts' scores to the finite `totals`. A lane takes the next playout as soon
    /// as its last one ends.
    #[inline(always)]
    fn play_out<S: Simd<NARROW>>(
        &mut self,
        simd: S,
        board: &Board,
        totals: &mut [f64; 4],
    ) -> Result<()> {
        let (MonteCarlo { playouts, horizon }, block) = (self.agent, &mut self.block);
        let legal = totals.map(f64::is_finite);
        let legal = Action::ALL
            .into_iter()
            .filter(|&action| legal[action as usize]);
        let mut waiting = legal.flat_map(|action| std::iter::repeat_n(action, playouts as usize));
        let (mut firsts, mut moves_left) = ([Action::Up; NARROW], [0u32; NARROW]);
        let mut playing = 0;
        loop {
            self.control.check()?;
            let mut actions = self
                .game
                .sample(simd, &block.boards, self.samplers.draw(simd));
            for (lane, first) in lanes_of(first_lanes(NARROW) & !playing).zip(&mut waiting) {
                self.game.place(&mut block.boards, lane, board);
                (actions[lane], firsts[lane]) = (first, first);
                (block.scores[lane], moves_left[lane]) = (0, horizon);
                playing |= 1 << lane;
            }
            if playing == 0 {
                return Ok(());
            }
            let (over, _) = self
                .game
                .play::<f32, _, _>(simd, block, &actions, simd.mask(playing));
            let mut cut_off = [0; NARROW];
            for lane in 0..NARROW {
                moves_left[lane] = moves_left[lane].wrapping_sub(1);
                cut_off[lane] = u8::from(moves_left[lane] == 0);
            }
            let cut_off = simd.load(&cut_off).exceeds(simd.splat(0));
            for lane in lanes_of((over | cut_off).bits() & playing) {
                totals[firsts[lane] as usize] += block.scores[lane] as f64;
                playing ^= 1 << lane;
            }
        }
    }
}
