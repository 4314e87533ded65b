//! From Python's arguments to the engine's types. An error names the argument, the value that was
//! given, and what is allowed.

pub mod boards;
mod integers;
pub mod resets;
mod scalars;
pub mod settings;

pub use integers::Integers;
pub use scalars::*;
