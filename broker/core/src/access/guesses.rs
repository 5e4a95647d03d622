//! The limit on failed logins. It counts different guesses, so that a client which keeps sending one stale password
//! does not lock out the others at its address.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::net::IpAddr;
use std::time::Duration;

use parking_lot::Mutex;
use pillarbox_message::Timestamp;

use super::Password;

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
    attempts: HashMap<IpAddr, Attempts>,
}

/// What one address has tried. Nothing here may depend on whether the user exists, or on the kind of its hash.
#[derive(Default)]
struct Attempts {
    wrong: HashSet<u64>,
    /// The quick check did not let these in, and the slow one has yet to say.
    undecided: HashSet<u64>,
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
    /// The address is at its limit if the undecided guesses are wrong, so this one must wait for them.
    Deferred,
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
        match self.period.lock().attempts.get(&guess.address) {
            Some(own) if own.wrong.len() >= limit => Standing::LockedOut,
            Some(own) if own.wrong.contains(&guess.digest) => Standing::KnownWrong,
            Some(own) if own.wrong.len() + own.undecided.len() >= limit => Standing::Deferred,
            _ => Standing::New,
        }
    }

    pub fn note_undecided(&self, guess: Guess) {
        self.update(guess.address, |own| _ = own.undecided.insert(guess.digest));
    }

    pub fn note_verdict(&self, guess: Guess, is_right: bool) {
        self.update(guess.address, |own| {
            own.undecided.remove(&guess.digest);
            own.wrong.extend((!is_right).then_some(guess.digest));
        });
    }

    fn update(&self, address: IpAddr, change: impl FnOnce(&mut Attempts)) {
        let attempts = &mut self.period.lock().attempts;
        if attempts.len() < MAX_ADDRESSES || attempts.contains_key(&address) {
            let own = attempts.entry(address).or_default();
            change(own);
            if own.wrong.is_empty() && own.undecided.is_empty() {
                attempts.remove(&address);
            }
        }
    }

    /// A period runs from its first failure.
    pub fn age(&self, now: Timestamp) {
        let mut period = self.period.lock();
        if period.attempts.is_empty() || period.ends == Timestamp::EPOCH {
            period.ends = now + PERIOD;
        } else if now >= period.ends {
            *period = Period { ends: now + PERIOD, attempts: HashMap::new() };
        }
    }
}
