//! What a client asks of a broker, other than to take a message.

use pillarbox_core::{BindingSpec, Destination, ExchangeSpec, Name, QueueSpec, Table};

use super::CHANNEL;
use crate::frame::method;
use crate::method::MethodId;

/// A client has one consumer at a time, and this is its tag.
pub const CONSUMER_TAG: &str = "pillarbox-link";

#[derive(Clone, Debug)]
pub enum Request {
    FindQueue(Name),
    DeclareQueue(QueueSpec),
    DeleteQueue(Name),
    FindExchange(Name),
    DeclareExchange(ExchangeSpec),
    DeleteExchange(Name),
    Bind(BindingSpec),
    Unbind(BindingSpec),
    Consume { queue: Name, prefetch: u16, arguments: Table },
    Cancel,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Done,
    Queue {
        ready: u64,
    },
    /// What was to be found does not exist.
    Missing,
}

impl Request {
    /// Returns the method that answers it.
    pub fn write(&self, out: &mut Vec<u8>) -> MethodId {
        match self {
            Self::FindQueue(name) => declare_queue(out, &QueueSpec { name: name.clone(), ..Default::default() }, true),
            Self::DeclareQueue(spec) => declare_queue(out, spec, false),
            Self::FindExchange(name) => {
                declare_exchange(out, &ExchangeSpec { name: name.clone(), ..Default::default() }, true)
            }
            Self::DeclareExchange(spec) => declare_exchange(out, spec, false),
            Self::DeleteQueue(name) => {
                method(out, CHANNEL, MethodId::QUEUE_DELETE, |fields| fields.u16(0).short_text(name).u8(0));
                MethodId::QUEUE_DELETE_OK
            }
            Self::DeleteExchange(name) => {
                method(out, CHANNEL, MethodId::EXCHANGE_DELETE, |fields| fields.u16(0).short_text(name).u8(0));
                MethodId::EXCHANGE_DELETE_OK
            }
            Self::Bind(spec) => bind(out, spec, true),
            Self::Unbind(spec) => bind(out, spec, false),
            Self::Consume { queue, prefetch, arguments } => {
                method(out, CHANNEL, MethodId::BASIC_QOS, |fields| fields.u32(0).u16(*prefetch).u8(0));
                method(out, CHANNEL, MethodId::BASIC_CONSUME, |fields| {
                    fields.u16(0).short_text(queue).short_text(CONSUMER_TAG).u8(0).table(arguments)
                });
                MethodId::BASIC_CONSUME_OK
            }
            Self::Cancel => {
                method(out, CHANNEL, MethodId::BASIC_CANCEL, |fields| fields.short_text(CONSUMER_TAG).u8(0));
                MethodId::BASIC_CANCEL_OK
            }
        }
    }
}

fn declare_queue(out: &mut Vec<u8>, spec: &QueueSpec, passive: bool) -> MethodId {
    let flags = bits([passive, spec.durable, spec.exclusive, spec.auto_delete]);
    method(out, CHANNEL, MethodId::QUEUE_DECLARE, |fields| {
        fields.u16(0).short_text(&spec.name).u8(flags).table(&spec.arguments)
    });
    MethodId::QUEUE_DECLARE_OK
}

fn declare_exchange(out: &mut Vec<u8>, spec: &ExchangeSpec, passive: bool) -> MethodId {
    let flags = bits([passive, spec.durable, spec.auto_delete, spec.internal]);
    method(out, CHANNEL, MethodId::EXCHANGE_DECLARE, |fields| {
        fields.u16(0).short_text(&spec.name).short_text(&spec.kind).u8(flags).table(&spec.arguments)
    });
    MethodId::EXCHANGE_DECLARE_OK
}

fn bind(out: &mut Vec<u8>, spec: &BindingSpec, adds: bool) -> MethodId {
    let (name, id, reply) = match (&spec.destination, adds) {
        (Destination::Queue(name), true) => (name, MethodId::QUEUE_BIND, MethodId::QUEUE_BIND_OK),
        (Destination::Queue(name), false) => (name, MethodId::QUEUE_UNBIND, MethodId::QUEUE_UNBIND_OK),
        (Destination::Exchange(name), true) => (name, MethodId::EXCHANGE_BIND, MethodId::EXCHANGE_BIND_OK),
        (Destination::Exchange(name), false) => (name, MethodId::EXCHANGE_UNBIND, MethodId::EXCHANGE_UNBIND_OK),
    };
    // Of the four, only this one has no no-wait flag.
    let no_wait: &[u8] = if id == MethodId::QUEUE_UNBIND { &[] } else { &[0] };
    method(out, CHANNEL, id, |fields| {
        fields.u16(0).short_text(name).short_text(&spec.source).short(&spec.key).bytes(no_wait).table(&spec.arguments)
    });
    reply
}

fn bits(flags: [bool; 4]) -> u8 {
    flags.into_iter().rev().fold(0, |byte, flag| byte << 1 | u8::from(flag))
}
