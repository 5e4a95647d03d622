//! The values of the parameters, checked. The fields have RabbitMQ's names.

use std::time::Duration;

use pillarbox_control::api::with_default_vhost;
use pillarbox_control::config::nearest;
use pillarbox_core::{Name, Properties, Table, Value};
use serde_json::{Map, Value as Json};

use super::pump::Unroutable;
use super::uri::Uri;

pub const MAX_HOPS: u64 = 16;
const MAX_URIS: usize = 16;
const TEN_YEARS_MS: u64 = Properties::MAX_EXPIRATION_MS;
const URI_FIELDS: [&str; 3] = ["uri", "src-uri", "dest-uri"];

#[derive(Clone)]
pub struct Shovel {
    pub source_uris: Vec<Uri>,
    pub source: ShovelEnd,
    pub destination_uris: Vec<Uri>,
    pub destination: ShovelEnd,
    pub consumer_arguments: Table,
    pub prefetch: u16,
    pub delete_after: DeleteAfter,
    pub unroutable: Unroutable,
    pub adds_forward_headers: bool,
    pub adds_timestamp: bool,
    /// Properties to overwrite.
    pub properties: Table,
    pub longest_pause: Duration,
}

/// A queue, or an exchange and a key.
#[derive(Clone)]
pub struct ShovelEnd {
    pub queue: Option<Name>,
    pub queue_arguments: Table,
    /// A queue that is missing is waited for, not made.
    pub predeclared: bool,
    pub exchange: Option<Name>,
    pub key: Option<Name>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum DeleteAfter {
    Never,
    QueueLength,
    Count(u64),
}

#[derive(Clone, PartialEq)]
pub struct Upstream {
    pub uris: Vec<Uri>,
    /// The names upstream, where they differ from those here.
    pub exchange: Option<Name>,
    pub queue: Option<Name>,
    pub prefetch: u16,
    pub max_hops: u64,
    pub trusts_user_id: bool,
    /// Of the queue that an exchange's link keeps upstream.
    pub queue_arguments: Table,
    pub cleans_up: bool,
    pub longest_pause: Duration,
}

impl Shovel {
    pub fn read(value: &Json) -> Result<Self, String> {
        let mut fields = Fields::of(value)?;
        fields.choice("src-protocol", &["amqp091", "local"])?;
        fields.choice("dest-protocol", &["amqp091", "local"])?;
        // These mean something only to RabbitMQ, or to its shovels of AMQP 1.0. Terraform sends some of them empty.
        fields.ignore(&["src-consumer-name", "src-address", "dest-address", "internal", "internal_owner"]);
        fields.ignore(&["dest-properties", "dest-application-properties", "dest-message-annotations"]);
        let delete_after = match fields.take(&["src-delete-after", "delete-after"]) {
            None => DeleteAfter::Never,
            Some(word) if word == "never" => DeleteAfter::Never,
            Some(word) if word == "queue-length" => DeleteAfter::QueueLength,
            Some(count) => {
                DeleteAfter::Count(unsigned(count).ok_or("'src-delete-after' must be never, queue-length or a number")?)
            }
        };
        // A shovel from an exchange is one more subscriber, and what nobody wants from it is nobody's loss.
        let unroutable = match fields.choice("dest-unroutable", &["keep", "drop"])? {
            Some("drop") => Unroutable::Drop,
            None if fields.name("src-queue")?.is_none() => Unroutable::Drop,
            _ => Unroutable::Keep,
        };
        let shovel = Self {
            source_uris: fields.uris("src-uri")?,
            source: fields.end([
                "src-queue",
                "src-queue-args",
                "src-predeclared",
                "src-exchange",
                "src-exchange-key",
            ])?,
            destination_uris: fields.uris("dest-uri")?,
            destination: fields.end([
                "dest-queue",
                "dest-queue-args",
                "dest-predeclared",
                "dest-exchange",
                "dest-exchange-key",
            ])?,
            consumer_arguments: fields.table(&["src-consumer-args"])?,
            prefetch: fields.prefetch(&["src-prefetch-count", "prefetch-count"])?,
            delete_after,
            unroutable,
            adds_forward_headers: fields.flag(&["dest-add-forward-headers", "add-forward-headers"])?,
            adds_timestamp: fields.flag(&["dest-add-timestamp-header", "add-timestamp-header"])?,
            properties: fields.table(&["dest-publish-properties", "publish-properties"])?,
            longest_pause: fields.longest_pause()?,
        };
        fields.finish()?;
        if shovel.source.queue.is_none() && shovel.source.exchange.is_none() {
            return Err("a shovel needs 'src-queue' or 'src-exchange'".into());
        }
        shovel.properties.0.iter().try_for_each(|(name, value)| check_property(&name.lossy(), value))?;
        Ok(shovel)
    }
}

impl Upstream {
    pub fn read(value: &Json) -> Result<Self, String> {
        let mut fields = Fields::of(value)?;
        let mut queue_arguments = Table::default();
        for (name, least) in [("expires", 1), ("message-ttl", 0)] {
            if let Some(millis) = fields.number(&[name], 0, u64::MAX)?.filter(|millis| *millis >= least) {
                queue_arguments.set(&format!("x-{name}"), Value::I64(millis.min(TEN_YEARS_MS) as i64));
            }
        }
        if let Some(kind) = fields.choice("queue-type", &["classic", "quorum"])? {
            queue_arguments.set("x-queue-type", Value::text(kind));
        }
        // These tune RabbitMQ's own links.
        fields.ignore(&["ha-policy", "bind-nowait", "channel-use-mode", "consumer-tag"]);
        let upstream = Self {
            uris: fields.uris("uri")?,
            exchange: fields.name("exchange")?,
            queue: fields.name("queue")?,
            prefetch: fields.prefetch(&["prefetch-count"])?,
            max_hops: fields.number(&["max-hops"], 0, u64::MAX)?.unwrap_or(1).clamp(1, MAX_HOPS),
            trusts_user_id: fields.flag(&["trust-user-id"])?,
            queue_arguments,
            cleans_up: fields.choice("resource-cleanup-mode", &["default", "never"])? != Some("never"),
            longest_pause: fields.longest_pause()?,
        };
        fields.finish().map(|()| upstream)
    }

