//! A file's sections, read entry by entry so that one bad entry hides no other.

use std::collections::BTreeMap;
use std::fmt;

use pillarbox_control::config::nearest;
use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value as Json;
use serde_json::value::RawValue;

use super::Remarks;
use super::format::is_blank;

#[derive(Default)]
pub struct Sections<'a> {
    /// Those that have not been read. A map would keep only the last of two with one name.
    left: Vec<(String, &'a RawValue)>,
    known: Vec<&'static str>,
    has_known: bool,
    pub problems: Remarks,
    pub skipped: Remarks,
}

impl<'de> Deserialize<'de> for Sections<'de> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Sections<'de> {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(section) = map.next_entry()? {
            self.left.push(section);
        }
        Ok(self)
    }
}

impl Sections<'_> {
    pub fn is_empty(&self) -> bool {
        self.left.is_empty()
    }

    /// Takes a value that is not a list of entries. It is null if the file has none.
    pub fn value(&mut self, key: &str) -> Json {
        let last = self.left.extract_if(.., |(own, _)| own == key).last();
        last.and_then(|(_, value)| serde_json::from_str(value.get()).ok()).unwrap_or_default()
    }

    pub fn each<T: DeserializeOwned>(&mut self, key: &'static str, mut take: impl FnMut(T)) {
        self.known.push(key);
        let mut unknown_keys = BTreeMap::<String, usize>::new();
        for (_, section) in Vec::from_iter(self.left.extract_if(.., |(own, _)| own == key)) {
            self.has_known = true;
            let Ok(entries) = serde_json::from_str::<Option<Vec<&RawValue>>>(section.get()) else {
                self.problems.add(key, "it must be a list");
                continue;
            };
            for (index, entry) in entries.into_iter().flatten().enumerate() {
                let at = format_args!("entry {} of {key}", index + 1);
                if !entry.get().starts_with('{') {
                    self.skipped.add(at, "it is not a JSON object");
                    continue;
                }
                let note = |path: serde_ignored::Path<'_>| {
                    if unknown_keys.len() < Remarks::MOST {
                        *unknown_keys.entry(path.to_string().replace(".?", "")).or_default() += 1;
                    }
                };
                match serde_ignored::deserialize(&mut serde_json::Deserializer::from_str(entry.get()), note) {
                    Ok(entry) => take(entry),
                    Err(error) => {
                        // The position is within the entry, and would mislead.
                        let cause = error.to_string();
                        self.problems.add(at, cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause));
                    }
                }
            }
        }
        for (unknown, count) in unknown_keys {
            self.skipped.add(format_args!("the key '{unknown}' in {count} of the {key}"), "it has no meaning here");
        }
    }

    /// Judges what is left. Versions, product names and remarks need no note.
    pub fn finish(&mut self) {
        let remarks = if self.has_known { &mut self.skipped } else { &mut self.problems };
        for (key, value) in &self.left {
            if value.get().starts_with(['[', '{']) && !serde_json::from_str(value.get()).is_ok_and(|it| is_blank(&it)) {
                let nearest = nearest(key, self.known.iter().copied());
                let hint = nearest.map(|known| format!(": did you mean '{known}'?")).unwrap_or_default();
                remarks.add(format_args!("'{key}'"), format_args!("there is no such section{hint}"));
            }
        }
        if !self.has_known {
            self.problems.add("not a definitions file", "it has no section such as 'users' or 'queues'");
        }
    }
}
