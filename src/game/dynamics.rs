//! 2048 as a [`Game`]: the kernel's parts, put in order.

use super::board::{MAX_INPUT_EXPONENT, value_of};
use super::kernel::{self, Overflow, Tally};
use super::size::specialise;
use super::{Action, Board, Settings, View};
use crate::batch::{Block, Game, Real, Referee};
use crate::error::{Error, Result};
use crate::rng::{Chance, Stream, choose_small};
use crate::simd::{Lanes, Plane, Planes, Simd, fill};

/// Settings that have been checked, with what the kernel needs of them.
#[derive(Clone)]
pub struct Dynamics {
    pub settings: Settings,
    four: Chance,
}

#[derive(Clone)]
pub struct Boards<const L: usize> {
    /// Each lane's set of legal moves.
    pub legal: Plane<L>,
    /// The exponents, a plane for each cell.
    cells: Planes<L>,
}

impl Dynamics {
    pub fn referee(settings: Settings) -> Result<Referee<Self>> {
        settings.check()?;
        let (limits, four) = (
            settings.limits(),
            Chance::new(settings.rules.four_probability),
        );
        Referee::new(Self { settings, four }, limits)
    }
}

impl Game for Dynamics {
    type Action = Action;
    type Board = Board;
    type Boards<const L: usize> = Boards<L>;
    type View<'a> = View<'a>;

    fn cells(&self) -> usize {
        self.settings.size.cells()
    }

    fn blank<const L: usize>(&self) -> Boards<L> {
        Boards {
            legal: [0; L],
            cells: Planes::zeroed(self.cells()),
        }
    }

    fn heap_bytes<const L: usize>(&self) -> usize {
        Planes::<L>::heap_bytes(self.cells())
    }

    fn check_fits(&self, board: &Board) -> Result<()> {
        if board.size() != self.settings.size {
            return Err(Error::must_be(
                "the board",
                self.settings.size,
                board.size(),
            ));
        }
        Ok(())
    }

    fn check_playable(&self, board: &Board) -> Result<()> {
        if !board.has_legal_move() {
            return Err(Error::Invalid("the board has no legal move".into()));
        }
        let Settings {
            target,
            stop_at_target,
            ..
        } = self.settings;
        if stop_at_target && board.max_tile() >= target {
            let allowed = format!("below the target, {target}, under stop_at_target");
            return Err(Error::must_be(
                "the largest tile",
                allowed,
                board.max_tile(),
            ));
        }
        Ok(())
    }

    fn check_start(&self, board: &Board) -> Result<()> {
        self.check_fits(board)?;
        board.check_sum_below(MAX_INPUT_EXPONENT)?;
        self.check_playable(board)
    }

    fn board<const L: usize>(&self, boards: &Boards<L>, lane: usize) -> Board {
        let exponents = boards.cells.get().iter().map(|plane| plane[lane]);
        Board::unchecked(self.settings.size, exponents.collect())
    }

    fn place<const L: usize>(&self, boards: &mut Boards<L>, lane: usize, board: &Board) {
        for (plane, &exponent) in boards.cells.get_mut().iter_mut().zip(board.exponents()) {
            plane[lane] = exponent;
        }
    }

    #[inline(always)]
    fn deal<const L: usize>(&self, boards: &mut Boards<L>, lane: usize, stream: &mut Stream) {
        let (size, cells) = (self.settings.size, boards.cells.get_mut());
        match self.settings.rules.start_tiles {
            // Spelled out, the usual deal unrolls.
            2 => {
                specialise!(size => kernel::deal(&mut cells[..size.cells()], lane, 2, self.four, stream))
            }
            tiles => kernel::deal(cells, lane, tiles, self.four, stream),
        }
    }

    #[inline(always)]
    fn survey<S: Simd<L>, const L: usize>(&self, simd: S, boards: &mut Boards<L>) {
        let (size, cells) = (self.settings.size, boards.cells.get());
        let legal = specialise!(size => kernel::legal_moves(simd, size, &cells[..size.cells()]));
        boards.legal = legal.plane();
    }

    #[inline(always)]
    fn allows<S: Simd<L>, const L: usize>(
        &self,
        simd: S,
        boards: &Boards<L>,
        actions: &[Action; L],
    ) -> S::Lanes {
        kernel::allows(
            simd,
            simd.load(&boards.legal),
            kernel::load_actions(simd, actions),
        )
    }

    #[inline(always)]
    fn sample<const L: usize>(&self, boards: &Boards<L>, draws: &[u32; L]) -> [Action; L] {
        let mut actions = [Action::Up; L];
        for lane in 0..L {
            // How many moves are legal, up to and including each one.
            let legal = boards.legal[lane];
            let up = legal & 1;
            let right = up + (legal >> 1 & 1);
            let down = right + (legal >> 2 & 1);
            let all = down + (legal >> 3);
            let rank = choose_small(draws[lane], all.into()).0 as u8;
            let number = u8::from(rank >= up) + u8::from(rank >= right) + u8::from(rank >= down);
            actions[lane] = Action::wrapping(if all == 0 { 0 } else { number });
        }
        actions
    }

    #[inline(always)]
    fn play<R: Real, S: Simd<L>, const L: usize>(
        &self,
        simd: S,
        block: &mut Block<Self, L>,
        actions: &[Action; L],
        moving: S::Lanes,
    ) -> (S::Lanes, [R; L]) {
        let (size, cells) = (self.settings.size, block.boards.cells.get_mut());
        if L == 1 && moving.bits() == 0 {
            // A single game is never stepped when it is over, or unsurveyed.
            return (simd.splat(0), [R::nearest(0.0); L]);
        }
        let actions = kernel::load_actions(simd, actions);
        let draws = block.streams.draw(&moving.spill());
        let mut overflow = Overflow::default();
        let mut tally = Tally::new(simd, &self.settings.reward, &mut overflow);
        let legal = specialise!(size => {
            let cells = &mut cells[..size.cells()];
            kernel::slide(simd, size, cells, actions, moving, &mut tally);
            kernel::spawn(simd, cells, &draws, self.four, moving);
            kernel::legal_moves(simd, size, cells)
        });
        block.boards.legal = legal.plane();

        let mut over = legal.equals(simd.splat(0));
        if self.settings.stop_at_target {
            let below_target = simd.splat(self.settings.target.ilog2() as u8 - 1);
            over = over | kernel::max_exponents(simd, cells).exceeds(below_target);
        }
        (over, tally.finish(moving, &mut block.scores))
    }

    fn fits(&self, view: &View, games: usize) -> bool {
        view.fits(self.settings.size, games)
    }

    #[inline(always)]
    fn take<'a>(&self, view: &mut Self::View<'a>, games: usize) -> Self::View<'a> {
        view.take(self.settings.size, games)
    }

    #[inline(always)]
    fn show<S: Simd<L>, const L: usize>(&self, simd: S, block: &Block<Self, L>, view: View) {
        let (size, cells) = (self.settings.size, block.boards.cells.get());
        let max_exponents = specialise!(size => {
            simd.unpack(&cells[..size.cells()], view.exponents);
            kernel::max_exponents(simd, &cells[..size.cells()]).spill()
        });
        let illegal = simd.mask(block.illegal).plane();
        kernel::write_masks(&block.boards.legal, view.action_masks);
        fill::<_, L>(view.scores, |lane| block.scores[lane]);
        fill::<_, L>(view.max_tiles, |lane| value_of(max_exponents[lane]));
        fill::<_, L>(view.illegal, |lane| illegal[lane] != 0);
    }
}
