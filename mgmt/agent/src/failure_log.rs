//! Keeps a failure that lasts from filling the log.

use pillarbox_control::Escaped;
use tracing::warn;

/// Logs a failure once, however often it is met.
#[derive(Default)]
pub struct FailureLog(Option<String>);

impl FailureLog {
    /// Returns whether a failure has just ended.
    pub fn note<T>(&mut self, what: &str, outcome: &Result<T, impl std::fmt::Display>) -> bool {
        let cause = outcome.as_ref().err().map(|error| format!("{error:#}"));
        if let Some(cause) = cause.as_ref().filter(|cause| self.0.as_ref() != Some(cause)) {
            warn!("{what}: {}", Escaped(cause));
        }
        std::mem::replace(&mut self.0, cause).is_some() && self.0.is_none()
    }
}
