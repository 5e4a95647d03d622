//! The fields of `transfer` and `disposition`, in any encoding. `plain.rs` has a shorter way for the usual ones.

use crate::fault::Result;
use crate::types::{Fields, Item};

pub struct Transfer<'a> {
    pub handle: u32,
    pub id: Option<u32>,
    pub format: u32,
    pub settled: bool,
    pub more: bool,
    rest: Fields<'a>,
}

/// What most transfers leave out.
pub struct RareFields<'a> {
    pub receiver_settles_first: bool,
    pub state: Item<'a>,
    pub resume: bool,
    pub aborted: bool,
}

pub struct Disposition<'a> {
    pub from_receiver: bool,
    pub first: u32,
    pub last: u32,
    pub settled: bool,
    pub state: Item<'a>,
}

impl<'a> Transfer<'a> {
    #[inline(always)]
    pub fn read(mut fields: Fields<'a>) -> Result<Self> {
        let (handle, id, _tag) = (fields.required()?, fields.number()?, fields.item()?);
        let (format, settled, more) = (fields.number()?.unwrap_or(0), fields.flag()?, fields.flag()?);
        Ok(Self { handle, id, format, settled, more, rest: fields })
    }

    #[inline(always)]
    pub fn has_rare_fields(&self) -> bool {
        self.rest.left() > 0
    }

    #[inline]
    pub fn rare_fields(&self) -> Result<RareFields<'a>> {
        let mut fields = self.rest;
        let (receiver_settles_first, state) = (fields.number::<u8>()? == Some(0), fields.item()?);
        Ok(RareFields { receiver_settles_first, state, resume: fields.flag()?, aborted: fields.flag()? })
    }
}

impl<'a> Disposition<'a> {
    #[inline(always)]
    pub fn read(mut fields: Fields<'a>) -> Result<Self> {
        let (from_receiver, first) = (fields.flag()?, fields.required()?);
        let (last, settled) = (fields.number()?.unwrap_or(first), fields.flag()?);
        Ok(Self { from_receiver, first, last, settled, state: fields.item()? })
    }
}
