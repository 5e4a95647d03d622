//! Decides who may ask, and wraps the answers: RFC 3412 and section 3.2 of RFC 3414.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use snmp_parser::PduType;
use subtle::ConstantTimeEq;

use crate::ber::Writer;
use crate::message::{Community, MAX_MESSAGE, Message, ScopedPdu, Secured, Version};
use crate::operations::Operation;
use crate::pdu::Pdu;
use crate::usm::{Clock, Envelope, Keys, Protection};
use crate::{Counter, Counters, Credentials, Mib, Notification, User};

/// Stands for "whichever engine receives this" (RFC 5343).
const LOCAL_ENGINE_ID: &[u8] = &[0x80, 0, 0, 0, 6];

/// Who may read from an engine. The default admits nobody.
#[derive(Default)]
pub struct Access {
    community: Option<Vec<u8>>,
    /// A user's sets of keys differ only in how the privacy key was extended.
    users: HashMap<String, Vec<Keys>>,
}

impl Access {
    pub fn new<'a>(engine: &Engine, community: Option<&str>, users: impl IntoIterator<Item = &'a User>) -> Self {
        let keys = |user: &User| std::iter::once(user.keys(&engine.id)).chain(user.reeder_keys(&engine.id)).collect();
        Self {
            community: community.map(Into::into),
            users: users.into_iter().map(|user| (user.name.clone(), keys(user))).collect(),
        }
    }
}

/// One run of an SNMP engine. Wherever a method takes `uptime`, that is the time since the run began.
pub struct Engine {
    id: Vec<u8>,
    boots: u32,
    serial: AtomicU64,
    counters: Counters,
}

impl Engine {
    /// `boots` must be higher than in any earlier run with this `id`. `seed` must be random.
    pub fn new(id: Vec<u8>, boots: u32, seed: u64) -> Self {
        Self { id, boots, serial: AtomicU64::new(seed), counters: Counters::default() }
    }

    pub fn id(&self) -> &[u8] {
        &self.id
    }

    pub fn boots(&self) -> u32 {
        self.boots
    }

    pub fn counters(&self) -> &Counters {
        &self.counters
    }

    /// Returns the reply to a datagram, if it deserves one. Nothing is looked up for a sender who is not known.
    pub fn answer(&self, datagram: &[u8], access: &Access, uptime: Duration, mib: &dyn Mib) -> Option<Vec<u8>> {
        self.count(Counter::InPackets);
        let outcome = Message::parse(datagram).and_then(|message| match message {
            Message::Community(message) => self.answer_community(&message, access, mib).map(Some),
            Message::Secured(message) => Ok(self.answer_secured(&message, access, self.clock(uptime), mib)),
        });
        let reply = outcome.inspect_err(|counter| self.count(*counter)).ok().flatten()?;
        self.count(Counter::OutPackets);
        Some(reply)
    }

    pub fn trap(&self, notification: &Notification, credentials: &Credentials, uptime: Duration) -> Vec<u8> {
        self.count_notification();
        let id = self.next_id();
        let pdu = notification.encode(PduType::TrapV2, id);
        match credentials {
            Credentials::Community(community) => Community { version: Version::V2c, community, pdu: &pdu }.encode(),
            Credentials::User(user) => Envelope {
                message_id: id as u32,
                reportable: false,
                engine_id: &self.id,
                clock: self.clock(uptime),
                user: &user.name,
                protection: Protection::Encrypted(&user.keys(&self.id), self.next_salt()),
            }
            .seal(&ScopedPdu { engine_id: &self.id, context: &[], pdu: &pdu }),
        }
    }

    pub(crate) fn next_salt(&self) -> u64 {
        self.serial.fetch_add(1, Ordering::Relaxed)
    }

    /// A request or message ID, never negative.
    pub(crate) fn next_id(&self) -> i32 {
        self.next_salt() as i32 & i32::MAX
    }

    pub(crate) fn count_notification(&self) {
        self.count(Counter::OutTraps);
        self.count(Counter::OutPackets);
    }

    fn answer_community(&self, message: &Community<'_>, access: &Access, mib: &dyn Mib) -> Result<Vec<u8>, Counter> {
        if !access.community.as_ref().is_some_and(|known| known.ct_eq(message.community).into()) {
            return Err(Counter::BadCommunityNames);
        }
        let request = Pdu::parse(message.pdu).ok_or(Counter::ParseErrors)?;
        if request.kind == PduType::SetRequest {
            self.count(Counter::BadCommunityUses);
        }
        let pdu = self.perform(&request, message.version, MAX_MESSAGE - message.overhead(), mib)?;
        Ok(Community { pdu: &pdu, ..*message }.encode())
    }

