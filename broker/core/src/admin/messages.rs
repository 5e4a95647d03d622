//! Looking at the messages of a queue, and moving or discarding them.

use std::sync::Arc;
use std::task::{Poll, Waker};

use crate::error::refusal;
use crate::queue::{Chosen, Entry, Settlement};
use crate::work::{ADMITTED_ALWAYS, Work};
use crate::{Blocked, Broker, Envelope, Error, Message, Outcome, Place, Queue, Ticket, Timestamp};

#[derive(Clone, Debug)]
pub struct Peeked {
    pub place: Place,
    pub message: Message,
    pub redelivered: bool,
}

impl Broker {
    /// Copies ready messages in the order of delivery without disturbing them: the first ones, or those `after` one.
    /// It stops early, with at least one, past 32 MiB. It may block on the disk.
    pub fn peek(&self, queue: &Queue, after: Option<Place>, count: usize) -> Result<Vec<Peeked>, Error> {
        const MAX_BYTES: u64 = 32 << 20;
        let (mut priority, mut from) =
            after.map_or((u8::MAX, 0), |after| (after.priority, after.position.saturating_add(1)));
        let (mut found, mut bytes) = (Vec::new(), 0);
        while found.len() < count
            && bytes < MAX_BYTES
            && let Some((mut stretch, own_priority, last)) = queue.stretch_from(priority, from)
        {
            if let Some(source) = &stretch.on_disk {
                stretch.entries.extend(source.read(&*self.storage)?);
                stretch.entries.sort_by_key(|entry| entry.position);
            }
            for entry in stretch.entries.into_iter().filter(|entry| own_priority < priority || entry.position >= from) {
                bytes += entry.message.footprint();
                found.push(Peeked {
                    place: Place::of(queue, &entry),
                    redelivered: entry.past.redelivered(),
                    message: entry.message,
                });
            }
            (priority, from) = (own_priority, last + 1);
        }
        found.truncate(count);
        Ok(found)
    }

    /// Takes a message that [`Self::peek`] showed out of its queue, and returns `None` if it has left. It goes to the
    /// queue that `destination` picks, in one step on disk, or is discarded. After an error it stays. It may block.
    pub fn take_message(
        &self,
        from: &Arc<Queue>,
        place: Place,
        destination: impl FnOnce(&Message) -> Result<Option<Arc<Queue>>, Error>,
        now: Timestamp,
    ) -> Result<Option<Ticket>, Error> {
        let mut read = None;
        let entry = loop {
            match self.with_work(now, |cx| from.take_chosen(place, read.take(), cx)).0 {
                Chosen::Taken(entry) => break entry,
                Chosen::OnDisk(source) => read = Some((source.clone(), source.read(&*self.storage)?)),
                Chosen::Gone => return Ok(None),
            }
        };
        let (mut work, mut settlement) = (Work::default(), Settlement::default());
        let to = destination(&entry.message);
        match &to {
            Ok(Some(to)) => forward(from, entry, to, &mut work, &mut settlement, now),
            Ok(None) => settlement.purge(from, entry),
            Err(_) => settlement.released.push(entry),
        }
        from.settle(None, &mut settlement, &mut work.context(self, now));
        let ticket = work.run(self, now).everything;
        to.map(|_| Some(ticket))
    }

    /// Discards the ready messages, and returns how many there were.
    pub fn purge(&self, queue: &Arc<Queue>, now: Timestamp) -> (u64, Ticket) {
        self.with_work(now, |cx| queue.purge(cx))
    }

    /// Moves up to `count` ready messages, but at most one batch, and returns how many: 0 once `from` is empty.
    /// Each is in exactly one of the two queues whenever the power fails. The length limit of `to` refuses none.
    /// `Pending` means that messages are being read from disk, or that the disk is catching up: ask again shortly.
    pub fn move_messages(
        &self,
        from: &Arc<Queue>,
        to: &Arc<Queue>,
        count: u64,
        now: Timestamp,
    ) -> Poll<Result<(u64, Ticket), Error>> {
        const BATCH: u64 = 512;
        match self.blocked() {
            Some(Blocked::Writing) => return Poll::Pending,
            Some(Blocked::StoreFailed) => return Poll::Ready(Err(refusal!(Unavailable, "the store has failed"))),
            _ if to.is_deleted() => return Poll::Ready(Err(to.not_found())),
            _ => {}
        }
        let (mut work, mut settlement, mut moved) = (Work::default(), Settlement::default(), 0);
        while moved < count.min(BATCH) {
            let entry = match from.get(Waker::noop(), &mut work.context(self, now)) {
                Poll::Ready(Some((entry, _))) => entry,
                Poll::Pending if moved == 0 => {
                    work.run(self, now);
                    return Poll::Pending;
                }
                _ => break,
            };
            forward(from, entry, to, &mut work, &mut settlement, now);
            moved += 1;
        }
        from.settle(None, &mut settlement, &mut work.context(self, now));
        Poll::Ready(Ok((moved, work.run(self, now).everything)))
    }
}

fn forward(from: &Queue, entry: Entry, to: &Arc<Queue>, work: &mut Work, settlement: &mut Settlement, now: Timestamp) {
    let envelope = Envelope { received: now, ..entry.message.envelope() };
    work.send(Message::from_parts(envelope, entry.message.parts()), [to], ADMITTED_ALWAYS);
    settlement.add(from, entry, Outcome::Acknowledged);
}
