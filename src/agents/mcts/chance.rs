//! An afterstate in the tree: which new tile a visit gets, and what the tiles so far are worth.
//!
//! The luck of one tile outweighs the difference between two moves, so little is left to luck. The
//! chance of losing at once is exact, and only the other outcomes are visited. The 2s and the 4s
//! get their shares of the visits in turn, and each goes through all its cells before it repeats one.

use crate::game2048::Mover;

/// The way from an afterstate to the position after one of its tiles.
pub struct Edge {
    pub child: u32,
    /// The child's value when a simulation last came by.
    value: f64,
    /// The edge of the same tile that is visited after it.
    next: u32,
}

/// What is known of the 2s or of the 4s.
#[derive(Clone, Copy, Default)]
struct Tile {
    visits: u32,
    last_edge: u32,
    /// The one after that in their ring. Kept here, it saves a wait for memory.
    next_edge: u32,
    /// Of its edges' values, and of their squares.
    sum: f64,
    squares: f64,
}

#[derive(Clone, Copy)]
pub struct ChanceNode<const N: usize> {
    after: [u8; N],
    empty_cells: u32,
    /// The probability that the game goes on, and of a 4 if it does.
    survival: f64,
    four: f64,
    tiles: [Tile; 2],
}

/// Where a visit leads.
pub enum Visit<const N: usize> {
    Again(u32),
    /// To this position, for which [`ChanceNode::add_edge`] must be called.
    New([u8; N]),
}

impl<const N: usize> ChanceNode<N> {
    /// In the place of an illegal move.
    pub const NONE: Self = Self {
        after: [0; N],
        empty_cells: 0,
        survival: 0.0,
        four: 0.0,
        tiles: [Tile {
            visits: 0,
            last_edge: 0,
            next_edge: 0,
            sum: 0.0,
            squares: 0.0,
        }; 2],
    };

    pub fn new(after: [u8; N], cells: usize, four_probability: f64, mover: &Mover<N>) -> Self {
        let empty_cells = after.iter().filter(|&&cell| cell == 0).count() - (N - cells);
        let mut chances = [1.0 - four_probability, four_probability];
        // Only a tile that fills the board can end the game.
        if empty_cells == 1 {
            for (tile, chance) in (1..).zip(&mut chances) {
                if mover.moves(&with_tile(&after, 0, tile)).legal == [false; 4] {
                    *chance = 0.0;
                }
            }
        }
        let survival = chances[0] + chances[1];
        Self {
            after,
            empty_cells: empty_cells as u32,
            survival,
            four: if survival > 0.0 {
                chances[1] / survival
            } else {
                0.0
            },
            ..Self::NONE
        }
    }

    /// Whether every tile ends the game.
    pub fn is_lost(&self) -> bool {
        self.survival == 0.0
    }

    fn visits(&self) -> u32 {
        self.tiles[0].visits + self.tiles[1].visits
    }

    fn edges_of(&self, tile: usize) -> u32 {
        self.tiles[tile].visits.min(self.empty_cells)
    }

    /// The next visit's tile, 0 for a 2 and 1 for a 4, and where it leads. `luck` is the position's
    /// random number, which its moves share so that they have like tiles.
    pub fn visit(&mut self, luck: u64) -> (usize, Visit<N>) {
        let (visits, cells) = (self.visits(), self.empty_cells);
        let phase = f64::from(luck as u32) / f64::from(u32::MAX) * (1.0 - f64::EPSILON);
        let fours_due = (f64::from(visits + 1) * self.four + phase) as u32;
        let unseen = self.tiles.iter().position(|tile| tile.visits == 0);
        let tile = match unseen {
            _ if self.four == 0.0 || self.four == 1.0 => self.four as usize,
            Some(unseen) if visits >= cells => unseen,
            _ => usize::from(self.tiles[1].visits < fours_due),
        };
        let known = &mut self.tiles[tile];
        let turn = known.visits;
        known.visits += 1;
        if turn >= cells {
            known.last_edge = known.next_edge;
            return (tile, Visit::Again(known.last_edge));
        }
        let start = (luck >> (32 + 16 * tile)) as u16;
        let rank = (u32::from(start) + turn * stride(cells)) % cells;
        (
            tile,
            Visit::New(with_tile(&self.after, rank, tile as u8 + 1)),
        )
    }

