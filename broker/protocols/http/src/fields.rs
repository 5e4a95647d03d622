//! A message's properties, as JSON and as HTTP headers.

use std::fmt::Write;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode, percent_encode};
use pillarbox_core::{Properties, Table, Text};
use serde_json::{Map, Value as Json};

use crate::head::{Headers, number};
use crate::reply::Refusal;

const PREFIX: &str = "pillarbox-";
/// Bytes outside ASCII are escaped too.
const ESCAPED: &AsciiSet = &CONTROLS.add(b'%');
/// What a push adds to the properties. Posting it back to a broker is no error.
const DELIVERY_HEADERS: [&str; 5] = ["queue", "exchange", "key", "redelivered", "attempt"];

pub type Fields = Map<String, Json>;

pub fn from_json(fields: &Fields) -> Result<Properties, Refusal> {
    let mut properties = Properties { delivery_mode: Some(Properties::PERSISTENT), ..Properties::default() };
    for (name, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
        let wrong = |wanted: &str| Refusal::bad_request(format!("the property {name} must be {wanted}"));
        let text = || {
            let text = value.as_str().filter(|text| text.len() <= 255);
            text.map(|text| Some(Text::from(text))).ok_or_else(|| wrong("text of at most 255 bytes"))
        };
        let whole = |least: u64, most: u64| {
            let given = value.as_u64().or_else(|| number(value.as_str()?.as_bytes()));
            given.filter(|n| (least..=most).contains(n)).ok_or_else(|| wrong(&format!("from {least} to {most}")))
        };
        match name.as_str() {
            "delivery_mode" => properties.delivery_mode = Some(whole(1, 2)? as u8),
            "priority" => properties.priority = Some(whole(0, 255)? as u8),
            "timestamp" => properties.timestamp = Some(whole(0, u64::MAX)?),
            "expiration" => {
                properties.expiration = Some(whole(0, Properties::MAX_EXPIRATION_MS)?.to_string().as_str().into());
            }
            "headers" => {
                let table = value.as_object().map(Table::from_json).filter(Table::is_within_limits);
                let limits =
                    format!("a JSON object, at most {} deep, with names of at most 255 bytes", Table::MAX_DEPTH);
                properties.headers = Some(table.ok_or_else(|| wrong(&limits))?);
            }
            _ => match properties.text_mut(name) {
                Some(property) => *property = text()?,
                None => return Err(Refusal::bad_request(format!("there is no property '{name}'"))),
            },
        }
    }
    Ok(properties)
}

pub fn from_headers(headers: &Headers) -> Result<Properties, Refusal> {
    let mut fields = Fields::new();
    for (header, value) in headers.iter() {
        let name = match header.strip_prefix(PREFIX) {
            Some(name) if !DELIVERY_HEADERS.contains(&name) => name,
            None if matches!(header, "content-type" | "content-encoding") => header,
            _ => continue,
        };
        let wrong = |cause: &str| Refusal::bad_request(format!("the header {header} {cause}"));
        let value = match name {
            "headers" => serde_json::from_slice(value).map_err(|error| wrong(&format!("is not JSON: {error}")))?,
            _ => percent_decode(value).decode_utf8().map_err(|_| wrong("is not UTF-8"))?.into(),
        };
        if fields.insert(name.replace('-', "_"), value).is_some() {
            return Err(wrong("is given twice"));
        }
    }
    from_json(&fields)
}

/// Names and values, in ASCII.
pub fn to_headers(properties: &Properties) -> impl Iterator<Item = (String, String)> {
    properties.to_json().into_iter().map(|(name, value)| {
        let prefix = if name.starts_with("content_") { "" } else { PREFIX };
        let value = match value {
            Json::String(text) => escape(text.as_bytes()),
            other => ascii_json(&other),
        };
        (format!("{prefix}{}", name.replace('_', "-")), value)
    })
}

/// Makes any bytes fit to be a header's value. HTTP would drop a space at either end.
pub fn escape(bytes: &[u8]) -> String {
    let escaped = percent_encode(bytes, ESCAPED).to_string();
    if bytes.starts_with(b" ") || bytes.ends_with(b" ") { escaped.replace(' ', "%20") } else { escaped }
}

fn ascii_json(value: &Json) -> String {
    let mut text = String::new();
    for unit in value.to_string().encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte @ ..0x7f) => text.push(byte.into()),
            _ => _ = write!(text, "\\u{unit:04x}"),
        }
    }
    text
}
