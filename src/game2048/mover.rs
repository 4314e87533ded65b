//! One position at a time, for agents that search or learn.

use std::hint::select_unpredictable;

use super::kernel::{self, Scratch, Spawn, Tally};
use super::{Action, Reward, Rules, Size};
use crate::error::Result;
use crate::rng::{Chance, Stream};
use crate::simd::{Backend, Lanes, Mask, NARROW, Plane, Scalar, Simd, dispatch_narrow};

/// Boards up to this side have few enough lines to make all four moves in one register.
const SMALL_SIDE: usize = 4;

/// The rules on exponents in an array of `N` bytes, row by row and padded with 0. Its new tiles
/// know of no combo.
pub struct Mover<const N: usize> {
    size: Size,
    rules: Rules,
    four: Chance,
    backend: Backend,
    shuffles: Option<Shuffles>,
}

/// The four moves from one position.
pub struct Moves<const N: usize> {
    pub after: [[u8; N]; 4],
    pub points: [f32; 4],
    pub legal: [bool; 4],
}

/// Compiles `$body` with the constant `$capacity` as a few array lengths, and runs the
/// shortest that holds a board of `$size`.
macro_rules! with_capacity {
    ($size:expr, $capacity:ident => $body:expr) => {
        match $size.cells() {
            ..=16 => {
                const $capacity: usize = 16;
                $body
            }
            17..=64 => {
                const $capacity: usize = 64;
                $body
            }
            _ => {
                const $capacity: usize = 256;
                $body
            }
        }
    };
}
pub(crate) use with_capacity;

impl<const N: usize> Mover<N> {
    pub fn new(size: Size, rules: Rules) -> Result<Self> {
        rules.check()?;
        let small = size.rows().max(size.columns()) <= SMALL_SIDE;
        Ok(Self {
            size,
            rules,
            four: Chance::new(rules.four_probability),
            backend: Backend::selected()?,
            shuffles: small.then(|| Shuffles::new(size)),
        })
    }

    #[inline]
    pub fn moves(&self, board: &[u8; N]) -> Moves<N> {
        let (mut after, mut points) = ([*board; 4], [0.0; 4]);
        if let (Some(shuffles), Ok(board)) = (&self.shuffles, board[..].try_into()) {
            let after = after.as_flattened_mut().as_chunks_mut().0;
            points = dispatch_narrow!(self.backend, simd => shuffles.slide(simd, board, self.rules.chain_merges, after));
            if self.rules.half_points {
                points = points.map(|points| points / 2.0);
            }
        } else {
            for action in 0..4 {
                points[action] = self.slide(&mut after[action], action as u8);
            }
        }
        let legal = std::array::from_fn(|action| after[action] != *board);
        Moves {
            after,
            points,
            legal,
        }
    }

    /// Makes one move in place, and gives its points.
    pub fn slide(&self, board: &mut [u8; N], action: u8) -> f32 {
        let (all, mut scratch) = (true, Scratch::new());
        let mut tally = Tally::new(Scalar, &Reward::Score, self.rules.half_points, &mut scratch);
        kernel::slide(
            Scalar,
            self.size,
            self.planes(board),
            Scalar.splat(action),
            all,
            self.rules.chain_merges,
            &mut tally,
        );
        tally.finish(all, &mut [0])[0]
    }

    #[inline(always)]
    fn planes<'a>(&self, board: &'a mut [u8; N]) -> &'a mut [Plane<1>] {
        board[..self.size.cells()].as_chunks_mut().0
    }

    /// A new game's board.
    pub fn deal(&self, stream: &mut Stream) -> [u8; N] {
        let mut board = [0; N];
        kernel::deal(
            self.planes(&mut board),
            0,
            self.rules.start_tiles,
            self.four,
            stream,
        );
        board
    }

    /// The position with one sampled new tile.
    #[inline]
    pub fn spawn(&self, mut after: [u8; N], stream: &mut Stream) -> [u8; N] {
        let (planes, draw) = (self.planes(&mut after), Scalar.splat_words(stream.draw()));
        let four = Scalar.splat_words(self.four.0);
        Spawn::choose(Scalar, planes, draw, four).place(Scalar, planes, true, false);
        after
    }

    /// Each way for a tile to appear: the cell, the tile's exponent and the probability.
    #[inline]
    pub fn outcomes<'a>(
        &self,
        after: &'a [u8; N],
    ) -> impl Iterator<Item = (usize, u8, f64)> + use<'a, N> {
        let empty = (0..self.size.cells()).filter(|&cell| after[cell] == 0);
        let (count, four) = (empty.clone().count() as f64, self.rules.four_probability);
        let tiles = [(1, (1.0 - four) / count), (2, four / count)];
        let possible = tiles
            .into_iter()
            .filter(|&(_, probability)| probability > 0.0);
        possible.flat_map(move |(tile, probability)| {
            empty.clone().map(move |cell| (cell, tile, probability))
        })
    }
}

