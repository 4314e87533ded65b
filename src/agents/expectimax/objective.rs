//! What a search maximises.

use crate::error::{Result, check_probability};
use crate::game2048::{Moves, Reward};

/// The discounted sum of rewards.
#[derive(Clone, Debug)]
pub struct Objective {
    reward: Reward,
    pub(super) discount: f64,
}

impl Objective {
    pub const SCORE: Self = Self {
        reward: Reward::Score,
        discount: 1.0,
    };

    pub fn new(reward: Reward, discount: f64) -> Result<Self> {
        reward.check()?;
        check_probability("discount", discount)?;
        Ok(Self { reward, discount })
    }

    /// What the environment would pay for each move, and −∞ for the illegal ones.
    #[inline(always)]
    pub(super) fn rewards<const N: usize>(&self, board: &[u8; N], moves: &Moves<N>) -> [f64; 4] {
        let mut rewards = [f64::NEG_INFINITY; 4];
        for action in (0..4).filter(|&action| moves.legal[action]) {
            let (points, after) = (moves.points[action], &moves.after[action]);
            rewards[action] = match &self.reward {
                Reward::Score => points.into(),
                Reward::Survival => 1.0,
                _ if points == 0.0 => 0.0,
                Reward::Log2 => sum_over_tiles_made(board, after, |exponent| exponent as f64),
                Reward::Table(table) => sum_over_tiles_made(board, after, |exponent| {
                    table[exponent.min(table.len() - 1)]
                }),
            };
        }
        rewards
    }
}

/// Under any rules, the tiles of one exponent that are gone have merged in pairs into the next.
fn sum_over_tiles_made(before: &[u8], after: &[u8], pay: impl Fn(usize) -> f64) -> f64 {
    let (mut lost, mut largest) = ([0i16; 64], 0);
    for (&old, &new) in before.iter().zip(after) {
        lost[usize::from(old % 64)] += 1;
        lost[usize::from(new % 64)] -= 1;
        largest = largest.max(usize::from(new % 64));
    }
    let (mut made, mut sum) = (0, 0.0);
    for exponent in 2..=largest {
        made = (made + lost[exponent - 1]) / 2;
        sum += f64::from(made) * pay(exponent);
    }
    sum
}
