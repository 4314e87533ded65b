//! The choice of instruction set, made at run time.

use std::sync::LazyLock;

#[cfg(target_arch = "x86_64")]
use fearless_simd::Level;

use super::NARROW;
#[cfg(target_arch = "x86_64")]
use super::backends::Avx512;
#[cfg(debug_assertions)]
use super::backends::Emulated;
use super::backends::{Baseline, baseline};
use crate::error::{Error, Result};

/// The instructions that batches and array functions run on. All give the same results.
#[derive(Clone, Copy, Debug)]
pub struct Backend(pub(crate) Token);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Token {
    #[cfg(target_arch = "x86_64")]
    Avx512(Avx512),
    /// Only in debug builds, where it lets any CPU test the wide lanes.
    #[cfg(debug_assertions)]
    Emulated(Emulated),
    Narrow(NarrowToken),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum NarrowToken {
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    Portable(Baseline),
}

impl Backend {
    /// What every CPU of this architecture has: SSE2 on x86-64, NEON on 64-bit Arm.
    pub fn portable() -> Self {
        Self(Token::Narrow(NarrowToken::Portable(baseline())))
    }

    /// The back ends that this CPU can run, fastest first.
    pub fn available() -> Vec<Self> {
        let mut backends = Vec::new();
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = Level::new().as_avx2() {
            backends.extend(Avx512::detect(avx2).map(Token::Avx512).map(Self));
            backends.push(Self(Token::Narrow(NarrowToken::Avx2(avx2))));
        }
        backends.extend([
            Self::portable(),
            #[cfg(debug_assertions)]
            Self(Token::Emulated(Emulated)),
        ]);
        backends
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

    /// `"avx512"`, `"avx2"` or `"portable"`. A debug build also has `"portable64"`, for tests.
    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Token::Avx512(_) => "avx512",
            #[cfg(debug_assertions)]
            Token::Emulated(_) => "portable64",
            #[cfg(target_arch = "x86_64")]
            Token::Narrow(NarrowToken::Avx2(_)) => "avx2",
            Token::Narrow(NarrowToken::Portable(_)) => "portable",
        }
    }

    /// The nearest back end with [`NARROW`] lanes.
    #[inline(always)]
    pub(crate) fn narrow(self) -> NarrowToken {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Token::Avx512(simd) => NarrowToken::Avx2(super::Simd::isa(simd)),
            #[cfg(debug_assertions)]
            Token::Emulated(_) => NarrowToken::Portable(baseline()),
            Token::Narrow(token) => token,
        }
    }

    /// Whether a look-up in a table is one instruction. Only SSE2 lacks it.
    pub(crate) fn has_byte_shuffle(self) -> bool {
        cfg!(not(target_arch = "x86_64")) || !matches!(self.narrow(), NarrowToken::Portable(_))
    }

    /// This back end, or a narrow one if that holds all the `games` in one block.
    pub(crate) fn for_games(self, games: usize) -> Self {
        match games {
            ..=NARROW => Self(Token::Narrow(self.narrow())),
            _ => self,
        }
    }

    /// The games in one of its blocks.
    pub(crate) fn lanes(self) -> usize {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Token::Avx512(_) => super::WIDE,
            #[cfg(debug_assertions)]
            Token::Emulated(_) => super::WIDE,
            Token::Narrow(_) => NARROW,
        }
    }
}

/// Compiles `$body` once for each back end, and runs `$backend`'s with `$simd` bound. A function
/// that is generic over `S: Simd<L>` and `L` learns the number of lanes from it.
macro_rules! dispatch {
    ($backend:expr, $simd:pat => $body:expr) => {
        match $backend.0 {
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Token::Avx512(simd) => $crate::simd::dispatch!(@on simd, $simd => $body),
            #[cfg(debug_assertions)]
            $crate::simd::Token::Emulated(simd) => $crate::simd::dispatch!(@on simd, $simd => $body),
            $crate::simd::Token::Narrow(_) => $crate::simd::dispatch_narrow!($backend, $simd => $body),
        }
    };
    (@on $token:ident, $simd:pat => $body:expr) => {
        $crate::simd::Simd::out_of_line(
            $token,
            #[inline(always)]
            || {
                let $simd = $token;
                $body
            },
        )
    };
}
pub(crate) use dispatch;

/// As [`dispatch!`], for work that needs exactly [`NARROW`] lanes or gains nothing from more.
macro_rules! dispatch_narrow {
    ($backend:expr, $simd:pat => $body:expr) => {
        match $backend.narrow() {
            #[cfg(target_arch = "x86_64")]
            $crate::simd::NarrowToken::Avx2(isa) => $crate::simd::dispatch_narrow!(@on isa, $simd => $body),
            $crate::simd::NarrowToken::Portable(isa) => $crate::simd::dispatch_narrow!(@on isa, $simd => $body),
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
pub(crate) use dispatch_narrow;
