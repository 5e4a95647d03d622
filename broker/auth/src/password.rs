//! Password hashes: Argon2id for new passwords, and RabbitMQ's salted hashes for imported ones.

use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use argon2::{Argon2, Params};
use base64::prelude::{BASE64_STANDARD, Engine};
use pillarbox_message::{Error, refusal};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256, Sha512};
use subtle::ConstantTimeEq;

const RABBITMQ_SALT: usize = 4;
/// An imported Argon2 hash names its own cost. These bound what one login can take: KiB of memory, and passes.
const MAX_ARGON2_COST: (u32, u32) = (256 << 10, 16);

#[derive(Clone, Serialize, Deserialize)]
pub struct Password {
    algorithm: HashAlgorithm,
    /// As in a definitions file. Empty for a user who logs in only by certificate.
    hash: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum HashAlgorithm {
    #[serde(rename = "pillarbox_password_hashing_argon2id")]
    Argon2id,
    #[serde(rename = "rabbit_password_hashing_sha256")]
    Sha256,
    #[serde(rename = "rabbit_password_hashing_sha512")]
    Sha512,
    #[serde(rename = "rabbit_password_hashing_md5")]
    Md5,
}

impl Password {
    /// Hashes a new password, which takes tens of milliseconds. An empty one never logs in.
    pub fn new(password: &[u8], salt: [u8; 16]) -> Result<Self, Error> {
        if password.is_empty() {
            return Ok(Self::none());
        }
        let hash = Argon2::default().hash_password_with_salt(password, &salt);
        let hash: PasswordHash = hash.map_err(|e| refusal!(Precondition, "cannot hash the password: {e}"))?;
        Ok(Self { algorithm: HashAlgorithm::Argon2id, hash: hash.to_string() })
    }

    pub fn none() -> Self {
        Self { algorithm: HashAlgorithm::Sha256, hash: String::new() }
    }

    pub fn from_hash(algorithm: HashAlgorithm, hash: &str) -> Result<Self, Error> {
        let well_formed = match algorithm.digest(b"", b"") {
            Some(digest) => BASE64_STANDARD.decode(hash).is_ok_and(|raw| raw.len() == RABBITMQ_SALT + digest.len()),
            None => argon2_cost(hash)
                .is_some_and(|cost| cost.m_cost() <= MAX_ARGON2_COST.0 && cost.t_cost() <= MAX_ARGON2_COST.1),
        };
        if !well_formed && !hash.is_empty() {
            return Err(refusal!(Precondition, "the password hash is not a valid {algorithm:?} hash"));
        }
        Ok(Self { algorithm, hash: hash.into() })
    }

    pub fn algorithm(&self) -> HashAlgorithm {
        self.algorithm
    }

    pub fn hash(&self) -> &str {
        &self.hash
    }

    /// May take tens of milliseconds, so keep it off the threads that serve clients.
    pub fn verify(&self, password: &[u8]) -> bool {
        self.verify_quickly(password).unwrap_or_else(|| {
            let hash = PasswordHash::new(&self.hash);
            hash.is_ok_and(|hash| Argon2::default().verify_password(password, &hash).is_ok())
        })
    }

    /// Makes a refusal cost as much as a wrong guess at a new password, so that its time gives no name away: also for
    /// a user who does not exist, or has a quicker hash or none.
    pub(crate) fn pad_refusal(stored: Option<&Self>, password: &[u8]) {
        let spent = stored.filter(|_| !password.is_empty()).and_then(|stored| argon2_cost(&stored.hash));
        let spent_kib = spent.map_or(0, |cost| cost.m_cost().saturating_mul(cost.t_cost()) / Params::DEFAULT_T_COST);
        let owed_kib = Params::DEFAULT_M_COST.saturating_sub(spent_kib);
        if let Ok(cost) = Params::new(owed_kib, Params::DEFAULT_T_COST, Params::DEFAULT_P_COST, None) {
            std::hint::black_box(Argon2::from(cost).hash_password_with_salt(password, &[0; 16])).ok();
        }
    }

    /// `None` if only the slow hash can tell.
    pub(crate) fn verify_quickly(&self, password: &[u8]) -> Option<bool> {
        if self.hash.is_empty() || password.is_empty() {
            return Some(false);
        }
        if self.algorithm == HashAlgorithm::Argon2id {
            return None;
        }
        let raw = BASE64_STANDARD.decode(&self.hash).unwrap_or_default();
        let (salt, expected) = raw.split_at(RABBITMQ_SALT.min(raw.len()));
        Some(self.algorithm.digest(salt, password)?.ct_eq(expected).into())
    }
}

fn argon2_cost(hash: &str) -> Option<Params> {
    Params::try_from(&PasswordHash::new(hash).ok()?).ok()
}

impl HashAlgorithm {
    /// For a hash of RabbitMQ's that names none, as before 3.6.
    pub fn by_length(hash: &str) -> Self {
        let fits = |own: &Self| Password::from_hash(*own, hash).is_ok();
        [Self::Sha256, Self::Md5, Self::Sha512].into_iter().find(fits).unwrap_or(Self::Sha256)
    }

    fn digest(self, salt: &[u8], password: &[u8]) -> Option<Vec<u8>> {
        let salted = [salt, password].concat();
        match self {
            Self::Argon2id => None,
            Self::Sha256 => Some(Sha256::digest(salted).to_vec()),
            Self::Sha512 => Some(Sha512::digest(salted).to_vec()),
            Self::Md5 => Some(md5::Md5::digest(salted).to_vec()),
        }
    }
}

impl std::fmt::Debug for Password {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Password").field("algorithm", &self.algorithm).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_password_never_logs_in() {
        assert!(!Password::none().verify(b"") && !Password::new(b"", [0; 16]).unwrap().verify(b""));
    }

    #[test]
    fn a_hash_of_the_wrong_shape_is_refused() {
        assert!(Password::from_hash(HashAlgorithm::Sha512, &BASE64_STANDARD.encode([0; 36])).is_err());
        assert!(Password::from_hash(HashAlgorithm::Argon2id, "plain").is_err());
    }
}