/// Sets `board` to `after` with a new tile in this empty cell, a whole register at a time.
///
/// Loading a board just after storing one byte of it waits for every earlier store, and a search's
/// stores miss the cache. Inlined, this would be taken apart into bytes again.
#[inline(never)]
pub fn add_tile<const N: usize>(after: &[u8; N], cell: usize, tile: u8, board: &mut [u8; N]) {
    for index in 0..N {
        board[index] = after[index] | select_unpredictable(index as u8 == cell as u8, tile, 0);
    }
}

/// Spreads a small board so that lane `4 * n + action` holds line `n` of that move, and back.
struct Shuffles {
    /// For each distance from the wall, each lane's cell.
    spread: [Plane<NARROW>; SMALL_SIDE],
    /// For two boards side by side, each cell's lane and its distance from the wall.
    collect: [(Plane<NARROW>, Plane<NARROW>); 2],
}

impl Shuffles {
    fn new(size: Size) -> Self {
        // A board with short or missing lines has fewer than 16 cells, so byte 15 is 0.
        let mut shuffles = Self {
            spread: [[15; NARROW]; SMALL_SIDE],
            collect: [([0; NARROW], [u8::MAX; NARROW]); 2],
        };
        for lane in 0..4 * SMALL_SIDE {
            let (n, action) = (lane / 4, lane % 4);
            for i in 0..SMALL_SIDE {
                if let Some(cell) = kernel::line_cell(size, Action::ALL[action], n, i) {
                    shuffles.spread[i][lane] = cell as u8;
                    let (lanes, distances) = &mut shuffles.collect[action / 2];
                    lanes[action % 2 * 16 + cell] = lane as u8;
                    distances[action % 2 * 16 + cell] = i as u8;
                }
            }
        }
        shuffles
    }

    /// Writes the four afterstates, two to a plane, and gives their points.
    #[inline(always)]
    fn slide<S: Simd<NARROW>>(
        &self,
        simd: S,
        board: &[u8; 16],
        chain: bool,
        after: &mut [Plane<NARROW>],
    ) -> [f32; 4] {
        let zero = simd.splat(0);
        let mut line = [zero; SMALL_SIDE];
        for i in 0..SMALL_SIDE {
            line[i] = simd.load(&self.spread[i]).look_up(board);
        }
        let mut points = [0.0; 16];
        kernel::slide_line(
            simd,
            &mut line,
            &mut [simd.mask(0); SMALL_SIDE],
            zero,
            chain,
            #[inline(always)]
            |made| {
                // A tile's value is its exponent, put in a float's exponent.
                let biased = made.exceeds(zero).keep(made + simd.splat(127)).spill();
                for lane in 0..16 {
                    points[lane] += f32::from_bits(u32::from(biased[lane]) << 23);
                }
            },
        );
        for (pair, (lanes, distances)) in self.collect.iter().enumerate() {
            let mut boards = zero;
            for i in 0..SMALL_SIDE {
                let cells = simd.load(lanes).look_up(&line[i].plane().as_chunks().0[0]);
                boards = boards | simd.load(distances).equals(simd.splat(i as u8)).keep(cells);
            }
            after[pair] = boards.plane();
        }
        let mut sums = [0.0; 4];
        for action in 0..4 {
            sums[action] =
                (points[action] + points[8 + action]) + (points[4 + action] + points[12 + action]);
        }
        sums
    }
}