    /// As a member of a set, which may override its fields.
    pub fn read_as_member(value: &Json, member: &Json) -> Result<Self, String> {
        let fields = [value, member].into_iter().filter_map(Json::as_object).flatten();
        let merged = fields.filter(|(name, _)| *name != "upstream").map(|(name, own)| (name.clone(), own.clone()));
        Self::read(&Json::Object(merged.collect()))
    }
}

pub fn check_set(value: &Json) -> Result<(), String> {
    let malformed = || r#"a set is a list such as [{"upstream": "NAME"}]"#.to_owned();
    value.as_array().ok_or_else(malformed)?.iter().try_for_each(|member| {
        member["upstream"].as_str().ok_or_else(malformed)?;
        Upstream::read_as_member(&serde_json::json!({"uri": "amqp://"}), member).map(drop)
    })
}

/// As in RabbitMQ, an upstream's URI that names no vhost means the upstream's own, while a shovel's means `/`.
/// `value` is an upstream or a set.
pub fn name_upstream_vhosts(value: &mut Json, vhost: &str) {
    match value {
        Json::Array(all) => all.iter_mut().for_each(|own| name_upstream_vhosts(own, vhost)),
        Json::Object(fields) => fields.get_mut("uri").into_iter().for_each(|uris| name_upstream_vhosts(uris, vhost)),
        Json::String(uri) => *uri = with_default_vhost(uri, vhost),
        _ => {}
    }
}

/// Leaves of each URI only what it shows.
pub fn without_secrets(value: &Json) -> Json {
    fn shown(uri: &Json) -> Json {
        match uri {
            Json::Array(all) => all.iter().map(shown).collect(),
            _ => uri.as_str().and_then(|text| Uri::parse(text).ok()).map(|uri| uri.to_string()).into(),
        }
    }
    let clean = |(name, own): (&String, &Json)| {
        (name.clone(), if URI_FIELDS.contains(&name.as_str()) { shown(own) } else { own.clone() })
    };
    match value {
        Json::Array(members) => members.iter().map(without_secrets).collect(),
        Json::Object(fields) => Json::Object(fields.iter().map(clean).collect()),
        _ => Json::Null,
    }
}

fn check_property(name: &str, value: &Value) -> Result<(), String> {
    let (fits, wanted) = match name {
        "headers" => (matches!(value, Value::Table(_)), "an object"),
        "delivery_mode" => (matches!(value.as_integer(), Some(1 | 2)), "1 or 2"),
        "priority" => (matches!(value.as_integer(), Some(0..=255)), "from 0 to 255"),
        "timestamp" => (matches!(value.as_integer(), Some(0..)), "a number of seconds"),
        "expiration" => {
            let millis = value.as_str().and_then(|digits| digits.parse::<u64>().ok());
            (millis.is_some_and(|millis| millis <= TEN_YEARS_MS), "a string with a number of milliseconds")
        }
        _ if Properties::default().text_mut(name).is_none() => {
            return Err(format!("'{name}' is not a property of a message"));
        }
        _ => (value.as_str().is_some_and(|text| text.len() <= 255), "a string of at most 255 bytes"),
    };
    if fits { Ok(()) } else { Err(format!("the property '{name}' must be {wanted}")) }
}

/// An object, and the names that have been asked of it. Where several names are given, the later ones are older.
struct Fields<'a> {
    all: &'a Map<String, Json>,
    known: Vec<&'static str>,
}

