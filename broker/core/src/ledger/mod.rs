//! What an exchange or a queue remembers of the messages that pass: ids, delayed messages and last values.
//!
//! A ledger keeps its records as messages in lanes of its own, and writes them in the same append as the messages that
//! they are about. So they are confirmed, replicated and recovered together.

mod batch;
mod delays;
mod last_values;
mod sharing;
mod window;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

pub(crate) use self::batch::{Routed, Stop, apply};
use self::delays::Delays;
pub(crate) use self::delays::due;
use self::last_values::LastValues;
pub(crate) use self::last_values::replay;
pub(crate) use self::sharing::keep_to_share;
use self::window::Window;
use crate::error::refusal;
use crate::exchange::Keeps;
use crate::memory::Use;
use crate::work::Work;
use crate::{
    Broker, Change, Error, LaneId, Message, Name, RecoveredLane, Reservation, Selector, StoredId, Table, Ticket,
    Timestamp,
};

/// To the journal a ledger is a queue, whose number is its owner's id plus this.
pub(crate) const FIRST_ID: u64 = 1 << 48;
// Its lanes, by their priority. The numbers are stored.
const DELAYS: u8 = 0;
const LAST_VALUES: u8 = 1;
const WINDOW: u8 = 2;

/// The arguments that must agree when a queue is declared again.
pub(crate) const QUEUE_ARGUMENTS: [&str; 2] = [window::SPAN, window::SIZE];
pub(crate) const EXCHANGE_ARGUMENTS: [&str; 4] = [window::SPAN, window::SIZE, last_values::KEYS, last_values::BYTES];

/// Locks are taken in this order: definitions, ledgers by rising id, the published snapshot, the journal, a queue.
pub(crate) struct Ledger {
    id: u64,
    vhost: Name,
    owner: Name,
    /// Whether the owner outlives a restart.
    durable: bool,
    deduplicates: bool,
    /// As a queue's.
    dropped: AtomicBool,
    state: Mutex<State>,
}

struct State {
    window: Option<Window>,
    delays: Delays,
    last_values: Option<LastValues>,
    /// Covers every message that the window has let through.
    ticket: Ticket,
    /// When the chores will next visit.
    timer: Timestamp,
    for_delays: Reservation,
    for_remembered: Reservation,
    closed: bool,
}

impl State {
    /// The bytes in its window and in its last values.
    fn remembered(&self) -> [u64; 2] {
        [self.window.as_ref().map_or(0, Window::footprint), self.last_values.as_ref().map_or(0, LastValues::footprint)]
    }
}

/// What an exchange or a queue remembers now, and what has come of that since the start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LedgerStats {
    pub delayed: u64,
    /// Delayed messages that no queue wanted when their time came.
    pub delayed_unroutable: u64,
    pub last_values: u64,
    pub remembered_ids: u64,
    pub duplicates: u64,
    /// Ids and last values that were forgotten early, to stay within a limit.
    pub evicted: u64,
}

/// Whose ledger it is.
pub(crate) struct Owner<'a> {
    pub id: u64,
    pub vhost: &'a Name,
    pub name: &'a Name,
    pub durable: bool,
    pub arguments: &'a Table,
    pub keeps: Keeps,
}

impl Ledger {
    /// `None` if the owner has nothing to remember.
    pub fn new(broker: &Broker, owner: Owner<'_>) -> Result<Option<Arc<Self>>, String> {
        let (id, window) = (FIRST_ID + owner.id, Window::from_arguments(owner.arguments, broker.limits().memory)?);
        if window.is_none() && owner.keeps == Keeps::Nothing {
            return Ok(None);
        }
        let keeps_values = owner.keeps == Keeps::LastValues;
        let last_values = keeps_values.then(|| LastValues::new(owner.arguments, broker.limits().memory)).transpose()?;
        let deduplicates = window.is_some();
        let state = Mutex::new(State {
            window,
            delays: Delays::default(),
            last_values,
            ticket: Ticket::NONE,
            timer: Timestamp::NEVER,
            for_delays: broker.reservation(),
            for_remembered: Reservation::new(broker.budget.clone(), Use::Remembered),
            closed: false,
        });
        let (vhost, name, durable) = (owner.vhost.clone(), owner.name.clone(), owner.durable);
        Ok(Some(Arc::new(Self { id, vhost, owner: name, durable, deduplicates, dropped: false.into(), state })))
    }

    /// Its number in the journal.
    pub fn id(&self) -> u64 {
        self.id
    }

    pub fn stats(&self) -> LedgerStats {
        let (state, mut stats) = (self.state.lock(), LedgerStats::default());
        state.delays.report(&mut stats);
        state.window.iter().for_each(|window| window.report(&mut stats));
        state.last_values.iter().for_each(|values| values.report(&mut stats));
        stats
    }

