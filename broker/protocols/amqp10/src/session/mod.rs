//! A session: its windows, and the lives of its links.

mod attach;
mod context;
mod dispositions;
mod inbound;
mod management;
mod outbound;
mod performative;
mod plain;
mod settle;
mod transaction;

use pillarbox_core::{ChannelDetails, Claim, SubscriptionKey, Unacked};

pub use self::context::Context;
use self::dispositions::Dispositions;
use self::inbound::Inbound;
use self::management::ReplyLink;
use self::outbound::{Outbound, Window};
use self::settle::Sent;
pub use self::transaction::{Transactions, doom_transaction_of};
use crate::fault::{Fault, Result, fault};
use crate::frame;
use crate::node::NodeLifetime;
use crate::types::descriptor::{BEGIN, END, FLOW};
use crate::types::{Fields, Writer};

const HANDLE_MAX: u32 = 1023;
/// Link credit and the memory alarm slow a sender, so the window is only kept wide open.
const WINDOW: u32 = 1 << 30;

pub struct Session {
    channel: u16,
    /// Whether the connection has it in its list of those with work to do.
    pub active: bool,
    /// The broker has sent `end`, and drops all but the answer.
    ending: bool,
    /// By handle. The broker answers with the handle that the client chose.
    links: Vec<Option<Box<Link>>>,
    handle_max: u32,
    next_incoming_id: u32,
    /// Transfers since the client last heard of the window.
    window_used: u32,
    outgoing: Window,
    unsettled: Unacked<Sent>,
    pub dispositions: Dispositions,
    /// Links that may need credit, or that drain.
    flow_pending: Vec<u32>,
    /// Links from the management node.
    reply_links: Vec<u32>,
    consumers: usize,
    _claim: Claim,
}

struct Link {
    serial: u64,
    kind: LinkKind,
    lifetime: NodeLifetime,
    is_flow_pending: bool,
    _claim: Claim,
}

enum LinkKind {
    Inbound(Inbound),
    Outbound(Outbound),
    Replies(ReplyLink),
    /// The broker has sent `detach`, and drops all but the answer.
    Detached,
}

impl LinkKind {
    fn is_for_management(&self) -> bool {
        matches!(self, Self::Replies(_)) || matches!(self, Self::Inbound(own) if own.is_for_management())
    }
}

/// What a `flow` says of one link.
#[derive(Clone, Copy)]
struct LinkState {
    handle: u32,
    delivery_count: u32,
    credit: u32,
    available: Option<u32>,
    drain: bool,
}

impl Session {
    pub fn begin(channel: u16, claim: Claim, mut fields: Fields<'_>, out: &mut Vec<u8>) -> Result<Self> {
        if !fields.item()?.is_null() {
            return Err(fault!(IllegalState, "'begin' answers a session that the broker never began"));
        }
        let (next_incoming_id, window) = (fields.required()?, fields.required()?);
        let handle_max = fields.skip(1)?.number()?.unwrap_or(u32::MAX).min(HANDLE_MAX);
        frame::write(out, channel, BEGIN, |fields| {
            fields.ushort(channel).uint(0).uint(WINDOW).uint(WINDOW).uint(HANDLE_MAX)
        });
        Ok(Self {
            channel,
            active: false,
            ending: false,
            links: Vec::new(),
            handle_max,
            next_incoming_id,
            window_used: 0,
            outgoing: Window::new(window),
            unsettled: Unacked::default(),
            dispositions: Dispositions::new(channel),
            flow_pending: Vec::new(),
            reply_links: Vec::new(),
            consumers: 0,
            _claim: claim,
        })
    }

    #[inline]
    pub fn is_ending(&self) -> bool {
        self.ending
    }

    /// Whether it needs another look even if nothing arrives for it.
    pub fn is_waiting(&self) -> bool {
        !(self.dispositions.is_empty() && self.flow_pending.is_empty())
    }

    pub fn details(&self) -> ChannelDetails {
        ChannelDetails {
            confirming: true,
            consumers: self.consumers,
            unacknowledged: self.unsettled.len(),
            unconfirmed: self.dispositions.unconfirmed(),
            ..ChannelDetails::default()
        }
    }

    pub fn rest(&mut self) {
        self.unsettled.shrink();
    }

    /// Ends the session, or passes on a fault that ends the connection.
    #[cold]
    pub fn fail(&mut self, fault: Fault, cx: &mut Context, out: &mut Vec<u8>) -> Result {
        if !fault.ends_only_its_session() {
            return Err(fault);
        }
        self.end(Some(&fault), cx, out);
        Ok(())
    }

    pub fn end(&mut self, fault: Option<&Fault>, cx: &mut Context, out: &mut Vec<u8>) {
        if std::mem::replace(&mut self.ending, true) {
            return;
        }
        self.requeue_all(cx);
        cx.core.cancel_together(self.subscriptions().collect());
        self.subscriptions().for_each(|key| _ = cx.handles.remove(&key));
        for handle in 0..self.links.len() as u32 {
            // Only a durable subscription can refuse to go, and it is not asked to.
            self.release_link(handle, false, cx).ok();
        }
        cx.links -= self.links.drain(..).flatten().count();
        (self.dispositions, self.flow_pending) = (Dispositions::new(self.channel), Vec::new());
        frame::write(out, self.channel, END, |fields| fields.optional(fault, Fault::write));
    }

