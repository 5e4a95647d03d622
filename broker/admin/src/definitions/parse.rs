//! Reads a file entry by entry, so that one bad entry hides no other.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use pillarbox_auth::{HashAlgorithm, Password, Pattern, Permissions, TopicPermissions};
use pillarbox_control::api::{DestinationType, PutPlugin};
use pillarbox_control::config::nearest;
use pillarbox_core::{
    BindingSpec, Destination, Error, ExchangeSpec, Name, ParameterKey, Plugin, Policy, QueueSpec, QueueType, Table,
    Value, VhostSpec,
};
use pillarbox_links::Component;
use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value as Json;
use serde_json::value::RawValue;

use super::format::*;
use super::{Definitions, GivenPassword, Grant, UserSpec, subject};

/// Global parameters that only describe the cluster that the file came from.
const METADATA: [&str; 4] = ["cluster_name", "cluster_tags", "internal_cluster_id", "imported_definition_hash_value"];

/// Whatever is wrong with the text is in the result's [problems](Definitions::problems).
pub fn parse(text: &str) -> Definitions {
    let (found, known_sections, names, left_out, rabbitmq_queues) = Default::default();
    let mut parser = Parser { found, known_sections, home: "/".into(), names, left_out, rabbitmq_queues };
    match serde_json::from_str(text.strip_prefix('\u{feff}').unwrap_or(text)) {
        Ok(Sections(sections)) => parser.file(sections),
        Err(error) => parser.found.problems.add("not a definitions file", error),
    }
    parser.found
}

/// The top-level object. A map would keep only the last of two sections with one name.
struct Sections<'a>(BTreeMap<String, &'a RawValue>);

impl<'de> Deserialize<'de> for Sections<'de> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_map(Self(BTreeMap::new()))
    }
}

impl<'de> Visitor<'de> for Sections<'de> {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = map.next_entry::<String, _>()? {
            if self.0.insert(key.clone(), value).is_some() {
                return Err(serde::de::Error::custom(format!("'{key}' is given twice")));
            }
        }
        Ok(self)
    }
}

struct Parser {
    found: Definitions,
    known_sections: Vec<&'static str>,
    /// The vhost of entries that name none, as in the export of a single vhost.
    home: Name,
    /// A million bindings share a few names.
    names: HashSet<Name>,
    /// Queues that were skipped, by vhost. Their bindings are skipped too.
    left_out: HashSet<(Name, Name)>,
    /// The queues in the file, if RabbitMQ wrote it. That leaves out transient queues, but not their bindings.
    rabbitmq_queues: Option<HashSet<(Name, Name)>>,
}

impl Parser {
    fn file(&mut self, mut sections: BTreeMap<String, &RawValue>) {
        let home = sections.get("original_vhost_name").map(|name| serde_json::from_str::<String>(name.get()));
        if let Some(Ok(home)) = home {
            self.home = home.into();
        }
        self.rabbitmq_queues = sections.contains_key("rabbitmq_version").then(HashSet::new);
        self.section(&mut sections, "vhosts", Self::vhost);
        self.section(&mut sections, "users", Self::user);
        self.section(&mut sections, "permissions", Self::permission);
        self.section(&mut sections, "topic_permissions", Self::topic_permission);
        self.section(&mut sections, "policies", Self::policy);
        self.section(&mut sections, "pillarbox_plugins", Self::plugin);
        self.section(&mut sections, "exchanges", Self::exchange);
        self.section(&mut sections, "queues", Self::queue);
        self.section(&mut sections, "bindings", Self::binding);
        self.section(&mut sections, "parameters", Self::parameter);
        self.section(&mut sections, "pillarbox_parameters", Self::parameter);
        self.section(&mut sections, "global_parameters", Self::global_parameter);
        for (key, value) in sections {
            self.other(&key, serde_json::from_str(value.get()).unwrap_or_else(|_| Json::Array(vec![Json::Null])));
        }
    }

