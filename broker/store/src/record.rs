//! Records: what the body of a frame holds. [`Changes`](crate::Changes) writes them.

use std::ops::{Range, RangeInclusive};

use crate::ID_LIMIT;
use crate::error::Malformed;
use crate::wire::{Cursor, put_number};

pub(crate) mod tag {
    pub const MESSAGE: u8 = 1;
    pub const TARGET: u8 = 2;
    pub const SKIP: u8 = 3;
    pub const REMOVE: u8 = 4;
    pub const DELIVERED: u8 = 5;
    pub const DELIVERY_COUNT: u8 = 6;
    pub const PUT: u8 = 7;
    pub const DELETE: u8 = 8;
    pub const CREATE_QUEUE: u8 = 9;
    pub const DROP_QUEUE: u8 = 10;
}

/// The messages of one priority in one queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lane {
    pub queue: u64,
    pub priority: u8,
}

/// The lanes of [`Lane::referring_to`]. No queue may have one of their numbers.
pub(crate) const REFERENCES: Range<Lane> = Lane::referring_to(0)..Lane::referring_to(ID_LIMIT);

impl Lane {
    /// The lane for messages that need the payload of the message `id`. It is never created, and nothing is removed
    /// from it: `id` stays readable for as long as one of them is in any other lane. `id` must still be live when one
    /// is added.
    pub const fn referring_to(id: u64) -> Self {
        Self { queue: ID_LIMIT + id, priority: 0 }
    }

    /// The inverse of [`Self::referring_to`].
    #[inline]
    pub(crate) fn referent(self) -> Option<u64> {
        (ID_LIMIT..2 * ID_LIMIT).contains(&self.queue).then(|| self.queue - ID_LIMIT)
    }

    pub(crate) fn encode(self, out: &mut Vec<u8>) {
        put_number(out, self.queue);
        out.push(self.priority);
    }

    pub(crate) fn decode(cursor: &mut Cursor<'_>) -> Result<Self, Malformed> {
        Ok(Self { queue: cursor.number()?, priority: cursor.byte()? })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Message<'a> {
    pub id: u64,
    pub weight: u32,
    pub payload: &'a [u8],
}

pub(crate) enum Record<'a> {
    Message(Message<'a>),
    /// Where the messages that follow in this frame go.
    Target(Target<'a>),
    Remove {
        lane: Lane,
        weight: u64,
        runs: Runs<'a>,
    },
    Delivered {
        lane: Lane,
        up_to: u64,
    },
    DeliveryCount {
        lane: Lane,
        id: u64,
        count: u32,
    },
    Put {
        key: &'a str,
        value: &'a [u8],
    },
    Delete {
        key: &'a str,
    },
    CreateQueue(u64),
    DropQueue(u64),
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Target<'a> {
    pub expires: bool,
    /// Encoded lanes, back to back.
    pub lanes: Cursor<'a>,
}

/// Runs of ids: each is its distance from the last id of the run before, which may be negative, and its length less one.
pub(crate) struct Runs<'a> {
    cursor: Cursor<'a>,
    previous: u64,
}

impl Runs<'_> {
    pub fn encode(out: &mut Vec<u8>, previous: u64, first: u64, last: u64) {
        let distance = first.wrapping_sub(previous) as i64;
        put_number(out, ((distance << 1) ^ (distance >> 63)) as u64);
        put_number(out, last - first);
    }

    pub fn next(&mut self) -> Result<Option<RangeInclusive<u64>>, Malformed> {
        if self.cursor.is_empty() {
            return Ok(None);
        }
        let zigzag = self.cursor.number()?;
        let first = self.previous.wrapping_add((zigzag >> 1) ^ (zigzag & 1).wrapping_neg());
        self.previous = first.checked_add(self.cursor.number()?).ok_or(BAD_ID)?;
        Ok(Some(first..=self.previous))
    }
}

const BAD_ID: Malformed = Malformed("a message id is out of range");

/// Parses the body of a frame, and numbers its messages.
pub(crate) struct Records<'a> {
    cursor: Cursor<'a>,
    pub next_id: u64,
}

impl<'a> Records<'a> {
    pub fn new(body: &'a [u8], first_id: u64) -> Self {
        Self { cursor: Cursor(body), next_id: first_id }
    }

    #[inline(always)]
    pub fn next(&mut self) -> Result<Option<Record<'a>>, Malformed> {
        let cursor = &mut self.cursor;
        while let Ok(tag) = cursor.byte() {
            return Ok(Some(match tag {
                tag::MESSAGE => {
                    let id = self.next_id;
                    if id >= ID_LIMIT {
                        return Err(BAD_ID);
                    }
                    self.next_id += 1;
                    Record::Message(Message { id, weight: cursor.number32()?, payload: cursor.bytes()? })
                }
                tag::SKIP => {
                    self.next_id = self.next_id.checked_add(cursor.number()?).ok_or(BAD_ID)?;
                    continue;
                }
                tag::TARGET => Record::Target(Target { expires: cursor.byte()? != 0, lanes: Cursor(cursor.bytes()?) }),
                tag::REMOVE => Record::Remove {
                    lane: Lane::decode(cursor)?,
                    weight: cursor.number()?,
                    runs: Runs { cursor: Cursor(cursor.bytes()?), previous: 0 },
                },
                tag::DELIVERED => Record::Delivered { lane: Lane::decode(cursor)?, up_to: cursor.number()? },
                tag::DELIVERY_COUNT => {
                    let lane = Lane::decode(cursor)?;
                    Record::DeliveryCount { lane, id: cursor.number()?, count: cursor.number32()? }
                }
                tag::PUT => Record::Put { key: cursor.text()?, value: cursor.bytes()? },
                tag::DELETE => Record::Delete { key: cursor.text()? },
                tag::CREATE_QUEUE => Record::CreateQueue(cursor.number()?),
                tag::DROP_QUEUE => Record::DropQueue(cursor.number()?),
                _ => return Err(Malformed("unknown kind of record")),
            }));
        }
        Ok(None)
    }

    /// Passes over all other records.
    #[inline]
    pub fn next_message(&mut self) -> Result<Option<Message<'a>>, Malformed> {
        while let Some(record) = self.next()? {
            if let Record::Message(message) = record {
                return Ok(Some(message));
            }
        }
        Ok(None)
    }
}
