//! The algorithms: HMAC from RFC 3414 and RFC 7860, and AES in CFB mode from RFC 3826.

use aes::cipher::KeyIvInit;
use hmac::{Hmac, KeyInit, Mac};
use sha2::Digest;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Auth {
    Sha1,
    Sha224,
    Sha256,
    Sha384,
    Sha512,
}

/// Evaluates `$body` with `$hash` naming the hash function of `$auth`.
macro_rules! with_hash {
    ($auth:expr, $hash:ident => $body:expr) => {
        with_hash!($auth, $hash => $body; Sha1 sha1, Sha224 sha2, Sha256 sha2, Sha384 sha2, Sha512 sha2)
    };
    ($auth:expr, $hash:ident => $body:expr; $($name:ident $library:ident),+) => {
        match $auth {
            $(Auth::$name => {
                type $hash = $library::$name;
                $body
            })+
        }
    };
}

impl Auth {
    pub(crate) fn mac_length(self) -> usize {
        match self {
            Self::Sha1 => 12,
            Self::Sha224 => 16,
            Self::Sha256 => 24,
            Self::Sha384 => 32,
            Self::Sha512 => 48,
        }
    }

    pub(crate) fn mac(self, key: &[u8], parts: &[&[u8]]) -> Vec<u8> {
        with_hash!(self, Hash => {
            let mut mac = <Hmac<Hash> as KeyInit>::new_from_slice(key).expect("HMAC takes a key of any length");
            parts.iter().for_each(|part| mac.update(part));
            mac.finalize().into_bytes()[..self.mac_length()].to_vec()
        })
    }

    pub(crate) fn hash(self, bytes: &[u8]) -> Vec<u8> {
        with_hash!(self, Hash => Hash::digest(bytes).to_vec())
    }

    /// Hashes a mebibyte of the password, repeated.
    pub(crate) fn master_key(self, password: &[u8]) -> Vec<u8> {
        const LENGTH: usize = 1 << 20;
        let mut repeated = password.repeat(LENGTH.div_ceil(password.len().max(1)));
        repeated.truncate(LENGTH);
        self.hash(&repeated)
    }

    pub(crate) fn localize(self, master_key: &[u8], engine_id: &[u8]) -> Vec<u8> {
        self.hash(&[master_key, engine_id, master_key].concat())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Privacy {
    Aes128,
    Aes192,
    Aes256,
}

impl Privacy {
    pub(crate) fn key_length(self) -> usize {
        match self {
            Self::Aes128 => 16,
            Self::Aes192 => 24,
            Self::Aes256 => 32,
        }
    }
}

#[derive(Clone)]
pub(crate) struct PrivacyKey {
    privacy: Privacy,
    key: Vec<u8>,
}

macro_rules! cfb {
    ($key:expr, $mode:ident, $run:ident, $iv:expr, $data:expr) => {
        match $key.privacy {
            Privacy::Aes128 => cfb_mode::$mode::<aes::Aes128>::new_from_slices(&$key.key, $iv).map(|c| c.$run($data)),
            Privacy::Aes192 => cfb_mode::$mode::<aes::Aes192>::new_from_slices(&$key.key, $iv).map(|c| c.$run($data)),
            Privacy::Aes256 => cfb_mode::$mode::<aes::Aes256>::new_from_slices(&$key.key, $iv).map(|c| c.$run($data)),
        }
        .expect("the key was cut to the cipher's length")
    };
}

impl PrivacyKey {
    /// Cuts a localized key to the cipher's length, after adding what `extend` makes of it if it is too short.
    pub fn new(privacy: Privacy, mut key: Vec<u8>, extend: impl Fn(&[u8]) -> Vec<u8>) -> Self {
        while key.len() < privacy.key_length() {
            key.extend(extend(&key));
        }
        key.truncate(privacy.key_length());
        Self { privacy, key }
    }

    pub fn encrypt(&self, iv: &[u8; 16], data: &mut [u8]) {
        cfb!(self, Encryptor, encrypt, iv, data);
    }

    pub fn decrypt(&self, iv: &[u8; 16], data: &mut [u8]) {
        cfb!(self, Decryptor, decrypt, iv, data);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn localizes_the_example_of_rfc_3414() {
        let key = Auth::Sha1.localize(&Auth::Sha1.master_key(b"maplesyrup"), &[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2]);
        let hex: String = key.iter().map(|byte| format!("{byte:02x}")).collect();
        assert_eq!(hex, "6695febc9288e36282235fc7151f128497b38f3f");
    }
}
