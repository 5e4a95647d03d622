//! Errors as the peer hears them.

use pillarbox_core::{Error, ErrorKind};

use crate::types::{Malformed, Writer, descriptor};

/// An error must fit the smallest frame that a peer may ask for, 512 bytes.
const MAX_DESCRIPTION: usize = 360;

pub type Result<T = ()> = std::result::Result<T, Fault>;

/// Boxed, so that results on the message path stay small.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault(Box<(Condition, String)>);

macro_rules! conditions {
    ($($name:ident = $symbol:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Condition { $($name),* }

        const SYMBOLS: &[&str] = &[$($symbol),*];
    };
}

conditions! {
    InternalError = "amqp:internal-error",
    NotFound = "amqp:not-found",
    UnauthorizedAccess = "amqp:unauthorized-access",
    DecodeError = "amqp:decode-error",
    ResourceLimitExceeded = "amqp:resource-limit-exceeded",
    NotAllowed = "amqp:not-allowed",
    InvalidField = "amqp:invalid-field",
    NotImplemented = "amqp:not-implemented",
    ResourceLocked = "amqp:resource-locked",
    PreconditionFailed = "amqp:precondition-failed",
    ResourceDeleted = "amqp:resource-deleted",
    IllegalState = "amqp:illegal-state",
    FrameSizeTooSmall = "amqp:frame-size-too-small",
    ConnectionForced = "amqp:connection:forced",
    FramingError = "amqp:connection:framing-error",
    HandleInUse = "amqp:session:handle-in-use",
    UnattachedHandle = "amqp:session:unattached-handle",
    TransferLimitExceeded = "amqp:link:transfer-limit-exceeded",
    MessageSizeExceeded = "amqp:link:message-size-exceeded",
    UnknownTransaction = "amqp:transaction:unknown-id",
    TransactionRollback = "amqp:transaction:rollback",
}

impl Fault {
    #[cold]
    pub fn new(condition: Condition, text: String) -> Self {
        Self(Box::new((condition, text)))
    }

    pub fn text(&self) -> &str {
        &self.0.1
    }

    pub fn ends_only_its_session(&self) -> bool {
        matches!(self.0.0, Condition::HandleInUse | Condition::UnattachedHandle)
    }

    pub fn write<'w, 'b>(writer: &'w mut Writer<'b>, fault: &Self) -> &'w mut Writer<'b> {
        let text = &fault.text()[..fault.text().floor_char_boundary(MAX_DESCRIPTION)];
        writer.composite(descriptor::ERROR, |fields| fields.symbol(SYMBOLS[fault.0.0 as usize]).string(text))
    }
}

impl From<Malformed> for Fault {
    #[cold]
    fn from(Malformed(text): Malformed) -> Self {
        Self::new(Condition::DecodeError, text.into())
    }
}

impl From<Error> for Fault {
    #[cold]
    fn from(error: Error) -> Self {
        let condition = match error.kind {
            ErrorKind::AccessRefused | ErrorKind::WrongPort => Condition::UnauthorizedAccess,
            ErrorKind::NotFound => Condition::NotFound,
            ErrorKind::Locked => Condition::ResourceLocked,
            ErrorKind::Precondition => Condition::PreconditionFailed,
            ErrorKind::TooLarge | ErrorKind::LimitReached => Condition::ResourceLimitExceeded,
            ErrorKind::Forced => Condition::ConnectionForced,
            ErrorKind::Unavailable => Condition::InternalError,
        };
        Self::new(condition, error.text)
    }
}

/// Builds a [`Fault`] from the name of its condition and a format string.
macro_rules! fault {
    ($condition:ident, $($text:tt)*) => {
        $crate::fault::Fault::new($crate::fault::Condition::$condition, format!($($text)*))
    };
}
pub(crate) use fault;
