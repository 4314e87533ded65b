//! The half of the expert that estimates: a network that learns the risk, and a search over it.

mod features;
mod learning;
mod network;
mod order;
mod search;

pub use learning::Schedule;
pub use network::{RiskNetwork, risk};
pub use order::disorder;
pub use search::RiskSearch;
