use std::time::Duration;

use snmp_parser::PduType;

use crate::message::{Community, Message, ScopedPdu, Secured, Version};
use crate::pdu::Pdu;
use crate::usm::{Clock, Envelope, Keys, Protection};
use crate::{Counter, Credentials, Engine, Notification, User};

/// One inform on its way. Send [`datagram`](Self::datagram) until [`receive`](Self::receive) says to stop.
///
/// In version 3 the receiver is the authoritative engine. Each inform discovers it afresh, which costs a round trip
/// and leaves nothing to go stale when the receiver restarts.
pub struct Inform<'a> {
    engine: &'a Engine,
    credentials: &'a Credentials,
    request_id: i32,
    pdu: Vec<u8>,
    message_ids: Vec<u32>,
    receiver: Option<Receiver>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Acknowledged,
    /// The receiver told us its identity or its time: send the next datagram now.
    Learned,
    /// The receiver reported this reason not to accept it.
    Refused(Counter),
    Ignored,
}

struct Receiver {
    engine_id: Vec<u8>,
    keys: Keys,
    clock: Clock,
    learned_at: Duration,
}

impl<'a> Inform<'a> {
    pub fn new(engine: &'a Engine, notification: &Notification, credentials: &'a Credentials) -> Self {
        engine.count_notification();
        let request_id = engine.next_id();
        let pdu = notification.encode(PduType::InformRequest, request_id);
        Self { engine, credentials, request_id, pdu, message_ids: Vec::new(), receiver: None }
    }

    pub fn datagram(&mut self, uptime: Duration) -> Vec<u8> {
        let user = match self.credentials {
            Credentials::User(user) => user,
            Credentials::Community(community) => {
                return Community { version: Version::V2c, community, pdu: &self.pdu }.encode();
            }
        };
        let message_id = self.engine.next_id() as u32;
        self.message_ids.push(message_id);
        let discovery = Envelope {
            message_id,
            reportable: true,
            engine_id: &[],
            clock: Clock::default(),
            user: "",
            protection: Protection::None,
        };
        let Some(receiver) = &self.receiver else {
            let probe = Pdu::new(PduType::GetRequest, self.request_id, &[]).encode();
            return discovery.seal(&ScopedPdu { engine_id: &[], context: &[], pdu: &probe });
        };
        let elapsed = uptime.saturating_sub(receiver.learned_at).as_secs() as u32;
        Envelope {
            engine_id: &receiver.engine_id,
            clock: Clock { seconds: receiver.clock.seconds.saturating_add(elapsed), ..receiver.clock },
            user: &user.name,
            protection: Protection::Encrypted(&receiver.keys, self.engine.next_salt()),
            ..discovery
        }
        .seal(&ScopedPdu { engine_id: self.engine.id(), context: &[], pdu: &self.pdu })
    }

    pub fn receive(&mut self, datagram: &[u8], uptime: Duration) -> Progress {
        match (Message::parse(datagram), self.credentials) {
            (Ok(Message::Community(reply)), Credentials::Community(community)) if reply.community == community => {
                Pdu::parse(reply.pdu).and_then(|pdu| self.acknowledgement(&pdu))
            }
            (Ok(Message::Secured(reply)), Credentials::User(user))
                if self.message_ids.contains(&reply.header.msg_id) =>
            {
                self.receive_secured(&reply, user, uptime)
            }
            _ => None,
        }
        .unwrap_or(Progress::Ignored)
    }

    fn receive_secured(&mut self, reply: &Secured<'_>, user: &User, uptime: Duration) -> Option<Progress> {
        let keys = self.receiver.as_ref().map(|receiver| &receiver.keys);
        let verified = keys.filter(|keys| reply.header.is_authenticated() && keys.verify(reply));
        let decrypted = verified.filter(|_| reply.header.is_encrypted()).and_then(|keys| keys.decrypt(reply));
        let pdu = Pdu::parse(decrypted.as_deref().map_or(reply.plaintext(), ScopedPdu::parse)?.pdu)?;
        if pdu.kind != PduType::Report {
            return verified.and(self.acknowledgement(&pdu));
        }
        let reported = pdu.names()?.into_iter().next()?;
        let engine_id = reply.usm.msg_authoritative_engine_id;
        match Counter::all().find(|counter| counter.instance() == reported)? {
            Counter::UnknownEngineIds if !engine_id.is_empty() => {}
            Counter::NotInTimeWindows if verified.is_some() => {}
            reason => return Some(Progress::Refused(reason)),
        }
        let keys = user.keys(engine_id);
        self.receiver = Some(Receiver { engine_id: engine_id.into(), keys, clock: reply.clock(), learned_at: uptime });
        Some(Progress::Learned)
    }

    fn acknowledgement(&self, pdu: &Pdu<'_>) -> Option<Progress> {
        (pdu.kind == PduType::Response && pdu.request_id == self.request_id).then_some(Progress::Acknowledged)
    }
}
