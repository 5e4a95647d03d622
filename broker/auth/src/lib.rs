//! Who a client is, and what it may do.
//!
//! [`Logins`] asks a chain of [`Authenticator`]s about a client's [`Credentials`], and gives a [`Principal`], which is
//! all that sessions and administration take. A login is a future that needs no runtime: its caller polls it.

mod authenticator;
mod cache;
mod certificate_login;
mod lockout;
mod logins;
mod password;
mod password_login;
mod pattern;
pub mod pcre;
mod principal;
mod user;

pub use authenticator::{Attempt, Authenticator, Credentials, LoginError, Verdict};
pub use lockout::LockoutLimits;
pub use logins::{Login, Logins};
pub use password::{HashAlgorithm, Password};
pub use password_login::Offload;
pub use pattern::Pattern;
pub use principal::Principal;
pub use user::{Access, Permissions, TopicPermissions, User};
