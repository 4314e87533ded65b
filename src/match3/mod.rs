//! The game of match-3.
//!
//! ```
//! use game2048::Reset;
//! use game2048::match3::{Match3, Settings};
//!
//! let mut game = Match3::new(Settings::default())?;
//! game.reset(Reset::seeded(0))?;
//! while !game.done() {
//!     let mut actions = 0..game.shape().actions as u16;
//!     let action = actions.find(|&action| game.is_legal(action)).unwrap();
//!     assert!(game.step(action)?.reward >= 3.0);
//! }
//! assert_eq!(game.moves(), 30);
//! # Ok::<(), game2048::Error>(())
//! ```

mod actions;
mod board;
mod bytes;
mod deal;
mod dynamics;
mod gems;
mod motion;
mod rules;
mod settings;

pub use actions::{Move, moves};
pub use board::Board;
pub(crate) use dynamics::Dynamics;
pub use motion::{Motion, Round};
pub use rules::points;
pub use settings::{Encoding, Reward, Settings};

use crate::env::{Env, VecEnv};

/// One game of match-3. Its methods are those of [`Env`], and an action is an index of [`moves`].
pub type Match3 = Env<Dynamics>;

/// A batch of games of match-3. Its methods are those of [`VecEnv`].
pub type VecMatch3 = VecEnv<Dynamics>;
