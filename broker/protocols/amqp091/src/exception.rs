//! Errors as AMQP reports them: a code, which also says whether the channel or the whole connection ends.

use pillarbox_core::{Error, ErrorKind, UnknownTag};

use crate::method::MethodId;
use crate::wire::Malformed;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    ConnectionForced = 320,
    AccessRefused = 403,
    NotFound = 404,
    ResourceLocked = 405,
    PreconditionFailed = 406,
    FrameError = 501,
    SyntaxError = 502,
    CommandInvalid = 503,
    ChannelError = 504,
    UnexpectedFrame = 505,
    NotAllowed = 530,
    NotImplemented = 540,
    InternalError = 541,
}

impl Code {
    pub fn ends_connection(self) -> bool {
        !(400..500).contains(&(self as u16))
    }

    /// As the specification spells it: `NOT_FOUND`.
    fn name(self) -> String {
        let spell =
            |(at, letter): (usize, char)| (at > 0 && letter.is_uppercase()).then_some('_').into_iter().chain([letter]);
        format!("{self:?}").char_indices().flat_map(spell).collect::<String>().to_uppercase()
    }
}

/// Boxed, so that the results on the message path stay small.
#[derive(Debug)]
pub struct Exception(Box<Details>);

#[derive(Debug)]
struct Details {
    code: Code,
    text: String,
    method: Option<MethodId>,
}

pub type Result<T = ()> = std::result::Result<T, Exception>;

/// Builds an [`Exception`] from the name of its code and a format string.
macro_rules! exception {
    ($code:ident, $($text:tt)*) => {
        $crate::exception::Exception::new($crate::exception::Code::$code, &format!($($text)*))
    };
}
pub(crate) use exception;

impl Exception {
    #[cold]
    pub fn new(code: Code, cause: &str) -> Self {
        Self(Box::new(Details { code, text: format!("{} - {cause}", code.name()), method: None }))
    }

    /// Names the method that caused it, unless one is named already.
    pub fn during(mut self, method: MethodId) -> Self {
        self.0.method.get_or_insert(method);
        self
    }

    pub fn code(&self) -> Code {
        self.0.code
    }

    pub fn text(&self) -> &str {
        &self.0.text
    }

    pub fn method(&self) -> Option<MethodId> {
        self.0.method
    }
}

impl From<Error> for Exception {
    fn from(error: Error) -> Self {
        let code = match error.kind {
            ErrorKind::AccessRefused | ErrorKind::WrongPort => Code::AccessRefused,
            ErrorKind::NotFound => Code::NotFound,
            ErrorKind::Locked => Code::ResourceLocked,
            ErrorKind::Precondition | ErrorKind::TooLarge | ErrorKind::LimitReached => Code::PreconditionFailed,
            ErrorKind::Forced => Code::ConnectionForced,
            ErrorKind::Unavailable => Code::InternalError,
        };
        Self::new(code, &error.text)
    }
}

impl From<Malformed> for Exception {
    fn from(Malformed(cause): Malformed) -> Self {
        Self::new(Code::FrameError, cause)
    }
}

impl From<UnknownTag> for Exception {
    fn from(error: UnknownTag) -> Self {
        exception!(PreconditionFailed, "{error}")
    }
}
