//! What the task of each parameter is given.

mod backoff;
mod context;

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use pillarbox_control::Escaped;
use pillarbox_control::api::WorkerStatus;
use pillarbox_core::ParameterKey;
use serde_json::Value as Json;
use tracing::warn;

pub use self::backoff::Backoff;
pub use self::context::Context;

/// One value of one parameter. Its task is dropped when that changes or goes.
#[derive(Clone)]
pub struct Worker {
    pub context: Arc<Context>,
    pub key: ParameterKey,
    pub value: Arc<Json>,
    status: Arc<Mutex<WorkerStatus>>,
}

impl Worker {
    pub fn new(context: Arc<Context>, key: ParameterKey, value: Json) -> Self {
        Self { context, key, value: Arc::new(value), status: Arc::default() }
    }

    /// What administrators see. Hold it only for a moment.
    pub fn status(&self) -> MutexGuard<'_, WorkerStatus> {
        self.status.lock()
    }

    /// Shows a problem, and logs it unless it repeats the last. It must quote no secret.
    pub fn report(&self, problem: String) {
        let ParameterKey { component, vhost, name } = &self.key;
        if self.status().problem.replace(problem.clone()).as_ref() != Some(&problem) {
            warn!("{component} '{}' in vhost '{}': {}", Escaped(name), Escaped(vhost), Escaped(problem));
        }
    }
}
