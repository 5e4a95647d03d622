//! How a message enters a queue, or comes back to it.

use std::sync::Arc;

use super::settings::Overflow;
use super::state::{State, Turn};
use super::{Entry, Queue, Source};
use crate::work::{ADMITTED_ALWAYS, Context};
use crate::{Discard, LaneId};

impl State {
    /// Lets messages in one by one, as if each had come alone: a waiting consumer gets it before any limit applies.
    pub fn admit(&mut self, queue: &Arc<Queue>, entries: &mut Vec<Entry>, cx: &mut Context<'_>) {
        let turn = self.turn(cx);
        let limited = self.settings.has_length_limit();
        let refuses = limited && self.settings.overflow != Overflow::DropHead;
        let is_plain =
            self.settings.conflate_by.is_none() && !self.settings.faults.are_on() && !self.consumers.any_selective();
        let mut backlog = self.ready().0 > 0;
        for mut entry in entries.drain(..) {
            if refuses && self.refuse(&entry, cx) {
                let dead_letters = self.settings.overflow == Overflow::RejectAndDeadLetter;
                self.discard(queue, entry, Discard::Refused, dead_letters, cx);
                continue;
            }
            self.counters.published += 1;
            if !is_plain {
                self.admit_copies(queue, entry, turn, cx);
                continue;
            }
            entry.position = self.lane_mut(queue, &entry).new_position();
            if !backlog && let Some(consumer) = self.consumers.next_with_room(turn.window) {
                self.deal(consumer, entry, cx);
            } else if entry.expires(self.settings.message_ttl) <= cx.now {
                self.discard(queue, entry, Discard::Expired, true, cx);
            } else {
                self.lane_mut(queue, &entry).push(entry, turn.paging);
                backlog = true;
                if limited {
                    self.drop_excess(queue, cx);
                }
            }
        }
    }

    /// Returns a message to the place where it stood.
    pub fn put_back(&mut self, queue: &Arc<Queue>, entry: Entry, cx: &mut Context<'_>) {
        let (priority, position) = (queue.lane_of(&entry.message).priority, entry.position);
        if self.consumers.any_selective() {
            self.note_match(&self.consumers.selecting(&entry.message, cx.broker), priority, position);
        }
        self.lane_mut(queue, &entry).put_back(entry);
        if self.settings.conflate_by.is_some() {
            self.conflate_old(queue, priority, position, cx);
        }
    }

    /// Takes a page that has been read from disk.
    pub fn install(
        &mut self,
        queue: &Arc<Queue>,
        lane: LaneId,
        source: &Source,
        read: Vec<Entry>,
        cx: &mut Context<'_>,
    ) {
        let conflates = self.settings.conflate_by.is_some();
        let positions: Vec<_> = read.iter().take_while(|_| conflates).map(|entry| entry.position).collect();
        if self.lanes[usize::from(lane.priority)].install(source, read) {
            source.release(&*cx.broker.storage);
            positions.into_iter().for_each(|position| self.conflate_old(queue, lane.priority, position, cx));
        }
    }

    /// How many more messages the queue takes before it refuses any, as far as can be known.
    pub fn room(&self) -> u64 {
        let (count, bytes) = self.ready();
        match self.settings.overflow {
            Overflow::DropHead => u64::MAX,
            _ if self.settings.max_bytes.is_some_and(|max| bytes >= max) => 0,
            _ => self.settings.max_length.map_or(u64::MAX, |max| max.saturating_sub(count)),
        }
    }

    fn refuse(&self, entry: &Entry, cx: &mut Context<'_>) -> bool {
        let (count, bytes) = self.ready();
        let full = self.settings.is_exceeded_by(count + 1, bytes + entry.message.size());
        let refused = full && entry.position != ADMITTED_ALWAYS;
        if refused {
            cx.effects.refused.push(entry.position);
        }
        refused
    }

    #[inline(never)]
    fn admit_copies(&mut self, queue: &Arc<Queue>, entry: Entry, turn: Turn<'_>, cx: &mut Context<'_>) {
        match self.settings.faults.copies(cx.broker) {
            0 => self.discard(queue, entry, Discard::Injected, false, cx),
            1 => self.admit_one(queue, entry, turn, cx),
            _ => {
                // The journal holds a message once for each queue, so the duplicate is transient.
                let duplicate = Entry::new(entry.message.clone(), 0);
                [entry, duplicate].into_iter().for_each(|entry| self.admit_one(queue, entry, turn, cx));
            }
        }
    }

    /// The loop of [`Self::admit`], with all that a plain queue can leave out.
    fn admit_one(&mut self, queue: &Arc<Queue>, mut entry: Entry, turn: Turn<'_>, cx: &mut Context<'_>) {
        entry.position = self.lane_mut(queue, &entry).new_position();
        let (takers, is_first) = (self.consumers.selecting(&entry.message, cx.broker), self.ready().0 == 0);
        if self.settings.faults.delay.is_none()
            && let Some(consumer) = self.consumers.choose(&takers, is_first, turn.window)
        {
            return self.deal(consumer, entry, cx);
        }
        if entry.expires(self.settings.message_ttl) <= cx.now {
            return self.discard(queue, entry, Discard::Expired, true, cx);
        }
        let replaces = self.conflate_new(queue, &mut entry, cx);
        self.note_match(&takers, queue.lane_of(&entry.message).priority, entry.position);
        let lane = self.lane_mut(queue, &entry);
        if replaces {
            lane.put_back(entry)
        } else {
            lane.push(entry, turn.paging)
        };
        self.drop_excess(queue, cx);
    }
}
