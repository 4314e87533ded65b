//! What it costs to have a large tile away from its home.

use crate::agents::expert::board::{Cells, HOMES};

/// What a tile away from home costs at every move, for a 128, a 256, a 512 and any larger one.
const COSTS: [f32; 4] = [0.0024, 0.008, 0.024, 0.04];
const FIRST_COSTLY: usize = 7;
/// The largest tile's cost is this much higher.
const CORNER_FACTOR: f32 = 1.5;
/// A tile's twin costs this share, wherever it is.
const TWIN_SHARE: f32 = 0.3;
/// The share of all this that counts with no tile from 512 up, with one kind of them, and so on.
/// While there is room, disorder is not worth a gamble.
const CROWDING: [f32; 4] = [0.1, 0.1, 0.3, 1.0];

/// Disorder that lasts loses most crowded games, but hundreds of moves later, which is too late to
/// learn from. So it counts as this chance of losing at once.
pub fn disorder(board: &Cells) -> f32 {
    let mut kinds = board.iter().fold(1u64, |kinds, &tile| kinds | 1 << tile);
    let crowding = CROWDING[((kinds >> 9).count_ones() as usize).min(CROWDING.len() - 1)];
    let (mut sum, mut factor) = (0.0, CORNER_FACTOR);
    for home in HOMES {
        let tile = kinds.ilog2() as u8;
        let Some(size) = usize::from(tile).checked_sub(FIRST_COSTLY) else {
            break;
        };
        let twins = board.iter().map(|&it| u8::from(it == tile)).sum::<u8>() - 1;
        let astray = f32::from(board[home] != tile) + TWIN_SHARE * f32::from(twins);
        sum += factor * astray * COSTS[size.min(COSTS.len() - 1)];
        (kinds, factor) = (kinds ^ 1 << tile, 1.0);
    }
    crowding * sum
}

/// A risk looks about a hundred moves ahead. So an estimate is never as high as a certain loss's.
pub const DISCOUNT: f32 = 0.99;

/// The risk in an afterstate, given its `disorder` and the mean risk of the positions that follow it.
pub fn risk_before(disorder: f32, later: f32) -> f32 {
    disorder + (1.0 - disorder) * DISCOUNT * later
}
