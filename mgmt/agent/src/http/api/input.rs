//! A request's path, query and body.

use std::borrow::Cow;

use axum::http::StatusCode;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use pillarbox_control::api::Arguments;
use serde::Deserialize;
use serde_json::Value as Json;
use serde_json::value::RawValue;

use crate::http::reply::{Refusal, Reply};

const MAX_FIELDS: usize = 256 << 10;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

#[derive(Debug, PartialEq, Eq)]
pub struct Target {
    pub segments: Vec<String>,
    query: Vec<(String, String)>,
}

impl Target {
    /// Decodes each segment after splitting, because a name may hold a slash.
    pub fn parse(path: &str, query: &str) -> Result<Self, &'static str> {
        let path = path.strip_prefix('/').unwrap_or(path);
        let segments = path.strip_suffix('/').unwrap_or(path).split('/').map(decode).collect::<Result<_, _>>()?;
        let pair = |pair: &str| {
            let pair = pair.replace('+', " ");
            let (name, value) = pair.split_once('=').unwrap_or((&pair, "true"));
            Ok::<_, &str>((decode(name)?, decode(value)?))
        };
        Ok(Self { segments, query: query.split('&').map(pair).collect::<Result<_, _>>()? })
    }

    /// Makes a name into one segment.
    pub fn encode(name: &str) -> String {
        utf8_percent_encode(name, RESERVED).to_string()
    }

    /// An empty value counts as none.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.all(name).next()
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.query.iter().filter(move |(own, value)| own == name && !value.is_empty()).map(|(_, value)| value.as_str())
    }

    pub(super) fn flag(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    pub(super) fn number(&self, name: &str) -> Reply<Option<usize>> {
        let wrong = |_| Refusal::bad(format!("{name} must be a whole number"));
        self.get(name).map(|text| text.parse().map_err(wrong)).transpose()
    }
}

fn decode(text: &str) -> Result<String, &'static str> {
    percent_decode_str(text).decode_utf8().map(Cow::into_owned).map_err(|_| "the address is not UTF-8")
}

/// The first part of a `multipart/form-data` body, as `curl -F` sends a file.
pub fn uploaded_file(body: &str) -> Option<&str> {
    let (boundary, rest) = body.split_once("\r\n").filter(|(boundary, _)| boundary.starts_with("--"))?;
    let parts = rest.split(boundary).filter_map(|part| part.split_once("\r\n\r\n"));
    parts.filter(|(head, _)| head.contains("name=\"file\"")).find_map(|(_, content)| content.strip_suffix("\r\n"))
}

/// The fields of a body. Like RabbitMQ, it takes numbers and flags in quotes, and `[]` for an empty object.
pub(super) struct Fields(pub Arguments);

impl Fields {
    /// Parsed, a list of small values takes sixteen times its length. So only a string `payload` may be long.
    pub fn parse_bounded(body: &[u8]) -> Reply<Self> {
        #[derive(Deserialize)]
        struct Payload<'a> {
            #[serde(borrow)]
            payload: &'a RawValue,
        }
        let payload_length = || match serde_json::from_slice(without_mark(body)) {
            Ok(Payload { payload }) if payload.get().starts_with('"') => payload.get().len(),
            _ => 0,
        };
        if body.len() > MAX_FIELDS && body.len() - payload_length() > MAX_FIELDS {
            return Err(too_large(format!("apart from a payload, the body is over the limit of {MAX_FIELDS} bytes")));
        }
        Self::parse(body)
    }

    pub fn parse(body: &[u8]) -> Reply<Self> {
        let body = without_mark(body).trim_ascii();
        match serde_json::from_slice(if body.is_empty() { b"{}" } else { body }) {
            Ok(Json::Object(fields)) => Ok(Self(fields)),
            Ok(_) => Err(Refusal::bad("the body must be a JSON object")),
            Err(error) => Err(Refusal::bad(format!("the body is not JSON: {error}"))),
        }
    }

    pub fn text(&self, name: &str) -> Reply<Option<String>> {
        self.read(name, "a string", |value| value.as_str().map(Into::into))
    }

    pub fn required(&self, name: &str) -> Reply<String> {
        self.text(name)?.ok_or_else(|| missing(name))
    }

    pub fn flag(&self, name: &str, default: bool) -> Reply<bool> {
        let flag = |value: &Json| value.as_bool().or_else(|| value.as_str()?.to_ascii_lowercase().parse().ok());
        Ok(self.read(name, "true or false", flag)?.unwrap_or(default))
    }

    pub fn number<T: TryFrom<i64>>(&self, name: &str) -> Reply<Option<T>> {
        let number = |value: &Json| value.as_i64().or_else(|| value.as_str()?.parse().ok())?.try_into().ok();
        self.read(name, "a whole number within range", number)
    }

    pub fn object(&self, name: &str) -> Reply<Arguments> {
        let object = |value: &Json| {
            value.as_object().cloned().or(value.as_array().filter(|list| list.is_empty()).map(|_| Arguments::new()))
        };
        Ok(self.read(name, "an object", object)?.unwrap_or_default())
    }

    /// A list, or one string with commas.
    pub fn words(&self, name: &str) -> Reply<Option<Vec<String>>> {
        self.read(name, "a list of strings", |value| match value {
            Json::String(text) => {
                Some(text.split(',').map(str::trim).filter(|word| !word.is_empty()).map(Into::into).collect())
            }
            other => other.as_array()?.iter().map(|word| word.as_str().map(Into::into)).collect(),
        })
    }

    fn read<T>(&self, name: &str, kind: &str, convert: impl Fn(&Json) -> Option<T>) -> Reply<Option<T>> {
        let given = self.0.get(name).filter(|value| !value.is_null());
        given.map(|value| convert(value).ok_or_else(|| Refusal::bad(format!("{name} must be {kind}")))).transpose()
    }
}

fn without_mark(body: &[u8]) -> &[u8] {
    body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body)
}

pub(super) fn too_large(reason: String) -> Refusal {
    Refusal(StatusCode::PAYLOAD_TOO_LARGE, "too_large", reason.into())
}

pub(super) fn missing(name: &str) -> Refusal {
    Refusal::bad(format!("{name} is missing"))
}
