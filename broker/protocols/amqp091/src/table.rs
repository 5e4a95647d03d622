//! Field tables, with RabbitMQ's letters for the types. The specification's differ, but no client uses them.

use pillarbox_core::{Table, Value};

use crate::wire::{Malformed, Reader, Writer};

const TOO_DEEP: Malformed = Malformed("tables and arrays nest more than 32 deep");

pub fn decode(bytes: &[u8]) -> Result<Table, Malformed> {
    decode_table(bytes, Table::MAX_DEPTH)
}

/// Checks a table without allocating, and shows the names at its top level.
pub fn check(bytes: &[u8], mut see_name: impl FnMut(&[u8])) -> Result<(), Malformed> {
    let mut reader = Reader(bytes);
    while !reader.0.is_empty() {
        see_name(reader.short()?);
        check_value(&mut reader, Table::MAX_DEPTH - 1)?;
    }
    Ok(())
}

pub fn encode<'w, 'b>(writer: &'w mut Writer<'b>, table: &Table) -> &'w mut Writer<'b> {
    writer.sized(|writer| table.0.iter().fold(writer, |writer, (name, value)| encode_value(writer.short(name), value)))
}

/// Splits off one value: its type's letter, and its bytes without any length.
#[inline(always)]
pub fn split_value<'a>(reader: &mut Reader<'a>) -> Result<(u8, Reader<'a>), Malformed> {
    let letter = reader.u8()?;
    let bytes = match letter {
        b'V' => reader.bytes(0),
        b't' | b'b' | b'B' => reader.bytes(1),
        b's' | b'u' => reader.bytes(2),
        b'I' | b'i' | b'f' => reader.bytes(4),
        b'D' => reader.bytes(5),
        b'l' | b'L' | b'd' | b'T' => reader.bytes(8),
        b'S' | b'x' | b'A' | b'F' => reader.long(),
        _ => Err(Malformed("a table has a field of unknown type")),
    };
    Ok((letter, Reader(bytes?)))
}

#[inline(always)]
fn check_value(reader: &mut Reader<'_>, room: usize) -> Result<(), Malformed> {
    let (letter @ (b'A' | b'F'), inner) = split_value(reader)? else { return Ok(()) };
    check_members(letter, inner, room)
}

fn check_members(letter: u8, mut inner: Reader<'_>, room: usize) -> Result<(), Malformed> {
    let room = room.checked_sub(1).ok_or(TOO_DEEP)?;
    while !inner.0.is_empty() {
        if letter == b'F' {
            inner.short()?;
        }
        check_value(&mut inner, room)?;
    }
    Ok(())
}

fn decode_table(bytes: &[u8], room: usize) -> Result<Table, Malformed> {
    let (mut reader, mut table, room) = (Reader(bytes), Table::default(), room.checked_sub(1).ok_or(TOO_DEEP)?);
    while !reader.0.is_empty() {
        table.0.push((reader.short()?.into(), decode_value(&mut reader, room)?));
    }
    Ok(table)
}

fn decode_value(reader: &mut Reader<'_>, room: usize) -> Result<Value, Malformed> {
    let (letter, mut inner) = split_value(reader)?;
    Ok(match letter {
        b't' => Value::Bool(inner.u8()? != 0),
        b'b' => Value::I8(inner.u8()? as i8),
        b'B' => Value::U8(inner.u8()?),
        b's' => Value::I16(inner.u16()? as i16),
        b'u' => Value::U16(inner.u16()?),
        b'I' => Value::I32(inner.u32()? as i32),
        b'i' => Value::U32(inner.u32()?),
        b'l' | b'L' => Value::I64(inner.u64()? as i64),
        b'f' => Value::F32Bits(inner.u32()?),
        b'd' => Value::F64Bits(inner.u64()?),
        b'D' => Value::Decimal { scale: inner.u8()?, digits: inner.u32()? },
        b'T' => Value::Timestamp(inner.u64()?),
        b'S' => Value::text(inner.0),
        b'x' => Value::Binary(inner.0.into()),
        b'F' => Value::Table(decode_table(inner.0, room)?),
        b'A' => {
            let (mut items, room) = (Vec::new(), room.checked_sub(1).ok_or(TOO_DEEP)?);
            while !inner.0.is_empty() {
                items.push(decode_value(&mut inner, room)?);
            }
            Value::Array(items)
        }
        _ => Value::Void,
    })
}

