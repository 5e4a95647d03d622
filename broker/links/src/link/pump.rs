//! Moves messages from one end to the other, and acknowledges each only when it has been confirmed.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use pillarbox_amqp091::client::Event;
use pillarbox_control::api::LinkState;
use pillarbox_core::{DeliveryTag, Message, Unacked};
use tokio::time::{Instant, sleep_until};

use super::end::End;
use super::registry::Link;
use super::relay::{Command, Outgoing};
use super::unrouted::{self, Returns, Unrouted};
use crate::worker::Backoff;

/// No more is taken from the source while this much waits for a confirm, whatever the prefetch.
const MAX_UNCONFIRMED_BYTES: u64 = 8 << 20;
const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

pub enum Action {
    Forward(Outgoing),
    /// It is acknowledged and goes no further.
    Skip,
    /// It goes back to the source when the link closes.
    Leave,
}

/// What becomes of a message that no queue at the destination takes.
#[derive(Clone, Copy, PartialEq)]
pub enum Unroutable {
    Keep,
    /// It counts as skipped.
    Drop,
}

pub struct Pump<'a> {
    pub source: End,
    destination: End,
    link: &'a Link,
    /// Each with its tag at the source.
    unconfirmed: Unacked<(u64, Outgoing)>,
    unconfirmed_bytes: u64,
    to_acknowledge: Vec<u64>,
    /// They are tried again from here: giving them back would count against the source's delivery limit.
    refused: BTreeMap<u64, Outgoing>,
    retry: Retry,
    blocked: Option<String>,
    unroutable: Unroutable,
    returns: Returns,
    unrouted: Unrouted,
}

/// After a refusal one message is tried, later and later. Each success doubles the number.
struct Retry {
    at: Instant,
    backoff: Backoff,
    count: usize,
}

impl<'a> Pump<'a> {
    pub fn new(link: &'a Link, source: End, destination: End, unroutable: Unroutable) -> Self {
        let retry = Retry { at: Instant::now(), backoff: Backoff::new(FIRST_PAUSE, LONGEST_PAUSE), count: 1 };
        let (unconfirmed, to_acknowledge, refused) = Default::default();
        Self {
            source,
            destination,
            link,
            unconfirmed,
            unconfirmed_bytes: 0,
            to_acknowledge,
            refused,
            retry,
            blocked: None,
            unroutable,
            returns: Returns::default(),
            unrouted: Unrouted::new(),
        }
    }

    /// Whether all that it has taken has been confirmed.
    pub fn is_idle(&self) -> bool {
        self.unconfirmed.is_empty() && self.refused.is_empty() && self.unrouted.waiting() == 0
    }

    /// Deals with one batch from either end. Call [`Self::acknowledge`] after it. It may be cancelled.
    pub async fn step(&mut self, judge: impl FnMut(Message) -> Action) -> Result<()> {
        let has_room =
            self.refused.is_empty() && self.unconfirmed_bytes + self.unrouted.bytes() < MAX_UNCONFIRMED_BYTES;
        let reroute_at = self.unrouted.retry_at();
        let may_retry = !self.refused.is_empty() && self.unconfirmed.is_empty();
        tokio::select! {
            events = self.source.events(has_room) => self.take(events?, judge),
            events = self.destination.events(true) => self.hear(events?)?,
            () = sleep_until(self.retry.at), if may_retry => {
                let again = std::iter::from_fn(|| self.refused.pop_first()).take(self.retry.count).collect();
                self.retry.count = self.retry.count.saturating_mul(2);
                self.send(again);
            }
            () = async { sleep_until(reroute_at.unwrap_or_else(Instant::now)).await }, if reroute_at.is_some() => {
                let again = self.unrouted.retry();
                self.send(again);
            }
        }
        self.link.status().unconfirmed = (self.unconfirmed.len() + self.refused.len() + self.unrouted.waiting()) as u64;
        Ok(())
    }

    pub fn acknowledge(&mut self) {
        // Should a return match nothing, one of these may be the message that came back.
        if !self.to_acknowledge.is_empty() && self.returns.is_empty() {
            self.source.requests.send(Command::Acknowledge(std::mem::take(&mut self.to_acknowledge)));
        }
    }

