//! Typed values: message headers, and the arguments of queues, exchanges and bindings.
//!
//! The serde form of these types is part of the stored format.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

/// Floats are held as their bits, so that every value compares, hashes and survives storage exactly.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Value {
    Void,
    Bool(bool),
    I8(i8),
    U8(u8),
    I16(i16),
    U16(u16),
    I32(i32),
    U32(u32),
    I64(i64),
    F32Bits(u32),
    F64Bits(u64),
    Decimal { scale: u8, digits: u32 },
    Text(Text),
    Binary(Vec<u8>),
    Timestamp(u64),
    Array(Vec<Value>),
    Table(Table),
}

impl Value {
    pub fn text(text: impl Into<Text>) -> Self {
        Self::Text(text.into())
    }

    /// The value of an integer of any width.
    pub fn as_integer(&self) -> Option<i64> {
        match *self {
            Self::I8(n) => Some(n.into()),
            Self::U8(n) => Some(n.into()),
            Self::I16(n) => Some(n.into()),
            Self::U16(n) => Some(n.into()),
            Self::I32(n) => Some(n.into()),
            Self::U32(n) => Some(n.into()),
            Self::I64(n) => Some(n),
            _ => None,
        }
    }

    pub fn as_bytes(&self) -> Option<&[u8]> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        str::from_utf8(self.as_bytes()?).ok()
    }

    /// Equality that ignores how wide a number is, and whether bytes were sent as text.
    pub fn same_as(&self, other: &Self) -> bool {
        if let (Some(a), Some(b)) = (self.as_integer(), other.as_integer()) {
            return a == b;
        }
        match (self, other) {
            (Self::Text(text), Self::Binary(bytes)) | (Self::Binary(bytes), Self::Text(text)) => text.0 == *bytes,
            _ => self == other || self.as_float().is_some_and(|number| other.as_float() == Some(number)),
        }
    }

    /// For people and definitions files. Widths are lost, and bytes that are not UTF-8 are replaced.
    pub fn to_json(&self) -> Json {
        match self {
            Self::Void => Json::Null,
            Self::Bool(flag) => (*flag).into(),
            Self::Text(text) => text.lossy().into(),
            Self::Binary(bytes) => String::from_utf8_lossy(bytes).into(),
            Self::Timestamp(seconds) => (*seconds).into(),
            Self::Decimal { scale, digits } => (f64::from(*digits) / 10f64.powi((*scale).into())).into(),
            Self::Array(items) => items.iter().map(Self::to_json).collect(),
            Self::Table(table) => table.to_json().into(),
            number => number.as_integer().map_or_else(|| number.as_float().into(), Json::from),
        }
    }

    pub fn from_json(json: &Json) -> Self {
        match json {
            Json::Null => Self::Void,
            Json::Bool(flag) => Self::Bool(*flag),
            Json::Number(number) => match number.as_i64() {
                Some(integer) => Self::I64(integer),
                None => Self::F64Bits(number.as_f64().unwrap_or_default().to_bits()),
            },
            Json::String(text) => Self::text(text.as_str()),
            Json::Array(items) => Self::Array(items.iter().map(Self::from_json).collect()),
            Json::Object(fields) => Self::Table(Table::from_json(fields)),
        }
    }

    fn as_float(&self) -> Option<f64> {
        match *self {
            Self::F32Bits(bits) => Some(f32::from_bits(bits).into()),
            Self::F64Bits(bits) => Some(f64::from_bits(bits)),
            Self::Timestamp(seconds) => Some(seconds as f64),
            _ => self.as_integer().map(|integer| integer as f64),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => text.fmt(f),
            other => other.to_json().fmt(f),
        }
    }
}

/// Named values in the order given. Where a name repeats, the first counts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Table(pub Vec<(Text, Value)>);

impl Table {
    /// How deep tables and arrays may nest. It bounds every recursion over a [`Value`].
    pub const MAX_DEPTH: usize = 32;

    pub fn get(&self, name: impl AsRef<[u8]>) -> Option<&Value> {
        self.0.iter().find(|(key, _)| key.0 == name.as_ref()).map(|(_, value)| value)
    }

    pub fn set(&mut self, name: &str, value: Value) {
        self.remove(name);
        self.0.push((name.into(), value));
    }

