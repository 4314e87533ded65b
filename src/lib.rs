//! A fast and exact 2048 engine for reinforcement learning, and [`match3`] behind the same types.
//!
//! # One game
//!
//! ```
//! use game2048::{Action, Game2048, Reset, Settings};
//!
//! let mut game = Game2048::new(Settings::default())?;
//! game.reset(Reset::seeded(0))?;
//! let mut total = 0.0;
//! while let Some(action) = Action::ALL.into_iter().find(|&action| game.is_legal(action)) {
//!     total += game.step(action)?.reward;
//! }
//! assert!(game.done());
//! assert_eq!(total, game.score() as f64);
//! println!("{}", game.board());
//! # Ok::<(), game2048::Error>(())
//! ```
//!
//! # A batch
//!
//! A batch gives each game a SIMD lane, and plays exactly as single games with its seeds do.
//!
//! ```
//! use game2048::{Buffers, Settings, VecGame2048, VecSettings};
//!
//! let mut envs = VecGame2048::new(1000, Settings::default(), VecSettings::default())?;
//! envs.seed(0);
//! let mut buffers = Buffers::new(&envs);
//! for _ in 0..50 {
//!     let actions = envs.sample_actions();
//!     envs.step(&actions, buffers.outputs())?;
//! }
//! assert_eq!(&buffers.cells[..16], envs.game(0).board().exponents());
//! # Ok::<(), game2048::Error>(())
//! ```
//!
//! # Positions without a game
//!
//! ```
//! use game2048::{Action, Positions, Rules, Size};
//!
//! let exponents = [1, 1, 0, 2]; // 2 2
//!                               // . 4
//! let positions = Positions::new(Size::new(2, 2)?, &exponents, Rules::CLASSIC)?;
//! let (mut after, mut points) = ([0; 4], [0]);
//! positions.slide(&[Action::Left], &mut after, &mut points);
//! assert_eq!((after, points), ([2, 0, 2, 0], [4]));
//! # Ok::<(), game2048::Error>(())
//! ```

// Some private items serve the binding alone. With the feature on, the lints find the truly unused.
#![cfg_attr(not(feature = "python"), allow(dead_code, unused_imports))]

pub mod agents;
mod control;
mod env;
mod error;
mod fork;
mod game2048;
mod huge_pages;
mod json;
pub mod match3;
mod memory;
#[cfg(feature = "python")]
mod python;
mod rng;
mod rows;
mod simd;
mod size;
mod tensor_file;

pub use control::Control;
pub use env::{
    Autoreset, Buffers, Chooser, Curriculum, Env, IllegalMove, Number, Observations, Outcome,
    Outputs, Presentation, RenderMode, Replay, Reset, Shape, Step, VecEnv, VecSettings, View,
};
pub use error::{Error, Result};
pub use game2048::{
    Action, Board, Encoding, Game2048, Motion, Positions, Reward, Rules, Settings, Symmetry, Task,
    VecGame2048,
};
pub use rng::game_seeds;
pub use simd::Backend;
pub use size::Size;
