//! The pair of links to the management node: requests come on one, and replies leave on the one of the same name.

use std::collections::VecDeque;

use super::outbound::next_id;
use super::{Context, Link, LinkKind, LinkState, Session, find};
use crate::fault::{Result, fault};
use crate::management;

/// Of the replies that wait for credit on one link.
const MAX_WAITING_BYTES: u64 = 1 << 20;

pub struct Request {
    pub channel: u16,
    pub handle: u32,
    pub pair: String,
    pub payload: Vec<u8>,
}

#[derive(Default)]
pub struct ReplyLink {
    pair: String,
    delivery_count: u32,
    credit: u32,
    drain: bool,
    waiting: VecDeque<Vec<u8>>,
}

impl ReplyLink {
    pub fn new(pair: &str) -> Self {
        Self { pair: pair.into(), ..Self::default() }
    }

    pub fn on_flow(&mut self, seen: u32, credit: Option<u32>, drain: bool) {
        self.credit = super::credit_left(self.credit, credit, self.delivery_count.wrapping_sub(seen));
        self.drain = drain;
    }

    pub(super) fn state(&self, handle: u32) -> LinkState {
        let Self { delivery_count, credit, drain, .. } = *self;
        LinkState { handle, delivery_count, credit, available: Some(self.waiting.len() as u32), drain }
    }

    pub fn buffered(&self) -> u64 {
        self.waiting.iter().map(|reply| reply.len() as u64).sum()
    }
}

impl Session {
    /// Everything before it must have been flushed.
    pub fn answer_request(&mut self, request: &Request, cx: &mut Context, out: &mut Vec<u8>) {
        match self.queue_reply(request, cx) {
            Ok(()) => self.send_replies(cx, out),
            Err(fault) => self.fail_link(request.handle, fault, cx),
        }
    }

    fn queue_reply(&mut self, request: &Request, cx: &mut Context) -> Result {
        let link = self.links.iter_mut().flatten().find_map(|link| match &mut link.kind {
            LinkKind::Replies(own) if own.pair == request.pair => Some(own),
            _ => None,
        });
        let link = link.ok_or_else(|| fault!(IllegalState, "no link of the same name receives the replies"))?;
        if link.buffered() > MAX_WAITING_BYTES {
            return Err(fault!(ResourceLimitExceeded, "over {MAX_WAITING_BYTES} bytes of replies wait for credit"));
        }
        cx.check_buffered()?;
        let reply = management::answer(&request.payload, &mut cx.core)?;
        cx.buffered += reply.len() as u64;
        link.waiting.push_back(reply);
        Ok(())
    }

    pub(super) fn send_replies(&mut self, cx: &mut Context, out: &mut Vec<u8>) {
        for index in 0..self.reply_links.len() {
            let handle = self.reply_links[index];
            let Ok(Link { kind: LinkKind::Replies(link), .. }) = find(&mut self.links, handle) else { continue };
            while link.credit > 0
                && self.outgoing.has_room()
                && let Some(reply) = link.waiting.pop_front()
            {
                cx.buffered -= reply.len() as u64;
                self.outgoing.send_settled((self.channel, handle, next_id(&self.unsettled)), reply, cx, out);
                self.unsettled.push(None);
                (link.credit, link.delivery_count) = (link.credit - 1, link.delivery_count.wrapping_add(1));
            }
            if link.drain && (link.waiting.is_empty() || link.credit == 0) {
                link.delivery_count = link.delivery_count.wrapping_add(std::mem::take(&mut link.credit));
                let state = link.state(handle);
                link.drain = false;
                self.write_flow(Some(state), out);
            }
        }
    }
}
