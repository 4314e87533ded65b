//! The engine, on every back end, against a naive implementation.

mod agents;
mod backends;
mod episodes;
mod match3;
mod naive;
mod naive_match3;
mod positions;

use game2048::{Rules, Size};
use rand::RngExt;
use rand::rngs::StdRng;

fn all_sizes() -> impl Iterator<Item = Size> {
    (2..=16).flat_map(|rows| (2..=16).map(move |columns| Size::new(rows, columns).unwrap()))
}

/// The presets in half of the cases, and else any combination of their fields.
fn random_rules(rng: &mut StdRng) -> Rules {
    let mut rules = Rules::PRESETS[rng.random_range(0..4)].1;
    if rng.random_bool(0.5) {
        rules.four_probability = [0.1, 0.0, 0.5, 1.0][rng.random_range(0..4)];
        rules.chain_merges = rng.random_bool(0.4);
        rules.combo = rng.random_bool(0.4).then(|| rng.random_range(1..5));
        rules.half_points = rng.random_bool(0.4);
    }
    rules
}

/// A board of a few neighbouring kinds of tile, so that many merge, from empty to full.
fn random_board(rng: &mut StdRng, size: Size, max_exponent: u8) -> Vec<u8> {
    let highest = rng.random_range(1..=max_exponent);
    let lowest = highest.saturating_sub(rng.random_range(0..5)).max(1);
    let density = rng.random_range(0..=4) as f64 / 4.0;
    let mut cell = || u8::from(rng.random_bool(density)) * rng.random_range(lowest..=highest);
    (0..size.cells()).map(|_| cell()).collect()
}
