//! The agent's own copy of the broker's figures, with their rates and history. Requests are answered from it, so
//! what they cost the broker does not depend on how many there are.

mod history;
mod table;

use std::sync::Arc;
use std::time::Duration;

pub use history::{Chart, History};
use pillarbox_control::api::*;
use pillarbox_control::{CallError, Client};
use table::{Listed, Update};
pub use table::{Reading, Row, Table, rated};

use crate::broker::Broker;
use crate::state::StateDir;

const PERIOD: Duration = Duration::from_secs(1);
/// What a refresh costs the broker decides how long it is kept: each of these is over 100 times that cost.
const LIFETIME_PER_QUEUE_SEEN: Duration = Duration::from_micros(100);
const LIFETIME_PER_ROW_SENT: Duration = Duration::from_micros(300);

pub struct Figures {
    broker: Arc<Broker>,
    pub history: History,
    pub queues: Table<QueueInfo>,
    pub exchanges: Table<ExchangeInfo>,
    pub connections: Table<ConnectionInfo>,
}

impl Figures {
    /// Also starts the thread that keeps them up to date.
    pub fn start(broker: Arc<Broker>, state: &StateDir) -> std::io::Result<Arc<Self>> {
        let figures = Arc::new(Self {
            history: History::load(state.clone()),
            queues: Table::new(broker.clone()),
            exchanges: Table::new(broker.clone()),
            connections: Table::new(broker.clone()),
            broker,
        });
        let own = figures.clone();
        std::thread::Builder::new().name("figures".into()).spawn(move || own.run())?;
        Ok(figures)
    }

    /// Makes the next lists show a change that has just been made.
    pub fn note_change(&self) {
        self.queues.note_change();
        self.exchanges.note_change();
        self.connections.note_change();
    }

    fn run(&self) {
        loop {
            std::thread::sleep(PERIOD);
            let (taken, status) = self.broker.last_status();
            if status.is_some() {
                self.queues.refresh_if_due();
                self.exchanges.refresh_if_due();
                self.connections.refresh_if_due();
            }
            self.history.record(taken, status);
        }
    }
}

impl Listed for QueueInfo {
    fn id(&self) -> u64 {
        self.id
    }

    fn fetch(client: &mut Client, mark: &mut Option<String>, known: usize) -> Result<Update<Self>, CallError> {
        let mut update = Update::default();
        loop {
            let changes = client.call(&ListQueueChanges { since: mark.take() })?;
            if changes.afresh {
                update = Update { is_whole: true, ..Update::default() };
            }
            *mark = Some(changes.mark);
            update.changed.extend(changes.changed);
            update.removed.extend(changes.removed);
            // Busy queues change again while the rest is fetched, so this could otherwise go on for ever.
            if !changes.more || update.changed.len() > 2 * known + 1_000_000 {
                break;
            }
        }
        let (seen, sent) = (known.max(update.changed.len()), if update.is_whole { 0 } else { update.changed.len() });
        update.lifetime = LIFETIME_PER_QUEUE_SEEN * seen as u32 + LIFETIME_PER_ROW_SENT * sent as u32;
        Ok(update)
    }
}

impl Listed for ExchangeInfo {
    fn id(&self) -> u64 {
        self.id
    }

    fn fetch(client: &mut Client, _: &mut Option<String>, _: usize) -> Result<Update<Self>, CallError> {
        client.list_all(Selection::default(), ListExchanges).map(whole)
    }
}

impl Listed for ConnectionInfo {
    fn id(&self) -> u64 {
        self.id
    }

    fn fetch(client: &mut Client, _: &mut Option<String>, _: usize) -> Result<Update<Self>, CallError> {
        client.list_all(Selection::default(), ListConnections).map(whole)
    }
}

fn whole<T>(changed: Vec<T>) -> Update<T> {
    Update { is_whole: true, lifetime: 2 * LIFETIME_PER_ROW_SENT * changed.len() as u32, changed, removed: Vec::new() }
}
