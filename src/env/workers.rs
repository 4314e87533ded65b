//! Threads for large batches.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, Result};

pub const MAX_THREADS: usize = 1024;
/// The least work, in cells, that repays waking a thread.
const CELLS_PER_THREAD: usize = 200_000;
/// How long the caller polls for the helpers' last jobs. Going to sleep costs more than one.
const POLL: Duration = Duration::from_micros(200);

/// The calling thread and its helpers, which start on first use.
pub struct Workers {
    threads: usize,
    pool: Option<Pool>,
}

/// Threads of our own: Rayon's global pool would hang in the child of a `fork`.
struct Pool {
    threads: Option<ThreadPool>,
    process: u32,
}

impl Pool {
    fn start(helpers: usize) -> Self {
        let builder = ThreadPoolBuilder::new().num_threads(helpers);
        let threads = builder
            .thread_name(|index| format!("game2048-{index}"))
            .build()
            .ok();
        Self {
            threads,
            process: std::process::id(),
        }
    }

    fn is_inherited(&self) -> bool {
        self.process != std::process::id()
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        if self.is_inherited() {
            // Its threads stayed in the parent, and may have held its locks at the fork.
            std::mem::forget(self.threads.take());
        }
    }
}

impl Clone for Workers {
    fn clone(&self) -> Self {
        Self {
            threads: self.threads,
            pool: None,
        }
    }
}

impl Workers {
    /// With no number of `threads`, takes as many as this many `cells` repay.
    pub fn new(threads: Option<usize>, cells: usize) -> Self {
        let threads = threads.unwrap_or_else(|| match cells / CELLS_PER_THREAD {
            0 | 1 => 1,
            repaid => repaid.min(std::thread::available_parallelism().map_or(1, NonZero::get)),
        });
        Self {
            threads,
            pool: None,
        }
    }

    /// For long jobs, at most this many: with no number of `threads`, takes every core.
    pub fn for_jobs(threads: Option<usize>, jobs: usize) -> Result<Self> {
        Self::check(threads)?;
        let threads = Self::new(threads, usize::MAX).threads.min(jobs).max(1);
        Ok(Self::new(Some(threads), 0))
    }

    pub fn check(threads: Option<usize>) -> Result<()> {
        match threads {
            Some(threads) if !(1..=MAX_THREADS).contains(&threads) => Err(Error::must_be(
                "threads",
                format!("from 1 to {MAX_THREADS}"),
                threads,
            )),
            _ => Ok(()),
        }
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    /// Does all the `jobs`. Each thread takes the next one, so a late helper delays nothing.
    pub fn run<J>(&mut self, jobs: impl Iterator<Item = J> + Send, work: impl Fn(J) + Sync) {
        if self.threads == 1 {
            return jobs.for_each(work);
        }
        let jobs = Mutex::new(jobs);
        let next_job = || jobs.lock().unwrap_or_else(PoisonError::into_inner).next();
        self.on_each_thread(&|| std::iter::from_fn(next_job).for_each(&work));
    }

    fn on_each_thread(&mut self, drain: &(dyn Fn() + Sync)) {
        let helpers = self.threads - 1;
        let Some(pool) = self.pool() else {
            return drain();
        };
        let busy = AtomicUsize::new(helpers);
        pool.in_place_scope(|scope| {
            for _ in 0..helpers {
                scope.spawn(|_| {
                    drain();
                    busy.fetch_sub(1, Ordering::Relaxed);
                });
            }
            drain();
            let start = Instant::now();
            while busy.load(Ordering::Relaxed) != 0 && start.elapsed() < POLL {
                std::thread::yield_now();
            }
        });
    }

    /// None if the system refused the threads.
    fn pool(&mut self) -> Option<&ThreadPool> {
        self.pool.take_if(|pool| pool.is_inherited());
        self.pool
            .get_or_insert_with(|| Pool::start(self.threads - 1))
            .threads
            .as_ref()
    }
}
