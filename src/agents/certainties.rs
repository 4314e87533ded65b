//! What the rules alone say about a position's moves. An agent's estimates must not contradict it.

use crate::game2048::{Mover, Moves, Size, Symmetry};

/// The chance that the next tile ends the game. It is exactly 1 if every tile would.
pub fn chance_to_lose<const N: usize>(mover: &Mover<N>, size: Size, after: &[u8; N]) -> f64 {
    if empty_cells(size, after) != 1 {
        return 0.0;
    }
    let goes_on = |&(cell, tile, _): &(usize, u8, f64)| {
        let mut board = *after;
        board[cell] = tile;
        mover.moves(&board).legal.contains(&true)
    };
    let survivals = mover.outcomes(after).filter(goes_on);
    1.0 - survivals.map(|(.., share)| share).sum::<f64>()
}

/// Values a move that loses whatever tile comes at its reward, but at least 1 below every move
/// that may survive. An estimate is too rough to say that it pays to end the game.
#[inline]
pub fn put_losses_last<const N: usize>(
    (mover, size): (&Mover<N>, Size),
    board: &[u8; N],
    rewards: impl FnOnce(&Moves<N>) -> [f64; 4],
    values: &mut [f64; 4],
) {
    if empty_cells(size, board) > 1 {
        return;
    }
    let moves = mover.moves(board);
    let (mut loses, mut ceiling) = ([false; 4], f64::INFINITY);
    for action in (0..4).filter(|&action| moves.legal[action]) {
        loses[action] = chance_to_lose(mover, size, &moves.after[action]) == 1.0;
        if !loses[action] {
            ceiling = ceiling.min(values[action] - 1.0);
        }
    }
    let rewards = rewards(&moves);
    for action in (0..4).filter(|&action| loses[action]) {
        values[action] = rewards[action].min(ceiling);
    }
}

/// Gives the moves whose results are images of each other the value that `pick` takes from theirs.
pub fn equalise_mirrors<const N: usize>(
    size: Size,
    moves: &Moves<N>,
    values: &mut [f64; 4],
    pick: impl Fn(f64, f64) -> f64,
) {
    for (a, b) in [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)] {
        let maps_a_to_b = |symmetry: Symmetry| {
            let image = symmetry.sources(size).map(|cell| &moves.after[a][cell]);
            image.eq(&moves.after[b][..size.cells()])
        };
        let may_match = moves.legal[a] && moves.legal[b] && moves.points[a] == moves.points[b];
        if may_match && Symmetry::all(size).any(maps_a_to_b) {
            values[a] = pick(values[a], values[b]);
            values[b] = values[a];
        }
    }
}

#[inline(always)]
pub fn empty_cells<const N: usize>(size: Size, board: &[u8; N]) -> usize {
    size.cells() - board.iter().filter(|&&tile| tile != 0).count()
}
