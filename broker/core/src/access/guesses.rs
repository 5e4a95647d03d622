//! The limit on failed logins. It counts different guesses, so that a client which keeps sending one stale password
//! does not lock out the others at its address.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::net::IpAddr;
use std::time::Duration;

use parking_lot::Mutex;

use crate::{Password, Timestamp};

const PERIOD: Duration = Duration::from_secs(60);
/// Bounds the memory that a crowd of addresses can take.
const MAX_ADDRESSES: usize = 16_384;

#[derive(Default)]
pub(crate) struct Guesses {
    key: RandomState,
    period: Mutex<Period>,
}

#[derive(Default)]
struct Period {
    ends: Timestamp,
    /// Each with whether its refusal has taken the time of a slow hash.
    wrong: HashMap<IpAddr, HashMap<u64, bool>>,
}

/// One attempt, as a keyed digest.
#[derive(Clone, Copy)]
pub(crate) struct Guess {
    address: IpAddr,
    digest: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Standing {
    New,
    KnownWrong,
    /// Refused whether right or wrong, or the answer would tell which.
    LockedOut,
}

impl Guesses {
    /// The stored hash is part of the digest: after a change of password, what was wrong may be right.
    pub fn guess(&self, address: IpAddr, user: &str, stored: Option<&Password>, password: &[u8]) -> Guess {
        Guess { address, digest: self.key.hash_one((user, stored.map(Password::hash), password)) }
    }

    pub fn standing(&self, guess: Guess, limit: usize) -> Standing {
        match self.period.lock().wrong.get(&guess.address) {
            Some(wrong) if wrong.len() >= limit => Standing::LockedOut,
            Some(wrong) if wrong.get(&guess.digest) == Some(&true) => Standing::KnownWrong,
            _ => Standing::New,
        }
    }

    /// Counts it against the limit. A repeat is not refused at once yet, as that would show how soon this was known.
    pub fn count_wrong(&self, guess: Guess) {
        self.insert(guess, false);
    }

    pub fn note_wrong(&self, guess: Guess) {
        self.insert(guess, true);
    }

    fn insert(&self, guess: Guess, is_refused: bool) {
        let wrong = &mut self.period.lock().wrong;
        if wrong.len() < MAX_ADDRESSES || wrong.contains_key(&guess.address) {
            *wrong.entry(guess.address).or_default().entry(guess.digest).or_default() |= is_refused;
        }
    }

    /// A period runs from its first failure.
    pub fn age(&self, now: Timestamp) {
        let mut period = self.period.lock();
        if period.wrong.is_empty() || period.ends == Timestamp::EPOCH {
            period.ends = now + PERIOD;
        } else if now >= period.ends {
            *period = Period { ends: now + PERIOD, wrong: HashMap::new() };
        }
    }
}
