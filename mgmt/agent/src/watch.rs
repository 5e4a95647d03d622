//! Looks at the broker and the host once a second, and keeps the other parts up to date.

use std::sync::Arc;
use std::time::Duration;

use pillarbox_control::Client;
use pillarbox_control::api::{GetSnmpSettings, GetStatus};
use tracing::info;

use crate::broker::{Broker, PATIENCE};
use crate::events::EventDetector;
use crate::failure_log::FailureLog;
use crate::worker::Heartbeat;
use crate::{host, http, mib, snmp};

const PERIOD: Duration = Duration::from_secs(1);

pub struct Watcher {
    pub identity: Option<http::Identity>,
    pub snmp: Option<snmp::Settings>,
    broker: Arc<Broker>,
    client: Option<Client>,
    detector: EventDetector,
    reach: FailureLog,
    settings: FailureLog,
}

impl Watcher {
    pub fn new(broker: Arc<Broker>) -> Self {
        Self {
            identity: None,
            snmp: None,
            broker,
            client: None,
            detector: EventDetector::default(),
            reach: FailureLog::default(),
            settings: FailureLog::default(),
        }
    }

    pub fn run(mut self, heartbeat: &Heartbeat) {
        loop {
            heartbeat.beat();
            std::thread::sleep(PERIOD.max(self.broker.pause()));
            self.look();
        }
    }

    pub fn look(&mut self) {
        let outcome = self.broker.call_keeping(&mut self.client, PATIENCE, &GetStatus {}).map(Arc::new);
        self.broker.record(&outcome);
        if self.reach.note("the broker is down", &outcome) {
            info!("the broker is up");
        }
        if let Some(identity) = &mut self.identity {
            identity.refresh(self.client.as_mut());
        }
        let Some(settings) = &mut self.snmp else { return };
        if let Some(client) = &mut self.client {
            let stored = client.call(&GetSnmpSettings {}).map(|stored| settings.update(stored));
            self.settings.note("cannot get the SNMP settings from the broker", &stored);
        }

        let (agent, status) = (settings.agent(), outcome.ok());
        agent.host.sample_processors();
        agent.note_service(status.as_deref());
        let mut events = self.detector.broker(status.as_deref(), host::unix_time());
        events.extend(self.detector.interfaces(agent.host.interfaces()));
        if let (Some(status), Some(threshold)) = (status, settings.queue_threshold()) {
            events.extend(self.detector.queues(&status, threshold, || self.broker.queues()));
        }
        for event in events {
            settings.notify(&mib::notification(&event, agent.uptime()));
        }
    }
}
