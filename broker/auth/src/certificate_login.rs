//! Logging in with a client certificate, which the TLS handshake has verified.

use crate::{Attempt, Authenticator, Credentials, LoginError, Principal, Verdict};

pub(crate) struct CertificateAuthenticator;

impl Authenticator for CertificateAuthenticator {
    fn authenticate<'a>(&'a self, attempt: &'a Attempt) -> Verdict<'a> {
        Box::pin(async {
            let Credentials::External { user } = &attempt.credentials else { return None };
            Some(attempt.stored.clone().map(Principal::of).ok_or_else(|| LoginError::UnknownUser(user.clone())))
        })
    }
}
