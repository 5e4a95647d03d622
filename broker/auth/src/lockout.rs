//! The limit on failed logins. It counts different guesses, so that a client which keeps sending one stale password
//! does not lock out the others at its address.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::net::IpAddr;
use std::time::Duration;

use parking_lot::Mutex;
use pillarbox_message::Timestamp;

use crate::Password;

const PERIOD: Duration = Duration::from_secs(60);
/// Bounds the memory that a crowd of addresses can take.
const MAX_ADDRESSES: usize = 16_384;

/// How often one address may fail in a minute, before none of its passwords is tried.
#[derive(Clone, Copy, Debug)]
pub struct LockoutLimits {
    /// Different wrong passwords.
    pub guesses: usize,
    /// Refusals, repeated ones too. Only the management API has this limit. Its failures are counted apart from those
    /// on the client ports, or whoever reaches the console through a proxy could lock out the clients on that machine.
    pub refusals: Option<usize>,
}

#[derive(Default)]
pub(crate) struct Lockout {
    key: RandomState,
    period: Mutex<Period>,
}

#[derive(Default)]
struct Period {
    ends: Timestamp,
    failures: HashMap<Origin, Failures>,
}

/// Whose failures count together.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Origin {
    address: IpAddr,
    is_api: bool,
}

/// What one address has tried. Nothing here may depend on whether the user exists, or on the kind of its hash.
#[derive(Default)]
struct Failures {
    wrong: HashSet<u64>,
    /// The cache did not let these in, and the slow hash has yet to say.
    undecided: HashSet<u64>,
    refusals: usize,
}

/// One attempt, as a keyed digest.
#[derive(Clone, Copy)]
pub(crate) struct Guess {
    pub address: IpAddr,
    limits: LockoutLimits,
    digest: u64,
}

pub(crate) enum GuessStatus {
    New,
    /// The address is at its limit if the undecided guesses are wrong, so this one must wait for them.
    Deferred,
    Wrong,
    /// Refused whether right or wrong, or the answer would tell which.
    LockedOut,
}

impl Guess {
    fn origin(self) -> Origin {
        Origin { address: self.address, is_api: self.limits.refusals.is_some() }
    }
}

impl Lockout {
    /// The stored hash is part of the digest: after a change of password, what was wrong may be right.
    pub fn guess(
        &self,
        address: IpAddr,
        limits: LockoutLimits,
        user: &str,
        stored: Option<&Password>,
        password: &[u8],
    ) -> Guess {
        let digest = self.key.hash_one((user, stored.map(Password::hash), password));
        Guess { address: address.to_canonical(), limits, digest }
    }

    pub fn status(&self, guess: Guess) -> GuessStatus {
        let Guess { limits, digest, .. } = guess;
        match self.period.lock().failures.get(&guess.origin()) {
            Some(own) if own.wrong.len() >= limits.guesses => GuessStatus::LockedOut,
            Some(own) if limits.refusals.is_some_and(|limit| own.refusals >= limit) => GuessStatus::LockedOut,
            Some(own) if own.wrong.contains(&digest) => GuessStatus::Wrong,
            Some(own) if own.wrong.len() + own.undecided.len() >= limits.guesses => GuessStatus::Deferred,
            _ => GuessStatus::New,
        }
    }

    pub fn note_undecided(&self, guess: Guess) {
        self.update(guess.origin(), |own| _ = own.undecided.insert(guess.digest));
    }

    pub fn note_verdict(&self, guess: Guess, is_right: bool) {
        self.update(guess.origin(), |own| {
            own.undecided.remove(&guess.digest);
            own.wrong.extend((!is_right).then_some(guess.digest));
        });
    }

    pub fn note_refusal(&self, guess: Guess) {
        self.update(guess.origin(), |own| own.refusals += usize::from(guess.limits.refusals.is_some()));
    }

    /// A period runs from its first failure. It gets no longer when a promotion sets the clock back.
    pub fn expire(&self, now: Timestamp) {
        let mut period = self.period.lock();
        if period.failures.is_empty() || period.ends == Timestamp::EPOCH || period.ends > now + PERIOD {
            period.ends = now + PERIOD;
        } else if now >= period.ends {
            *period = Period { ends: now + PERIOD, failures: HashMap::new() };
        }
    }

    fn update(&self, origin: Origin, change: impl FnOnce(&mut Failures)) {
        let failures = &mut self.period.lock().failures;
        if failures.len() < MAX_ADDRESSES || failures.contains_key(&origin) {
            let own = failures.entry(origin).or_default();
            change(own);
            if own.wrong.is_empty() && own.undecided.is_empty() && own.refusals == 0 {
                failures.remove(&origin);
            }
        }
    }
}
