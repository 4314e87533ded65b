//! The four moves.

use std::fmt::{self, Display};

/// A move, numbered as in the original game.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Action {
    /// Towards row 0.
    #[default]
    Up = 0,
    /// Towards the last column.
    Right = 1,
    /// Towards the last row.
    Down = 2,
    /// Towards column 0.
    Left = 3,
}

impl Action {
    /// The moves in the order of their numbers.
    pub const ALL: [Self; 4] = [Self::Up, Self::Right, Self::Down, Self::Left];

    /// The move with this number, modulo 4.
    #[inline(always)]
    pub(crate) fn wrapping(number: u8) -> Self {
        match number % 4 {
            0 => Self::Up,
            1 => Self::Right,
            2 => Self::Down,
            _ => Self::Left,
        }
    }

    /// The move's bit in a set of moves.
    #[inline(always)]
    pub(crate) fn bit(self) -> u8 {
        1 << self as u8
    }
}

impl From<Action> for usize {
    #[inline(always)]
    fn from(action: Action) -> Self {
        action as Self
    }
}

impl Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} ({})",
            *self as u8,
            ["up", "right", "down", "left"][*self as usize]
        )
    }
}
