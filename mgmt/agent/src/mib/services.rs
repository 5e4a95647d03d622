//! NETWORK-SERVICES-MIB: the broker as the one row of `applTable`.

use std::sync::Arc;
use std::time::Duration;

use pillarbox_control::api::{AlarmKind, Status};
use pillarbox_snmp::Value;

use super::agent::Agent;
use super::tree::{Tree, live};
use super::{MIB_2, text, under};

/// When things last happened to the broker, by the agent's uptime. Zero means before the agent started.
#[derive(Clone, Default)]
pub struct ServiceHistory {
    state: Option<State>,
    changed: Duration,
    run: Option<u64>,
    started: Duration,
    opened: u64,
    last_connected: Duration,
}

impl ServiceHistory {
    pub fn note(&mut self, status: Option<&Status>, uptime: Duration) {
        let first_look = self.state.is_none();
        if self.state.replace(State::of(status)).is_some_and(|before| before != State::of(status)) {
            self.changed = uptime;
        }
        let Some(status) = status else { return };
        if self.run.replace(status.started_at) != Some(status.started_at) && !first_look {
            self.started = uptime.saturating_sub(Duration::from_secs(status.uptime_seconds));
            self.changed = self.changed.max(self.started);
        }
        if std::mem::replace(&mut self.opened, status.connections.opened) < self.opened || status.totals.connections > 0
        {
            self.last_connected = uptime;
        }
    }

    pub fn started(&self) -> Duration {
        self.started
    }
}

/// Numbered as `applOperStatus`.
#[derive(Clone, Copy, PartialEq)]
enum State {
    Up = 1,
    Down = 2,
    Halted = 3,
    Congested = 4,
}

impl State {
    fn of(status: Option<&Status>) -> Self {
        let Some(status) = status else { return Self::Down };
        let mut alarms = status.alarms.iter().map(|alarm| alarm.kind);
        if !status.serving || status.breakdown().is_some() {
            Self::Halted
        } else if alarms.any(AlarmKind::stops_producers) {
            Self::Congested
        } else {
            Self::Up
        }
    }
}

pub fn add(tree: &mut Tree, agent: &Arc<Agent>) {
    let agent = agent.clone();
    let service = live(move || {
        let status = agent.broker.status();
        [(status, agent.service.lock().clone())]
    });
    let of_status = |read: fn(&Status) -> Value| {
        move |(status, _): &(Option<Arc<Status>>, ServiceHistory)| status.as_deref().map(read)
    };
    // The outbound columns are left out: links have a table of their own in PILLARBOX-MIB.
    tree.table(under(MIB_2, &[27, 1, 1]), service, |_| vec![1])
        .constant(2, text("pillarbox"))
        .constant(3, text(""))
        .column(4, of_status(|status| text(&status.version)))
        .column(5, |(_, history)| Value::ticks(history.started))
        .column(6, |(status, _)| Value::Integer(State::of(status.as_deref()) as i32))
        .column(7, |(_, history)| Value::ticks(history.changed))
        .column(8, of_status(|status| Value::gauge(status.totals.connections)))
        .column(10, of_status(|status| Value::counter32(status.connections.opened)))
        .column(12, |(_, history)| Value::ticks(history.last_connected))
        .column(14, of_status(|status| Value::counter32(status.listeners.iter().map(|port| port.refused).sum())))
        .constant(16, text("Pillarbox message broker"))
        .constant(17, text(""));
}
