//! Reading values where they lie.

use super::code::*;
use super::descriptor;

/// How deep values may nest. With the table that holds them, they must fit the core's limit.
const MAX_DEPTH: usize = pillarbox_core::Table::MAX_DEPTH - 1;

const SHORT_INPUT: Malformed = Malformed("a value is longer than what holds it");
const WRONG_TYPE: Malformed = Malformed("a field has the wrong type");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Malformed(pub &'static str);

type Result<T> = std::result::Result<T, Malformed>;

#[derive(Clone, Copy, Debug, Default)]
pub struct Reader<'a>(pub &'a [u8]);

/// One value: its format code, and its bytes without the size. A described one holds its descriptor and its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Item<'a> {
    pub code: u8,
    pub bytes: &'a [u8],
}

/// The members of a list, map or array. Past the last, each is null, as in a composite that omits its last fields.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fields<'a> {
    reader: Reader<'a>,
    left: u32,
    /// The code that an array's members share.
    shared: Option<u8>,
}

impl<'a> Reader<'a> {
    #[inline(always)]
    pub fn item(&mut self) -> Result<Item<'a>> {
        if let [code @ (BINARY8 | LIST8), size, ref rest @ ..] = *self.0 {
            self.0 = rest;
            return Ok(Item { code, bytes: self.take(size.into())? });
        }
        let code = self.byte()?;
        let size = if code == DESCRIBED { self.size_of_described()? } else { self.size_of(code)? };
        Ok(Item { code, bytes: self.take(size)? })
    }

    /// Reads the start of a described value, and leaves the value.
    #[inline(always)]
    pub fn descriptor(&mut self) -> Result<u64> {
        if let [DESCRIBED, SMALL_ULONG, number, rest @ ..] = self.0 {
            self.0 = rest;
            return Ok((*number).into());
        }
        if self.byte()? != DESCRIBED {
            return Err(Malformed("expected a described value"));
        }
        self.item().map(Item::as_descriptor)
    }

    #[inline(always)]
    pub fn composite(&mut self) -> Result<(u64, Fields<'a>)> {
        Ok((self.descriptor()?, self.item()?.list()?))
    }

    /// What has been read since the reader was `earlier`.
    #[inline(always)]
    pub fn since(self, earlier: Self) -> &'a [u8] {
        &earlier.0[..earlier.0.len() - self.0.len()]
    }

    #[inline(always)]
    pub fn byte(&mut self) -> Result<u8> {
        self.0.split_off_first().copied().ok_or(SHORT_INPUT)
    }

    #[inline(always)]
    pub fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).ok_or(SHORT_INPUT)
    }

    #[inline(always)]
    pub fn word(&mut self) -> Result<u32> {
        let (bytes, rest) = self.0.split_first_chunk().ok_or(SHORT_INPUT)?;
        self.0 = rest;
        Ok(u32::from_be_bytes(*bytes))
    }

    /// A size or a count, as wide as `code` says.
    #[inline(always)]
    pub fn size(&mut self, code: u8) -> Result<u32> {
        if code & WIDE == 0 { self.byte().map(u32::from) } else { self.word() }
    }

    #[inline(always)]
    fn rest_of(&mut self, code: u8) -> Result<Item<'a>> {
        let size = self.size_of(code)?;
        Ok(Item { code, bytes: self.take(size)? })
    }

    #[inline(always)]
    fn size_of(&mut self, code: u8) -> Result<usize> {
        match code >> 4 {
            0..4 => Err(Malformed("a value has an unknown format code")),
            4 => Ok(0),
            width @ 5..10 => Ok(1 << (width - 5)),
            _ => Ok(self.size(code)? as usize),
        }
    }

    /// Counts instead of recursing, as a descriptor or a value may itself be described. It works on a copy, so that
    /// the caller's reader can stay in registers.
    fn size_of_described(mut self) -> Result<usize> {
        let (start, mut wanted) = (self, 2usize);
        while wanted > 0 {
            match self.byte()? {
                DESCRIBED => wanted += 1,
                code => wanted -= self.rest_of(code).map(|_| 1)?,
            }
        }
        Ok(self.since(start).len())
    }
}

impl<'a> Item<'a> {
    pub const NULL: Self = Self { code: NULL, bytes: &[] };

    #[inline(always)]
    pub fn is_null(self) -> bool {
        self.code == NULL
    }

    /// The bytes of a fixed-width value, as a number.
    #[inline(always)]
    pub fn bits(self) -> u64 {
        self.bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
    }