    fn answer_secured(&self, message: &Secured<'_>, access: &Access, clock: Clock, mib: &dyn Mib) -> Option<Vec<u8>> {
        let envelope = |protection| Envelope {
            message_id: message.header.msg_id,
            reportable: false,
            engine_id: &self.id,
            clock,
            user: &message.usm.msg_user_name,
            protection,
        };
        let report = |counter, protection, request: Option<Pdu<'_>>| {
            self.count(counter);
            // A report in answer to a report or a response could bounce between two engines for ever.
            let confirmed = request.as_ref().map_or(message.header.is_reportable(), |pdu| expects_reply(pdu.kind));
            confirmed.then(|| self.report(counter, &envelope(protection), request.map_or(0, |pdu| pdu.request_id)))
        };
        let (keys, plaintext) = match self.open(message, access, clock) {
            Ok(opened) => opened,
            Err((counter, protection)) => {
                return report(counter, protection, message.plaintext().and_then(|scoped| Pdu::parse(scoped.pdu)));
            }
        };
        let (scoped, request) = parse_scoped(&plaintext)?;
        let protection = Protection::Encrypted(keys, self.next_salt());
        if ![self.id.as_slice(), LOCAL_ENGINE_ID, &[]].contains(&scoped.engine_id) {
            return report(Counter::UnknownPduHandlers, protection, Some(request));
        }
        if !scoped.context.is_empty() {
            return report(Counter::UnknownContexts, protection, Some(request));
        }
        let envelope = envelope(protection);
        let limit = MAX_MESSAGE.min(message.header.msg_max_size as usize);
        match self.perform(&request, Version::V2c, limit - envelope.overhead() - scoped.engine_id.len(), mib) {
            Ok(pdu) => Some(envelope.seal(&ScopedPdu { pdu: &pdu, ..scoped })),
            Err(Counter::ParseErrors) => {
                self.count(Counter::ParseErrors);
                None
            }
            Err(counter) => report(counter, protection, Some(request)),
        }
    }

    /// Verifies and decrypts a message, cheapest check first. The error is what to report, and how.
    fn open<'a>(
        &self,
        message: &Secured<'_>,
        access: &'a Access,
        clock: Clock,
    ) -> Result<(&'a Keys, Vec<u8>), (Counter, Protection<'a>)> {
        let refuse = |counter| (counter, Protection::None);
        if message.usm.msg_authoritative_engine_id != self.id {
            return Err(refuse(Counter::UnknownEngineIds));
        }
        let Some(all_keys @ [keys, ..]) = access.users.get(&message.usm.msg_user_name).map(Vec::as_slice) else {
            return Err(refuse(Counter::UnknownUserNames));
        };
        if !message.header.is_authenticated() {
            return Err(refuse(Counter::UnsupportedSecurityLevels));
        }
        if !keys.verify(message) {
            return Err(refuse(Counter::WrongDigests));
        }
        // Before the check for privacy, because some managers learn the time with a message that is only signed.
        if !clock.admits(message.clock()) {
            return Err((Counter::NotInTimeWindows, Protection::Signed(keys)));
        }
        if !message.header.is_encrypted() {
            return Err(refuse(Counter::UnsupportedSecurityLevels));
        }
        let mut decrypted = all_keys.iter().filter_map(|keys| Some((keys, keys.decrypt(message)?)));
        decrypted.find(|(_, plaintext)| parse_scoped(plaintext).is_some()).ok_or(refuse(Counter::DecryptionErrors))
    }

    fn perform(&self, request: &Pdu<'_>, version: Version, limit: usize, mib: &dyn Mib) -> Result<Vec<u8>, Counter> {
        let names = request.names().ok_or(Counter::ParseErrors)?;
        match request.kind {
            PduType::GetRequest => self.count(Counter::GetRequests),
            PduType::GetNextRequest => self.count(Counter::GetNexts),
            PduType::SetRequest => self.count(Counter::SetRequests),
            PduType::GetBulkRequest if version == Version::V1 => return Err(Counter::ParseErrors),
            PduType::GetBulkRequest => {}
            _ => return Err(Counter::UnknownPduHandlers),
        }
        self.count(Counter::OutResponses);
        Ok(Operation { request, names, version, room: limit - Pdu::OVERHEAD }.perform(mib))
    }

    fn report(&self, counter: Counter, envelope: &Envelope<'_>, request_id: i32) -> Vec<u8> {
        let mut list = Writer::default();
        list.varbind(&counter.instance(), &self.counters.get(counter));
        let pdu = Pdu::new(PduType::Report, request_id, &list.0).encode();
        envelope.seal(&ScopedPdu { engine_id: &self.id, context: &[], pdu: &pdu })
    }

    fn clock(&self, uptime: Duration) -> Clock {
        Clock { boots: self.boots, seconds: uptime.as_secs().min(i32::MAX as u64) as u32 }
    }

    fn count(&self, counter: Counter) {
        self.counters.add(counter);
    }
}

fn parse_scoped(plaintext: &[u8]) -> Option<(ScopedPdu<'_>, Pdu<'_>)> {
    let scoped = ScopedPdu::parse(plaintext)?;
    let pdu = Pdu::parse(scoped.pdu)?;
    Some((scoped, pdu))
}

fn expects_reply(kind: PduType) -> bool {
    !matches!(kind, PduType::Response | PduType::Report | PduType::TrapV1 | PduType::TrapV2)
}

#[cfg(test)]
mod tests;
