//! Taking a batch of messages past the ledgers on their way.
//!
//! The ledgers stay locked until the batch is in the journal and in its queues. So whoever finds an id in a window
//! knows that the original got in, and which ticket makes it safe.

use std::sync::Arc;

use ahash::AHashSet;
use parking_lot::MutexGuard;
use smallvec::SmallVec;

use super::window::{Fingerprint, RECORD_SIZE, Window, fingerprint, reached, record};
use super::{DELAYS, LAST_VALUES, Ledger, Removals, State, WINDOW};
use crate::routing::{Route, route};
use crate::work::{ADMITTED_ALWAYS, Work};
use crate::{Broker, Exchange, LaneId, Message, Queue, Ticket, Tickets, Timestamp, Topology, Vhost};

/// About what the journal takes for each queue or window on a message's way.
const BYTES_PER_LANE: u64 = 8;
const BYTES_PER_WINDOW: u64 = 64;

/// A message and everywhere that it goes, free of the snapshot that said so.
pub(crate) struct Routed {
    pub message: Message,
    pub queues: SmallVec<[Arc<Queue>; 2]>,
    stops: Vec<Stop>,
    /// With the id of the queue that each guards, or `None` for the whole message. That one is first.
    windows: SmallVec<[(Arc<Ledger>, Option<u64>); 1]>,
    id: Fingerprint,
}

/// What an exchange on the way keeps of a message.
pub(crate) enum Stop {
    Delay { ledger: Arc<Ledger>, due: Timestamp },
    LastValue { ledger: Arc<Ledger>, version: u64 },
}

impl Stop {
    fn ledger(&self) -> &Arc<Ledger> {
        let (Self::Delay { ledger, .. } | Self::LastValue { ledger, .. }) = self;
        ledger
    }
}

impl Routed {
    pub fn new(message: Message, route: Route<'_>) -> Self {
        let queues = route.queues.into_iter().cloned().collect();
        Self { message, queues, stops: route.stops, windows: SmallVec::new(), id: Fingerprint::default() }
    }

    /// Has the exchange that it was published to, and then its queues, check whether it is a duplicate.
    pub fn check(mut self, broker: &Broker, vhost: &Vhost, published_to: Option<&Exchange>) -> Self {
        // One that comes round to be retried is not.
        if self.message.envelope().dead_lettered {
            return self;
        }
        let whole = published_to.and_then(Exchange::ledger).filter(|ledger| ledger.deduplicates);
        self.windows.extend(whole.map(|ledger| (ledger.clone(), None)));
        let guarded = |queue: &Arc<Queue>| Some((vhost.ledger(queue.id())?.clone(), Some(queue.id())));
        self.windows.extend(self.queues.iter().filter_map(guarded));
        if !self.windows.is_empty() {
            match fingerprint(&broker.view(&self.message)) {
                Some(id) => self.id = id,
                None => self.windows.clear(),
            }
        }
        self
    }

    pub fn has_windows(&self) -> bool {
        !self.windows.is_empty()
    }

    pub fn skip_windows(&mut self) {
        self.windows.clear();
    }

    pub fn keep_to(&mut self, wanted: impl Fn(&Queue) -> bool) {
        self.queues.retain(|queue| wanted(queue));
        self.stops.clear();
        self.windows.clear();
    }

    /// The queues that it goes to now, and the exchanges that hold it for later.
    pub fn places(&self) -> usize {
        self.queues.len() + self.stops.iter().filter(|stop| matches!(stop, Stop::Delay { .. })).count()
    }

    pub fn is_routed(&self) -> bool {
        self.places() > 0
    }

    /// About what it adds to the journal.
    pub fn journal_bytes(&self, body_is_stored: bool) -> u64 {
        let is_persistent = self.message.is_persistent();
        let lanes = self.queues.iter().filter(|queue| is_persistent && queue.spec().is_stored()).count() as u64;
        let kept = self.stops.iter().filter(|stop| is_persistent || matches!(stop, Stop::Delay { .. })).count() as u64;
        match lanes.min(1) + kept {
            0 => 0,
            records => {
                let size = self.message.footprint() - if body_is_stored { self.message.shared_size() } else { 0 };
                records * size + lanes * BYTES_PER_LANE + self.windows.len() as u64 * BYTES_PER_WINDOW
            }
        }
    }

    pub fn meets_a_ledger(&self) -> bool {
        self.ledgers().next().is_some()
    }

    fn ledgers(&self) -> impl Iterator<Item = &Arc<Ledger>> {
        self.stops.iter().map(Stop::ledger).chain(self.windows.iter().map(|(ledger, _)| ledger))
    }
}

impl Ledger {
    /// Its owner, unless that has been deleted.
    pub(super) fn exchange<'t>(&self, topology: &'t Topology) -> Option<(&'t Vhost, &'t Exchange)> {
        let vhost = topology.vhost(&self.vhost).ok()?;
        let exchange = vhost.find_exchange(&self.owner)?;
        exchange.ledger().is_some_and(|ledger| ledger.id == self.id).then_some((vhost, exchange))
    }
}

