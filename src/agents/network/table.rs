//! Large arrays of floats that threads share without locks.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use memmap2::{MmapMut, MmapRaw};

use crate::error::{Error, Result};

/// A float that threads read and write at will. One may overwrite another's update.
#[repr(transparent)]
pub struct Shared(AtomicU32);

impl Shared {
    #[inline(always)]
    pub fn get(&self) -> f32 {
        f32::from_bits(self.0.load(Relaxed))
    }

    #[inline(always)]
    pub fn set(&self, value: f32) {
        self.0.store(value.to_bits(), Relaxed);
    }
}

/// Zeros that take no memory until they are written.
pub struct Table(MmapRaw);

impl Table {
    pub fn zeroed(length: usize) -> Result<Self> {
        let map = MmapMut::map_anon(length * size_of::<Shared>()).map_err(|error| {
            Error::Invalid(format!("there is no memory for the weights: {error}"))
        })?;
        // Lookups are scattered, so with small pages most would also miss the TLB.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Self(map.into()))
    }

    #[inline(always)]
    pub fn entries(&self) -> &[Shared] {
        // SAFETY: the mapping is writable, zeroed, aligned to a page and alive as long as `self`.
        // Its bytes are only ever read and written through these atomics.
        unsafe {
            std::slice::from_raw_parts(self.0.as_ptr().cast(), self.0.len() / size_of::<Shared>())
        }
    }

    #[inline(always)]
    pub fn pairs(&self) -> &[[Shared; 2]] {
        self.entries().as_chunks().0
    }
}
