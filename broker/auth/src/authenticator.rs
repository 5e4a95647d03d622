//! What an authenticator is asked, and what it answers.

use std::net::IpAddr;
use std::pin::Pin;
use std::sync::Arc;

use pillarbox_message::{Error, ErrorKind, Name};

use crate::{LockoutLimits, Principal, User};

/// One way to check credentials.
pub trait Authenticator: Send + Sync {
    /// Must not block: what is slow is awaited. The future is dropped if the client hangs up.
    fn authenticate<'a>(&'a self, attempt: &'a Attempt) -> Verdict<'a>;
}

/// `None` leaves the attempt to the next authenticator.
pub type Verdict<'a> = Pin<Box<dyn Future<Output = Option<Result<Principal, LoginError>>> + Send + 'a>>;

pub struct Attempt {
    pub credentials: Credentials,
    /// The client's.
    pub address: IpAddr,
    /// The user that the credentials name, if the definitions have one.
    pub stored: Option<Arc<User>>,
    pub limits: LockoutLimits,
}

pub enum Credentials {
    Password {
        user: Name,
        password: Vec<u8>,
    },
    /// A name that has been proved already, by a client certificate or by a listener's `text_user`.
    External {
        user: Name,
    },
}

impl Credentials {
    pub fn password(user: &[u8], password: &[u8]) -> Self {
        Self::Password { user: String::from_utf8_lossy(user).into(), password: password.into() }
    }

    /// Reads the response of SASL's mechanism PLAIN (RFC 4616).
    pub fn plain(response: &[u8]) -> Option<Self> {
        let mut parts = response.splitn(3, |&byte| byte == 0).skip(1);
        Some(Self::password(parts.next()?, parts.next()?))
    }

    pub fn user(&self) -> &Name {
        let (Self::Password { user, .. } | Self::External { user }) = self;
        user
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LoginError {
    #[error("login refused for user '{0}': wrong user name or password")]
    WrongPassword(Name),
    #[error("login refused for user '{0}': too many failed logins from {1}; try again in a minute")]
    LockedOut(Name, IpAddr),
    #[error("login refused for user 'guest': the default password works only from loopback")]
    DefaultPassword,
    #[error("login refused: there is no user '{0}'")]
    UnknownUser(Name),
    #[error("the login was not checked, since the broker is stopping")]
    Unchecked,
}

impl From<LoginError> for Error {
    fn from(error: LoginError) -> Self {
        let kind = if error == LoginError::Unchecked { ErrorKind::Unavailable } else { ErrorKind::AccessRefused };
        Self::new(kind, error.to_string())
    }
}
