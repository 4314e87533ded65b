//! Sequential halving: how the root shares its simulations among its moves.

/// For each simulation, the visits that the move to try must have had so far.
///
/// The search has a phase for each halving of the `moves`, each with an equal share of the
/// simulations. A phase visits the moves that are left in turn, and the better half of them goes
/// on. The last two use up what remains.
pub fn schedule(moves: u32, simulations: u32) -> Vec<u32> {
    let phases = moves.next_power_of_two().ilog2().max(1);
    let first_rounds = (simulations / (phases * moves)).max(1);
    let left_in = |round| {
        if round < first_rounds {
            moves
        } else {
            moves.min(2)
        }
    };
    let turns = (0..).flat_map(|round| (0..left_in(round)).map(move |_| round));
    turns.take(simulations as usize).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn four_moves_share_half_of_the_simulations_and_two_the_rest() {
        let expected = [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5];
        assert_eq!(schedule(4, 16), expected);
        assert_eq!(schedule(1, 3), [0, 1, 2]);
    }
}
