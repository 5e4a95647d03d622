//! What a message's properties mean to the broker, by RabbitMQ's conventions, whichever protocol brings them.

use std::time::Duration;

use serde_json::{Map, Value as Json};

use crate::refusal;
use crate::{Error, Parts, Properties, Text, Value};

impl Properties {
    /// Ten years.
    pub const MAX_EXPIRATION_MS: u64 = 315_360_000_000;

    /// The property of this name, if it is one that takes any text.
    pub fn text_mut(&mut self, name: &str) -> Option<&mut Option<Text>> {
        Some(match name {
            "content_type" => &mut self.content_type,
            "content_encoding" => &mut self.content_encoding,
            "correlation_id" => &mut self.correlation_id,
            "reply_to" => &mut self.reply_to,
            "message_id" => &mut self.message_id,
            "type" => &mut self.kind,
            "user_id" => &mut self.user_id,
            "app_id" => &mut self.app_id,
            "cluster_id" => &mut self.cluster_id,
            _ => return None,
        })
    }

    /// Those that are set, by their names in AMQP 0-9-1.
    pub fn to_json(&self) -> Map<String, Json> {
        let text = |text: &Option<Text>| text.as_ref().map(|text| Json::from(text.lossy()));
        let fields = [
            ("content_type", text(&self.content_type)),
            ("content_encoding", text(&self.content_encoding)),
            ("headers", self.headers.as_ref().map(|headers| headers.to_json().into())),
            ("delivery_mode", self.delivery_mode.map(Json::from)),
            ("priority", self.priority.map(Json::from)),
            ("correlation_id", text(&self.correlation_id)),
            ("reply_to", text(&self.reply_to)),
            ("expiration", text(&self.expiration)),
            ("message_id", text(&self.message_id)),
            ("timestamp", self.timestamp.map(Json::from)),
            ("type", text(&self.kind)),
            ("user_id", text(&self.user_id)),
            ("app_id", text(&self.app_id)),
            ("cluster_id", text(&self.cluster_id)),
        ];
        fields.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect()
    }

    /// `None` also if `expiration` is not valid.
    pub fn time_to_live(&self) -> Option<Duration> {
        Self::parse_expiration(self.expiration.as_ref()?)
    }

    /// `None` unless it is a number of milliseconds within the limit.
    pub fn parse_expiration(text: &[u8]) -> Option<Duration> {
        let millis = str::from_utf8(text).ok()?.parse().ok()?;
        (millis <= Self::MAX_EXPIRATION_MS).then(|| Duration::from_millis(millis))
    }

    /// Packs the keys in the headers `CC` and `BCC`, and removes the latter, which no consumer may see.
    pub fn take_extra_keys(&mut self) -> Result<Vec<u8>, Error> {
        let mut packed = Vec::new();
        let Some(headers) = &mut self.headers else { return Ok(packed) };
        for (name, keys) in [("CC", headers.get("CC").cloned()), ("BCC", headers.remove("BCC"))] {
            match keys {
                Some(Value::Array(keys)) => packed.extend(Parts::pack_keys(keys.iter().filter_map(Value::as_bytes))),
                Some(_) => return Err(refusal!(Precondition, "invalid message: the header {name} must be an array")),
                None => {}
            }
        }
        Ok(packed)
    }
}

impl Parts<'_> {
    /// Makes [`Self::extra_keys`]. A key that is too long for any binding is left out.
    pub fn pack_keys<'k>(keys: impl IntoIterator<Item = &'k [u8]>) -> Vec<u8> {
        let mut packed = Vec::new();
        for key in keys {
            if let Ok(length) = u8::try_from(key.len()) {
                packed.push(length);
                packed.extend_from_slice(key);
            }
        }
        packed
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::Table;

    fn with_headers(headers: Json) -> Properties {
        Properties { headers: headers.as_object().map(Table::from_json), ..Properties::default() }
    }

    #[test]
    fn copies_become_keys_and_blind_ones_leave_the_headers() {
        let mut properties = with_headers(json!({"CC": ["a", 1, "x".repeat(256)], "BCC": ["bc"]}));
        assert_eq!(properties.take_extra_keys().unwrap(), b"\x01a\x02bc");
        let headers = properties.headers.unwrap();
        assert!(headers.get("CC").is_some() && headers.get("BCC").is_none());

        let refusal = with_headers(json!({"BCC": "a"})).take_extra_keys().unwrap_err();
        assert!(refusal.text.contains("BCC must be an array"));
    }

    #[test]
    fn a_text_property_is_shown_under_the_name_that_set_it() {
        for name in
            "content_type content_encoding correlation_id reply_to message_id type user_id app_id cluster_id".split(' ')
        {
            let mut properties = Properties::default();
            *properties.text_mut(name).unwrap() = Some("text".into());
            assert_eq!(Json::from(properties.to_json()), json!({ name: "text" }));
        }
    }
}