impl<'a> Fields<'a> {
    fn of(value: &'a Json) -> Result<Self, String> {
        let mut fields = Self { all: value.as_object().ok_or("the value must be a JSON object")?, known: Vec::new() };
        // Whichever is asked for, a link acknowledges only what has been confirmed.
        fields.choice("ack-mode", &["on-confirm", "on-publish", "no-ack"])?;
        Ok(fields)
    }

    fn take(&mut self, names: &[&'static str]) -> Option<&'a Json> {
        self.known.extend(names);
        names.iter().find_map(|name| self.all.get(*name).filter(|value| !value.is_null()))
    }

    fn ignore(&mut self, names: &[&'static str]) {
        self.known.extend(names);
    }

    fn read<T>(
        &mut self,
        names: &[&'static str],
        wanted: &str,
        convert: impl FnOnce(&'a Json) -> Option<T>,
    ) -> Result<Option<T>, String> {
        self.take(names)
            .map(|value| convert(value).ok_or_else(|| format!("'{}' must be {wanted}", names[0])))
            .transpose()
    }

    fn name(&mut self, name: &'static str) -> Result<Option<Name>, String> {
        let short = |value: &Json| value.as_str().filter(|text| text.len() <= 255).map(Name::from);
        self.read(&[name], "a string of at most 255 bytes", short)
    }

    fn choice(&mut self, name: &'static str, choices: &[&str]) -> Result<Option<&'a str>, String> {
        self.read(&[name], &choices.join(" or "), |value| value.as_str().filter(|word| choices.contains(word)))
    }

    fn flag(&mut self, names: &[&'static str]) -> Result<bool, String> {
        Ok(self.read(names, "true or false", Json::as_bool)?.unwrap_or(false))
    }

    fn number(&mut self, names: &[&'static str], least: u64, most: u64) -> Result<Option<u64>, String> {
        let wanted = match most {
            u64::MAX => format!("a whole number from {least} up"),
            _ => format!("a number from {least} to {most}"),
        };
        self.read(names, &wanted, |value| unsigned(value).filter(|number| (least..=most).contains(number)))
    }

    fn table(&mut self, names: &[&'static str]) -> Result<Table, String> {
        let table = |value: &Json| match value {
            // Erlang exports an empty object so.
            Json::Array(items) if items.is_empty() => Some(Table::default()),
            _ => value.as_object().map(Table::from_json).filter(Table::is_within_limits),
        };
        Ok(self.read(names, "an object", table)?.unwrap_or_default())
    }

    /// 0 asks for no limit, and gets the highest.
    fn prefetch(&mut self, names: &[&'static str]) -> Result<u16, String> {
        let bounded = |count| u16::try_from(count).ok().filter(|&count| count > 0).unwrap_or(u16::MAX);
        Ok(self.number(names, 0, u64::MAX)?.map_or(1000, bounded))
    }

    fn longest_pause(&mut self) -> Result<Duration, String> {
        let seconds =
            self.read(&["reconnect-delay"], "a number from 0 up", |it| it.as_f64().filter(|it| *it >= 0.0))?;
        Ok(Duration::from_secs_f64(seconds.unwrap_or(5.0).clamp(1.0, 86_400.0)))
    }

    fn uris(&mut self, name: &'static str) -> Result<Vec<Uri>, String> {
        let texts = |value: &'a Json| {
            let all = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            all.iter().map(Json::as_str).collect::<Option<Vec<_>>>().filter(|all| (1..=MAX_URIS).contains(&all.len()))
        };
        let texts = self.read(&[name], &format!("a URI, or a list of up to {MAX_URIS}"), texts)?;
        let texts = texts.ok_or_else(|| format!("'{name}' is missing"))?;
        texts.into_iter().map(|text| Uri::parse(text).map_err(|why| format!("'{name}': {why}"))).collect()
    }

    fn end(&mut self, [queue, arguments, predeclared, exchange, key]: [&'static str; 5]) -> Result<ShovelEnd, String> {
        let end = ShovelEnd {
            queue: self.name(queue)?,
            queue_arguments: self.table(&[arguments])?,
            predeclared: self.flag(&[predeclared])?,
            exchange: self.name(exchange)?,
            key: self.name(key)?,
        };
        match &end.queue {
            Some(_) if end.exchange.is_some() => Err(format!("give '{queue}' or '{exchange}', not both")),
            Some(name) if name.is_empty() => Err(format!("'{queue}' is empty")),
            _ => Ok(end),
        }
    }

    fn finish(self) -> Result<(), String> {
        let Some(unknown) = self.all.keys().find(|name| !self.known.contains(&name.as_str())) else { return Ok(()) };
        let advice = nearest(unknown, self.known).map(|known| format!(": did you mean '{known}'?"));
        Err(format!("there is no field '{unknown}'{}", advice.unwrap_or_default()))
    }
}

fn unsigned(value: &Json) -> Option<u64> {
    value.as_u64().or_else(|| pillarbox_core::whole_number(value)?.try_into().ok())
}
