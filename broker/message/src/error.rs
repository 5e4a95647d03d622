//! Why the broker refused something. Each protocol maps the kind to a code of its own.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{text}")]
pub struct Error {
    pub kind: ErrorKind,
    /// Names the cause. It quotes what the client sent, so escape it before it reaches a terminal or a log.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    AccessRefused,
    /// The listener's role forbids it.
    WrongPort,
    NotFound,
    /// Another connection owns the queue.
    Locked,
    /// The request is invalid, or disagrees with what exists.
    Precondition,
    TooLarge,
    /// A configured limit has been reached.
    LimitReached,
    /// An administrator or a shutdown ended the connection.
    Forced,
    /// The store has failed.
    Unavailable,
}

impl Error {
    pub fn new(kind: ErrorKind, text: impl Into<String>) -> Self {
        Self { kind, text: text.into() }
    }
}

/// Builds an [`Error`] from the name of its kind and a format string.
#[macro_export]
macro_rules! refusal {
    ($kind:ident, $($text:tt)*) => {
        $crate::Error::new($crate::ErrorKind::$kind, format!($($text)*))
    };
}
