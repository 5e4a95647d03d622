//! Protocol data units, as in RFC 3416.

use std::time::Duration;

use snmp_parser::asn1_rs::Class;
use snmp_parser::{PduType, SnmpVariable};

use crate::ber::Writer;
use crate::message::{constructed, field, sequence};
use crate::{Oid, Value, VarBind};

const MAX_ARCS: usize = 128;

/// An event to send as a trap or an inform.
#[derive(Clone, Debug, PartialEq)]
pub struct Notification {
    /// How long the agent had been running.
    pub uptime: Duration,
    pub oid: Oid,
    pub objects: Vec<VarBind>,
}

impl Notification {
    pub(crate) fn encode(&self, kind: PduType, request_id: i32) -> Vec<u8> {
        const SYS_UP_TIME: &[u32] = &[1, 3, 6, 1, 2, 1, 1, 3, 0];
        const SNMP_TRAP_OID: &[u32] = &[1, 3, 6, 1, 6, 3, 1, 1, 4, 1, 0];
        let mut list = Writer::default();
        list.varbind(SYS_UP_TIME, &Value::ticks(self.uptime));
        list.varbind(SNMP_TRAP_OID, &Value::Oid(self.oid.clone()));
        self.objects.iter().for_each(|(name, value)| list.varbind(name, value));
        Pdu::new(kind, request_id, &list.0).encode()
    }
}

pub(crate) struct Pdu<'a> {
    pub kind: PduType,
    pub request_id: i32,
    /// In a GetBulk, the number of non-repeaters.
    pub error_status: i32,
    /// In a GetBulk, the most repetitions.
    pub error_index: i32,
    /// Still encoded: an error's reply repeats them as they came.
    pub varbinds: &'a [u8],
}

impl<'a> Pdu<'a> {
    /// The most that encoding adds to the variable bindings.
    pub const OVERHEAD: usize = 21;

    pub fn new(kind: PduType, request_id: i32, varbinds: &'a [u8]) -> Self {
        Self { kind, request_id, error_status: 0, error_index: 0, varbinds }
    }

    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let (any, _) = constructed(bytes, Class::ContextSpecific)?;
        let (request_id, rest) = field(any.data)?;
        let (error_status, rest) = field(rest)?;
        let (error_index, rest) = field(rest)?;
        let (varbinds, _) = sequence(rest)?;
        Some(Self { kind: PduType(any.tag().0), request_id, error_status, error_index, varbinds })
    }

    /// The names of the variables, or `None` if any binding is malformed.
    pub fn names(&self) -> Option<Vec<Oid>> {
        let mut names = Vec::new();
        let mut rest = self.varbinds;
        while !rest.is_empty() {
            let (pair, after) = constructed(rest, Class::Universal)?;
            names.push(decode_oid(SnmpVariable::try_from(pair).ok()?.oid.as_bytes())?);
            rest = after;
        }
        Some(names)
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut pdu = Writer::default();
        pdu.nested(0xa0 | self.kind.0 as u8, |out| {
            out.integer(self.request_id);
            out.integer(self.error_status);
            out.integer(self.error_index);
            out.sequence(|list| list.raw(self.varbinds));
        });
        pdu.0
    }
}

/// The library's own iterator takes the first two arcs from one byte, which is wrong from 2.48 up.
fn decode_oid(bytes: &[u8]) -> Option<Oid> {
    let mut oid = Oid::new();
    for digits in bytes.split_inclusive(|byte| byte & 0x80 == 0) {
        if digits.last()? & 0x80 != 0 || oid.len() == MAX_ARCS {
            return None;
        }
        let number = digits.iter().try_fold(0u32, |sum, byte| Some(sum.checked_mul(128)? | u32::from(byte & 0x7f)))?;
        if oid.is_empty() {
            let first = (number / 40).min(2);
            oid.extend([first, number - first * 40]);
        } else {
            oid.push(number);
        }
    }
    Some(oid)
}
