//! The engine, on every back end, against a naive implementation.

mod agents;
mod episodes;
mod naive;
mod positions;

use game2048::Size;
use rand::RngExt;
use rand::rngs::StdRng;

fn all_sizes() -> impl Iterator<Item = Size> {
    (2..=16).flat_map(|rows| (2..=16).map(move |columns| Size::new(rows, columns).unwrap()))
}

/// A board of a few neighbouring kinds of tile, so that many merge, from empty to full.
fn random_board(rng: &mut StdRng, size: Size, max_exponent: u8) -> Vec<u8> {
    let highest = rng.random_range(1..=max_exponent);
    let lowest = highest.saturating_sub(rng.random_range(0..5)).max(1);
    let density = rng.random_range(0..=4) as f64 / 4.0;
    let mut cell = || u8::from(rng.random_bool(density)) * rng.random_range(lowest..=highest);
    (0..size.cells()).map(|_| cell()).collect()
}
