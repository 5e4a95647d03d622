//! Showing a peer that the connection lives, and noticing when the peer has gone.

use std::time::Duration;

use pillarbox_message::Timestamp;

#[derive(Clone, Copy, Debug)]
pub struct Heartbeat {
    interval: Option<Duration>,
    timeout: Option<Duration>,
    is_ping: bool,
    send_at: Timestamp,
    missed_at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HeartbeatEvent {
    Send,
    /// The peer has been silent for too long.
    Missed,
}

impl Heartbeat {
    pub const OFF: Self =
        Self { interval: None, timeout: None, is_ping: false, send_at: Timestamp::NEVER, missed_at: Timestamp::NEVER };

    /// Each side sends unasked: this one at every `interval`, and the peer within each `timeout`.
    pub fn periodic(interval: Option<Duration>, timeout: Option<Duration>, now: Timestamp) -> Self {
        Self { interval, timeout, is_ping: false, send_at: now.after(interval), missed_at: now.after(timeout) }
    }

    /// A peer that has been silent for this long is asked, and has as long again to answer.
    pub fn ping_after(silence: Duration, now: Timestamp) -> Self {
        Self { interval: Some(silence), timeout: Some(silence), is_ping: true, send_at: now + silence, ..Self::OFF }
    }

    /// Any input counts.
    #[inline]
    pub fn heard(&mut self, now: Timestamp) {
        match self.is_ping {
            true => (self.send_at, self.missed_at) = (now.after(self.interval), Timestamp::NEVER),
            false => self.missed_at = now.after(self.timeout),
        }
    }

    /// Other output serves for a heartbeat, though not for a ping.
    #[inline]
    pub fn poll(&mut self, now: Timestamp, has_output: bool) -> Option<HeartbeatEvent> {
        if now >= self.missed_at {
            return Some(HeartbeatEvent::Missed);
        }
        if now < self.send_at {
            return None;
        }
        match self.is_ping {
            true => (self.send_at, self.missed_at) = (Timestamp::NEVER, now.after(self.timeout)),
            false => self.send_at = now.after(self.interval),
        }
        (self.is_ping || !has_output).then_some(HeartbeatEvent::Send)
    }

    /// When to poll next.
    #[inline]
    pub fn deadline(&self) -> Timestamp {
        self.send_at.min(self.missed_at)
    }
}