    /// Gives the index of the new edge. The edges of a tile form a ring.
    pub fn add_edge(&mut self, tile: usize, child: u32, edges: &mut Vec<Edge>) -> u32 {
        let (known, index) = (&mut self.tiles[tile], edges.len() as u32);
        let (value, next) = (
            0.0,
            if known.visits == 1 {
                index
            } else {
                known.next_edge
            },
        );
        if known.visits > 1 {
            edges[known.last_edge as usize].next = index;
        }
        edges.push(Edge { child, value, next });
        known.last_edge = index;
        index
    }

    /// Ends a visit, which went along this edge.
    pub fn set_value(&mut self, tile: usize, edge: &mut Edge, value: f64) {
        let old = std::mem::replace(&mut edge.value, value);
        self.tiles[tile].next_edge = edge.next;
        self.tiles[tile].sum += value - old;
        self.tiles[tile].squares += value * value - old * old;
    }

    /// The expected value of the position after the new tile, from at least one visit.
    pub fn value(&self) -> f64 {
        let (visits, [twos, fours]) = (f64::from(self.visits()), self.tiles);
        // The true share weighs in only once both tiles were sure to be seen. Before that, it would
        // favour the likelier one.
        let are_both_due =
            self.visits() > self.empty_cells || visits * self.four.min(1.0 - self.four) >= 1.0;
        let four = match are_both_due && twos.visits > 0 && fours.visits > 0 {
            true => self.four,
            false => f64::from(fours.visits) / visits,
        };
        let mean = |tile: usize| self.tiles[tile].sum / f64::from(self.edges_of(tile).max(1));
        self.survival * ((1.0 - four) * mean(0) + four * mean(1))
    }

    /// The squared deviations of its children's values from their mean, and the degrees of freedom.
    pub fn scatter(&self) -> (f64, u32) {
        let ([twos, fours], edges) = (self.tiles, self.edges_of(0) + self.edges_of(1));
        if edges < 2 {
            return (0.0, 0);
        }
        let squares =
            twos.squares + fours.squares - (twos.sum + fours.sum).powi(2) / f64::from(edges);
        (squares.max(0.0), edges - 1)
    }
}

/// A step that goes through all of so many cells, and keeps those that follow one another apart.
fn stride(cells: u32) -> u32 {
    const STRIDES: [u8; 257] = {
        let (mut strides, mut cells) = ([1; 257], 2);
        while cells < strides.len() {
            let mut stride = cells * 382 / 1000;
            loop {
                let (mut divisor, mut rest) = (cells, stride);
                while rest != 0 {
                    (divisor, rest) = (rest, divisor % rest);
                }
                if divisor == 1 {
                    break;
                }
                stride += 1;
            }
            strides[cells] = stride as u8;
            cells += 1;
        }
        strides
    };
    STRIDES[cells as usize].into()
}

/// The afterstate with this tile in the empty cell that has this rank.
#[inline(always)]
fn with_tile<const N: usize>(after: &[u8; N], rank: u32, tile: u8) -> [u8; N] {
    const ONES: u64 = u64::MAX / 255;
    // Eight cells at a time: 1 in each byte that is 0, given that all are below 128.
    let zeros_of = |word: u64| !(word + 127 * ONES) >> 7 & ONES;
    let (mut board, mut wanted) = (*after, i64::from(rank) + 1);
    for cells in board.as_chunks_mut().0 {
        let word = u64::from_le_bytes(*cells);
        let empty_so_far = zeros_of(word).wrapping_mul(ONES);
        let chosen = zeros_of(word) & zeros_of(empty_so_far ^ (wanted.clamp(0, 9) as u64 * ONES));
        *cells = (word | (chosen * u64::from(tile))).to_le_bytes();
        wanted -= (empty_so_far >> 56) as i64;
    }
    board
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tile_goes_to_the_empty_cell_of_its_rank() {
        let after: [u8; 64] = std::array::from_fn(|cell| (cell * cell % 7 % 2 * cell) as u8);
        let empty = (0..64).filter(|&cell| after[cell] == 0);
        for (rank, cell) in (0..).zip(empty) {
            let mut expected = after;
            expected[cell] = 2;
            assert_eq!(with_tile(&after, rank, 2), expected);
        }
    }
}
