//! Get, GetNext, GetBulk and the refusal of Set: RFC 3416, and RFC 3584 for version 1.

use snmp_parser::PduType;

use crate::ber::Writer;
use crate::message::Version;
use crate::pdu::Pdu;
use crate::{Oid, Value, VarBind};

/// The most bytes of variables in the reply to a GetBulk. Losing one fragment loses a whole datagram, so a longer
/// reply would make a walk slower on any but a perfect network.
pub const MAX_BULK_REPLY: usize = 8192;

const TOO_BIG: i32 = 1;
const NO_SUCH_NAME: i32 = 2;
const NO_ACCESS: i32 = 6;

/// The variables that an agent serves.
pub trait Mib {
    /// The value of a variable, or `NoSuchObject` or `NoSuchInstance`.
    fn get(&self, name: &[u32]) -> Value;

    /// The first variable after `name`.
    fn next(&self, name: &[u32]) -> Option<VarBind>;

    /// The same, but free to pass over the rest of the column that `name` is in. Version 1 skips whole columns.
    fn next_object(&self, name: &[u32]) -> Option<VarBind> {
        self.next(name)
    }
}

/// A request that has been allowed in. Version 3 has the operations of 2c.
pub(crate) struct Operation<'a> {
    pub request: &'a Pdu<'a>,
    pub names: Vec<Oid>,
    pub version: Version,
    /// The most bytes of variables that the reply can hold.
    pub room: usize,
}

struct Refusal {
    status: i32,
    index: usize,
}

impl Operation<'_> {
    /// Returns the encoded Response PDU.
    pub fn perform(self, mib: &dyn Mib) -> Vec<u8> {
        let outcome = match self.request.kind {
            PduType::GetRequest => self.each(|name| (name.to_vec(), mib.get(name))),
            PduType::GetNextRequest => self.each(|name| self.successor(mib, name)),
            PduType::GetBulkRequest => Ok(self.bulk(mib)),
            _ if self.names.is_empty() => Ok(Vec::new()),
            _ => Err(Refusal { status: if self.version == Version::V1 { NO_SUCH_NAME } else { NO_ACCESS }, index: 1 }),
        };
        let response = |varbinds| Pdu::new(PduType::Response, self.request.request_id, varbinds);
        let echo = self.request.varbinds;
        match &outcome {
            Ok(varbinds) => response(varbinds),
            // Only version 1 repeats the request in a tooBig.
            Err(Refusal { status, .. })
                if echo.len() > self.room || (*status == TOO_BIG && self.version != Version::V1) =>
            {
                Pdu { error_status: TOO_BIG, ..response(&[]) }
            }
            Err(Refusal { status, index }) => {
                Pdu { error_status: *status, error_index: *index as i32, ..response(echo) }
            }
        }
        .encode()
    }

    fn each(&self, look_up: impl Fn(&[u32]) -> VarBind) -> Result<Vec<u8>, Refusal> {
        let mut list = Writer::default();
        for (place, name) in self.names.iter().enumerate() {
            let (name, value) = look_up(name);
            if self.version == Version::V1 && (value.is_exception() || !self.can_carry(&value)) {
                return Err(Refusal { status: NO_SUCH_NAME, index: place + 1 });
            }
            list.varbind(&name, &value);
            if list.0.len() > self.room {
                return Err(Refusal { status: TOO_BIG, index: 0 });
            }
        }
        Ok(list.0)
    }

    fn bulk(&self, mib: &dyn Mib) -> Vec<u8> {
        let mut list = Writer::default();
        let mut fits = |(name, value): &VarBind| {
            let before = list.0.len();
            list.varbind(name, value);
            // One variable always goes if it can, or a walk could not pass it.
            let fits = list.0.len() <= self.room && (before == 0 || list.0.len() <= MAX_BULK_REPLY);
            if !fits {
                list.0.truncate(before);
            }
            fits
        };
        let non_repeaters = usize::try_from(self.request.error_status).unwrap_or(0).min(self.names.len());
        let (once, repeated) = self.names.split_at(non_repeaters);
        if !once.iter().all(|name| fits(&self.successor(mib, name))) {
            return list.0;
        }
        let mut cursors = repeated.to_vec();
        for _ in 0..self.request.error_index {
            let mut all_ended = true;
            for cursor in &mut cursors {
                let found = self.successor(mib, cursor);
                if !fits(&found) {
                    return list.0;
                }
                all_ended &= found.1 == Value::EndOfMibView;
                *cursor = found.0;
            }
            if all_ended {
                break;
            }
        }
        list.0
    }

    fn successor(&self, mib: &dyn Mib, name: &[u32]) -> VarBind {
        let mut found = mib.next(name);
        while let Some((skipped, _)) = found.as_ref().filter(|(_, value)| !self.can_carry(value)) {
            found = mib.next_object(skipped);
        }
        found.unwrap_or_else(|| (name.to_vec(), Value::EndOfMibView))
    }

    fn can_carry(&self, value: &Value) -> bool {
        self.version != Version::V1 || !matches!(value, Value::Counter64(_))
    }
}
