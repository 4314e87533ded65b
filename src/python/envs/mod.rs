//! The native bases of the environments and of `Replay`.
//!
//! Each class holds a trait object, which is implemented once for all games.

mod replay;
mod settings;
mod single;
pub mod spawn;
mod state;
mod vector;

pub use replay::{AnyReplay, Replay};
pub use settings::GameSettings;
pub use single::{AnyEnv, Env, Single};
pub use vector::{AnyVecEnv, Batch, VecEnv};
