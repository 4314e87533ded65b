//! The implementations of [`Simd`](super::Simd), one for each number of lanes and kind of mask.

#[cfg(target_arch = "x86_64")]
mod avx512;
mod baseline;
#[cfg(debug_assertions)]
mod emulated;
mod scalar;
mod vector;
mod words;
#[cfg(target_arch = "x86_64")]
pub(super) mod x86;

#[cfg(target_arch = "x86_64")]
pub use avx512::Avx512;
pub use baseline::{Baseline, baseline};
#[cfg(debug_assertions)]
pub use emulated::Emulated;
pub use scalar::Scalar;
pub use vector::Vector;