    pub fn on_flow(&mut self, mut fields: Fields<'_>, cx: &mut Context, out: &mut Vec<u8>) -> Result {
        self.outgoing.update(fields.number()?.unwrap_or(0), fields.required()?);
        let (handle, delivery_count, credit) = (fields.skip(2)?.number()?, fields.number()?, fields.number()?);
        let (drain, echo, properties) = (fields.skip(1)?.flag()?, fields.flag()?, fields.item()?.map()?);
        let Some(handle) = handle else {
            self.resume_sending(cx, out);
            if echo {
                self.write_flow(None, out);
            }
            return Ok(());
        };
        match &mut find(&mut self.links, handle)?.kind {
            LinkKind::Detached => {}
            LinkKind::Inbound(link) => link.on_flow(delivery_count),
            LinkKind::Replies(link) => link.on_flow(delivery_count.unwrap_or(0), credit, drain),
            LinkKind::Outbound(_) if properties.get("txn-id").is_some() => {
                let text = "transactional acquisition is not supported: settle within the transaction instead";
                self.fail_link(handle, fault!(NotImplemented, "{text}"), cx);
            }
            LinkKind::Outbound(link) => {
                link.on_flow(delivery_count.unwrap_or(0), credit, drain);
                self.outgoing.schedule(handle, link);
                self.schedule_flow(handle);
            }
        }
        self.resume_sending(cx, out);
        if echo {
            let state = match &find(&mut self.links, handle)?.kind {
                LinkKind::Inbound(link) => link.state(handle),
                LinkKind::Replies(link) => link.state(handle),
                LinkKind::Outbound(link) => link.state(handle, cx),
                LinkKind::Detached => return Ok(()),
            };
            self.write_flow(Some(state), out);
        }
        Ok(())
    }

    /// Follows each turn's deliveries.
    pub fn update_flow(&mut self, cx: &mut Context, out: &mut Vec<u8>) {
        let mut flow_pending = std::mem::take(&mut self.flow_pending);
        flow_pending.retain(|&handle| {
            let Ok(link) = find(&mut self.links, handle) else { return false };
            let (news, waits) = match &mut link.kind {
                LinkKind::Inbound(own) => (own.review_credit(handle, cx), own.is_starved()),
                LinkKind::Outbound(own) => (Ok(own.finish_drain(handle, cx)), own.is_draining()),
                LinkKind::Replies(_) | LinkKind::Detached => (Ok(None), false),
            };
            link.is_flow_pending = waits;
            match news {
                Ok(None) => {}
                Ok(state) => self.write_flow(state, out),
                Err(fault) => self.fail_link(handle, fault, cx),
            }
            waits
        });
        self.flow_pending = flow_pending;
        if self.window_used > WINDOW / 2 {
            self.write_flow(None, out);
        }
    }

    fn schedule_flow(&mut self, handle: u32) {
        if let Ok(link) = find(&mut self.links, handle)
            && !std::mem::replace(&mut link.is_flow_pending, true)
        {
            self.flow_pending.push(handle);
        }
    }

    fn write_flow(&mut self, link: Option<LinkState>, out: &mut Vec<u8>) {
        self.window_used = 0;
        frame::write(out, self.channel, FLOW, |fields| {
            fields.uint(self.next_incoming_id).uint(WINDOW).uint(self.outgoing.next_id).uint(WINDOW);
            let Some(LinkState { handle, delivery_count, credit, available, drain }) = link else { return fields };
            fields.uint(handle).uint(delivery_count).uint(credit).optional(available, Writer::uint).boolean(drain)
        });
    }

    fn subscriptions(&self) -> impl Iterator<Item = SubscriptionKey> {
        let links = self.links.iter().flatten();
        links.filter_map(|link| if let LinkKind::Outbound(own) = &link.kind { Some(own.subscription) } else { None })
    }

    /// Detaches a link, after the outcomes that the client is still owed.
    #[cold]
    fn fail_link(&mut self, handle: u32, fault: Fault, cx: &mut Context) {
        self.release_link(handle, false, cx).ok();
        self.dispositions.detach(handle, fault);
    }

    /// Gives up all that a link holds. An error says that a durable subscription could not be closed.
    fn release_link(&mut self, handle: u32, closed: bool, cx: &mut Context) -> Result {
        let Some(Some(link)) = self.links.get_mut(handle as usize) else { return Ok(()) };
        let (serial, lifetime) = (link.serial, std::mem::take(&mut link.lifetime));
        match std::mem::replace(&mut link.kind, LinkKind::Detached) {
            LinkKind::Detached => {}
            LinkKind::Inbound(own) => {
                cx.buffered -= own.buffered();
                if let Some(id) = own.unfinished_transaction() {
                    cx.transactions.doom(id, &transaction::cut_short());
                }
                if own.is_coordinator() {
                    Transactions::abandon(serial, cx);
                }
            }
            LinkKind::Replies(own) => {
                cx.buffered -= own.buffered();
                self.outgoing.forget(handle, cx);
                self.reply_links.retain(|&other| other != handle);
            }
            LinkKind::Outbound(mut own) => {
                self.consumers -= 1;
                self.outgoing.forget(handle, cx);
                own.requeue_all(cx);
                self.requeue_unsettled(serial, cx);
                if cx.handles.remove(&own.subscription).is_some() {
                    cx.core.cancel(own.subscription);
                }
            }
        }
        lifetime.end(closed, &mut cx.core)
    }
}

#[inline(always)]
fn find(links: &mut [Option<Box<Link>>], handle: u32) -> Result<&mut Link> {
    let link = links.get_mut(handle as usize).and_then(Option::as_deref_mut);
    link.ok_or_else(|| fault!(UnattachedHandle, "handle {handle} is not attached"))
}

/// A receiver's credit counts from its own view of the deliveries, which lacks those on their way.
fn credit_left(old: u32, given: Option<u32>, on_their_way: u32) -> u32 {
    given.map_or(old, |given| given.saturating_sub(on_their_way))
}
