//! Locks that survive `fork`.
//!
//! A child has none of its parent's other threads, so a lock that one of them held stays locked.
//! Threads that run without Python's GIL therefore take their locks inside [`postponed`].

use std::sync::{Mutex, MutexGuard, PoisonError};

static GATE: Mutex<()> = Mutex::new(());

fn close_gate() -> MutexGuard<'static, ()> {
    GATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `work`, which must be short. A `fork` in another thread waits for its end.
pub fn postponed<T>(work: impl FnOnce() -> T) -> T {
    install_handlers();
    let _closed = close_gate();
    work()
}

#[cfg(not(unix))]
pub fn install_handlers() {}

/// A `fork` during the first call would hang its child, so Python makes that call at import.
#[cfg(unix)]
#[allow(unsafe_code)]
pub fn install_handlers() {
    use std::cell::Cell;
    use std::sync::Once;

    thread_local!(static HELD: Cell<Option<MutexGuard<'static, ()>>> = const { Cell::new(None) });
    extern "C" fn before() {
        HELD.set(Some(close_gate()));
    }
    extern "C" fn after() {
        HELD.set(None);
    }
    static INSTALLED: Once = Once::new();
    // SAFETY: the handlers only lock and unlock a mutex, in the thread that forks.
    INSTALLED.call_once(|| unsafe {
        libc::pthread_atfork(Some(before), Some(after), Some(after));
    });
}