fn encode_value<'w, 'b>(writer: &'w mut Writer<'b>, value: &Value) -> &'w mut Writer<'b> {
    match value {
        Value::Void => writer.u8(b'V'),
        Value::Bool(flag) => writer.u8(b't').u8((*flag).into()),
        Value::I8(number) => writer.u8(b'b').u8(*number as u8),
        Value::U8(number) => writer.u8(b'B').u8(*number),
        Value::I16(number) => writer.u8(b's').u16(*number as u16),
        Value::U16(number) => writer.u8(b'u').u16(*number),
        Value::I32(number) => writer.u8(b'I').u32(*number as u32),
        Value::U32(number) => writer.u8(b'i').u32(*number),
        Value::I64(number) => writer.u8(b'l').u64(*number as u64),
        Value::F32Bits(bits) => writer.u8(b'f').u32(*bits),
        Value::F64Bits(bits) => writer.u8(b'd').u64(*bits),
        Value::Decimal { scale, digits } => writer.u8(b'D').u8(*scale).u32(*digits),
        Value::Timestamp(seconds) => writer.u8(b'T').u64(*seconds),
        Value::Text(text) => writer.u8(b'S').long(text),
        Value::Binary(bytes) => writer.u8(b'x').long(bytes),
        Value::Table(table) => writer.u8(b'F').table(table),
        Value::Array(items) => writer.u8(b'A').sized(|writer| items.iter().fold(writer, encode_value)),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn encoded(table: &Table) -> Vec<u8> {
        let mut bytes = Vec::new();
        Writer(&mut bytes).table(table);
        bytes.split_off(4)
    }

    fn table_of(value: impl Strategy<Value = Value>) -> impl Strategy<Value = Table> {
        let field = (prop::collection::vec(any::<u8>(), 0..4), value);
        prop::collection::vec(field, 0..4).prop_map(|fields| fields.iter().map(|(k, v)| (&k[..], v.clone())).collect())
    }

    fn value() -> impl Strategy<Value = Value> {
        let leaf = (0..15usize, any::<u64>()).prop_map(|(kind, n)| {
            let all = [
                Value::Void,
                Value::Bool(n % 2 == 0),
                Value::I8(n as i8),
                Value::U8(n as u8),
                Value::I16(n as i16),
                Value::U16(n as u16),
                Value::I32(n as i32),
                Value::U32(n as u32),
                Value::I64(n as i64),
                Value::F32Bits(n as u32),
                Value::F64Bits(n),
                Value::Decimal { scale: n as u8, digits: (n >> 8) as u32 },
                Value::Timestamp(n),
                Value::text(&n.to_be_bytes()[..]),
                Value::Binary(n.to_be_bytes().into()),
            ];
            all[kind].clone()
        });
        leaf.prop_recursive(3, 20, 4, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::Array),
                table_of(inner).prop_map(Value::Table)
            ]
        })
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn every_type_survives(table in table_of(value())) {
            let (mut properties, mut scanned) = (vec![0x20, 0], Vec::new());
            Writer(&mut properties).table(&table);
            crate::scan::headers(&properties, &mut |name, value| scanned.push((name, value))).unwrap();
            let expected = table.0.iter().map(|(name, value)| (&name[..], pillarbox_core::Scalar::from(value)));
            prop_assert_eq!(format!("{scanned:?}"), format!("{:?}", Vec::from_iter(expected)));
            prop_assert_eq!(decode(&encoded(&table)), Ok(table));
        }

        /// What passed the check on the way in must decode when routing needs it.
        #[test]
        fn checking_agrees_with_decoding(table in table_of(value()), at in any::<prop::sample::Index>(), byte in any::<u8>()) {
            let mut bytes = encoded(&table);
            if !bytes.is_empty() {
                *at.get_mut(&mut bytes) = byte;
            }
            prop_assert_eq!(check(&bytes, |_| {}), decode(&bytes).map(drop));
        }
    }

    #[test]
    fn nesting_stops_where_the_core_says() {
        for depth in [Table::MAX_DEPTH, Table::MAX_DEPTH + 1] {
            let nested = (1..depth).fold(Value::Void, |inner, _| Value::Array(vec![inner]));
            let table = Table::from_iter([("a", nested)]);
            let expected = if depth == Table::MAX_DEPTH { Ok(()) } else { Err(TOO_DEEP) };
            assert_eq!((check(&encoded(&table), |_| {}), decode(&encoded(&table)).map(drop)), (expected, expected));
            assert_eq!(table.is_within_limits(), expected.is_ok());
        }
    }
}
