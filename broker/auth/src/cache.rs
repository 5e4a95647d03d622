//! The passwords that have been right. It spares a fleet of clients that share a login one slow hash each.

use std::collections::HashSet;

use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use crate::Password;

/// Each hash that is or was stored adds one entry at most, so no client can reach this. Then all are forgotten.
const MAX_ENTRIES: usize = 1 << 20;

/// Quick digests, which never leave memory. The stored hash is part of each, so a new password needs no eviction.
#[derive(Default)]
pub(crate) struct PasswordCache(Mutex<HashSet<[u8; 32]>>);

impl PasswordCache {
    /// Whether it is known to be right without a slow hash. A wrong guess at a slow hash always pays in full.
    pub fn accepts(&self, stored: &Password, password: &[u8]) -> bool {
        stored.verify_quickly(password).unwrap_or_else(|| {
            let digest = digest(stored, password);
            self.0.lock().contains(&digest)
        })
    }

    /// May take a slow hash.
    pub fn verify(&self, stored: &Password, password: &[u8]) -> bool {
        if self.accepts(stored, password) {
            return true;
        }
        let is_right = stored.verify(password);
        if is_right {
            self.insert(stored, password);
        }
        is_right
    }

    pub fn insert(&self, stored: &Password, password: &[u8]) {
        let (digest, mut right) = (digest(stored, password), self.0.lock());
        if right.len() >= MAX_ENTRIES {
            right.clear();
        }
        right.insert(digest);
    }
}

fn digest(stored: &Password, password: &[u8]) -> [u8; 32] {
    Sha256::new().chain_update(stored.hash()).chain_update(password).finalize().into()
}
