//! Logging in, without holding up the connection's thread.

use std::sync::Arc;
use std::task::Poll;

use pillarbox_message::{Error, Name, Timestamp, refusal};

use super::Client;
use crate::access::{Password, Standing};
use crate::connection::{Connection, RateMeter};

impl Client {
    /// Checks a password, on another thread if that is slow. [`Self::poll_login`] gives the result.
    pub fn start_login(&self, user: &[u8], password: &[u8]) {
        let name: Name = String::from_utf8_lossy(user).into();
        if let Err(refusal) = Password::check_address(&name, password, Some(self.connection.peer.address.ip())) {
            return self.connection.post_login(Err(refusal));
        }
        let known = self.server.topology().user(&name).map(|user| user.password.clone());
        let (guesses, limit) = (&self.server.guesses, self.server.limits().failed_logins);
        let guess = guesses.guess(self.connection.peer.address.ip(), &name, known.as_ref(), password);
        match guesses.standing(guess, limit) {
            Standing::New if known.as_ref().and_then(|known| known.verify_quickly(password)) == Some(true) => {
                return self.connection.finish_login(name, Ok(()));
            }
            // Noted before the slow hash, or many guesses at once would all be tried against the quick digest.
            Standing::New => guesses.note_undecided(guess),
            Standing::Deferred => {}
            refused => return self.connection.finish_login(name, Err(refused)),
        }
        let (password, server, waiting) = (password.to_vec(), self.server.clone(), Arc::downgrade(&self.connection));
        self.server.offload.run(Box::new(move || {
            let Some(connection) = waiting.upgrade() else { return };
            let guesses = &server.guesses;
            let verdict = match guesses.standing(guess, limit) {
                Standing::New | Standing::Deferred => {
                    let is_right = Password::verify_or_pretend(known.as_ref(), &password);
                    guesses.note_verdict(guess, is_right);
                    is_right.then_some(()).ok_or(Standing::KnownWrong)
                }
                refused => Err(refused),
            };
            connection.finish_login(name, verdict);
        }));
    }

    /// Counts the connection as the user's, once, however many sessions it opens.
    pub(crate) fn count_for_user(&self, user: &Name, now: Timestamp) -> Result<RateMeter, Error> {
        let admission = self.connection.admission.get().cloned().transpose()?;
        let (limits, mut held) = (self.server.limits(), self.connection.of_user.lock());
        let of_user = match held.take_if(|of_user| of_user.user() == user) {
            Some(of_user) => of_user,
            None => self.server.accounts.enter(user, limits, now)?,
        };
        admission.inspect(|admission| admission.logged_in());
        Ok(held.insert(of_user).meter(limits, now))
    }

    pub fn poll_login(&self) -> Poll<Result<Name, Error>> {
        self.connection.mailbox.lock().login.take().map_or(Poll::Pending, Poll::Ready)
    }

    /// Logs in a user whom a certificate or the listener vouches for.
    pub fn login_as(&self, name: &Name) -> Result<Name, Error> {
        match self.server.topology().user(name) {
            Some(user) => Ok(user.name.clone()),
            None => {
                self.connection.details().counters.failed_logins += 1;
                Err(refusal!(AccessRefused, "login refused: there is no user '{name}'"))
            }
        }
    }
}

impl Connection {
    fn finish_login(&self, name: Name, verdict: Result<(), Standing>) {
        let result = match verdict {
            Ok(()) => Ok(name),
            Err(Standing::LockedOut) => {
                let why = format_args!("too many failed logins from {}; try again in a minute", self.peer.address.ip());
                Err(refusal!(AccessRefused, "login refused for user '{name}': {why}"))
            }
            Err(_) => Err(refusal!(AccessRefused, "login refused for user '{name}': wrong user name or password")),
        };
        self.post_login(result);
    }

    fn post_login(&self, result: Result<Name, Error>) {
        self.details().counters.failed_logins += u64::from(result.is_err());
        self.mailbox.lock().login = Some(result);
        self.wake();
    }
}
