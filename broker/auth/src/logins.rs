//! The chain of authenticators.

use std::pin::Pin;
use std::sync::Arc;

use pillarbox_message::{Error, Timestamp};

use crate::cache::PasswordCache;
use crate::certificate_login::CertificateAuthenticator;
use crate::lockout::Lockout;
use crate::password_login::PasswordAuthenticator;
use crate::{Attempt, Authenticator, LoginError, Offload, Password, Principal};

/// Checks every login of a server, whichever port or API it comes by.
pub struct Logins {
    chain: Arc<[Box<dyn Authenticator>]>,
    cache: Arc<PasswordCache>,
    lockout: Arc<Lockout>,
}

/// A login under way. It does nothing until it is polled.
pub type Login = Pin<Box<dyn Future<Output = Result<Principal, LoginError>> + Send>>;

impl Logins {
    pub fn new(offload: Box<dyn Offload>) -> Self {
        let (cache, lockout) = (Arc::<PasswordCache>::default(), Arc::<Lockout>::default());
        let passwords = PasswordAuthenticator { cache: cache.clone(), lockout: lockout.clone(), offload };
        let chain: [Box<dyn Authenticator>; 2] = [Box::new(passwords), Box::new(CertificateAuthenticator)];
        Self { chain: chain.into(), cache, lockout }
    }

    /// Asks each authenticator in turn, until one accepts or refuses.
    pub fn authenticate(&self, attempt: Attempt) -> Login {
        let chain = self.chain.clone();
        Box::pin(async move {
            for authenticator in chain.iter() {
                if let Some(outcome) = authenticator.authenticate(&attempt).await {
                    return outcome;
                }
            }
            Err(LoginError::WrongPassword(attempt.credentials.user().clone()))
        })
    }

    /// [`Password::new`], after which the first login needs no slow hash.
    pub fn new_password(&self, password: &[u8], salt: [u8; 16]) -> Result<Password, Error> {
        Password::new(password, salt).inspect(|hashed| self.cache.insert(hashed, password))
    }

    /// [`Password::verify`] by way of the cache. It is for administration: it knows no lockout.
    pub fn verify(&self, stored: &Password, password: &[u8]) -> bool {
        self.cache.verify(stored, password)
    }

    /// Forgets old failures. Call it about once a second.
    pub fn expire_failures(&self, now: Timestamp) {
        self.lockout.expire(now);
    }
}
