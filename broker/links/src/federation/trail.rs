//! The headers that say where a federated message has been.

use pillarbox_core::{ARRIVAL_HEADER, Message, Table, Value};
use sha2::{Digest, Sha256};

/// The fingerprints of the exchanges that it has been in, oldest first.
const PATH: &str = "x-federation-path";
const HOPS: &str = "x-federation-hops";
/// The same in all copies of a message, whichever way they came.
const ID: &str = "x-federation-id";

pub struct Trail {
    pub path: String,
    pub hops: u64,
    /// `None` if the first broker does not say when a message arrived, so equal messages cannot be told apart.
    pub id: Option<u128>,
}

impl Trail {
    /// Takes it out of the headers of a message that comes from the exchange `upstream`.
    pub fn take(headers: &mut Table, message: &Message, upstream: &str) -> Self {
        let [path, _, id, arrival] = [PATH, HOPS, ID, ARRIVAL_HEADER].map(|name| headers.remove(name));
        // One that ends elsewhere is of an earlier journey, after which a client published the message again.
        match path.as_ref().and_then(Value::as_str).filter(|path| path.ends_with(upstream)) {
            Some(path) => {
                let id = id.and_then(|id| u128::from_str_radix(id.as_str()?, 16).ok());
                Self { path: path.into(), hops: path.matches(' ').count() as u64, id }
            }
            None => Self { path: upstream.into(), hops: 0, id: arrival.map(|_| identify(message, upstream)) },
        }
    }

    pub fn may_go_to(&self, exchange: &str, max_hops: u64) -> bool {
        self.hops < max_hops && !self.path.contains(exchange)
    }

    /// [`Self::may_go_to`] as a selector. With it a Pillarbox upstream keeps back what would only be skipped.
    pub fn selector(upstream: &str, exchange: &str, max_hops: u64) -> String {
        format!(
            r#""{PATH}" IS NULL OR "{PATH}" NOT LIKE '%{upstream}' OR ("{HOPS}" < {max_hops} AND "{PATH}" NOT LIKE '%{exchange}%')"#
        )
    }

    /// Writes it back, with one more hop.
    pub fn put(&self, headers: &mut Table, exchange: &str) {
        headers.set(PATH, Value::text(&*format!("{} {exchange}", self.path)));
        headers.set(HOPS, Value::I32(self.hops as i32 + 1));
        self.id.iter().for_each(|id| headers.set(ID, Value::text(&*format!("{id:032x}"))));
    }
}

/// The properties hold the time of arrival.
fn identify(message: &Message, origin: &str) -> u128 {
    let parts = [origin.as_bytes(), message.key(), message.properties(), message.body()];
    let add = |hash: Sha256, part: &[u8]| hash.chain_update((part.len() as u64).to_be_bytes()).chain_update(part);
    parts.into_iter().fold(Sha256::new(), add).finalize()[..16].iter().fold(0, |id, byte| id << 8 | u128::from(*byte))
}
