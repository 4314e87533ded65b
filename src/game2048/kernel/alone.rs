//! One 4×4 game alone, with a lane for each of its cells.
//!
//! In a single lane the other kernels take a thousand instructions, one cell after another. But 16
//! cells are the table of a byte shuffle, so here each lane looks up the cells that matter to it.

use super::slide_line;
use crate::game2048::Action;
use crate::rng::{Chance, choose};
use crate::simd::{Lanes, Mask, NARROW, Plane, Simd, nth_bit};

const SIDE: usize = 4;
const CELLS: usize = SIDE * SIDE;

/// The cell that is `i` from the wall in line `n` of a move.
const fn cell(action: Action, n: usize, i: usize) -> usize {
    match action {
        Action::Up => i * SIDE + n,
        Action::Right => n * SIDE + (SIDE - 1 - i),
        Action::Down => (SIDE - 1 - i) * SIDE + n,
        Action::Left => n * SIDE + i,
    }
}

/// For each move and each distance from the wall, that cell of every lane's line. A cell's lane
/// takes the line through it, and the four lanes after the cells take one line each.
static LINES: [[Plane<NARROW>; SIDE]; 4] = {
    let (mut table, mut entry) = ([[[0; NARROW]; SIDE]; 4], 0);
    while entry < 4 * SIDE * CELLS {
        let (action, i) = (entry / CELLS / SIDE, entry / CELLS % SIDE);
        let (direction, n) = (Action::ALL[action], entry / SIDE % SIDE);
        table[action][i][cell(direction, n, entry % SIDE)] = cell(direction, n, i) as u8;
        table[action][i][CELLS + n] = cell(direction, n, i) as u8;
        entry += 1;
    }
    table
};

/// The first and the second cell of each pair of neighbours: across in the lower 16 lanes, and down
/// in the upper. The spare lanes repeat a pair.
static PAIRS: [Plane<NARROW>; 2] = {
    let (mut table, mut lane) = ([[0; NARROW]; 2], 0);
    while lane < NARROW {
        let axis = [Action::Left, Action::Up][lane / CELLS];
        let (n, i) = (lane / SIDE % SIDE, lane % SIDE % (SIDE - 1));
        table[0][lane] = cell(axis, n, i) as u8;
        table[1][lane] = cell(axis, n, i + 1) as u8;
        lane += 1;
    }
    table
};

/// A board of exponents, in the lower 16 lanes.
pub struct Alone<S: Simd<NARROW>> {
    simd: S,
    lanes: S::Lanes,
}

impl<S: Simd<NARROW>> Alone<S> {
    /// The board after a move. `report` gets the tiles made, as [`super::slide`] gives them.
    #[inline(always)]
    pub fn slide(simd: S, board: &[u8; CELLS], action: Action, mut report: impl FnMut(u8)) -> Self {
        let (zero, sources) = (simd.splat(0), &LINES[action as usize]);
        let mut line = [zero; SIDE];
        for i in 0..SIDE {
            line[i] = simd.load(&sources[i]).look_up(board);
        }
        let mut made = [[0; NARROW]; 2];
        slide_line(
            simd,
            &mut line,
            &mut [simd.mask(0); SIDE],
            zero,
            false,
            #[inline(always)]
            |tiles| made = [made[1], tiles.plane()],
        );
        for n in 0..SIDE {
            report(made[0][CELLS + n]);
            report(made[1][CELLS + n]);
        }
        let mut lanes = zero;
        for i in 0..SIDE {
            lanes = lanes | (simd.load(&sources[i]).equals(numbers(simd))).keep(line[i]);
        }
        Self { simd, lanes }
    }

    /// Adds the tile of this draw, as [`super::Spawn`] does, and gives its exponent.
    #[inline(always)]
    pub fn spawn(&mut self, draw: u32, four: Chance) -> u8 {
        let simd = self.simd;
        let empty = self.lanes.equals(simd.splat(0)).bits() & 0xffff;
        let (rank, remainder) = choose(draw, empty.count_ones());
        let place = simd.splat(nth_bit(simd.isa(), empty, rank) as u8);
        let tile = 1 + u8::from(four.happens(remainder));
        self.lanes = self.lanes | numbers(simd).equals(place).keep(simd.splat(tile));
        tile
    }

    #[inline(always)]
    pub fn board(&self) -> [u8; CELLS] {
        self.lanes.plane().as_chunks().0[0]
    }

    /// The set of legal moves, as [`super::legal_moves`] gives it.
    #[inline(always)]
    pub fn legal_moves(&self) -> u8 {
        let (simd, board) = (self.simd, self.board());
        let first = simd.load(&PAIRS[0]).look_up(&board);
        let second = simd.load(&PAIRS[1]).look_up(&board);
        let (equal, zero) = (first.equals(second), simd.splat(0));
        let back = (second.exceeds(zero) & (equal | first.equals(zero))).bits();
        let on = (first.exceeds(zero) & (equal | second.equals(zero))).bits();
        let legal = |action: Action, pairs: u64| u8::from(pairs as u16 != 0) * action.bit();
        legal(Action::Left, back)
            | legal(Action::Right, on)
            | legal(Action::Up, back >> CELLS)
            | legal(Action::Down, on >> CELLS)
    }
}

/// Each lane's own number.
#[inline(always)]
fn numbers<S: Simd<NARROW>>(simd: S) -> S::Lanes {
    simd.load(&std::array::from_fn(|lane| lane as u8))
}
