//! Who sent a request: the user of its `Authorization` header, or else of the connection's certificate.

use std::task::{Poll, ready};

use base64::prelude::{BASE64_STANDARD, Engine};
use pillarbox_core::{Client, Error, ErrorKind, Name};

use crate::reply::{Code, Refusal};

#[derive(Default)]
pub struct Login {
    proven: Option<Proven>,
    /// The stored hash that a running check compares with.
    checking: Option<String>,
}

/// A header that was right stays so until its user's password changes.
struct Proven {
    header: Vec<u8>,
    user: Name,
    hash: String,
}

impl Login {
    /// `Pending` wakes the connection. Ask again with the same header.
    pub fn poll(&mut self, client: &Client, header: Option<&[u8]>) -> Poll<Result<Name, Refusal>> {
        let Some(header) = header else {
            let named = client.connection().peer.certificate_user.as_ref();
            let missing =
                || Refusal::new(Code::UNAUTHORIZED, "log in with Basic authentication or a client certificate");
            return Poll::Ready(named.ok_or_else(missing).and_then(|name| client.login_as(name).map_err(refused)));
        };
        let hash_of = |user: &str| client.server().topology().user(user).map(|user| user.password.hash().to_owned());
        if self.checking.is_none() {
            // Behind a proxy, one connection carries the guesses of others, so the comparison gives nothing away.
            if let Some(proven) = self.proven.as_ref().filter(|proven| same(&proven.header, header))
                && hash_of(&proven.user).as_ref() == Some(&proven.hash)
            {
                return Poll::Ready(Ok(proven.user.clone()));
            }
            let (user, password) = decode(header).ok_or_else(|| {
                Refusal::new(Code::UNAUTHORIZED, "Authorization must be `Basic`, and USER:PASSWORD in base64")
            })?;
            self.checking = Some(hash_of(&String::from_utf8_lossy(&user)).unwrap_or_default());
            client.start_login(&user, &password);
        }
        let result = ready!(client.poll_login());
        let (hash, user) = (self.checking.take().unwrap_or_default(), result.map_err(refused)?);
        self.proven = Some(Proven { header: header.into(), user: user.clone(), hash });
        Poll::Ready(Ok(user))
    }
}

fn same(a: &[u8], b: &[u8]) -> bool {
    subtle::ConstantTimeEq::ct_eq(a, b).into()
}

fn decode(header: &[u8]) -> Option<(Vec<u8>, Vec<u8>)> {
    let (_, encoded) = header.split_at_checked(6).filter(|(scheme, _)| scheme.eq_ignore_ascii_case(b"basic "))?;
    let pair = BASE64_STANDARD.decode(encoded.trim_ascii()).ok()?;
    let colon = pair.iter().position(|byte| *byte == b':')?;
    Some((pair[..colon].into(), pair[colon + 1..].into()))
}

/// Each wrong guess costs a connection, as in the other protocols.
fn refused(error: Error) -> Refusal {
    let code = if error.kind == ErrorKind::LimitReached { Code::LIMIT_REACHED } else { Code::UNAUTHORIZED };
    Refusal::new(code, error.text).fatal()
}