    /// An unsigned integer of any width.
    #[inline(always)]
    pub fn unsigned(self) -> Option<u64> {
        matches!(self.code, UINT0 | ULONG0 | UBYTE | SMALL_UINT | SMALL_ULONG | USHORT | UINT | ULONG)
            .then(|| self.bits())
    }

    /// An integer of any width and sign.
    pub fn integer(self) -> Option<i64> {
        match self.code {
            BYTE | SMALL_INT | SMALL_LONG => Some((self.bits() as i8).into()),
            SHORT => Some((self.bits() as i16).into()),
            INT => Some((self.bits() as i32).into()),
            LONG => Some(self.bits() as i64),
            _ => self.unsigned().map(|number| number as i64),
        }
    }

    #[inline(always)]
    pub fn boolean(self) -> Option<bool> {
        match self.code {
            TRUE => Some(true),
            FALSE => Some(false),
            BOOLEAN => Some(self.bytes != [0]),
            _ => None,
        }
    }

    /// A string or a symbol.
    #[inline(always)]
    pub fn text(self) -> Option<&'a [u8]> {
        matches!(self.code, STRING8 | STRING32 | SYMBOL8 | SYMBOL32).then_some(self.bytes)
    }

    #[inline(always)]
    pub fn binary(self) -> Option<&'a [u8]> {
        matches!(self.code, BINARY8 | BINARY32).then_some(self.bytes)
    }

    #[inline(always)]
    pub fn described(self) -> Result<(u64, Self)> {
        if self.code != DESCRIBED {
            return Err(WRONG_TYPE);
        }
        let mut reader = Reader(self.bytes);
        Ok((reader.item()?.as_descriptor(), reader.item()?))
    }

    #[inline(always)]
    pub fn composite(self) -> Result<(u64, Fields<'a>)> {
        let (descriptor, value) = self.described()?;
        Ok((descriptor, value.list()?))
    }

    #[inline(always)]
    pub fn list(self) -> Result<Fields<'a>> {
        match self.code {
            LIST8 | LIST32 => self.members(),
            LIST0 => Ok(Fields::default()),
            _ => Err(WRONG_TYPE),
        }
    }

    /// Keys and values by turns. Null is the empty map.
    pub fn map(self) -> Result<Fields<'a>> {
        match self.code {
            MAP8 | MAP32 => self.members().and_then(|members| match members.left % 2 {
                0 => Ok(members),
                _ => Err(Malformed("a map has a key without a value")),
            }),
            NULL => Ok(Fields::default()),
            _ => Err(WRONG_TYPE),
        }
    }

    /// The members of an array, without any descriptor that they share.
    pub fn array(self) -> Result<Fields<'a>> {
        if !matches!(self.code, ARRAY8 | ARRAY32) {
            return Err(WRONG_TYPE);
        }
        let mut members = self.members()?;
        // Some libraries give an empty array no constructor.
        while members.shared.is_none() && !(members.left == 0 && members.reader.0.is_empty()) {
            match members.reader.byte()? {
                DESCRIBED => drop(members.reader.item()?),
                code => members.shared = Some(code),
            }
        }
        Ok(members)
    }

    /// Whether a field that holds one symbol or an array of them has this one.
    pub fn has_symbol(self, symbol: &str) -> bool {
        let is_it = |item: Self| item.text() == Some(symbol.as_bytes());
        is_it(self) || self.array().is_ok_and(|all| all.items().take(self.bytes.len()).any(is_it))
    }

    /// Checks all that the value holds, so that no consumer is sent what it cannot read.
    #[inline]
    pub fn check(self) -> Result<()> {
        self.check_within(MAX_DEPTH)
    }

    fn check_within(self, room: usize) -> Result<()> {
        let mut members = match self.code {
            DESCRIBED => Fields { reader: Reader(self.bytes), left: 2, shared: None },
            LIST8 | LIST32 => self.list()?,
            MAP8 | MAP32 => self.map()?,
            ARRAY8 | ARRAY32 => self.array()?,
            STRING8 | STRING32 | SYMBOL8 | SYMBOL32 if !self.bytes.is_ascii() => {
                return str::from_utf8(self.bytes).map(drop).map_err(|_| Malformed("a string is not UTF-8"));
            }
            code if is_known(code) => return Ok(()),
            _ => return Err(Malformed("a value has an unknown format code")),
        };
        let room = room.checked_sub(1).ok_or(Malformed("values nest more than 31 deep"))?;
        // Billions of members that take no bytes are all alike.
        if members.shared.is_some_and(|code| code >> 4 == 4) {
            members.left = members.left.min(1);
        }
        while members.left > 0 {
            members.item()?.check_within(room)?;
        }
        if members.reader.0.is_empty() { Ok(()) } else { Err(Malformed("a value is shorter than its size says")) }
    }

    #[inline(always)]
    fn members(self) -> Result<Fields<'a>> {
        let mut reader = Reader(self.bytes);
        Ok(Fields { left: reader.size(self.code)?, reader, shared: None })
    }

    #[inline(always)]
    fn as_descriptor(self) -> u64 {
        self.unsigned().or_else(|| self.text().map(descriptor::by_name)).unwrap_or(descriptor::UNKNOWN)
    }
}

