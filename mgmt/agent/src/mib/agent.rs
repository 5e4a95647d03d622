//! What the objects are read from.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use pillarbox_control::api::Status;
use pillarbox_snmp::{Access, Engine};

use super::services::ServiceHistory;
use crate::broker::Broker;
use crate::host::Host;

/// What the responder, the watcher and the senders of notifications share.
pub struct Agent {
    pub engine: Engine,
    pub broker: Arc<Broker>,
    pub host: Host,
    pub service: Mutex<ServiceHistory>,
    pub active_settings: Mutex<Arc<ActiveSettings>>,
}

/// The settings that requests are answered by.
#[derive(Default)]
pub struct ActiveSettings {
    pub access: Access,
    pub contact: String,
    pub location: String,
    pub queue_threshold: Option<u64>,
}

impl Agent {
    pub fn new(engine: Engine, broker: Arc<Broker>, host: Host) -> Self {
        Self { engine, broker, host, service: Mutex::default(), active_settings: Mutex::default() }
    }

    pub fn uptime(&self) -> Duration {
        self.host.uptime()
    }

    pub fn active_settings(&self) -> Arc<ActiveSettings> {
        self.active_settings.lock().clone()
    }

    pub fn note_service(&self, status: Option<&Status>) {
        self.service.lock().note(status, self.uptime());
    }
}
