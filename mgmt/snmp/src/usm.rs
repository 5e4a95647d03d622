//! The User-based Security Model: users, their keys, and sealing and opening messages.

use subtle::ConstantTimeEq;

use crate::ber::Writer;
use crate::crypto::PrivacyKey;
use crate::message::{ScopedPdu, Secured, USM};
use crate::{Auth, MAX_MESSAGE, Privacy};

/// What a notification is sent with.
#[derive(Clone)]
pub enum Credentials {
    /// Version 2c.
    Community(Vec<u8>),
    /// Version 3.
    User(User),
}

/// A version 3 user. Making one hashes some mebibytes, so keep it.
#[derive(Clone)]
pub struct User {
    pub(crate) name: String,
    auth: Auth,
    auth_master_key: Vec<u8>,
    privacy: Privacy,
    privacy_master_key: Vec<u8>,
}

impl User {
    pub fn new(name: &str, auth: Auth, auth_password: &str, privacy: Privacy, privacy_password: &str) -> Self {
        Self {
            name: name.into(),
            auth,
            auth_master_key: auth.master_key(auth_password.as_bytes()),
            privacy,
            privacy_master_key: auth.master_key(privacy_password.as_bytes()),
        }
    }

    /// The user's keys on one engine. A hash shorter than the cipher's key is extended Blumenthal's way.
    pub(crate) fn keys(&self, engine_id: &[u8]) -> Keys {
        self.keys_extended_by(engine_id, |key| self.auth.hash(key))
    }

    /// The same with Reeder's extension, which managers made for Cisco's devices use, if that makes a difference.
    pub(crate) fn reeder_keys(&self, engine_id: &[u8]) -> Option<Keys> {
        (self.privacy_master_key.len() < self.privacy.key_length())
            .then(|| self.keys_extended_by(engine_id, |key| self.auth.localize(&self.auth.master_key(key), engine_id)))
    }

    fn keys_extended_by(&self, engine_id: &[u8], extend: impl Fn(&[u8]) -> Vec<u8>) -> Keys {
        Keys {
            auth: self.auth,
            auth_key: self.auth.localize(&self.auth_master_key, engine_id),
            privacy_key: PrivacyKey::new(self.privacy, self.auth.localize(&self.privacy_master_key, engine_id), extend),
        }
    }
}

#[derive(Clone)]
pub(crate) struct Keys {
    auth: Auth,
    auth_key: Vec<u8>,
    privacy_key: PrivacyKey,
}

impl Keys {
    pub fn verify(&self, message: &Secured<'_>) -> bool {
        let mac = message.usm.msg_authentication_parameters;
        let Some((before, after)) = message.around_mac().filter(|_| mac.len() == self.auth.mac_length()) else {
            return false;
        };
        self.auth.mac(&self.auth_key, &[before, &vec![0; mac.len()], after]).ct_eq(mac).into()
    }

    /// Returns `None` if the message is not laid out as an encrypted one. A wrong key gives noise.
    pub fn decrypt(&self, message: &Secured<'_>) -> Option<Vec<u8>> {
        let salt = u64::from_be_bytes(message.usm.msg_privacy_parameters.try_into().ok()?);
        let mut data = message.ciphertext()?.to_vec();
        self.privacy_key.decrypt(&message.clock().iv(salt), &mut data);
        Some(data)
    }
}

/// An engine's idea of the time: how often it has started, and the seconds since.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Clock {
    pub boots: u32,
    pub seconds: u32,
}

impl Clock {
    /// At this many boots, an engine must be given a new identity.
    const LAST_BOOT: u32 = i32::MAX as u32;
    const WINDOW_SECONDS: u32 = 150;

    pub fn admits(self, claimed: Self) -> bool {
        self.boots < Self::LAST_BOOT
            && claimed.boots == self.boots
            && claimed.seconds.abs_diff(self.seconds) <= Self::WINDOW_SECONDS
    }

    fn iv(self, salt: u64) -> [u8; 16] {
        (u128::from(self.boots) << 96 | u128::from(self.seconds) << 64 | u128::from(salt)).to_be_bytes()
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Protection<'a> {
    None,
    Signed(&'a Keys),
    /// Signed too. The salt must never repeat.
    Encrypted(&'a Keys, u64),
}

/// All of an outgoing version 3 message but its PDU.
pub(crate) struct Envelope<'a> {
    pub message_id: u32,
    pub reportable: bool,
    /// The authoritative engine, whose clock this is.
    pub engine_id: &'a [u8],
    pub clock: Clock,
    pub user: &'a str,
    pub protection: Protection<'a>,
}

impl Envelope<'_> {
    /// The most that sealing adds to a PDU, beside the name and engine of its context.
    pub fn overhead(&self) -> usize {
        const FIXED_FIELDS: usize = 76;
        FIXED_FIELDS + self.engine_id.len() + self.user.len() + self.keys().map_or(0, |keys| keys.auth.mac_length())
    }

    pub fn seal(&self, scoped: &ScopedPdu<'_>) -> Vec<u8> {
        let mut data = scoped.encode();
        let (level, salt) = match self.protection {
            Protection::None => (0b00, Vec::new()),
            Protection::Signed(_) => (0b01, Vec::new()),
            Protection::Encrypted(keys, salt) => {
                keys.privacy_key.encrypt(&self.clock.iv(salt), &mut data);
                let mut wrapped = Writer::default();
                wrapped.octets(&data);
                data = wrapped.0;
                (0b11, salt.to_be_bytes().to_vec())
            }
        };
        let mac_length = self.keys().map_or(0, |keys| keys.auth.mac_length());
        let mut parameters = Writer::default();
        parameters.sequence(|out| {
            out.octets(self.engine_id);
            out.integer(self.clock.boots);
            out.integer(self.clock.seconds);
            out.octets(self.user.as_bytes());
            out.octets(&vec![0; mac_length]);
            out.octets(&salt);
        });
        let mut message = Writer::default();
        message.sequence(|out| {
            out.integer(3);
            out.sequence(|header| {
                header.integer(self.message_id);
                header.integer(MAX_MESSAGE as u32);
                header.octets(&[level | u8::from(self.reportable) << 2]);
                header.integer(USM.0);
            });
            out.octets(&parameters.0);
            out.raw(&data);
        });
        let mut message = message.0;
        if let Some(keys) = self.keys() {
            // Only the salt, under a header of two bytes, and the data come after the MAC.
            let mac_end = message.len() - data.len() - salt.len() - 2;
            let mac = keys.auth.mac(&keys.auth_key, &[&message]);
            message[mac_end - mac_length..mac_end].copy_from_slice(&mac);
        }
        message
    }

    fn keys(&self) -> Option<&Keys> {
        match self.protection {
            Protection::None => None,
            Protection::Signed(keys) | Protection::Encrypted(keys, _) => Some(keys),
        }
    }
}