impl<'a> Fields<'a> {
    #[inline(always)]
    pub fn left(&self) -> u32 {
        self.left
    }

    #[inline(always)]
    pub fn item(&mut self) -> Result<Item<'a>> {
        if self.left == 0 {
            return Ok(Item::NULL);
        }
        self.left -= 1;
        match self.shared {
            None => self.reader.item(),
            Some(code) => self.reader.rest_of(code),
        }
    }

    /// For members that have been checked: it ends at the first fault.
    pub fn items(mut self) -> impl Iterator<Item = Item<'a>> + Clone {
        std::iter::from_fn(move || (self.left > 0).then(|| self.item().ok()).flatten())
    }

    /// The keys and values of a map that has been checked.
    pub fn pairs(self) -> impl Iterator<Item = (Item<'a>, Item<'a>)> + Clone {
        let mut items = self.items();
        std::iter::from_fn(move || items.next().zip(items.next()))
    }

    /// The value of a map's string or symbol key.
    pub fn get(self, name: &str) -> Option<Item<'a>> {
        self.pairs().find(|(key, _)| key.text() == Some(name.as_bytes())).map(|(_, value)| value)
    }

    /// The members of a map that were written with no constructor or size before them.
    pub fn unframed(bytes: &'a [u8], count: u32) -> Self {
        Self { reader: Reader(bytes), left: count, shared: None }
    }

    #[inline]
    pub fn skip(&mut self, count: usize) -> Result<&mut Self> {
        (0..count).try_for_each(|_| self.item().map(drop))?;
        Ok(self)
    }

    #[inline(always)]
    pub fn number<T: TryFrom<u64>>(&mut self) -> Result<Option<T>> {
        let usual = match *self.usual() {
            [UINT0, ..] => (1, 0),
            [SMALL_UINT, number, ..] => (2, number.into()),
            [UINT, n0, n1, n2, n3, ..] => (5, u32::from_be_bytes([n0, n1, n2, n3])),
            _ => return self.typed(|item| T::try_from(item.unsigned()?).ok()),
        };
        T::try_from(self.pass(usual).into()).map(Some).map_err(|_| WRONG_TYPE)
    }

    /// A number that the standard calls mandatory.
    #[inline(always)]
    pub fn required<T: TryFrom<u64>>(&mut self) -> Result<T> {
        self.number()?.ok_or(Malformed("a mandatory field is missing"))
    }

    /// Absent is false.
    #[inline(always)]
    pub fn flag(&mut self) -> Result<bool> {
        match *self.usual() {
            [code @ (TRUE | FALSE | NULL), ..] => Ok(self.pass((1, code == TRUE))),
            _ => Ok(self.typed(Item::boolean)?.unwrap_or(false)),
        }
    }

    pub fn text(&mut self) -> Result<Option<&'a str>> {
        self.typed(|item| str::from_utf8(item.text()?).ok())
    }

    #[inline(always)]
    pub fn binary(&mut self) -> Result<Option<&'a [u8]>> {
        self.typed(Item::binary)
    }

    /// The next member from its format code on, so that the encodings in every transfer can be matched whole.
    #[inline(always)]
    fn usual(&self) -> &'a [u8] {
        if self.left > 0 && self.shared.is_none() { self.reader.0 } else { &[] }
    }

    #[inline(always)]
    fn pass<T>(&mut self, (size, value): (usize, T)) -> T {
        (self.left, self.reader.0) = (self.left - 1, &self.reader.0[size..]);
        value
    }

    #[inline(always)]
    fn typed<T>(&mut self, read: impl FnOnce(Item<'a>) -> Option<T>) -> Result<Option<T>> {
        let item = self.item()?;
        if item.is_null() { Ok(None) } else { read(item).map(Some).ok_or(WRONG_TYPE) }
    }
}
