//! HTTP Basic logins, which are the broker's users. The broker checks each one, and limits the failures.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::Engine;
use parking_lot::Mutex;
use pillarbox_control::api::{CheckLogin, Login};
use pillarbox_control::{CallError, Client, Escaped, Failure, FailureKind};
use sha2::{Digest, Sha256};
use tokio::sync::Semaphore;
use tracing::warn;

use super::reply::{BROKER_DOWN, Reply, TOO_MANY_FAILURES, unauthorized};
use crate::broker::{Broker, PATIENCE};

const CHECKS_AT_ONCE: usize = 4;
/// While the broker is down, an address with this many misses within the period has no more guesses in it.
const MAX_MISSES: u32 = 20;
const MISS_PERIOD: Duration = Duration::from_secs(60);
/// The most logins, and the most addresses, that are remembered.
const REMEMBERED: usize = 4096;

/// Splits the value of an `Authorization` header into a user and a password.
pub fn parse_basic(header: &[u8]) -> Option<(String, String)> {
    let (scheme, encoded) = std::str::from_utf8(header).ok()?.split_once(' ')?;
    let decoded = base64::engine::general_purpose::STANDARD.decode(encoded.trim()).ok()?;
    let (user, password) = std::str::from_utf8(&decoded).ok()?.split_once(':')?;
    scheme.eq_ignore_ascii_case("basic").then(|| (user.into(), password.into()))
}

pub(super) struct Logins {
    broker: Arc<Broker>,
    checks: Arc<Semaphore>,
    /// Kept between checks, since a connection costs more than a check of a known password.
    idle: Mutex<Vec<Client>>,
    salt: [u8; 32],
    offline: Mutex<OfflineLogins>,
}

/// While the broker is down, whoever got in before still does, to be told so. There is nothing else to see.
#[derive(Default)]
struct OfflineLogins {
    /// By a salted hash of the user and password.
    known: HashMap<[u8; 32], Login>,
    /// For each address, a count and when it began.
    misses: HashMap<IpAddr, (u32, Instant)>,
}

impl Logins {
    pub fn new(broker: Arc<Broker>) -> Self {
        let checks = Arc::new(Semaphore::new(CHECKS_AT_ONCE));
        Self { broker, checks, idle: Mutex::default(), salt: rand::random(), offline: Mutex::default() }
    }

    pub async fn check(self: &Arc<Self>, peer: IpAddr, user: String, password: String) -> Reply<Login> {
        let (turn, logins) = (self.checks.clone().acquire_owned().await, self.clone());
        let check = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            logins.check_blocking(peer, &CheckLogin { user, password: password.into(), address: Some(peer) })
        });
        check.await.unwrap_or(Err(BROKER_DOWN))
    }

    /// Forgets the passwords that earned a pass which the broker no longer honours.
    pub fn forget(&self, stale: &Login) {
        self.offline.lock().known.retain(|_, login| login.pass != stale.pass);
    }

    fn check_blocking(&self, peer: IpAddr, request: &CheckLogin) -> Reply<Login> {
        // What was good from loopback may not be from elsewhere.
        let key = Sha256::new_with_prefix(self.salt)
            .chain_update([peer.to_canonical().is_loopback().into()])
            .chain_update(format!("{}:{}:{}", request.user.len(), request.user, request.password.expose()))
            .finalize()
            .into();
        let recall = || self.offline.lock().recall(peer, &key).ok_or(BROKER_DOWN);
        if self.broker.last_status().1.is_none() && self.broker.status().is_none() {
            return recall();
        }
        let mut client = self.idle.lock().pop();
        let outcome = self.broker.call_keeping(&mut client, 2 * PATIENCE, request);
        self.idle.lock().extend(client);
        let refusal = match outcome {
            Ok(Some(login)) => {
                self.offline.lock().remember(key, login.clone());
                return Ok(login);
            }
            Ok(None) => unauthorized("wrong user or password"),
            Err(CallError::Refused(Failure { kind: FailureKind::Invalid, message })) => unauthorized(message),
            Err(CallError::Refused(Failure { kind: FailureKind::LockedOut, .. })) => {
                return Err(TOO_MANY_FAILURES);
            }
            Err(error) if matches!(error, CallError::Connect { .. }) || self.broker.status().is_none() => {
                return recall();
            }
            Err(error) => {
                warn!("cannot check an HTTP login: {}", Escaped(error));
                return Err(BROKER_DOWN);
            }
        };
        self.offline.lock().known.remove(&key);
        warn!("refused the HTTP login of `{:.64}` from {peer}", Escaped(&request.user));
        Err(refusal)
    }
}

impl OfflineLogins {
    fn remember(&mut self, key: [u8; 32], login: Login) {
        if self.known.len() >= REMEMBERED {
            self.known.clear();
        }
        self.known.insert(key, login);
    }

    fn recall(&mut self, peer: IpAddr, key: &[u8; 32]) -> Option<Login> {
        self.misses.retain(|_, (_, since)| since.elapsed() < MISS_PERIOD);
        let may_guess = self.misses.get(&peer).is_none_or(|(count, _)| *count < MAX_MISSES);
        let login = self.known.get(key).filter(|_| may_guess).cloned();
        if login.is_none() && (self.misses.len() < REMEMBERED || self.misses.contains_key(&peer)) {
            self.misses.entry(peer).or_insert((0, Instant::now())).0 += 1;
        }
        login
    }
}
