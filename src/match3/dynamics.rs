//! Match-3 as a [`Game`]. Cascades differ too much for games to share registers, so a block's
//! games move one after another, each as bitboards.

use super::actions::{Move, moves};
use super::board::check_kinds;
use super::rules::{Position, Rules};
use super::{Board, Encoding, Reward, Settings};
use crate::env::{Block, Extras, Form, Formats, Game, Presentation, Real, Referee, Shape};
use crate::error::{Error, Result};
use crate::rng::Stream;
use crate::simd::{Bitboard, Mask, Simd, Words, fill, lanes_of};

/// Settings that have been checked, with the rules that they make.
#[derive(Clone)]
pub struct Dynamics {
    settings: Settings,
    pub(super) rules: Rules,
    /// By the action's number.
    pub(super) moves: Box<[Move]>,
}

impl Game for Dynamics {
    const FORMATS: Formats = Formats {
        game: "game2048/Match3",
        batch: "game2048/VecMatch3",
        replay: "game2048/Match3Replay",
    };

    type Settings = Settings;
    type Task = ();
    type Action = u16;
    type Board = Board;
    type Boards<const L: usize> = [Position; L];

    fn referee(settings: Settings) -> Result<Referee<Self>> {
        settings.check()?;
        let Settings {
            size,
            kinds,
            gravity,
            ..
        } = settings;
        let (rules, limits) = (Rules::new(size, kinds, gravity), settings.limits());
        Referee::new(
            Self {
                settings,
                rules,
                moves: moves(size, gravity).collect(),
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
            actions: self.moves.len(),
            extras: &["moves_left"],
        }
    }

    fn presentation(&self) -> Presentation<Form> {
        let Settings {
            kinds,
            presentation,
            ..
        } = self.settings;
        presentation.with(match presentation.obs {
            Encoding::Kinds => Form::Bytes { largest: kinds - 1 },
            Encoding::OneHot => Form::OneHot {
                planes: kinds.into(),
            },
        })
    }

    #[inline(always)]
    fn action(number: usize) -> u16 {
        number as u16
    }

    fn blank<const L: usize>(&self) -> [Position; L] {
        [Position::default(); L]
    }

    fn heap_bytes<const L: usize>(&self) -> usize {
        0
    }

    fn check_fits(&self, board: &Board) -> Result<()> {
        if board.size() != self.settings.size {
            return Err(Error::must_be(
                "the board",
                self.settings.size,
                board.size(),
            ));
        }
        check_kinds(board.size(), board.cells(), self.settings.kinds)?;
        if self.settings.gravity && self.rules.has_line(board) {
            return Err(Error::Invalid(
                "the board has a line, and with gravity no board at rest does".into(),
            ));
        }
        Ok(())
    }

    fn check_playable(&self, board: &Board) -> Result<()> {
        if self.rules.position(board).legal.is_empty() {
            return Err(Error::Invalid("the board has no legal move".into()));
        }
        Ok(())
    }

    fn board<const L: usize>(&self, boards: &[Position; L], lane: usize) -> Board {
        let size = self.settings.size;
        Board {
            size,
            cells: boards[lane].gems.cells(size).into(),
        }
    }

    fn place<const L: usize>(&self, boards: &mut [Position; L], lane: usize, board: &Board) {
        boards[lane] = self.rules.position(board);
    }

    fn deal<const L: usize>(&self, boards: &mut [Position; L], lane: usize, stream: &mut Stream) {
        boards[lane] = self.rules.deal(stream);
    }

    #[inline(always)]
    fn allows<S: Simd<L>, const L: usize>(
        &self,
        simd: S,
        boards: &[Position; L],
        actions: &[u16; L],
    ) -> S::Mask {
        let mut allowed = 0;
        for lane in 0..L {
            let action = self.moves[usize::from(actions[lane])];
            allowed |= u64::from(boards[lane].legal.contains(action)) << lane;
        }
        simd.mask(allowed)
    }

    #[inline(always)]
    fn sample<S: Simd<L>, const L: usize>(
        &self,
        simd: S,
        boards: &[Position; L],
        draws: S::Words,
    ) -> [u16; L] {
        let (draws, mut actions) = (draws.store(), [0; L]);
        for lane in 0..L {
            actions[lane] = boards[lane]
                .legal
                .sample(simd.isa(), self.settings.size, draws[lane]);
        }
        actions
    }

    #[inline(always)]
    fn play<R: Real, S: Simd<L>, const L: usize>(
        &self,
        simd: S,
        block: &mut Block<Self, L>,
        actions: &[u16; L],
        moving: S::Mask,
    ) -> (S::Mask, [R; L]) {
        // Each stage goes through all the games, so that the CPU works on several at once, and need
        // not guess where a cascade ends.
        let (isa, rules, moving) = (simd.isa(), &self.rules, moving.bits());
        let (mut cleared, mut points) = ([Bitboard::all_if(isa, false); L], [0; L]);
        for lane in lanes_of(moving) {
            let action = self.moves[usize::from(actions[lane])];
            cleared[lane] = rules.begin(isa, &mut block.boards[lane].gems, action);
        }
        let mut clearing = moving;
        while clearing != 0 {
            for lane in lanes_of(clearing) {
                let (gems, mut stream) = (&mut block.boards[lane].gems, block.streams.get(lane));
                let (count, next) = rules.round(isa, gems, cleared[lane], &mut stream);
                block.streams.set(lane, stream);
                (points[lane], cleared[lane]) = (points[lane] + count, next);
                clearing ^= u64::from(next.is_empty()) << lane;
            }
        }
        let (mut over, mut rewards) = (0, [R::nearest(0.0); L]);
        for lane in lanes_of(moving) {
            let (position, mut stream) = (&mut block.boards[lane], block.streams.get(lane));
            rules.finish(isa, position, &mut stream);
            block.streams.set(lane, stream);
            block.scores[lane] = block.scores[lane].wrapping_add(points[lane].into());
            rewards[lane] = R::nearest(match self.settings.reward {
                Reward::Score => points[lane].into(),
                Reward::Survival => 1.0,
            });
            over |= u64::from(position.legal.is_empty()) << lane;
        }
        (simd.mask(over), rewards)
    }

    #[inline(always)]
    fn write_cells<S: Simd<L>, const L: usize>(
        &self,
        simd: S,
        boards: &[Position; L],
        cells: &mut [u8],
    ) {
        let size = self.settings.size;
        for (position, first) in boards.iter().zip((0..cells.len()).step_by(size.cells())) {
            position.gems.write_cells(simd, size, &mut cells[first..]);
        }
    }

    #[inline(always)]
    fn write_masks<S: Simd<L>, const L: usize>(
        &self,
        simd: S,
        boards: &[Position; L],
        masks: &mut [u8],
    ) {
        let Settings { size, gravity, .. } = self.settings;
        for (position, first) in boards
            .iter()
            .zip((0..masks.len()).step_by(self.moves.len()))
        {
            position
                .legal
                .write_mask(simd, size, gravity, &mut masks[first..]);
        }
    }

    #[inline(always)]
    fn write_extras<S: Simd<L>, const L: usize>(
        &self,
        _: S,
        block: &Block<Self, L>,
        [moves_left, _]: Extras,
    ) {
        fill::<_, L>(moves_left, |lane| match self.settings.max_moves {
            Some(limit) => u64::from(limit).saturating_sub(block.moves.get(lane)) as i64,
            None => -1,
        });
    }
}