    fn section<T: DeserializeOwned>(
        &mut self,
        sections: &mut BTreeMap<String, &RawValue>,
        key: &'static str,
        take: fn(&mut Self, T),
    ) {
        self.known_sections.push(key);
        let Some(section) = sections.remove(key) else { return };
        let Ok(entries) = serde_json::from_str::<Option<Vec<&RawValue>>>(section.get()) else {
            return self.found.problems.add(key, "it must be a list");
        };
        for (index, entry) in entries.into_iter().flatten().enumerate() {
            let at = format_args!("entry {} of {key}", index + 1);
            if !entry.get().starts_with('{') {
                self.found.problems.add(at, "it must be a JSON object");
                continue;
            }
            match serde_json::from_str(entry.get()) {
                Ok(entry) => take(self, entry),
                Err(error) => {
                    // The position is within the entry, and would mislead.
                    let cause = error.to_string();
                    self.found.problems.add(at, cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause));
                }
            }
        }
    }

    /// Versions, product names and remarks are harmless. A list or table that we do not know is not.
    fn other(&mut self, key: &str, value: Json) {
        match key {
            "limits" => self.refuse_limits(&format!("vhost '{}'", self.home), &value),
            "metadata" => {
                let subject = format!("vhost '{}'", self.home);
                if !self.default_type(&subject, value["default_queue_type"].as_str()).is_classic() {
                    let why = "the export of one vhost changes none of its settings; use `pillarctl vhost add`";
                    self.found.skipped.add(format_args!("the default_queue_type of {subject}"), why);
                }
            }
            "tags" => {}
            _ if is_blank(&value) || !(value.is_array() || value.is_object()) => {}
            _ => {
                let nearest = nearest(key, self.known_sections.iter().copied());
                let hint = nearest.map(|known| format!(": did you mean '{known}'?")).unwrap_or_default();
                self.found.problems.add(format_args!("'{key}'"), format_args!("there is no such section{hint}"));
            }
        }
    }

    fn vhost(&mut self, entry: VhostEntry) {
        let (subject, metadata) = (format!("vhost '{}'", entry.name), entry.metadata);
        self.refuse_limits(&subject, &entry.limits);
        let default_queue_type =
            self.default_type(&subject, metadata.default_queue_type.or(entry.default_queue_type).as_deref());
        if entry.tracing {
            self.found.problems.add(&subject, "tracing is not implemented");
        }
        if metadata.protected_from_deletion {
            self.found.problems.add(&subject, "protection from deletion is not implemented");
        }
        self.found.vhosts.push(VhostSpec {
            name: entry.name.into(),
            description: metadata.description.or(entry.description).unwrap_or_default(),
            tags: if metadata.tags.0.is_empty() { entry.tags.0 } else { metadata.tags.0 },
            default_queue_type,
        });
    }

    fn user(&mut self, entry: UserEntry) {
        let subject = format!("user '{}'", entry.name);
        self.refuse_limits(&subject, &entry.limits);
        let (algorithm, hash) = match entry.argon2id_hash {
            Some(ours) if entry.password_hash.as_ref().is_none_or(|hash| hash.expose().is_empty()) => {
                (HashAlgorithm::Argon2id, Some(ours))
            }
            _ => (entry.hashing_algorithm.unwrap_or(HashAlgorithm::Sha256), entry.password_hash),
        };
        let password = match (entry.password, hash) {
            (Some(password), None) => Ok(GivenPassword::Plain(password)),
            (None, Some(hash)) => {
                Password::from_hash(algorithm, hash.expose()).map(GivenPassword::Hashed).map_err(|error| error.text)
            }
            _ => Err("give either `password` or `password_hash`; an empty one allows only certificates".into()),
        };
        // The user is kept even so, lest each of their permissions be named as a problem too.
        let password = password.unwrap_or_else(|cause| {
            self.found.problems.add(subject, cause);
            GivenPassword::Hashed(Password::none())
        });
        self.found.users.push(UserSpec { name: entry.name.into(), password, tags: entry.tags.0 });
    }

    fn permission(&mut self, entry: PermissionEntry) {
        let vhost = self.vhost_of(entry.vhost);
        let subject = subject("the permissions of", &entry.user, &vhost);
        let patterns = [&entry.configure, &entry.write, &entry.read].map(|source| self.pattern(&subject, source));
        if let [Some(configure), Some(write), Some(read)] = patterns {
            let rights = Permissions { configure, write, read };
            self.found.permissions.push(Grant { user: entry.user.into(), vhost, rights });
        }
    }

    fn topic_permission(&mut self, entry: TopicPermissionEntry) {
        let vhost = self.vhost_of(entry.vhost);
        let subject = subject("the topic permissions of", &entry.user, &vhost);
        if let [Some(write), Some(read)] = [&entry.write, &entry.read].map(|source| self.pattern(&subject, source)) {
            let rights = (entry.exchange.into(), TopicPermissions { write, read });
            self.found.topic_permissions.push(Grant { user: entry.user.into(), vhost, rights });
        }
    }

    fn policy(&mut self, entry: PolicyEntry) {
        let vhost = self.vhost_of(entry.vhost);
        let subject = subject("policy", &entry.name, &vhost);
        let Some(pattern) = self.pattern(&subject, &entry.pattern) else { return };
        let PolicyEntry { apply_to, priority, .. } = entry;
        let definition = Table::from_json(&entry.definition);
        let policy = Policy { name: entry.name.into(), pattern, apply_to, priority, definition };
        // The broker stops at the first key that it cannot honour, so it is shown them one by one.
        let alone = |field: &(_, _)| Policy { definition: Table(vec![field.clone()]), ..policy.clone() };
        let refusals: Vec<_> = policy.definition.0.iter().filter_map(|field| alone(field).check().err()).collect();
        refusals.iter().for_each(|error| self.found.problems.add(&subject, error));
        if refusals.is_empty() {
            self.found.policies.push((vhost, policy));
        }
    }

    fn plugin(&mut self, PutPlugin { name, module }: PutPlugin) {
        match Plugin::from_base64(&name, &module) {
            Ok(plugin) => self.found.plugins.push(plugin.into()),
            Err(error) => self.found.problems.add("pillarbox_plugins", error),
        }
    }

    fn exchange(&mut self, entry: ExchangeEntry) {
        let vhost = self.vhost_of(entry.vhost);
        let ExchangeEntry { name, kind, durable, auto_delete, internal, .. } = entry;
        if name.is_empty() {
            return self.found.skipped.add(subject("exchange", &name, &vhost), "every vhost has the default exchange");
        }
        let arguments = Table::from_json(&entry.arguments);
        let spec = ExchangeSpec { name: name.into(), kind, durable, auto_delete, internal, arguments };
        if spec.name.starts_with("amq.rabbitmq.") {
            return self.found.skipped.add(subject("exchange", &spec.name, &vhost), "it is RabbitMQ's own");
        }
        self.found.exchanges.push((vhost, spec));
    }

    fn queue(&mut self, entry: QueueEntry) {
        let (vhost, name) = (self.vhost_of(entry.vhost), self.intern(&entry.name));
        self.rabbitmq_queues.iter_mut().for_each(|listed| _ = listed.insert((vhost.clone(), name.clone())));
        if name.starts_with("amq.") {
            self.found.skipped.add(subject("queue", &name, &vhost), "its name was made by a broker, for one client");
            self.left_out.insert((vhost, name));
            return;
        }
        let mut arguments = Table::from_json(&entry.arguments);
        let kind = entry.kind.map(|kind| kind.trim_start_matches("rabbit_").trim_end_matches("_queue").to_owned());
        if let Some(kind) = kind.filter(|kind| kind != "classic" && arguments.get("x-queue-type").is_none()) {
            arguments.set("x-queue-type", Value::text(kind.as_str()));
        }
        let QueueEntry { durable, auto_delete, .. } = entry;
        let spec = QueueSpec { name, durable, auto_delete, arguments, ..QueueSpec::default() };
        match spec.check(&vhost) {
            Ok(()) => self.found.queues.push((vhost, spec)),
            Err(error) => {
                let is_stream = spec.arguments.get("x-queue-type").and_then(Value::as_str) == Some("stream");
                let cause = if is_stream { "streams are not implemented" } else { &error.text };
                self.found.problems.add(subject("queue", &spec.name, &vhost), cause);
                self.left_out.insert((vhost, spec.name));
            }
        }
    }

    fn binding(&mut self, entry: BindingEntry) {
        let vhost = self.vhost_of(entry.vhost);
        let (source, to) = (self.intern(&entry.source), self.intern(&entry.destination));
        let is_implicit = source.is_empty() && *to == *entry.routing_key;
        let queue = (vhost.clone(), to.clone());
        let destination = match entry.destination_type {
            DestinationType::Queue if is_implicit || self.left_out.contains(&queue) => return,
            DestinationType::Queue => Destination::Queue(to),
            DestinationType::Exchange => Destination::Exchange(to),
        };
        let (key, arguments) = (entry.routing_key.as_str().into(), Table::from_json(&entry.arguments));
        let spec = BindingSpec { source, destination, key, arguments };
        let is_unlisted = self.rabbitmq_queues.as_ref().is_some_and(|listed| !listed.contains(&queue));
        match spec.destination {
            Destination::Queue(_) if is_unlisted => {
                self.found.bindings_of_unlisted.entry(queue).or_default().push(spec)
            }
            _ => self.found.bindings.push((vhost, spec)),
        }
    }

    fn parameter(&mut self, mut entry: ParameterEntry) {
        let (vhost, component) = (self.vhost_of(entry.vhost), entry.component.unwrap_or_default());
        if let Some(known) = Component::named(&component) {
            let key = ParameterKey { component: component.into(), vhost, name: entry.name.into() };
            return match known.prepare(&mut entry.value, &key.vhost) {
                Ok(()) => self.found.parameters.push((key, entry.value)),
                Err(cause) => self.found.problems.add(super::parameter_subject(&key), cause),
            };
        }
        let cause = match component.as_str() {
            "vhost-limits" => "limits on a vhost are not implemented",
            "operator_policy" => "operator policies are not implemented; make it an ordinary policy",
            _ => "such parameters are not implemented",
        };
        self.found.problems.add(subject(&format!("{component} parameter"), &entry.name, &vhost), cause);
    }

    fn global_parameter(&mut self, entry: ParameterEntry) {
        if !METADATA.contains(&entry.name.as_str()) {
            self.found.problems.add(format_args!("global parameter '{}'", entry.name), "it is not implemented");
        }
    }

    fn refuse_limits(&mut self, subject: &str, limits: &Json) {
        if !is_blank(limits) {
            self.found.problems.add(subject, format_args!("limits are not implemented: {limits}"));
        }
    }

    fn default_type(&mut self, subject: &str, name: Option<&str>) -> QueueType {
        let parsed = name.unwrap_or_default().parse();
        parsed.map_err(|error: Error| self.found.problems.add(subject, error)).unwrap_or_default()
    }

    fn pattern(&mut self, subject: &str, source: &str) -> Option<Pattern> {
        Pattern::new(source).map_err(|error: Error| self.found.problems.add(subject, error)).ok()
    }

    fn vhost_of(&mut self, given: Option<String>) -> Name {
        match given {
            Some(name) => self.intern(&name),
            None => self.home.clone(),
        }
    }

    fn intern(&mut self, name: &str) -> Name {
        self.names.get(name).cloned().unwrap_or_else(|| {
            let name = Name::from(name);
            self.names.insert(name.clone());
            name
        })
    }
}
