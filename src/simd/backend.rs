//! The choice of instruction set, made at run time.

use std::sync::LazyLock;

use fearless_simd::Level;

use crate::error::{Error, Result};

/// The instructions that batches and array functions run on. All give the same results.
#[derive(Clone, Copy, Debug)]
pub struct Backend(pub(crate) Token);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Token {
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    Portable(Baseline),
}

#[cfg(target_arch = "x86_64")]
pub type Baseline = fearless_simd::Sse2;
#[cfg(target_arch = "aarch64")]
pub type Baseline = fearless_simd::Neon;
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
pub type Baseline = fearless_simd::Fallback;

/// What every CPU of this architecture has.
#[inline(always)]
pub fn baseline() -> Baseline {
    #[cfg(target_arch = "x86_64")]
    return Level::baseline().as_sse2().expect("SSE2 is part of x86-64");
    #[cfg(target_arch = "aarch64")]
    return Level::baseline()
        .as_neon()
        .expect("NEON is part of AArch64");
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    return Baseline::new();
}

impl Backend {
    /// What every CPU of this architecture has: SSE2 on x86-64, NEON on 64-bit Arm.
    pub fn portable() -> Self {
        Self(Token::Portable(baseline()))
    }

    /// The back ends that this CPU can run, fastest first.
    pub fn available() -> Vec<Self> {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = Level::new().as_avx2() {
            return vec![Self(Token::Avx2(avx2)), Self::portable()];
        }
        vec![Self::portable()]
    }

    /// The back end that the variable `GAME2048_SIMD` names, or else the fastest.
    pub fn selected() -> Result<Self> {
        static SELECTED: LazyLock<Result<Backend>> = LazyLock::new(|| {
            let available = Backend::available();
            let Some(name) = std::env::var_os("GAME2048_SIMD").filter(|name| !name.is_empty())
            else {
                return Ok(available[0]);
            };
            let named = available.iter().find(|backend| name == backend.name());
            named.copied().ok_or_else(|| {
                let names: Vec<_> = available.iter().map(|backend| backend.name()).collect();
                let allowed = format!("unset or, on this CPU, one of {names:?}");
                Error::must_be("GAME2048_SIMD", allowed, format!("{name:?}"))
            })
        });
        SELECTED.clone()
    }

    /// `"avx2"` or `"portable"`.
    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Token::Avx2(_) => "avx2",
            Token::Portable(_) => "portable",
        }
    }
}

/// Compiles `$body` once for each back end, and runs `$backend`'s with `$simd` bound.
macro_rules! dispatch {
    ($backend:expr, $simd:pat => $body:expr) => {
        match $backend.0 {
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Token::Avx2(isa) => $crate::simd::dispatch!(@on isa, $simd => $body),
            $crate::simd::Token::Portable(isa) => $crate::simd::dispatch!(@on isa, $simd => $body),
        }
    };
    (@on $isa:ident, $simd:pat => $body:expr) => {
        fearless_simd::Simd::vectorize(
            $isa,
            #[inline(always)]
            || {
                let $simd = $crate::simd::Vector($isa);
                $body
            },
        )
    };
}
pub(crate) use dispatch;
