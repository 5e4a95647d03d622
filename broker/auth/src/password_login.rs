//! Logging in with the password of a stored user.

use std::sync::Arc;

use futures_channel::oneshot;
use pillarbox_message::Name;

use crate::cache::PasswordCache;
use crate::lockout::{Guess, GuessStatus, Lockout};
use crate::user::GUEST;
use crate::{Attempt, Authenticator, Credentials, LoginError, Password, Principal, Verdict};

/// Runs slow jobs away from the threads that serve clients.
pub trait Offload: Send + Sync {
    fn run(&self, job: Box<dyn FnOnce() + Send>);
}

pub(crate) struct PasswordAuthenticator {
    pub cache: Arc<PasswordCache>,
    pub lockout: Arc<Lockout>,
    pub offload: Box<dyn Offload>,
}

impl Authenticator for PasswordAuthenticator {
    fn authenticate<'a>(&'a self, attempt: &'a Attempt) -> Verdict<'a> {
        Box::pin(async {
            let Credentials::Password { user, password } = &attempt.credentials else { return None };
            let stored = attempt.stored.as_ref().map(|user| &user.password);
            let guess = self.lockout.guess(attempt.address, attempt.limits, user, stored, password);
            let checked = self.check(guess, user, stored, password).await;
            if let Err(LoginError::WrongPassword(_) | LoginError::DefaultPassword) = checked {
                self.lockout.note_refusal(guess);
            }
            checked.map(|()| attempt.stored.clone().map(Principal::of)).transpose()
        })
    }
}

impl PasswordAuthenticator {
    async fn check(
        &self,
        guess: Guess,
        user: &Name,
        stored: Option<&Password>,
        password: &[u8],
    ) -> Result<(), LoginError> {
        // Everybody knows the default login. The answer does not tell whether it is right.
        let is_default = (&**user, password) == (GUEST, GUEST.as_bytes()) && !guess.address.is_loopback();
        let wrong = LoginError::WrongPassword(user.clone());
        let locked_out = LoginError::LockedOut(user.clone(), guess.address);
        match self.lockout.status(guess) {
            GuessStatus::LockedOut => return Err(locked_out),
            _ if is_default => return Err(LoginError::DefaultPassword),
            GuessStatus::Wrong => return Err(wrong),
            GuessStatus::New if stored.is_some_and(|stored| self.cache.accepts(stored, password)) => return Ok(()),
            // Noted before the slow hash, or many guesses at once would all be tried against the cache.
            GuessStatus::New => self.lockout.note_undecided(guess),
            GuessStatus::Deferred => {}
        }

        let (reply, replied) = oneshot::channel();
        let (cache, lockout) = (self.cache.clone(), self.lockout.clone());
        let (stored, password) = (stored.cloned(), password.to_vec());
        self.offload.run(Box::new(move || {
            if reply.is_canceled() {
                return;
            }
            // The guesses that went before have been decided meanwhile.
            let _ = reply.send(match lockout.status(guess) {
                GuessStatus::LockedOut => Err(locked_out),
                GuessStatus::Wrong => Err(wrong),
                GuessStatus::New | GuessStatus::Deferred => {
                    let is_right = stored.as_ref().is_some_and(|stored| cache.verify(stored, &password));
                    if !is_right {
                        Password::pad_refusal(stored.as_ref(), &password);
                    }
                    lockout.note_verdict(guess, is_right);
                    is_right.then_some(()).ok_or(wrong)
                }
            });
        }));
        replied.await.unwrap_or(Err(LoginError::Unchecked))
    }
}
