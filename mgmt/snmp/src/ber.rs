//! Writes the little BER that SNMP uses, which `snmp-parser` can only read.

use crate::Value;

const INTEGER: u8 = 0x02;
const OCTET_STRING: u8 = 0x04;
const OBJECT_IDENTIFIER: u8 = 0x06;
const SEQUENCE: u8 = 0x30;

#[derive(Default)]
pub(crate) struct Writer(pub Vec<u8>);

impl Writer {
    pub fn sequence(&mut self, contents: impl FnOnce(&mut Self)) {
        self.nested(SEQUENCE, contents);
    }

    pub fn nested(&mut self, tag: u8, contents: impl FnOnce(&mut Self)) {
        self.0.extend([tag, 0]);
        let start = self.0.len();
        contents(self);
        let length = self.0.len() - start;
        if length < 0x80 {
            self.0[start - 1] = length as u8;
            return;
        }
        let digits = &length.to_be_bytes()[length.leading_zeros() as usize / 8..];
        self.0[start - 1] = 0x80 | digits.len() as u8;
        self.0.splice(start..start, digits.iter().copied());
    }

    pub fn raw(&mut self, encoded: &[u8]) {
        self.0.extend_from_slice(encoded);
    }

    pub fn octets(&mut self, bytes: &[u8]) {
        self.primitive(OCTET_STRING, bytes);
    }

    pub fn integer(&mut self, number: impl Into<i128>) {
        self.number(INTEGER, number.into());
    }

    pub fn varbind(&mut self, name: &[u32], value: &Value) {
        self.sequence(|pair| {
            pair.oid(name);
            pair.value(value);
        });
    }

    fn value(&mut self, value: &Value) {
        match value {
            Value::Integer(number) => self.integer(*number),
            Value::Octets(bytes) => self.octets(bytes),
            Value::Oid(oid) => self.oid(oid),
            Value::IpAddress(address) => self.primitive(0x40, &address.octets()),
            Value::Counter32(count) => self.number(0x41, (*count).into()),
            Value::Gauge32(level) => self.number(0x42, (*level).into()),
            Value::TimeTicks(ticks) => self.number(0x43, (*ticks).into()),
            Value::Float(number) => self.primitive(0x44, &[&[0x9f, 0x78, 4][..], &number.to_be_bytes()].concat()),
            Value::Counter64(count) => self.number(0x46, (*count).into()),
            Value::NoSuchObject => self.primitive(0x80, &[]),
            Value::NoSuchInstance => self.primitive(0x81, &[]),
            Value::EndOfMibView => self.primitive(0x82, &[]),
        }
    }

    fn oid(&mut self, oid: &[u32]) {
        let arc = |place| oid.get(place).copied().map_or(0, u64::from);
        self.nested(OBJECT_IDENTIFIER, |out| {
            for number in std::iter::once(arc(0) * 40 + arc(1)).chain((2..oid.len()).map(arc)) {
                let leading_digits = number.checked_ilog2().unwrap_or(0) / 7;
                out.0.extend((1..=leading_digits).rev().map(|digit| 0x80 | (number >> (7 * digit)) as u8));
                out.0.push(number as u8 & 0x7f);
            }
        });
    }

    fn number(&mut self, tag: u8, number: i128) {
        let sign_bits = if number < 0 { number.leading_ones() } else { number.leading_zeros() };
        self.primitive(tag, &number.to_be_bytes()[(sign_bits as usize - 1) / 8..]);
    }

    fn primitive(&mut self, tag: u8, bytes: &[u8]) {
        self.nested(tag, |out| out.raw(bytes));
    }
}