    fn take(&mut self, events: Vec<Event>, mut judge: impl FnMut(Message) -> Action) {
        let (mut batch, before) = (Vec::with_capacity(events.len()), self.to_acknowledge.len());
        for event in events {
            let Event::Delivered(tag, message) = event else { continue };
            match judge(message) {
                Action::Forward(outgoing) => batch.push((tag, outgoing)),
                Action::Skip => self.to_acknowledge.push(tag),
                Action::Leave => {}
            }
        }
        self.link.status().skipped += (self.to_acknowledge.len() - before) as u64;
        self.send(batch);
    }

    fn send(&mut self, batch: Vec<(u64, Outgoing)>) {
        self.destination.requests.send(Command::Publish(batch.iter().map(|(_, own)| own.clone()).collect()));
        for sent in batch {
            self.unconfirmed_bytes += sent.1.message.footprint();
            self.unconfirmed.push(Some(sent));
        }
    }

    fn hear(&mut self, events: Vec<Event>) -> Result<()> {
        let (mut count, mut bytes, mut dropped, mut was_refused, mut has_lost_queue) = (0, 0, 0, false, false);
        let was_held_up = self.blocked.is_some() || self.link.status().state == LinkState::Blocked;
        for event in events {
            let (number, and_older, accepted) = match event {
                Event::Confirmed { number, and_older, accepted } => (DeliveryTag(number), and_older, accepted),
                Event::Blocked(why) => {
                    self.blocked = why;
                    continue;
                }
                Event::Returned(message) => {
                    ensure!(self.returns.len() < self.unconfirmed.len(), "the destination returned more than it got");
                    self.returns.add(message);
                    continue;
                }
                _ => continue,
            };
            let mut settle = |_, (tag, outgoing): (u64, Outgoing)| {
                self.unconfirmed_bytes -= outgoing.message.footprint();
                if self.returns.take(&outgoing.message, &self.link.context.shard) {
                    has_lost_queue |= outgoing.reach.is_one_queue();
                    if self.unroutable == Unroutable::Keep {
                        return self.unrouted.hold(tag, outgoing);
                    }
                    dropped += 1;
                    return self.to_acknowledge.push(tag);
                }
                self.unrouted.release(tag);
                if accepted {
                    (count, bytes) = (count + 1, bytes + outgoing.message.size());
                    self.to_acknowledge.push(tag);
                } else {
                    was_refused = true;
                    self.refused.insert(tag, outgoing);
                }
            };
            let known = match (and_older, number) {
                (true, DeliveryTag(0)) => {
                    self.unconfirmed.take_all(settle);
                    Ok(())
                }
                (true, _) => self.unconfirmed.take_up_to(number, settle),
                (false, _) => self.unconfirmed.take(number).map(|sent| settle(number, sent)),
            };
            known.context("the destination confirmed a message that it was not sent")?;
        }
        ensure!(!has_lost_queue, "the queue has gone");
        if let Some(unmatched) = self.returns.first().filter(|_| self.unconfirmed.is_empty()) {
            // The destination has changed it.
            if self.unroutable == Unroutable::Keep {
                bail!(unrouted::describe(unmatched));
            }
            self.returns = Returns::default();
        }
        let mut status = self.link.status();
        status.skipped += dropped;
        (status.forwarded, status.forwarded_bytes) = (status.forwarded + count, status.forwarded_bytes + bytes);
        drop(status);
        self.follow_pressure(count > 0, was_refused, was_held_up);
        Ok(())
    }

    fn follow_pressure(&mut self, was_accepted: bool, was_refused: bool, was_held_up: bool) {
        if was_accepted {
            self.retry.backoff.reset();
        }
        let pause = if was_refused { self.retry.backoff.next_pause() } else { Duration::ZERO };
        if was_refused {
            (self.retry.at, self.retry.count) = (Instant::now() + pause, 1);
        }
        let problem = match &self.blocked {
            Some(why) => Some(format!("the destination holds up producers: {why}")),
            // A queue that is only kept full by a slow reader is not worth a line in the log.
            None if pause > LONGEST_PAUSE / 4 => Some("a queue at the destination is full".into()),
            None => self.unrouted.first().map(unrouted::describe),
        };
        if problem.is_some() {
            self.link.set_state(LinkState::Blocked, problem);
        } else if was_held_up {
            self.link.set_state(LinkState::Running, None);
        }
    }
}
