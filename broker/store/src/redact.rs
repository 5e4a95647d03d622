//! Keeps a cluster's private keys out of backups. A backup holds the journal frame by frame, so it would otherwise show
//! every value that they have ever had.

use std::borrow::Cow;
use std::sync::Arc;

use crate::checkpoint::StateMachine;
use crate::error::Malformed;
use crate::frame::{FRAME_HEADER_LEN, Frame};
use crate::header::BadHeader;
use crate::record::{Record, Records};

/// The definition that members pass on to each other, and whose value no backup holds.
pub const SECRET_KEY: &str = "group/credentials";

/// The frame with zeros for each value of the secret. It keeps its length, and so all offsets stay right.
pub(crate) fn frame<'a>(frame: &Frame<'a>, salt: u32) -> Result<Cow<'a, [u8]>, Malformed> {
    let (mut bytes, body) = (Cow::Borrowed(frame.bytes), frame.records());
    if memchr::memmem::find(body, SECRET_KEY.as_bytes()).is_none() {
        return Ok(bytes);
    }
    let mut records = Records::new(body, frame.header.first_id);
    while let Some(record) = records.next()? {
        if let Record::Put { key: SECRET_KEY, value } = record {
            let start = FRAME_HEADER_LEN + (value.as_ptr().addr() - body.as_ptr().addr());
            bytes.to_mut()[start..][..value.len()].fill(0);
        }
    }
    if let Cow::Owned(changed) = &mut bytes {
        frame.header.seal(changed, salt, frame.offset);
    }
    Ok(bytes)
}

/// The checkpoint without the secret.
pub(crate) fn checkpoint(bytes: Vec<u8>) -> Result<Vec<u8>, BadHeader> {
    let (mut machine, segments) = StateMachine::decode(&bytes)?;
    Ok(match machine.state.definitions.remove(SECRET_KEY) {
        Some(_) => machine.encode(&Vec::from_iter(segments.into_iter().map(Arc::new))),
        None => bytes,
    })
}
