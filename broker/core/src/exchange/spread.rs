//! The hashing and the random types: each message goes to one binding.
//!
//! Every binding draws a score from the message and its own destination, and the best wins (rendezvous hashing). So
//! the order of binding does not matter, and a new binding takes its share without moving any other key.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use pillarbox_collections::SmallMap;
use pillarbox_message::{Property, Scalar, Table, Text};

use super::matcher::{Matcher, Search};
use super::{Binding, Destination};

pub(super) const HASH_HEADER: &str = "hash-header";
pub(super) const HASH_PROPERTY: &str = "hash-property";

#[derive(Clone)]
pub(super) struct Spread {
    by: HashInput,
    /// A binding's key is its weight.
    is_weighted: bool,
    shares: SmallMap<Arc<Binding>, WeightedBinding>,
}

#[derive(Clone)]
enum HashInput {
    Key,
    Header(Text),
    Property(Property),
    /// Counts the draws.
    Chance(Arc<AtomicU64>),
}

#[derive(Clone, Copy)]
struct WeightedBinding {
    salt: u64,
    weight: f64,
}

impl Spread {
    pub fn random() -> Self {
        Self { by: HashInput::Chance(Arc::default()), is_weighted: false, shares: SmallMap::default() }
    }

    pub fn evenly_hashed() -> Self {
        Self { by: HashInput::Key, is_weighted: false, shares: SmallMap::default() }
    }

    pub fn hashed(arguments: &Table) -> Result<Self, String> {
        let by = match (arguments.get(HASH_HEADER), arguments.get(HASH_PROPERTY)) {
            (None, None) => HashInput::Key,
            (Some(name), None) => HashInput::Header(name.as_bytes().ok_or("'hash-header' must be a string")?.into()),
            (None, Some(name)) => HashInput::Property(match name.as_str() {
                Some("correlation_id") => Property::CorrelationId,
                Some("message_id") => Property::MessageId,
                Some("timestamp") => Property::Timestamp,
                _ => {
                    return Err(format!(
                        "'hash-property' must be correlation_id, message_id or timestamp, not '{name}'"
                    ));
                }
            }),
            (Some(_), Some(_)) => return Err("'hash-header' and 'hash-property' cannot be used together".into()),
        };
        Ok(Self { by, is_weighted: true, shares: SmallMap::default() })
    }
}

impl Matcher for Spread {
    fn bind(&mut self, binding: &Arc<Binding>) -> Result<(), String> {
        let weight = match self.is_weighted {
            false => Some(1),
            true => binding.key.lossy().trim().parse::<u32>().ok().filter(|&weight| weight > 0),
        };
        let weight = weight.ok_or_else(|| format!("its key must be a weight from 1 up, not '{}'", binding.key))?;
        let salt = match &binding.destination {
            Destination::Queue(name) => stable_hash(name.as_bytes()),
            Destination::Exchange(name) => !stable_hash(name.as_bytes()),
        };
        self.shares.insert(binding.clone(), WeightedBinding { salt, weight: weight.into() });
        Ok(())
    }

    fn unbind(&mut self, binding: &Arc<Binding>) {
        self.shares.remove(binding);
    }

    fn route<'a>(&'a self, key: &[u8], search: &mut Search<'a, '_, '_>) {
        // A message with several keys still goes to one place.
        if !search.found.is_empty() {
            return;
        }
        search.by_key_alone &= matches!(self.by, HashInput::Key);
        let message = search.message;
        let hash = match &self.by {
            HashInput::Key => stable_hash(key),
            HashInput::Header(name) => hash_of(message.header(name).unwrap_or(Scalar::Null)),
            HashInput::Property(which) => hash_of(message.property(*which)),
            HashInput::Chance(draws) => {
                mix(draws.fetch_add(1, Relaxed)) ^ mix(!message.message().received().as_micros())
            }
        };
        let (mut best, mut winner) = (f64::NEG_INFINITY, None);
        self.shares.for_each(|binding, share| {
            let draw = ((mix(hash ^ share.salt) >> 11) as f64 + 1.0) / (1u64 << 53) as f64;
            // The logarithm makes each chance of winning follow the weight. It is never above `draw - 1`.
            if (draw - 1.0) / share.weight > best && draw.ln() / share.weight > best && search.passes(binding) {
                (best, winner) = (draw.ln() / share.weight, Some(&**binding));
            }
        });
        search.found.extend(winner);
    }
}

fn hash_of(value: Scalar<'_>) -> u64 {
    match value {
        Scalar::Bytes(bytes) => stable_hash(bytes),
        Scalar::Integer(number) => mix(number as u64),
        Scalar::Float(number) => mix(number.to_bits()),
        Scalar::Bool(flag) => mix(flag.into()),
        Scalar::Null | Scalar::Compound => 0,
    }
}

/// FNV-1a. It must never change, or an upgrade would move keys to other queues.
fn stable_hash(bytes: &[u8]) -> u64 {
    mix(bytes.iter().fold(0xcbf2_9ce4_8422_2325, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)))
}

/// The last step of SplitMix64, in which every bit reaches every other.
fn mix(mut bits: u64) -> u64 {
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}
