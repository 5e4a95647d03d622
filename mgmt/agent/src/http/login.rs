//! HTTP Basic logins, which are the broker's users.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::Engine;
use parking_lot::Mutex;
use pillarbox_control::api::{CheckLogin, Login};
use pillarbox_control::{CallError, Escaped, Failure, FailureKind};
use sha2::{Digest, Sha256};
use tokio::sync::Semaphore;
use tracing::warn;

use crate::broker::{Broker, PATIENCE};

/// A password is slow to check, so a good one is believed for this long.
const BELIEVED: Duration = Duration::from_secs(5);
const CHECKS_AT_ONCE: usize = 2;
/// An address with this many failures within the period is refused for the rest of it.
const MAX_FAILURES: u32 = 20;
const FAILURE_PERIOD: Duration = Duration::from_secs(60);
/// The most logins, and the most addresses, that are remembered.
const REMEMBERED: usize = 4096;

/// Splits the value of an `Authorization` header into a user and a password.
pub fn parse_basic(header: &[u8]) -> Option<(String, String)> {
    let (scheme, encoded) = std::str::from_utf8(header).ok()?.split_once(' ')?;
    let decoded = base64::engine::general_purpose::STANDARD.decode(encoded.trim()).ok()?;
    let (user, password) = std::str::from_utf8(&decoded).ok()?.split_once(':')?;
    scheme.eq_ignore_ascii_case("basic").then(|| (user.into(), password.into()))
}

pub(super) enum Rejection {
    Wrong,
    /// With the broker's reason.
    Denied(String),
    TooManyFailures,
    BrokerDown,
}

pub(super) struct Logins {
    broker: Arc<Broker>,
    salt: [u8; 32],
    /// By a salted hash of the user and password, with the time of the check.
    good: Mutex<HashMap<[u8; 32], (Login, Instant)>>,
    failures: Failures,
    /// Counted apart, because a right password is among them, and must work as soon as the broker is back.
    unchecked: Failures,
    checks: Arc<Semaphore>,
}

impl Logins {
    pub fn new(broker: Arc<Broker>) -> Self {
        let (failures, unchecked) = Default::default();
        let checks = Arc::new(Semaphore::new(CHECKS_AT_ONCE));
        Self { broker, salt: rand::random(), good: Mutex::default(), failures, unchecked, checks }
    }

    pub async fn check(self: &Arc<Self>, peer: IpAddr, user: String, password: String) -> Result<Login, Rejection> {
        // What was good from loopback may not be from elsewhere.
        let key = Sha256::new_with_prefix(self.salt)
            .chain_update([peer.to_canonical().is_loopback().into()])
            .chain_update(format!("{}:{user}:{password}", user.len()))
            .finalize()
            .into();
        if let Some(outcome) = self.recall(peer, &key) {
            return outcome;
        }
        let turn = self.checks.clone().acquire_owned().await;
        let logins = self.clone();
        // On a thread, which finishes and counts a failure even if the client hangs up.
        let check = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            let request = CheckLogin { user, password: password.into(), address: Some(peer) };
            logins.recall(peer, &key).unwrap_or_else(|| logins.ask(peer, key, &request))
        });
        check.await.unwrap_or(Err(Rejection::BrokerDown))
    }

    /// Stops believing the passwords that earned a pass which the broker no longer honours.
    pub fn forget(&self, stale: &Login) {
        self.good.lock().retain(|_, (login, _)| login.pass != stale.pass);
    }

    fn recall(&self, peer: IpAddr, key: &[u8; 32]) -> Option<Result<Login, Rejection>> {
        if self.failures.too_many(peer) {
            return Some(Err(Rejection::TooManyFailures));
        }
        self.good
            .lock()
            .get(key)
            .filter(|(_, checked)| checked.elapsed() < BELIEVED)
            .map(|(login, _)| Ok(login.clone()))
    }

    fn ask(&self, peer: IpAddr, key: [u8; 32], request: &CheckLogin) -> Result<Login, Rejection> {
        // While the broker is down, whoever got in before still does, to be told so. There is nothing else to see.
        if self.broker.status().is_none() {
            let known = self.good.lock().get(&key).map(|(login, _)| login.clone());
            return known.filter(|_| !self.unchecked.too_many(peer)).ok_or_else(|| {
                self.unchecked.count(peer);
                Rejection::BrokerDown
            });
        }
        let verdict = match self.broker.connect(2 * PATIENCE).and_then(|mut client| client.call(request)) {
            Ok(login) => login.ok_or(Rejection::Wrong),
            Err(CallError::Refused(Failure { kind: FailureKind::Invalid, message })) => Err(Rejection::Denied(message)),
            Err(error) => {
                warn!("cannot check an HTTP login: {}", Escaped(error));
                return Err(Rejection::BrokerDown);
            }
        };
        let mut good = self.good.lock();
        let login = verdict.inspect_err(|_| {
            good.remove(&key);
            self.failures.count(peer);
            warn!("refused the HTTP login of `{:.64}` from {peer}", Escaped(&request.user));
        })?;
        if good.len() >= REMEMBERED {
            good.clear();
        }
        good.insert(key, (login.clone(), Instant::now()));
        Ok(login)
    }
}

/// For each address, a count and when it began.
#[derive(Default)]
struct Failures(Mutex<HashMap<IpAddr, (u32, Instant)>>);

impl Failures {
    fn too_many(&self, peer: IpAddr) -> bool {
        self.0
            .lock()
            .get(&peer)
            .is_some_and(|(count, since)| *count >= MAX_FAILURES && since.elapsed() < FAILURE_PERIOD)
    }

    fn count(&self, peer: IpAddr) {
        let mut failures = self.0.lock();
        failures.retain(|_, (_, since)| since.elapsed() < FAILURE_PERIOD);
        if failures.len() < REMEMBERED || failures.contains_key(&peer) {
            failures.entry(peer).or_insert((0, Instant::now())).0 += 1;
        }
    }
}
