//! 2048 as a [`Game`]: the kernel's parts, put in order.

use super::board::MAX_INPUT_EXPONENT;
use super::kernel::{self, Alone, Chosen, Scratch, Spawn, Tally};
use super::positions::check_outcome;
use super::task::Tasks;
use super::{Action, Board, Game2048, Positions, Rules, Settings, Size, Task, original};
use crate::env::{Block, Extras, Form, Formats, Game, Outcome, Presentation, Real, Referee, Shape};
use crate::error::{Error, Result};
use crate::rng::{Chance, Stream};
use crate::simd::{
    Backend, Lanes, Mask, NARROW, Plane, Planes, Simd, dispatch_narrow, fill, padded, write_front,
};
use crate::size::specialise;

/// Settings that have been checked, with what the kernel needs of them.
#[derive(Clone)]
pub struct Dynamics {
    settings: Settings,
    four: Chance,
    /// What [`Alone`] runs on, if it serves a single game of these settings.
    alone: Option<Backend>,
}

#[derive(Clone)]
#[repr(C)]
pub struct Boards<const L: usize> {
    /// Each lane's set of legal moves.
    legal: Plane<L>,
    /// The exponent of each lane's largest tile.
    largest: Plane<L>,
    streaks: Plane<L>,
    /// The exponents, a plane for each cell.
    cells: Planes<L>,
    /// None while every lane has the task of the settings.
    pub(super) tasks: Option<Box<Tasks<L>>>,
    /// For the next move only.
    chosen: Option<Box<Chosen<L>>>,
}

impl Dynamics {
    /// The move, its new tile, the legal moves and the points. Where `size`, `rules` and `chosen` are
    /// constants, it compiles to a kernel for them alone.
    #[inline(always)]
    fn advance<R: Real, S: Simd<L>, const L: usize>(
        &self,
        simd: S,
        (size, rules, chosen): (Size, &Rules, Option<&Chosen<L>>),
        block: &mut Block<Self, L>,
        actions: &[Action; L],
        moving: S::Mask,
    ) -> [R; L] {
        let Block {
            streams,
            boards,
            scores,
            ..
        } = block;
        // First, so that its long chain of products runs beside the slide.
        let draws = streams.peek(simd);
        let mut scratch = Scratch::new();
        let mut tally = Tally::new(simd, &self.settings.reward, rules.half_points, &mut scratch);
        let (cells, actions) = (
            &mut boards.cells.get_mut()[..size.cells()],
            kernel::load_actions(simd, actions),
        );
        kernel::slide(
            simd,
            size,
            cells,
            actions,
            moving,
            rules.chain_merges,
            &mut tally,
        );
        let (spawning, fours) = match rules.combo {
            Some(length) => {
                let merged = tally.largest().exceeds(simd.splat(0));
                kernel::advance_streaks(simd, &mut boards.streaks, length, moving, merged)
            }
            None => (moving, simd.mask(0)),
        };
        let chances = match &boards.tasks {
            Some(tasks) => simd.load_words(&tasks.fours),
            None => simd.splat_words(self.four.0),
        };
        // The choice is another long chain, and the streams and the points run beside it.
        let (spawn, made) = (Spawn::choose(simd, cells, draws, chances), tally.largest());
        streams.advance(simd, spawning);
        let rewards = tally.finish(moving, scores);
        let (mut placed, mut drawing) = (simd.splat(0), spawning);
        if let Some(chosen) = chosen {
            placed = chosen.place(simd, cells, spawning);
            drawing = spawning & placed.equals(simd.splat(0));
        }
        let tiles = placed | spawn.place(simd, cells, drawing, fours);
        boards.largest = simd.load(&boards.largest).max(made).max(tiles).plane();
        boards.legal = kernel::legal_moves(simd, size, cells).plane();
        rewards
    }

