//! Writing values at the end of a buffer.

use super::Item;
use super::code::*;

/// Counts the values that it writes, for the list or map that holds them.
pub struct Writer<'a> {
    out: &'a mut Vec<u8>,
    count: u32,
}

impl<'a> Writer<'a> {
    #[inline(always)]
    pub fn new(out: &'a mut Vec<u8>) -> Self {
        Self { out, count: 0 }
    }

    pub fn count(&self) -> u32 {
        self.count
    }

    /// Adds `count` values that are encoded already.
    #[inline(always)]
    pub fn encoded(&mut self, count: u32, bytes: &[u8]) -> &mut Self {
        self.out.extend_from_slice(bytes);
        self.count += count;
        self
    }

    #[inline(always)]
    pub fn fixed(&mut self, code: u8, bytes: &[u8]) -> &mut Self {
        self.encoded(1, &[code]).encoded(0, bytes)
    }

    /// `code` is that of the encoding whose size takes one byte.
    #[inline(always)]
    pub fn sized(&mut self, code: u8, bytes: &[u8]) -> &mut Self {
        self.size(code, bytes.len()).encoded(0, bytes)
    }

    /// Starts a value whose bytes the caller adds.
    #[inline(always)]
    pub fn size(&mut self, code: u8, size: usize) -> &mut Self {
        match u8::try_from(size) {
            Ok(size) => self.encoded(1, &[code, size]),
            Err(_) => self.fixed(code | WIDE, &(size as u32).to_be_bytes()),
        }
    }

    /// Writes a value in the encoding that it came in.
    pub fn item(&mut self, Item { code, bytes }: Item<'_>) -> &mut Self {
        match code {
            ..BINARY8 => self.fixed(code, bytes),
            _ if code & WIDE == 0 => self.sized(code, bytes),
            _ => self.fixed(code, &(bytes.len() as u32).to_be_bytes()).encoded(0, bytes),
        }
    }

    #[inline(always)]
    pub fn null(&mut self) -> &mut Self {
        self.encoded(1, &[NULL])
    }

    pub fn nulls(&mut self, count: usize) -> &mut Self {
        (0..count).fold(self, |writer, _| writer.null())
    }

    #[inline(always)]
    pub fn optional<T>(&mut self, value: Option<T>, write: impl FnOnce(&mut Self, T) -> &mut Self) -> &mut Self {
        match value {
            Some(value) => write(self, value),
            None => self.null(),
        }
    }

    #[inline(always)]
    pub fn boolean(&mut self, flag: bool) -> &mut Self {
        self.encoded(1, &[if flag { TRUE } else { FALSE }])
    }

    #[inline(always)]
    pub fn ubyte(&mut self, number: u8) -> &mut Self {
        self.encoded(1, &[UBYTE, number])
    }

    pub fn ushort(&mut self, number: u16) -> &mut Self {
        self.fixed(USHORT, &number.to_be_bytes())
    }

    #[inline(always)]
    pub fn uint(&mut self, number: u32) -> &mut Self {
        self.fixed(UINT, &number.to_be_bytes())
    }

    pub fn ulong(&mut self, number: u64) -> &mut Self {
        self.fixed(ULONG, &number.to_be_bytes())
    }

    pub fn timestamp(&mut self, millis: u64) -> &mut Self {
        self.fixed(TIMESTAMP, &millis.to_be_bytes())
    }

    pub fn binary(&mut self, bytes: &[u8]) -> &mut Self {
        self.sized(BINARY8, bytes)
    }

    pub fn string(&mut self, text: &str) -> &mut Self {
        self.sized(STRING8, text.as_bytes())
    }

    /// A string if the bytes can be one, and else a binary.
    #[inline(always)]
    pub fn text(&mut self, bytes: &[u8]) -> &mut Self {
        self.sized(if bytes.is_ascii() || str::from_utf8(bytes).is_ok() { STRING8 } else { BINARY8 }, bytes)
    }

    #[inline(always)]
    pub fn symbol(&mut self, name: &str) -> &mut Self {
        self.sized(SYMBOL8, name.as_bytes())
    }

    pub fn symbols(&mut self, names: &[&str]) -> &mut Self {
        self.array(SYMBOL32, names, |member, name| member.symbol_or_string_member(name.as_bytes()))
    }

    pub fn strings(&mut self, texts: &[String]) -> &mut Self {
        self.array(STRING32, texts, |member, text| member.symbol_or_string_member(text.as_bytes()))
    }

    pub fn maps<T>(&mut self, all: &[T], fill: impl for<'w> Fn(&'w mut Self, &T) -> &'w mut Self) -> &mut Self {
        self.array(MAP32, all, |member, one| member.counted(|map| fill(map, one)))
    }

    /// Describes the next value with one of the standard's numbers.
    #[inline(always)]
    pub fn descriptor(&mut self, number: u64) -> &mut Self {
        match u8::try_from(number) {
            Ok(number) => self.encoded(0, &[DESCRIBED, SMALL_ULONG, number]),
            Err(_) => self.encoded(0, &[DESCRIBED, ULONG]).encoded(0, &number.to_be_bytes()),
        }
    }

    #[inline(always)]
    pub fn composite(&mut self, descriptor: u64, fill: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        self.descriptor(descriptor).list(fill)
    }

    #[inline(always)]
    pub fn list(&mut self, fill: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        self.encoded(0, &[LIST32]).counted(fill)
    }

    #[inline(always)]
    pub fn map(&mut self, fill: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        self.encoded(0, &[MAP32]).counted(fill)
    }

    /// A composite that is known to take less than 255 bytes.
    #[inline(always)]
    pub fn small_composite(&mut self, descriptor: u64, fill: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        let (outer, start) = (std::mem::take(&mut self.count), self.out.len());
        fill(self.encoded(0, &[DESCRIBED, SMALL_ULONG, descriptor as u8, LIST8, 0, 0]));
        let size = self.out.len() - start - 5;
        debug_assert!(size <= 255);
        self.out[start + 4..start + 6].copy_from_slice(&[size as u8, self.count as u8]);
        self.count = outer + 1;
        self
    }

    fn array<T>(&mut self, code: u8, all: &[T], each: impl for<'w> Fn(&'w mut Self, &T) -> &'w mut Self) -> &mut Self {
        self.encoded(0, &[ARRAY32]).counted(|array| all.iter().fold(array.encoded(0, &[code]), each))
    }

    fn symbol_or_string_member(&mut self, bytes: &[u8]) -> &mut Self {
        self.encoded(1, &(bytes.len() as u32).to_be_bytes()).encoded(0, bytes)
    }

    /// Writes members after their size and their count.
    #[inline(always)]
    fn counted(&mut self, fill: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        let (outer, start) = (std::mem::take(&mut self.count), self.out.len());
        fill(self.encoded(0, &[0; 8]));
        let size = (self.out.len() - start - 4) as u64;
        self.out[start..start + 8].copy_from_slice(&(size << 32 | u64::from(self.count)).to_be_bytes());
        self.count = outer + 1;
        self
    }
}
