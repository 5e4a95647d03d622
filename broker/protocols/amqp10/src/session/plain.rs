//! The two frames that most traffic is made of. A run of them is taken in a short loop; any other frame, or a faulty
//! one, is left for the general way.

use crate::frame;
use crate::types::code::*;
use crate::types::descriptor::{ACCEPTED, DISPOSITION, TRANSFER};

/// A whole message in the standard format, outside any transaction.
pub struct PlainTransfer<'a> {
    pub handle: u32,
    pub id: u32,
    pub settled: bool,
    pub payload: &'a [u8],
    /// The input after the frame.
    pub rest: &'a [u8],
}

/// A receiver accepts and settles one delivery.
pub struct PlainAcceptance<'a> {
    pub id: u32,
    pub rest: &'a [u8],
}

/// A frame's number of fields, their bytes and its payload, and the input after it.
struct FrameParts<'a> {
    count: u8,
    fields: &'a [u8],
    payload: &'a [u8],
    rest: &'a [u8],
}

impl<'a> PlainTransfer<'a> {
    #[inline(always)]
    pub fn read(input: &'a [u8], channel: u16) -> Option<Self> {
        let FrameParts { count, fields, payload, rest } = split(input, channel, TRANSFER)?;
        let (handle, fields) = uint(fields)?;
        let (id, &[BINARY8, tag_size, ref fields @ ..]) = uint(fields)? else { return None };
        let (0, flags) = uint(fields.get(tag_size.into()..)?)? else { return None };
        let settled = match (count, flags) {
            (4, []) | (5, [FALSE | NULL]) | (6, [FALSE | NULL, FALSE | NULL]) => false,
            (5, [TRUE]) | (6, [TRUE, FALSE | NULL]) => true,
            _ => return None,
        };
        Some(Self { handle, id, settled, payload, rest })
    }
}

impl<'a> PlainAcceptance<'a> {
    #[inline(always)]
    pub fn read(input: &'a [u8], channel: u16) -> Option<Self> {
        let FrameParts { count: 5.., fields: [TRUE, fields @ ..], rest, .. } = split(input, channel, DISPOSITION)?
        else {
            return None;
        };
        let (id, fields) = uint(fields)?;
        let (last, fields) = if let [NULL, fields @ ..] = fields { (id, fields) } else { uint(fields)? };
        let accepts = fields.starts_with(&[TRUE, DESCRIBED, SMALL_ULONG, ACCEPTED as u8, LIST0]);
        (last == id && accepts).then_some(Self { id, rest })
    }
}

#[inline(always)]
fn split(input: &[u8], channel: u16, performative: u64) -> Option<FrameParts<'_>> {
    let size = u32::from_be_bytes(*input.first_chunk()?) as usize;
    let (whole, rest) = input.split_at_checked(size).filter(|_| size <= frame::MAX_SIZE)?;
    let [_, _, _, _, 2, frame::AMQP, c0, c1, DESCRIBED, SMALL_ULONG, code, ref list @ ..] = *whole else { return None };
    if u16::from_be_bytes([c0, c1]) != channel || u64::from(code) != performative {
        return None;
    }
    let (size, list) = match list {
        [LIST8, size, list @ ..] => (usize::from(*size), list),
        [LIST32, 0, 0, 0, size, 0, 0, 0, list @ ..] => (usize::from(*size).checked_sub(3)?, list),
        _ => return None,
    };
    let ([count, fields @ ..], payload) = list.split_at_checked(size)? else { return None };
    Some(FrameParts { count: *count, fields, payload, rest })
}

#[inline(always)]
fn uint(bytes: &[u8]) -> Option<(u32, &[u8])> {
    match *bytes {
        [UINT0, ref rest @ ..] => Some((0, rest)),
        [SMALL_UINT, number, ref rest @ ..] => Some((number.into(), rest)),
        [UINT, n0, n1, n2, n3, ref rest @ ..] => Some((u32::from_be_bytes([n0, n1, n2, n3]), rest)),
        _ => None,
    }
}
