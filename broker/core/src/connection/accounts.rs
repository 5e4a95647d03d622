//! What all of one user's connections share: their count, and the rate at which they may publish.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use parking_lot::Mutex;
use pillarbox_message::{Error, Name, Timestamp, refusal};

use crate::limits::Limits;

const NANOS_PER_SECOND: u64 = 1_000_000_000;

#[derive(Default)]
pub(crate) struct Accounts(Mutex<HashMap<Name, Arc<Account>>>);

pub(crate) struct Account {
    user: Name,
    connections: AtomicUsize,
    /// Each message moves this on by its share of a second. The user waits while it is a second ahead of the clock.
    paid_until_nanos: AtomicU64,
}

/// One connection in its user's count.
pub(crate) struct UserConnection(Arc<Account>);

/// One session's use of its user's publish rate.
pub(crate) struct RateMeter {
    account: Arc<Account>,
    rate: Option<NonZeroU32>,
    /// How many messages this turn may publish.
    pub allowance: u64,
}

impl Accounts {
    pub fn enter(&self, user: &Name, limits: &Limits, now: Timestamp) -> Result<UserConnection, Error> {
        let mut accounts = self.0.lock();
        if accounts.len() == accounts.capacity() {
            // One that is in debt stays, or reconnecting would get round the rate.
            accounts.retain(|_, kept| Arc::strong_count(kept) > 1 || kept.paid_until_nanos.load(Relaxed) > nanos(now));
            let live = accounts.len();
            accounts.reserve(live);
        }
        let account = accounts.entry(user.clone()).or_insert_with(|| {
            Arc::new(Account { user: user.clone(), connections: 0.into(), paid_until_nanos: 0.into() })
        });
        let limit = limits.connections_of(user);
        if account.connections.load(Relaxed) >= limit {
            return Err(refusal!(LimitReached, "the limit of {limit} connections for user '{user}' has been reached"));
        }
        account.connections.fetch_add(1, Relaxed);
        Ok(UserConnection(account.clone()))
    }

    pub fn forget_debts(&self) {
        self.0.lock().values().for_each(|account| account.paid_until_nanos.store(0, Relaxed));
    }
}

impl UserConnection {
    pub fn user(&self) -> &Name {
        &self.0.user
    }

    pub fn meter(&self, limits: &Limits, now: Timestamp) -> RateMeter {
        let mut meter = RateMeter { account: self.0.clone(), rate: None, allowance: 0 };
        meter.begin(limits, now);
        meter
    }
}

impl Drop for UserConnection {
    fn drop(&mut self) {
        self.0.connections.fetch_sub(1, Relaxed);
    }
}

impl RateMeter {
    pub fn begin(&mut self, limits: &Limits, now: Timestamp) {
        self.rate = limits.publish_rate_of(&self.account.user);
        self.allowance = self.rate.map_or(u64::MAX, |rate| {
            let ahead = self.account.paid_until_nanos.load(Relaxed).saturating_sub(nanos(now));
            NANOS_PER_SECOND.saturating_sub(ahead) * u64::from(rate.get()) / NANOS_PER_SECOND
        });
    }

    /// More than the allowance, as a transaction may commit, is a debt that later messages wait for.
    pub fn charge(&self, messages: u64, now: Timestamp) {
        let Some(rate) = self.rate.filter(|_| messages > 0) else { return };
        self.account.paid_until_nanos.fetch_max(nanos(now), Relaxed);
        let cost = messages.saturating_mul(NANOS_PER_SECOND) / u64::from(rate.get());
        self.account.paid_until_nanos.fetch_add(cost, Relaxed);
    }
}

fn nanos(time: Timestamp) -> u64 {
    time.as_micros().saturating_mul(1000)
}