    /// [`Self::advance`] for a block of one lane, and a legal move. `simd` has that lane, and
    /// `by_cell` has one for each cell.
    #[inline(always)]
    fn advance_alone<R: Real, S: Simd<L>, const L: usize>(
        &self,
        simd: S,
        by_cell: impl Simd<NARROW>,
        block: &mut Block<Self, L>,
        action: Action,
    ) -> [R; L] {
        let (mut stream, mut scratch) = (block.streams.get(0), Scratch::new());
        let (draw, four) = (stream.draw(), self.four_in(&block.boards, 0));
        block.streams.set(0, stream);
        let mut tally = Tally::new(simd, &self.settings.reward, false, &mut scratch);
        let boards = &mut block.boards;
        let cells = boards.cells.get_mut().as_flattened_mut();
        let board = cells.first_chunk_mut().expect("the board is 4x4");
        let mut after = Alone::slide(
            by_cell,
            board,
            action,
            #[inline(always)]
            |made| tally.add(simd.splat(made)),
        );
        let tile = simd.splat(after.spawn(draw, four));
        (*board, boards.legal) = (after.board(), [after.legal_moves(); L]);
        boards.largest = simd
            .load(&boards.largest)
            .max(tally.largest())
            .max(tile)
            .plane();
        tally.finish(simd.mask(1), &mut block.scores)
    }

    #[inline(always)]
    fn four_in<const L: usize>(&self, boards: &Boards<L>, lane: usize) -> Chance {
        (boards.tasks.as_ref()).map_or(self.four, |tasks| Chance(tasks.fours[lane]))
    }
}

impl<const L: usize> Boards<L> {
    /// Puts a game into the first lanes for each of the `streaks`, from boards one after another.
    #[inline(always)]
    pub(super) fn load<S: Simd<L>>(&mut self, simd: S, size: Size, boards: &[u8], streaks: &[u8]) {
        kernel::load_boards(simd, size, boards, self.cells.get_mut());
        let mut largest = simd.splat(0);
        for plane in self.cells.get() {
            largest = largest.max(simd.load(plane));
        }
        self.largest = largest.plane();
        self.legal = kernel::find_legal_moves(simd, size, self.cells.get()).plane();
        self.streaks = padded(streaks);
    }

    /// Makes the next move illegal in the lanes whose number is no action's.
    #[inline(always)]
    pub(super) fn forbid_unknown(&mut self, numbers: &[u8]) {
        for (legal, &number) in self.legal.iter_mut().zip(numbers) {
            *legal = if number < 4 { *legal } else { 0 };
        }
    }

    pub(super) fn streaks(&self) -> &Plane<L> {
        &self.streaks
    }
}

impl Game for Dynamics {
    const FORMATS: Formats = Formats {
        game: "game2048/Game2048",
        batch: "game2048/VecGame2048",
        replay: "game2048/Replay",
    };

    type Settings = Settings;
    type Task = Task;
    type Action = Action;
    type Board = Board;
    type Boards<const L: usize> = Boards<L>;

    fn referee(settings: Settings) -> Result<Referee<Self>> {
        settings.check()?;
        let (limits, four) = (
            settings.limits(),
            Chance::new(settings.rules.four_probability),
        );
        let is_usual = settings.size == Size::square(4) && settings.rules.moves_classically();
        let alone = Some(Backend::selected()?).filter(|it| is_usual && it.has_byte_shuffle());
        Referee::new(
            Self {
                settings,
                four,
                alone,
            },
            limits,
        )
    }

    fn settings(&self) -> &Settings {
        &self.settings
    }

    #[inline(always)]
    fn shape(&self) -> Shape {
        Shape {
            size: self.settings.size,
            actions: 4,
            extras: match self.settings.rules.combo {
                Some(_) => &["max_tile", "streak"],
                None => &["max_tile"],
            },
        }
    }

    #[inline(always)]
    fn presentation(&self) -> Presentation<Form> {
        let presentation = &self.settings.presentation;
        presentation.with(presentation.obs.form(self.settings.size))
    }