    pub fn remove(&mut self, name: &str) -> Option<Value> {
        self.0.extract_if(.., |(key, _)| key.0 == name.as_bytes()).map(|(_, value)| value).reduce(|first, _| first)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn sorted(mut self) -> Self {
        self.0.sort_by(|a, b| a.0.cmp(&b.0));
        self
    }

    /// Whether no value lies deeper than [`Self::MAX_DEPTH`], and no name is longer than 255 bytes.
    pub fn is_within_limits(&self) -> bool {
        fn table_fits(table: &Table, room: usize) -> bool {
            room > 0 && table.0.iter().all(|(name, value)| name.len() <= 255 && value_fits(value, room - 1))
        }
        fn value_fits(value: &Value, room: usize) -> bool {
            match value {
                Value::Table(table) => table_fits(table, room),
                Value::Array(items) => room > 0 && items.iter().all(|item| value_fits(item, room - 1)),
                _ => true,
            }
        }
        table_fits(self, Self::MAX_DEPTH)
    }

    pub fn to_json(&self) -> serde_json::Map<String, Json> {
        self.0.iter().rev().map(|(name, value)| (name.lossy().into_owned(), value.to_json())).collect()
    }

    pub fn from_json(fields: &serde_json::Map<String, Json>) -> Self {
        fields.iter().map(|(name, value)| (name.as_str(), Value::from_json(value))).collect()
    }

    /// For a declaration or a policy.
    pub fn from_json_settings(fields: &serde_json::Map<String, Json>) -> Self {
        let read = |json: &Json| match whole_number(json) {
            Some(number) if json.is_f64() => Value::I64(number),
            _ => Value::from_json(json),
        };
        fields.iter().map(|(name, value)| (name.as_str(), read(value))).collect()
    }
}

/// Some tools write every number with a fraction, as in `60000.0`.
pub fn whole_number(json: &Json) -> Option<i64> {
    json.as_i64().or_else(|| json.as_f64().filter(|number| (*number as i64) as f64 == *number).map(|it| it as i64))
}

impl<K: Into<Text>> FromIterator<(K, Value)> for Table {
    fn from_iter<I: IntoIterator<Item = (K, Value)>>(fields: I) -> Self {
        Self(fields.into_iter().map(|(name, value)| (name.into(), value)).collect())
    }
}

/// Bytes that are usually UTF-8, but are kept as they came when they are not.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "StoredText", into = "StoredText")]
pub struct Text(pub Vec<u8>);

impl Text {
    pub fn lossy(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.0)
    }
}

impl Deref for Text {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl AsRef<[u8]> for Text {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl From<&[u8]> for Text {
    fn from(bytes: &[u8]) -> Self {
        Self(bytes.into())
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.lossy())
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", self.0.escape_ascii())
    }
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum StoredText {
    Utf8(String),
    Bytes(Vec<u8>),
}

impl From<Text> for StoredText {
    fn from(text: Text) -> Self {
        String::from_utf8(text.0).map_or_else(|error| Self::Bytes(error.into_bytes()), Self::Utf8)
    }
}

impl From<StoredText> for Text {
    fn from(stored: StoredText) -> Self {
        match stored {
            StoredText::Utf8(text) => Self(text.into_bytes()),
            StoredText::Bytes(bytes) => Self(bytes),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_compare_by_value() {
        assert!(Value::I8(5).same_as(&Value::U32(5)));
        assert!(Value::I64(5).same_as(&Value::F64Bits(5f64.to_bits())));
        assert!(!Value::I64(i64::MAX).same_as(&Value::I64(i64::MAX - 1)));
        assert!(!Value::I8(5).same_as(&Value::text("5")));
    }

    #[test]
    fn the_deepest_table_survives_storage() {
        let mut table: Table = [(&b"\xff"[..], Value::F32Bits(f32::NAN.to_bits()))].into_iter().collect();
        for _ in 1..Table::MAX_DEPTH {
            table = [("inner", Value::Table(table))].into_iter().collect();
        }
        assert!(table.is_within_limits());
        let stored = serde_json::to_vec(&[[&table]]).unwrap();
        assert_eq!(serde_json::from_slice::<[[Table; 1]; 1]>(&stored).unwrap(), [[table.clone()]]);
        assert!(!Table::from_iter([("inner", Value::Table(table))]).is_within_limits());
    }
}
