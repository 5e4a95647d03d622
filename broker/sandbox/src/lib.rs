//! Confines a daemon: Landlock for files, seccomp for system calls. `docs/operate/security.md` describes both.
//!
//! Neither can be undone, so only a program's `main` calls this, and before it starts a thread.

mod calls;
mod files;
mod filter;

use serde::Deserialize;
use tracing::{info, warn};

pub use self::files::{Files, Grant};

/// The config's `sandbox` key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    On,
    /// Denies nothing. The kernel logs each system call that would be denied.
    Log,
    Off,
}

/// Applies as much as the kernel has, and logs what that is.
pub fn confine(mode: Mode, files: &Files) {
    if nix::unistd::Uid::effective().is_root() {
        warn!("running as root: use an account of its own, as the systemd unit does");
    }
    match mode {
        Mode::Off => return warn!("the sandbox is off"),
        Mode::Log => warn!("the sandbox only logs: look for type=1326 in the kernel's log"),
        Mode::On => match files.restrict() {
            Ok(true) => info!("Landlock is on: files outside the sandbox give \"Permission denied\""),
            Ok(false) => warn!("this kernel has no Landlock, so files are not confined"),
            Err(error) => warn!("cannot apply Landlock, so files are not confined: {error}"),
        },
    }
    match filter::apply(mode) {
        Ok(()) if mode == Mode::Log => {}
        Ok(()) => info!("seccomp is on: system calls outside the sandbox give \"Function not implemented\""),
        Err(error) => warn!("cannot apply seccomp, so system calls are not confined: {error}"),
    }
}

/// Makes a panic on any thread end the process, before a lock is released on state that is half changed.
pub fn abort_on_panic() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        std::process::abort();
    }));
}
