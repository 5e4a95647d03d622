//! Errors as the peer hears them.

use pillarbox_core::{Error, ErrorKind};

use crate::types::{Malformed, Writer, descriptor};

/// An error must fit the smallest frame that a peer may ask for, 512 bytes.
const MAX_DESCRIPTION: usize = 360;

pub type Result<T = ()> = std::result::Result<T, Fault>;

/// Boxed, so that results on the message path stay small.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault(Box<(Condition, String)>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    InternalError,
    NotFound,
    UnauthorizedAccess,
    DecodeError,
    ResourceLimitExceeded,
    NotAllowed,
    InvalidField,
    NotImplemented,
    ResourceLocked,
    PreconditionFailed,
    ResourceDeleted,
    IllegalState,
    FrameSizeTooSmall,
    ConnectionForced,
    FramingError,
    HandleInUse,
    UnattachedHandle,
    TransferLimitExceeded,
    MessageSizeExceeded,
    UnknownTransaction,
    TransactionRollback,
}

impl Condition {
    fn symbol(self) -> &'static str {
        match self {
            Self::InternalError => "amqp:internal-error",
            Self::NotFound => "amqp:not-found",
            Self::UnauthorizedAccess => "amqp:unauthorized-access",
            Self::DecodeError => "amqp:decode-error",
            Self::ResourceLimitExceeded => "amqp:resource-limit-exceeded",
            Self::NotAllowed => "amqp:not-allowed",
            Self::InvalidField => "amqp:invalid-field",
            Self::NotImplemented => "amqp:not-implemented",
            Self::ResourceLocked => "amqp:resource-locked",
            Self::PreconditionFailed => "amqp:precondition-failed",
            Self::ResourceDeleted => "amqp:resource-deleted",
            Self::IllegalState => "amqp:illegal-state",
            Self::FrameSizeTooSmall => "amqp:frame-size-too-small",
            Self::ConnectionForced => "amqp:connection:forced",
            Self::FramingError => "amqp:connection:framing-error",
            Self::HandleInUse => "amqp:session:handle-in-use",
            Self::UnattachedHandle => "amqp:session:unattached-handle",
            Self::TransferLimitExceeded => "amqp:link:transfer-limit-exceeded",
            Self::MessageSizeExceeded => "amqp:link:message-size-exceeded",
            Self::UnknownTransaction => "amqp:transaction:unknown-id",
            Self::TransactionRollback => "amqp:transaction:rollback",
        }
    }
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
        writer.composite(descriptor::ERROR, |fields| fields.symbol(fault.0.0.symbol()).string(text))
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
