//! Turns a position with very large tiles into a like one that a network has learned.

/// Halves the tiles above the largest missing one, again and again, until all are below the
/// exponent `limit` or none is missing. Unequal tiles stay unequal, so the same moves are legal.
///
/// With the limit 32768, the tiles 32768, 16384, 4096 and 2 become 16384, 8192, 4096 and 2.
pub fn downgrade(board: &mut [u8], limit: u8) {
    loop {
        let largest = board.iter().copied().fold(0, u8::max);
        if largest < limit {
            return;
        }
        let Some(missing) = (1..largest).rfind(|exponent| !board.contains(exponent)) else {
            return;
        };
        for exponent in board.iter_mut() {
            *exponent -= u8::from(*exponent > missing);
        }
    }
}