    /// A new binding is given its values while all other changes of definitions wait, so that may not take long.
    pub fn check_replay(&self, selector: &Selector) -> Result<(), Error> {
        const MOST: usize = 100 * Selector::MAX_STEPS;
        if self.state.lock().last_values.as_ref().is_some_and(|values| values.most_steps(selector) > MOST) {
            let owner = &self.owner;
            return Err(refusal!(LimitReached, "the selector may need over {MOST} steps for the values of '{owner}'"));
        }
        Ok(())
    }

    /// The most that a new binding is given.
    pub fn last_value_bytes(&self) -> u64 {
        self.state.lock().remembered()[1]
    }

    pub fn mark_dropped(&self) {
        self.dropped.store(true, Relaxed);
    }

    pub fn is_dropped(&self) -> bool {
        self.dropped.load(Relaxed)
    }

    /// Ends a ledger whose owner has been deleted. A snapshot may hold it for a while yet.
    pub fn close(self: &Arc<Self>, broker: &Broker) {
        let state = &mut *self.state.lock();
        (state.window, state.last_values, state.delays, state.closed) = (None, None, Delays::default(), true);
        state.for_delays.set(0);
        state.for_remembered.set(0);
        self.set_timer(state, broker, Timestamp::NEVER);
    }

    /// Ids and last values are read at once, as no publish can be answered without them. Both are bounded.
    pub fn recover(self: &Arc<Self>, found: RecoveredLane, broker: &Broker, work: &mut Work) -> Result<(), Error> {
        let state = &mut *self.state.lock();
        let lane = found.lane;
        match (lane.priority, &mut state.window, &mut state.last_values) {
            (DELAYS, ..) => state.delays.recover(found),
            (WINDOW, Some(window), _) => read_all(broker, found, |id, record| window.recover(id, &record))?,
            (LAST_VALUES, _, Some(values)) => {
                read_all(broker, found, |id, message| values.recover(id, message))?;
                values.write_removals(lane, work);
            }
            _ => {}
        }
        self.tend(state, broker);
        Ok(())
    }

    /// It may block on the disk.
    pub fn on_timer(self: &Arc<Self>, broker: &Broker, now: Timestamp) {
        let mut work = Work::default();
        self.release_delayed(broker, &mut work, now);
        {
            let state = &mut *self.state.lock();
            state.window.iter_mut().for_each(|window| window.trim(self.lane(WINDOW), &mut work, now));
            self.set_timer(state, broker, Timestamp::NEVER);
            self.tend(state, broker);
        }
        work.run(broker, now);
    }

    /// Brings the timer and the memory budget up to date.
    fn tend(self: &Arc<Self>, state: &mut State, broker: &Broker) {
        let window = state.window.as_ref();
        let due = state.delays.next_visit().min(window.map_or(Timestamp::NEVER, Window::next_visit));
        state.for_delays.set(state.delays.footprint());
        state.for_remembered.set(state.remembered().iter().sum());
        if due < state.timer {
            self.set_timer(state, broker, due);
        }
    }

    fn set_timer(self: &Arc<Self>, state: &mut State, broker: &Broker, to: Timestamp) {
        broker.chores.move_ledger_timer(self, std::mem::replace(&mut state.timer, to), to);
    }

    fn lane(&self, priority: u8) -> LaneId {
        LaneId { queue: self.id, priority }
    }
}

/// Records that the journal must forget.
#[derive(Default)]
struct Removals {
    ids: Vec<StoredId>,
    bytes: u64,
}

impl Removals {
    /// An id of 0 means that the journal never had it.
    fn add(&mut self, id: StoredId, size: u64) {
        if id != 0 {
            self.ids.push(id);
            self.bytes += size;
        }
    }

    fn write(self, lane: LaneId, work: &mut Work) {
        if !self.ids.is_empty() {
            work.effects.changes.push(Change::Remove { lane, ids: self.ids, bytes: self.bytes });
        }
    }
}

/// Shows a lane's records, oldest first.
fn read_all(broker: &Broker, mut found: RecoveredLane, mut see: impl FnMut(StoredId, Message)) -> Result<(), Error> {
    loop {
        let ids: Vec<_> = found.ids.by_ref().take(4096).collect();
        if ids.is_empty() {
            return Ok(());
        }
        broker.bodies.read(&ids)?.into_iter().for_each(|(id, message)| see(id, message));
    }
}

fn limit(arguments: &Table, name: &str, most: u64) -> Result<Option<u64>, String> {
    let Some(value) = arguments.get(name) else { return Ok(None) };
    let number = value.as_integer().and_then(|number| u64::try_from(number).ok());
    let valid = number.filter(|number| (1..=most).contains(number));
    valid.map(Some).ok_or_else(|| format!("'{name}' must be an integer from 1 to {most}, not '{value}'"))
}
