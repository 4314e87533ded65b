//! What a search maximises.

use std::array::from_fn;
use std::hint::select_unpredictable;

use crate::error::{Result, check_probability};
use crate::game2048::{Moves, Reward};

/// The discounted sum of rewards.
#[derive(Clone, Debug)]
pub struct Objective {
    reward: Reward,
    pub discount: f64,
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
    pub fn rewards<const N: usize>(&self, board: &[u8; N], moves: &Moves<N>) -> [f64; 4] {
        let merged = |action: usize, pay: &dyn Fn(usize) -> f64| {
            if moves.points[action] == 0.0 {
                return 0.0;
            }
            sum_over_tiles_made(board, &moves.after[action], pay)
        };
        let pay: [f64; 4] = match &self.reward {
            Reward::Score => moves.points.map(f64::from),
            Reward::Survival => [1.0; 4],
            Reward::Log2 => from_fn(|action| merged(action, &|exponent| exponent as f64)),
            Reward::Table(table) => {
                from_fn(|action| merged(action, &|exponent| table[exponent.min(table.len() - 1)]))
            }
        };
        from_fn(|action| select_unpredictable(moves.legal[action], pay[action], f64::NEG_INFINITY))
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
