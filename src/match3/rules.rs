//! A move from its start to its end, on one board.

use super::Board;
use super::actions::{Legal, Move, moves};
use super::deal::draw_board;
use super::gems::{Gems, StoredGems};
use super::settings::MAX_KINDS;
use crate::rng::Stream;
use crate::simd::{Bitboard, InstructionSet, StoredBits, baseline};
use crate::size::Size;

#[derive(Clone)]
pub struct Rules {
    size: Size,
    kinds: u8,
    gravity: bool,
    /// The board's cells.
    inside: StoredBits,
}

/// A board with its legal actions.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct Position {
    pub gems: StoredGems,
    pub legal: Legal,
}

impl Rules {
    pub fn new(size: Size, kinds: u8, gravity: bool) -> Self {
        let row = u16::MAX >> (16 - size.columns());
        let inside = std::array::from_fn(|index| if index < size.rows() { row } else { 0 });
        Self {
            size,
            kinds,
            gravity,
            inside,
        }
    }

    pub fn position(&self, board: &Board) -> Position {
        self.with_legal_moves(self.gems(StoredGems::from_cells(self.size, board.cells())))
    }

    fn gems(&self, stored: StoredGems) -> Gems<impl InstructionSet> {
        Gems::load(baseline(), &stored, &self.inside)
    }

    pub fn has_line(&self, board: &Board) -> bool {
        !self
            .gems(self.position(board).gems)
            .lines()
            .cells()
            .is_empty()
    }

    #[inline(always)]
    fn with_legal_moves<I: InstructionSet>(&self, gems: Gems<I>) -> Position {
        let (down, right) = gems.legal_swaps();
        let taps = if self.gravity {
            [0; 16]
        } else {
            gems.lines().cells().store()
        };
        Position {
            gems: gems.store(),
            legal: Legal([down.store(), right.store(), taps]),
        }
    }

    /// Draws boards until one has a legal action.
    #[inline(never)]
    pub fn deal(&self, stream: &mut Stream) -> Position {
        loop {
            let gems = draw_board(self.size, self.kinds, self.gravity, stream);
            let position = self.with_legal_moves(self.gems(gems));
            if !position.legal.is_empty() {
                return position;
            }
        }
    }

    /// The cells that a move clears at once, on a board that it has touched.
    #[inline(always)]
    fn first_cleared<I: InstructionSet>(&self, gems: Gems<I>, touched: Bitboard<I>) -> Bitboard<I> {
        if self.gravity {
            gems.lines().cells()
        } else {
            gems.lines().joined_to(touched)
        }
    }

    /// Begins a legal move, and gives the cells that its first round clears.
    #[inline(always)]
    pub fn begin<I: InstructionSet>(
        &self,
        isa: I,
        stored: &mut StoredGems,
        action: Move,
    ) -> Bitboard<I> {
        let mut gems = Gems::load(isa, stored, &self.inside);
        let touched = gems.touch(action);
        *stored = gems.store();
        self.first_cleared(gems, touched)
    }

    /// Replaces the `cleared` cells. Gives their number, and the cells that the next round clears.
    #[inline(always)]
    pub fn round<I: InstructionSet>(
        &self,
        isa: I,
        stored: &mut StoredGems,
        cleared: Bitboard<I>,
        stream: &mut Stream,
    ) -> (u32, Bitboard<I>) {
        let mut gems = Gems::load(isa, stored, &self.inside);
        let points = gems.replace(cleared, self.gravity, self.kinds, stream);
        *stored = gems.store();
        match self.gravity {
            true => (points, gems.lines().cells()),
            false => (points, Bitboard::all_if(isa, false)),
        }
    }

    /// Ends a move whose rounds are over.
    #[inline(always)]
    pub fn finish<I: InstructionSet>(&self, isa: I, position: &mut Position, stream: &mut Stream) {
        *position = self.with_legal_moves(Gems::load(isa, &position.gems, &self.inside));
        if self.gravity && position.legal.is_empty() {
            *position = self.deal(stream);
        }
    }

    /// Makes a legal move. After each round, `report` gets the cells that it cleared and the board
    /// that it left.
    pub fn play<I: InstructionSet>(
        &self,
        isa: I,
        position: &mut Position,
        action: Move,
        stream: &mut Stream,
        mut report: impl FnMut(Bitboard<I>, Gems<I>),
    ) {
        let mut cleared = self.begin(isa, &mut position.gems, action);
        while !cleared.is_empty() {
            let (_, next) = self.round(isa, &mut position.gems, cleared, stream);
            report(cleared, Gems::load(isa, &position.gems, &self.inside));
            cleared = next;
        }
        self.finish(isa, position, stream);
    }
}

/// For each of the [`moves`], the cells that it clears before any new one is drawn; 0 if it is
/// illegal.
pub fn points(board: &Board, gravity: bool) -> impl Iterator<Item = u32> {
    let rules = Rules::new(board.size(), MAX_KINDS, gravity);
    let position = rules.position(board);
    moves(board.size(), gravity).map(move |action| {
        if !position.legal.contains(action) {
            return 0;
        }
        let mut gems = rules.gems(position.gems);
        let touched = gems.touch(action);
        rules.first_cleared(gems, touched).count()
    })
}