    #[inline(always)]
    fn action(number: usize) -> Action {
        Action::wrapping(number as u8)
    }

    fn import(text: &str) -> Option<Result<Game2048>> {
        original::import(text)
    }

    fn blank<const L: usize>(&self) -> Boards<L> {
        Boards {
            legal: [0; L],
            largest: [0; L],
            streaks: [0; L],
            cells: Planes::zeroed(self.settings.size.cells()),
            tasks: None,
            chosen: None,
        }
    }

    fn heap_bytes<const L: usize>(&self) -> usize {
        Planes::<L>::heap_bytes(self.settings.size.cells())
    }

    fn check_fits(&self, board: &Board) -> Result<()> {
        if board.size() != self.settings.size {
            return Err(Error::must_be(
                "the board",
                self.settings.size,
                board.size(),
            ));
        }
        let length = self.settings.rules.combo.unwrap_or(1);
        if board.streak() >= length {
            let allowed = format!("below {length} under these rules");
            return Err(Error::must_be("the streak", allowed, board.streak()));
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
        Board::unchecked(self.settings.size, exponents.collect()).with_streak(boards.streaks[lane])
    }

    fn place<const L: usize>(&self, boards: &mut Boards<L>, lane: usize, board: &Board) {
        for (plane, &exponent) in boards.cells.get_mut().iter_mut().zip(board.exponents()) {
            plane[lane] = exponent;
        }
        boards.largest[lane] = board.exponents().iter().copied().fold(0, u8::max);
        boards.streaks[lane] = board.streak();
    }

    #[inline(always)]
    fn deal<const L: usize>(&self, boards: &mut Boards<L>, lane: usize, stream: &mut Stream) {
        boards.streaks[lane] = 0;
        let (size, four) = (self.settings.size, self.four_in(boards, lane));
        let cells = boards.cells.get_mut();
        boards.largest[lane] = match self.settings.rules.start_tiles {
            // Spelled out, the usual deals unroll.
            2 => {
                specialise!(size => kernel::deal(&mut cells[..size.cells()], lane, 2, four, stream))
            }
            1 => {
                specialise!(size, [4] => kernel::deal(&mut cells[..size.cells()], lane, 1, four, stream))
            }
            tiles => kernel::deal(cells, lane, tiles, four, stream),
        };
    }

    #[inline(always)]
    fn update_legal_moves<S: Simd<L>, const L: usize>(&self, simd: S, boards: &mut Boards<L>) {
        boards.legal =
            kernel::find_legal_moves(simd, self.settings.size, boards.cells.get()).plane();
    }

    #[inline(always)]
    fn allows<S: Simd<L>, const L: usize>(
        &self,
        simd: S,
        boards: &Boards<L>,
        actions: &[Action; L],
    ) -> S::Mask {
        kernel::allows(
            simd,
            simd.load(&boards.legal),
            kernel::load_actions(simd, actions),
        )
    }

    #[inline(always)]
    fn sample<S: Simd<L>, const L: usize>(
        &self,
        simd: S,
        boards: &Boards<L>,
        draws: S::Words,
    ) -> [Action; L] {
        let numbers = kernel::sample(simd, simd.load(&boards.legal), draws).plane();
        let mut actions = [Action::Up; L];
        for lane in 0..L {
            actions[lane] = Action::wrapping(numbers[lane]);
        }
        actions
    }

    #[inline(always)]
    fn play<R: Real, S: Simd<L>, const L: usize>(
        &self,
        simd: S,
        block: &mut Block<Self, L>,
        actions: &[Action; L],
        moving: S::Mask,
    ) -> (S::Mask, [R; L]) {
        if L == 1 && moving.bits() == 0 {
            // A single game is never stepped when it is over, or its legal moves are stale.
            return (simd.mask(0), [R::nearest(0.0); L]);
        }
        let Settings { size, rules, .. } = &self.settings;
        let size = *size;
        let rewards = if L == 1
            && let Some(backend) = self.alone
            && block.boards.chosen.is_none()
        {
            dispatch_narrow!(backend, by_cell => self.advance_alone(simd, by_cell, block, actions[0]))
        } else if rules.moves_classically() && block.boards.chosen.is_none() {
            specialise!(simd, size, [4, 3, 5, 6] => self.advance(simd, (size, &Rules::CLASSIC, None), block, actions, moving))
        } else {
            let chosen = block.boards.chosen.take();
            specialise!(simd, size, [4] => self.advance(simd, (size, rules, chosen.as_deref()), block, actions, moving))
        };

        let mut over = simd.load(&block.boards.legal).equals(simd.splat(0));
        if self.settings.stop_at_target {
            let targets = match &block.boards.tasks {
                Some(tasks) => simd.load(&tasks.targets),
                None => simd.splat(self.settings.target.ilog2() as u8),
            };
            over = over | !targets.exceeds(simd.load(&block.boards.largest));
        }
        (over, rewards)
    }

    #[inline(always)]
    fn write_cells<S: Simd<L>, const L: usize>(
        &self,
        simd: S,
        boards: &Boards<L>,
        cells: &mut [u8],
    ) {
        kernel::store_boards(simd, self.settings.size, boards.cells.get(), cells);
    }

    #[inline(always)]
    fn write_masks<S: Simd<L>, const L: usize>(
        &self,
        simd: S,
        boards: &Boards<L>,
        masks: &mut [u8],
    ) {
        kernel::write_masks(simd, simd.load(&boards.legal), masks.as_chunks_mut().0);
    }

    #[inline(always)]
    fn write_extras<S: Simd<L>, const L: usize>(
        &self,
        simd: S,
        block: &Block<Self, L>,
        [max_tiles, streaks]: Extras,
    ) {
        write_front(max_tiles, &simd.powers(simd.load(&block.boards.largest)));
        fill::<_, L>(streaks, |lane| block.boards.streaks[lane].into());
    }

    #[inline]
    fn task(&self) -> Task {
        Task::of(&self.settings)
    }

    fn with_task(&self, task: Task) -> Result<Self> {
        let mut settings = self.settings.clone();
        (settings.rules.four_probability, settings.target) = (task.four_probability, task.target);
        Ok(Self::referee(settings)?.game)
    }

    #[inline]
    fn task_in<const L: usize>(&self, boards: &Boards<L>, lane: usize) -> Task {
        (boards.tasks.as_ref()).map_or_else(|| self.task(), |tasks| tasks.get(lane))
    }

    fn set_task<const L: usize>(&self, boards: &mut Boards<L>, lane: usize, task: Task) {
        if task != self.task_in(boards, lane) {
            let all_alike = || Tasks::all(self.task()).into();
            boards.tasks.get_or_insert_with(all_alike).set(lane, task);
        }
    }

    fn furthest(boards: &[Board]) -> usize {
        let largest = |&index: &usize| boards[index].exponents().iter().max();
        (0..boards.len()).max_by_key(largest).unwrap_or(0)
    }

    fn afterstates(&self, cells: &[u8], actions: &[Action]) -> Result<Vec<u8>> {
        let Settings { size, rules, .. } = self.settings;
        rules.check_no_combo("spawn")?;
        let (mut after, mut points) = (vec![0; cells.len()], vec![0; actions.len()]);
        Positions::of_games(size, cells, rules)?.slide(actions, &mut after, &mut points);
        Ok(after)
    }

    #[inline]
    fn check_outcome(&self, afterstate: &[u8], outcome: Outcome) -> Result<()> {
        check_outcome(self.settings.size, afterstate, outcome)
    }

    #[inline]
    fn choose<const L: usize>(&self, boards: &mut Boards<L>, lane: usize, outcome: Outcome) {
        let chosen = boards.chosen.get_or_insert_with(|| Chosen::NONE.into());
        chosen.set(lane, outcome);
    }
}
