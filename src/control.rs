//! Watching and stopping a long call from another thread.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use crate::error::{Error, Result};

/// Given to a long call, which reports its progress here and ends soon after [`Self::stop`].
#[derive(Debug, Default)]
pub struct Control {
    stopped: AtomicBool,
    done: AtomicU64,
}

impl Control {
    /// Makes the call fail with [`Error::Stopped`].
    pub fn stop(&self) {
        self.stopped.store(true, Relaxed);
    }

    /// The work done so far, in units that the call documents.
    pub fn done(&self) -> u64 {
        self.done.load(Relaxed)
    }

    pub(crate) fn advance(&self) {
        self.advance_by(1);
    }

    pub(crate) fn advance_by(&self, amount: u64) {
        self.done.fetch_add(amount, Relaxed);
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.stopped.load(Relaxed) {
            Err(Error::Stopped)
        } else {
            Ok(())
        }
    }
}
