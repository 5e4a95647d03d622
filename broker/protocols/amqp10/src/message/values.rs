//! Between this protocol's values and the core's.

use pillarbox_core::{Scalar, Table, Text, Value};

use super::{deaths, stored};
use crate::types::code::*;
use crate::types::{Fields, Item, Writer};

/// The annotation that holds further routing keys, and the header that does.
const COPIES: (&[u8], &[u8]) = (b"x-cc", b"CC");
/// The annotation that holds the `type` of AMQP 0-9-1.
pub const TYPE_KEY: &str = "x-basic-type";

/// `None` for what the core has no type for. The item must have been checked, which bounds its depth.
pub fn to_value(item: Item<'_>) -> Option<Value> {
    Some(match item.code {
        NULL => Value::Void,
        TRUE | FALSE | BOOLEAN => Value::Bool(item.boolean()?),
        UBYTE => Value::U8(item.bits() as u8),
        BYTE => Value::I8(item.bits() as i8),
        USHORT => Value::U16(item.bits() as u16),
        SHORT => Value::I16(item.bits() as i16),
        UINT0 | SMALL_UINT | UINT => Value::U32(item.bits() as u32),
        SMALL_INT | INT => Value::I32(item.integer()? as i32),
        ULONG0 | SMALL_ULONG | ULONG | SMALL_LONG | LONG => Value::I64(item.integer()?),
        FLOAT => Value::F32Bits(item.bits() as u32),
        DOUBLE => Value::F64Bits(item.bits()),
        TIMESTAMP => Value::Timestamp(seconds(item)?),
        CHAR => Value::text(char::from_u32(item.bits() as u32)?.to_string().as_str()),
        UUID => Value::Text(uuid_to_urn(item.bytes)),
        BINARY8 | BINARY32 => Value::Binary(item.bytes.into()),
        STRING8 | STRING32 | SYMBOL8 | SYMBOL32 => Value::text(item.bytes),
        LIST0 | LIST8 | LIST32 => Value::Array(item.list().ok()?.items().filter_map(to_value).collect()),
        MAP8 | MAP32 => Value::Table(to_table(item.map().ok()?)),
        // Members that take no bytes must not make a huge header of a small message.
        ARRAY8 | ARRAY32 => {
            let members = item.array().ok().filter(|members| members.left() as usize <= item.bytes.len() * 2)?;
            Value::Array(members.items().filter_map(to_value).collect())
        }
        _ => return None,
    })
}

pub fn to_table(map: Fields<'_>) -> Table {
    map.pairs().filter_map(|(key, value)| Some((short_text(key)?, to_value(value)?))).collect()
}

pub fn annotations_to_headers(annotations: Fields<'_>) -> Table {
    let convert = |(key, value)| match short_text(key)? {
        name if name == COPIES.0 => Some((COPIES.1, to_value(value)?)),
        name if name == deaths::ANNOTATION => Some((deaths::HEADER, deaths::to_header(value)?)),
        name if is_header(name) => Some((name, to_value(value)?)),
        _ => None,
    };
    annotations.pairs().filter_map(convert).collect()
}

/// Whether other protocols see the annotation with this key.
pub fn is_header(key: &[u8]) -> bool {
    key.starts_with(b"x-") && !key.starts_with(b"x-basic-")
}

pub fn is_renamed(key: &[u8]) -> bool {
    key == COPIES.0 || key == deaths::ANNOTATION
}