/// Appends and delivers the messages, with all else that `work` holds.
pub(crate) fn apply(
    staged: Vec<(Routed, u64)>,
    broker: &Broker,
    work: &mut Work,
    now: Timestamp,
    tickets: &mut Tickets,
) {
    let mut ledgers: Vec<_> = staged.iter().flat_map(|(routed, _)| routed.ledgers()).collect();
    ledgers.sort_unstable_by_key(|ledger| ledger.id);
    ledgers.dedup_by_key(|ledger| ledger.id);
    let ledgers: Vec<_> = ledgers.into_iter().cloned().collect();
    let states = ledgers.iter().map(|ledger| ledger.state.lock()).collect();
    let mut batch = Batch { broker, now, ledgers: &ledgers, states, admitted: Vec::new(), suppressed: Vec::new() };

    batch.each_window(|window, lane| window.trim(lane, work, now));
    // A window must know which message was refused, and a transaction's all have one receipt. So each gets its own.
    let (mut receipts, refused_before) = (Vec::new(), work.effects.refused.len());
    let mut stand_in = |receipt| {
        receipts.push(receipt);
        if receipt == ADMITTED_ALWAYS { receipt } else { receipts.len() as u64 - 1 }
    };
    work.replace_receipts(&mut stand_in);
    staged.into_iter().for_each(|(routed, receipt)| batch.pass(routed, stand_in(receipt), work));
    for (ledger, state) in ledgers.iter().zip(&mut batch.states).filter(|(ledger, _)| ledger.durable) {
        state.window.iter_mut().for_each(|window| window.write(ledger.lane(WINDOW), work));
        state.last_values.iter_mut().for_each(|values| values.write_fresh(ledger.lane(LAST_VALUES), work));
    }
    let marker = batch.write_marker(work);
    let mut refusals = AHashSet::new();
    let before_first_id = work.deliver(broker, now, tickets, |queue, receipts| {
        refusals.extend(receipts.iter().flat_map(|&receipt| [(None, receipt), (Some(queue.id()), receipt)]));
    });
    if let Some((lane, rank)) = marker {
        Removals { ids: vec![before_first_id + rank], bytes: RECORD_SIZE }.write(lane, work);
    }
    batch.settle(before_first_id, &refusals, work, tickets);
    for refused in &mut work.effects.refused[refused_before..] {
        *refused = receipts.get(*refused as usize).copied().unwrap_or(ADMITTED_ALWAYS);
    }
}

struct Batch<'a> {
    broker: &'a Broker,
    now: Timestamp,
    ledgers: &'a [Arc<Ledger>],
    states: Vec<MutexGuard<'a, State>>,
    admitted: Vec<Verdict>,
    suppressed: Vec<Verdict>,
}

/// One window's word on one message.
struct Verdict {
    ledger: usize,
    queue: Option<u64>,
    id: Fingerprint,
    receipt: u64,
    /// For an exchange's window and a message that goes to several queues or ledgers: their ids, each with whether
    /// the journal holds the message for it.
    places: Vec<(u64, bool)>,
}

