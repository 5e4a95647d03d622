//! Addresses: `/queues/q`, `/exchanges/x/key`, bare names, and the forms of RabbitMQ 3.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use pillarbox_core::{Name, Text};

use crate::fault::{Result, fault};

/// Where JMS topics live.
const TOPIC_EXCHANGE: &str = "amq.topic";
const QUEUES: &str = "/queues/";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Address {
    Queue(Name),
    /// A queue that is made if it is missing.
    Bare(Name),
    Exchange(Name, Name),
    /// A message that nobody subscribes to has still arrived.
    Topic(Name),
}

impl Address {
    /// `is_topic` says what a bare name stands for.
    pub fn parse(text: &str, is_topic: bool) -> Result<Self> {
        let invalid = |why: &str| fault!(InvalidField, "invalid address '{text}': {why}");
        let fits =
            |name: &str| if name.len() <= 255 { Ok(name.into()) } else { Err(invalid("a name is over 255 bytes")) };
        let name = |segment| fits(&percent_decode(segment).ok_or_else(|| invalid("its percent-encoding is wrong"))?);
        let Some(path) = text.strip_prefix('/') else {
            return match text {
                "" => Err(invalid("it is empty")),
                _ if is_topic => fits(text).map(Self::Topic),
                _ => fits(text).map(Self::Bare),
            };
        };
        // RabbitMQ 3 escapes nothing but a slash.
        let old = |segment: &str| fits(&segment.replace("%2F", "/"));
        let mut segments = path.split('/');
        match std::array::from_fn(|_| segments.next()) {
            [Some("amq"), Some("queue"), Some(queue), None] | [Some("exchange"), Some(""), Some(queue), None]
                if !queue.is_empty() =>
            {
                old(queue).map(Self::Queue)
            }
            [Some("queue"), Some(queue), None, None] if !queue.is_empty() => old(queue).map(Self::Bare),
            [Some("topic"), Some(key), None, None] => Ok(Self::Exchange(TOPIC_EXCHANGE.into(), old(key)?)),
            [Some("exchange"), Some(exchange), key, None] if !exchange.is_empty() => {
                Ok(Self::Exchange(old(exchange)?, old(key.unwrap_or(""))?))
            }
            [Some("queues"), Some(queue), None, None] if !queue.is_empty() => name(queue).map(Self::Queue),
            [Some("exchanges"), Some("" | "amq.default"), ..] => {
                Err(invalid("use /queues/NAME for the default exchange"))
            }
            [Some("exchanges"), Some(exchange), key, None] => {
                Ok(Self::Exchange(name(exchange)?, name(key.unwrap_or(""))?))
            }
            _ => Err(invalid("use /queues/NAME, /exchanges/NAME/KEY or a bare name, and %2F for a slash in a name")),
        }
    }

    /// The exchange of a target in RabbitMQ 3's form that leaves the key to each message's subject.
    pub fn exchange_for_subjects(text: &str) -> Result<Option<Name>> {
        Ok(match text.strip_prefix("/exchange/") {
            _ if text == "/queue" => Some("".into()),
            Some("") => Some("".into()),
            Some(name) if !name.contains('/') => Some(Self::parse(text, false)?.route().0.into()),
            _ => None,
        })
    }

    /// The exchange and the key.
    #[inline]
    pub fn route(&self) -> (&str, &str) {
        match self {
            Self::Queue(name) | Self::Bare(name) => ("", name),
            Self::Exchange(exchange, key) => (exchange, key),
            Self::Topic(key) => (TOPIC_EXCHANGE, key),
        }
    }

    pub fn queue(&self) -> Option<&Name> {
        if let Self::Queue(name) | Self::Bare(name) = self { Some(name) } else { None }
    }

    /// What [`Self::parse`] takes for this exchange and key, if it is told of a topic.
    pub fn of_binding(exchange: &str, key: &str) -> String {
        match exchange {
            TOPIC_EXCHANGE if !key.is_empty() && !key.starts_with('/') => key.into(),
            _ => format!("/exchanges/{}/{}", percent_encode(exchange), percent_encode(key)),
        }
    }
}

pub fn of_queue(name: &str) -> String {
    format!("{QUEUES}{}", percent_encode(name))
}

/// The name that other protocols reply to, for an address that may be a queue's.
pub fn reply_queue(address: Text) -> Text {
    let name = str::from_utf8(&address).ok().and_then(|text| percent_decode(text.strip_prefix(QUEUES)?));
    name.map_or(address, |name| name.as_str().into())
}

pub fn percent_encode(name: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(name, RESERVED).to_string()
}

/// Unlike the crate's, it refuses a bad escape.
pub fn percent_decode(segment: &str) -> Option<String> {
    let (mut bytes, mut decoded) = (segment.bytes(), Vec::with_capacity(segment.len()));
    while let Some(byte) = bytes.next() {
        let mut digit = || char::from(bytes.next()?).to_digit(16);
        decoded.push(if byte == b'%' { (digit()? << 4 | digit()?) as u8 } else { byte });
    }
    String::from_utf8(decoded).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_has_its_route() {
        for (text, is_topic, route) in [
            ("/queues/a%2Fb%20%C3%A9", false, ("", "a/b é")),
            ("/exchanges/x", false, ("x", "")),
            ("/exchanges/x/a.%23", true, ("x", "a.#")),
            ("a/b%20", false, ("", "a/b%20")),
            ("/amq/queue/a%2Fb%20", false, ("", "a/b%20")),
            ("/queue/q", true, ("", "q")),
            ("/topic/a.#", false, ("amq.topic", "a.#")),
            ("/exchange/x/100%", false, ("x", "100%")),
            ("/exchange//q", false, ("", "q")),
            ("news", true, ("amq.topic", "news")),
        ] {
            assert_eq!(Address::parse(text, is_topic).unwrap().route(), route);
        }
        let long = "q".repeat(256);
        for text in ["", "/", "/queues/", "/queues/a/b", "/queues/%f", "/queues/%ff", "/exchanges//k", "/q/q", &long] {
            assert!(Address::parse(text, false).is_err(), "{text}");
        }
        assert_eq!(reply_queue(of_queue("a/b é%").as_str().into()), "a/b é%".into());
    }
}