/// `None` for a value that must be converted first.
pub fn to_scalar(item: Item<'_>) -> Option<Scalar<'_>> {
    Some(match item.code {
        NULL => Scalar::Null,
        TRUE | FALSE | BOOLEAN => Scalar::Bool(item.boolean()?),
        FLOAT => Scalar::Float(f32::from_bits(item.bits() as u32).into()),
        DOUBLE => Scalar::Float(f64::from_bits(item.bits())),
        BINARY8..=SYMBOL32 => Scalar::Bytes(item.bytes),
        _ => Scalar::Integer(item.integer()?),
    })
}

pub fn is_annotation(name: &[u8]) -> bool {
    name.starts_with(b"x-") || name == COPIES.1
}

/// Writes the key and value that stand for a header, if it is one that becomes an annotation.
pub fn write_annotation(map: &mut Writer<'_>, name: &[u8], value: &Value) {
    match (name, value) {
        (deaths::HEADER, Value::Array(history)) => deaths::write(map.sized(SYMBOL8, deaths::ANNOTATION), history),
        (name, Value::Array(_)) if name == COPIES.1 => _ = write(map.sized(SYMBOL8, COPIES.0), value),
        _ if !name.starts_with(b"x-") || !name.is_ascii() || stored::is_set_on_delivery(name) => {}
        _ => _ = write(map.sized(SYMBOL8, name), value),
    }
}

pub fn write<'w, 'b>(writer: &'w mut Writer<'b>, value: &Value) -> &'w mut Writer<'b> {
    match value {
        Value::Void => writer.null(),
        Value::Bool(flag) => writer.boolean(*flag),
        Value::I8(number) => writer.fixed(BYTE, &number.to_be_bytes()),
        Value::U8(number) => writer.ubyte(*number),
        Value::I16(number) => writer.fixed(SHORT, &number.to_be_bytes()),
        Value::U16(number) => writer.ushort(*number),
        Value::I32(number) => writer.fixed(INT, &number.to_be_bytes()),
        Value::U32(number) => writer.uint(*number),
        Value::I64(number) => writer.fixed(LONG, &number.to_be_bytes()),
        Value::F32Bits(bits) => writer.fixed(FLOAT, &bits.to_be_bytes()),
        Value::F64Bits(bits) => writer.fixed(DOUBLE, &bits.to_be_bytes()),
        Value::Decimal { scale, digits } => {
            writer.fixed(DOUBLE, &(f64::from(*digits) / 10f64.powi((*scale).into())).to_be_bytes())
        }
        Value::Text(text) => writer.text(text),
        Value::Binary(bytes) => writer.binary(bytes),
        Value::Timestamp(seconds) => writer.timestamp(millis(*seconds)),
        Value::Array(items) => writer.list(|list| items.iter().fold(list, write)),
        Value::Table(table) => writer.map(|map| {
            distinct(table).fold(map, |map, (name, value)| {
                write(if name.is_ascii() { map.sized(SYMBOL8, name) } else { map.text(name) }, value)
            })
        }),
    }
}

/// A table's fields, without the later ones of any name that repeats: a map may not hold a key twice.
pub fn distinct(table: &Table) -> impl Iterator<Item = &(Text, Value)> {
    let mut seen = std::collections::BTreeSet::new();
    table.0.iter().filter(move |(name, _)| seen.insert(name))
}

/// A string or symbol that fits where AMQP 0-9-1 allows 255 bytes.
pub fn short_text(item: Item<'_>) -> Option<&[u8]> {
    item.text().filter(|text| text.len() <= 255)
}

pub fn seconds(item: Item<'_>) -> Option<u64> {
    (item.code == TIMESTAMP && item.bits() as i64 >= 0).then(|| item.bits() / 1000)
}

pub fn millis(seconds: u64) -> u64 {
    seconds.saturating_mul(1000).min(i64::MAX as u64)
}

pub fn uuid_to_urn(bytes: &[u8]) -> Text {
    let hex = format!("{:032x}", bytes.iter().fold(0u128, |number, &byte| number << 8 | u128::from(byte)));
    format!("urn:uuid:{}-{}-{}-{}-{}", &hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]).as_str().into()
}

pub fn urn_to_uuid(text: &[u8]) -> Option<[u8; 16]> {
    let digits = str::from_utf8(text.strip_prefix(b"urn:uuid:")?).ok()?.replace('-', "");
    let bytes = u128::from_str_radix(&digits, 16).ok()?.to_be_bytes();
    uuid_to_urn(&bytes).eq_ignore_ascii_case(text).then_some(bytes)
}
