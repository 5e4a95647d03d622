//! When freed memory goes back to the system.
//!
//! The allocator keeps it for a second, to use it again. In that time large messages, which outgrow one buffer after
//! another, can leave behind as much as the whole limit. So nothing is kept while memory is short.

use std::ffi::c_long;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use mimalloc::sys::mi_option_purge_delay as PURGE_DELAY;

/// Unset in a program that embeds the broker, whose allocator is its own affair.
static USUAL_DELAY: OnceLock<c_long> = OnceLock::new();
static KEEPS_NOTHING: AtomicBool = AtomicBool::new(false);

/// The caller must then [`tidy`] about once a second.
pub fn take_charge() {
    USUAL_DELAY.get_or_init(|| mimalloc::option_get(PURGE_DELAY));
}

/// Cheap enough to call for each batch.
pub fn keep_nothing() {
    if !KEEPS_NOTHING.load(Relaxed) && USUAL_DELAY.get().is_some() {
        KEEPS_NOTHING.store(true, Relaxed);
        mimalloc::option_set(PURGE_DELAY, 0);
    }
}

pub fn tidy(is_short: bool) {
    if let Some(&delay) = USUAL_DELAY.get().filter(|_| !is_short) {
        mimalloc::option_set(PURGE_DELAY, delay);
        KEEPS_NOTHING.store(false, Relaxed);
    }
    // By itself the allocator returns memory only while it is in use, so not once a backlog has gone.
    mimalloc::collect(false);
}
