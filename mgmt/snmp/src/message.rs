//! The layers around a PDU.
//!
//! This joins `snmp-parser`'s parts instead of calling its parser of whole messages, which decodes a PDU before its
//! sender is known, cannot be given a decrypted one, and refuses a negative request ID.

use snmp_parser::asn1_rs::{Any, Class, FromBer, Tag};
use snmp_parser::{HeaderData, SecurityModel, UsmSecurityParameters, parse_usm_security_parameters};

use crate::Counter;
use crate::ber::Writer;
use crate::usm::Clock;

/// The longest message, which is the most that UDP carries over IPv4.
pub const MAX_MESSAGE: usize = 65_507;

pub(crate) const USM: SecurityModel = SecurityModel::USM;

/// The longest engine ID, user name and context name.
const MAX_NAME: usize = 32;
/// Every engine must accept a message of this size.
const LEAST_MAX_SIZE: u32 = 484;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Version {
    V1 = 0,
    V2c = 1,
}

pub(crate) enum Message<'a> {
    Community(Community<'a>),
    Secured(Secured<'a>),
}

impl<'a> Message<'a> {
    /// The error is the counter that the datagram belongs in.
    pub fn parse(datagram: &'a [u8]) -> Result<Self, Counter> {
        const MALFORMED: Counter = Counter::ParseErrors;
        let (contents, trailing) = sequence(datagram).ok_or(MALFORMED)?;
        let (version, rest) = field::<i32>(contents).ok_or(MALFORMED)?;
        match version {
            0 => Community::parse(Version::V1, rest).map(Self::Community).ok_or(MALFORMED),
            1 => Community::parse(Version::V2c, rest).map(Self::Community).ok_or(MALFORMED),
            3 => Secured::parse(&datagram[..datagram.len() - trailing.len()], rest).map(Self::Secured),
            _ => Err(Counter::BadVersions),
        }
    }
}

/// A message of version 1 or 2c.
pub(crate) struct Community<'a> {
    pub version: Version,
    pub community: &'a [u8],
    pub pdu: &'a [u8],
}

impl<'a> Community<'a> {
    fn parse(version: Version, bytes: &'a [u8]) -> Option<Self> {
        field(bytes).map(|(community, pdu)| Self { version, community, pdu })
    }

    /// The most that encoding adds to the PDU.
    pub fn overhead(&self) -> usize {
        11 + self.community.len()
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut message = Writer::default();
        message.sequence(|out| {
            out.integer(self.version as u8);
            out.octets(self.community);
            out.raw(self.pdu);
        });
        message.0
    }
}

/// A message of version 3, not yet verified.
pub(crate) struct Secured<'a> {
    pub header: HeaderData,
    pub usm: UsmSecurityParameters<'a>,
    whole: &'a [u8],
    data: &'a [u8],
}

impl<'a> Secured<'a> {
    fn parse(whole: &'a [u8], bytes: &'a [u8]) -> Result<Self, Counter> {
        const MALFORMED: Counter = Counter::ParseErrors;
        let (header, rest) = field::<HeaderData>(bytes).ok_or(MALFORMED)?;
        let (parameters, data) = field::<&[u8]>(rest).ok_or(MALFORMED)?;
        if header.msg_max_size < LEAST_MAX_SIZE {
            return Err(MALFORMED);
        }
        if header.msg_security_model != USM {
            return Err(Counter::UnknownSecurityModels);
        }
        if header.is_encrypted() && !header.is_authenticated() {
            return Err(Counter::InvalidMessages);
        }
        let (_, usm) = parse_usm_security_parameters(parameters).map_err(|_| MALFORMED)?;
        if usm.msg_user_name.len() > MAX_NAME || usm.msg_authoritative_engine_id.len() > MAX_NAME {
            return Err(MALFORMED);
        }
        Ok(Self { header, usm, whole, data })
    }

    pub fn clock(&self) -> Clock {
        Clock { boots: self.usm.msg_authoritative_engine_boots, seconds: self.usm.msg_authoritative_engine_time }
    }

    pub fn plaintext(&self) -> Option<ScopedPdu<'a>> {
        if self.header.is_encrypted() { None } else { ScopedPdu::parse(self.data) }
    }

    pub fn ciphertext(&self) -> Option<&'a [u8]> {
        field(self.data).map(|(ciphertext, _)| ciphertext)
    }

    /// The bytes before and after the MAC, which the parser hands over as a slice of the message.
    pub fn around_mac(&self) -> Option<(&'a [u8], &'a [u8])> {
        let mac = self.usm.msg_authentication_parameters;
        let start = mac.as_ptr().addr().checked_sub(self.whole.as_ptr().addr())?;
        Some((self.whole.get(..start)?, self.whole.get(start + mac.len()..)?))
    }
}

/// A PDU with the context that it is about.
pub(crate) struct ScopedPdu<'a> {
    pub engine_id: &'a [u8],
    pub context: &'a [u8],
    pub pdu: &'a [u8],
}

impl<'a> ScopedPdu<'a> {
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let (engine_id, rest) = field::<&[u8]>(sequence(bytes)?.0)?;
        let (context, pdu) = field::<&[u8]>(rest)?;
        (engine_id.len() <= MAX_NAME && context.len() <= MAX_NAME).then_some(Self { engine_id, context, pdu })
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut scoped = Writer::default();
        scoped.sequence(|out| {
            out.octets(self.engine_id);
            out.octets(self.context);
            out.raw(self.pdu);
        });
        scoped.0
    }
}

/// Reads one value, and returns it with what follows.
pub(crate) fn field<'a, T: FromBer<'a>>(bytes: &'a [u8]) -> Option<(T, &'a [u8])> {
    T::from_ber(bytes).ok().map(|(rest, value)| (value, rest))
}

/// Returns the contents of a sequence, and what follows it.
pub(crate) fn sequence(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (any, rest) = constructed(bytes, Class::Universal)?;
    (any.tag() == Tag::Sequence).then_some((any.data, rest))
}

pub(crate) fn constructed(bytes: &[u8], class: Class) -> Option<(Any<'_>, &[u8])> {
    // SNMP forbids the indefinite form of length, and finding its end would mean reading everything inside.
    const INDEFINITE: u8 = 0x80;
    if bytes.get(1) == Some(&INDEFINITE) {
        return None;
    }
    field::<Any<'_>>(bytes).filter(|(any, _)| any.class() == class && any.header.is_constructed())
}