impl Batch<'_> {
    fn pass(&mut self, Routed { message, mut queues, mut stops, windows, id }: Routed, receipt: u64, work: &mut Work) {
        // A message that nobody took may be sent again, when somebody might.
        if queues.is_empty() && stops.is_empty() {
            return;
        }
        let is_delayed = stops.iter().any(|stop| matches!(stop, Stop::Delay { ledger, .. } if ledger.durable));
        let is_kept = stops.iter().any(|stop| matches!(stop, Stop::LastValue { ledger, .. } if ledger.durable));
        let is_stored = is_kept || queues.iter().any(|queue| queue.spec().is_stored());
        let is_journaled = is_stored && message.is_persistent();
        for (ledger, queue) in windows {
            let mut verdict = Verdict { ledger: self.place_of(&ledger), queue, id, receipt, places: Vec::new() };
            let Some(window) = &mut self.states[verdict.ledger].window else { continue };
            if window.is_duplicate(&id) {
                self.suppressed.push(verdict);
                let Some(guarded) = queue else { return };
                queues.retain(|queue| queue.id() != guarded);
            } else {
                window.note(id, ledger.durable && (is_journaled || (is_delayed && queue.is_none())), self.now);
                if queue.is_none() && window.has(&reached(&id, None)) {
                    queues.retain(|queue| !window.has(&reached(&id, Some(queue.id()))));
                    stops.retain(|stop| !window.has(&reached(&id, Some(stop.ledger().id))));
                }
                if queue.is_none() && queues.len() + stops.len() > 1 {
                    let in_queue = |queue: &Arc<Queue>| (queue.id(), is_journaled && queue.spec().is_stored());
                    let at_stop = |stop: &Stop| {
                        let is_written = message.is_persistent() || matches!(stop, Stop::Delay { .. });
                        (stop.ledger().id, is_written && stop.ledger().durable)
                    };
                    verdict.places = queues.iter().map(in_queue).chain(stops.iter().map(at_stop)).collect();
                }
                self.admitted.push(verdict);
            }
        }
        stops.into_iter().for_each(|stop| self.stop(stop, &message, &mut queues, work));
        work.send(self.broker, message, &queues, receipt);
    }

    fn stop(&mut self, stop: Stop, message: &Message, queues: &mut SmallVec<[Arc<Queue>; 2]>, work: &mut Work) {
        let ledger = stop.ledger();
        let place = self.place_of(ledger);
        let state = &mut *self.states[place];
        match (&stop, &mut state.last_values) {
            (Stop::Delay { due, .. }, _) if !state.closed => {
                state.delays.hold(message, *due, ledger.lane(DELAYS), work)
            }
            (Stop::LastValue { version, .. }, Some(values)) => {
                values.keep(message.clone());
                // A binding made since the message was routed has been given the value before this one.
                if *version < values.replayed_version
                    && let Some((vhost, exchange)) = ledger.exchange(&self.broker.topology())
                {
                    queues.extend(route(self.broker, vhost, exchange, message).queues.into_iter().cloned());
                    queues.sort_unstable_by_key(|queue| queue.id());
                    queues.dedup_by_key(|queue| queue.id());
                }
            }
            _ => {}
        }
    }

    /// An original from before the start has no ticket, and may still lack a standby's copy. So its duplicate waits
    /// for a blank record, which is safe only once all before it are. Returns that record's lane and rank.
    fn write_marker(&self, work: &mut Work) -> Option<(LaneId, u64)> {
        let mut places = self.suppressed.iter().map(|verdict| verdict.ledger);
        let place = places.find(|&place| self.ledgers[place].durable && self.states[place].ticket == Ticket::NONE)?;
        let lane = self.ledgers[place].lane(WINDOW);
        Some((lane, work.add_record(record(&Fingerprint::default(), self.now), lane)))
    }

    /// `refusals` holds each refused receipt with its queue's id, and with `None`.
    fn settle(
        mut self,
        before_first_id: u64,
        refusals: &AHashSet<(Option<u64>, u64)>,
        work: &mut Work,
        tickets: &mut Tickets,
    ) {
        let mut refused = vec![AHashSet::new(); self.ledgers.len()];
        for verdict in self.admitted.iter().filter(|verdict| refusals.contains(&(verdict.queue, verdict.receipt))) {
            refused[verdict.ledger].insert(verdict.id);
        }
        for ((ledger, state), refused) in self.ledgers.iter().zip(&mut self.states).zip(&refused) {
            let window = state.window.iter_mut();
            window.for_each(|window| window.settle(before_first_id, refused, ledger.lane(WINDOW), work));
            state.last_values.iter_mut().for_each(|values| values.settle(before_first_id));
            state.delays.settle(before_first_id);
            state.ticket = state.ticket.max(tickets.messages);
            ledger.tend(state, self.broker);
        }
        if !refusals.is_empty() {
            self.note_partial_arrivals(refusals, work, tickets);
        }
        // A duplicate shares the fate of its original.
        for verdict in &self.suppressed {
            tickets.messages = tickets.messages.max(self.states[verdict.ledger].ticket);
            if refused[verdict.ledger].contains(&verdict.id) {
                work.effects.refused.push(verdict.receipt);
            }
        }
        tickets.everything = tickets.everything.max(tickets.messages);
    }

    /// A message that one queue refused may be sent again, and must then not reach the others twice.
    fn note_partial_arrivals(
        &mut self,
        refusals: &AHashSet<(Option<u64>, u64)>,
        work: &mut Work,
        tickets: &mut Tickets,
    ) {
        let mut any = false;
        for verdict in self.admitted.iter().filter(|verdict| refusals.contains(&(None, verdict.receipt))) {
            let Some(window) = &mut self.states[verdict.ledger].window else { continue };
            let durable = self.ledgers[verdict.ledger].durable;
            let took = verdict.places.iter().filter(|(place, _)| !refusals.contains(&(Some(*place), verdict.receipt)));
            for &(place, is_journaled) in took {
                if !window.has(&reached(&verdict.id, None)) {
                    window.note(reached(&verdict.id, None), durable, self.now);
                }
                window.note(reached(&verdict.id, Some(place)), durable && is_journaled, self.now);
                any = true;
            }
        }
        if any {
            self.each_window(|window, lane| window.write(lane, work));
            let before_first_id = work.deliver(self.broker, self.now, tickets, |_, _| {});
            self.each_window(|window, lane| window.settle(before_first_id, &AHashSet::new(), lane, work));
            self.ledgers.iter().zip(&mut self.states).for_each(|(ledger, state)| ledger.tend(state, self.broker));
        }
    }

    fn each_window(&mut self, mut visit: impl FnMut(&mut Window, LaneId)) {
        for (ledger, state) in self.ledgers.iter().zip(&mut self.states) {
            state.window.iter_mut().for_each(|window| visit(window, ledger.lane(WINDOW)));
        }
    }

    fn place_of(&self, ledger: &Ledger) -> usize {
        self.ledgers.partition_point(|other| other.id < ledger.id)
    }
}
