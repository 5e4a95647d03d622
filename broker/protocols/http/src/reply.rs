//! Replies, and the refusals that become replies.

use std::io::Write;

use pillarbox_core::{Error, ErrorKind};
use serde_json::json;

pub const JSON: &str = "application/json";

/// A status, and the word by which a program can tell the cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code(&'static str, &'static str);

impl Code {
    pub const BAD_REQUEST: Self = Self("400 Bad Request", "bad_request");
    pub const UNAUTHORIZED: Self = Self("401 Unauthorized", "unauthorized");
    pub const ACCESS_REFUSED: Self = Self("403 Forbidden", "access_refused");
    pub const WRONG_PORT: Self = Self("403 Forbidden", "wrong_port");
    pub const NOT_FOUND: Self = Self("404 Not Found", "not_found");
    pub const WRONG_METHOD: Self = Self("405 Method Not Allowed", "wrong_method");
    pub const TIMEOUT: Self = Self("408 Request Timeout", "timeout");
    pub const LOCKED: Self = Self("409 Conflict", "locked");
    pub const TOO_LARGE: Self = Self("413 Content Too Large", "too_large");
    pub const QUEUE_FULL: Self = Self("429 Too Many Requests", "queue_full");
    pub const LIMIT_REACHED: Self = Self("429 Too Many Requests", "limit_reached");
    pub const HEAD_TOO_LARGE: Self = Self("431 Request Header Fields Too Large", "too_large");
    pub const UNAVAILABLE: Self = Self("503 Service Unavailable", "unavailable");
    pub const WRONG_VERSION: Self = Self("505 HTTP Version Not Supported", "bad_request");
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub code: Code,
    pub reason: String,
    /// Whole lines.
    pub headers: String,
    /// The connection ends after it.
    pub fatal: bool,
}

impl Refusal {
    pub fn new(code: Code, reason: impl Into<String>) -> Self {
        let headers = match code {
            Code::UNAUTHORIZED => "WWW-Authenticate: Basic realm=\"Pillarbox\", charset=\"UTF-8\"\r\n",
            Code::QUEUE_FULL | Code::LIMIT_REACHED | Code::UNAVAILABLE => "Retry-After: 1\r\n",
            _ => "",
        };
        Self { code, reason: reason.into(), headers: headers.into(), fatal: false }
    }

    pub fn bad_request(reason: impl Into<String>) -> Self {
        Self::new(Code::BAD_REQUEST, reason)
    }

    pub fn fatal(self) -> Self {
        Self { fatal: true, ..self }
    }

    pub fn to_json(&self) -> serde_json::Value {
        json!({ "error": self.code.1, "reason": self.reason })
    }

    pub fn to_reply(&self) -> Reply {
        Reply { status: self.code.0, headers: self.headers.clone(), ..Reply::json(&self.to_json()) }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let code = match error.kind {
            ErrorKind::AccessRefused => Code::ACCESS_REFUSED,
            ErrorKind::WrongPort => Code::WRONG_PORT,
            ErrorKind::NotFound => Code::NOT_FOUND,
            ErrorKind::Locked => Code::LOCKED,
            ErrorKind::Precondition => Code::BAD_REQUEST,
            ErrorKind::TooLarge => Code::TOO_LARGE,
            ErrorKind::LimitReached => Code::LIMIT_REACHED,
            ErrorKind::Forced | ErrorKind::Unavailable => Code::UNAVAILABLE,
        };
        Self::new(code, error.text)
    }
}

pub struct Reply {
    pub status: &'static str,
    /// Whole lines.
    pub headers: String,
    pub content_type: &'static str,
    /// `None` for one that runs until the connection ends.
    pub body: Option<Vec<u8>>,
}

/// What the request decides about any reply to it.
#[derive(Default)]
pub struct ReplyOptions {
    pub keep_alive: bool,
    pub omit_body: bool,
    /// Whole lines.
    pub cors: String,
}

impl Reply {
    pub fn ok(content_type: &'static str, body: Option<Vec<u8>>) -> Self {
        Self { status: "200 OK", headers: String::new(), content_type, body }
    }

    pub fn json(value: &serde_json::Value) -> Self {
        Self::ok(JSON, Some(format!("{value}\n").into()))
    }

    pub fn write(&self, options: &ReplyOptions, out: &mut Vec<u8>) {
        let Self { status, headers, content_type, body } = self;
        let connection = if options.keep_alive { "keep-alive" } else { "close" };
        // Writing to a vector cannot fail.
        let _ = write!(
            out,
            "HTTP/1.1 {status}\r\nContent-Type: {content_type}\r\nConnection: {connection}\r\n\
             Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n{headers}{}",
            options.cors
        );
        if let Some(body) = body {
            let _ = write!(out, "Content-Length: {}\r\n", body.len());
        }
        out.extend_from_slice(b"\r\n");
        if let Some(body) = body.as_ref().filter(|_| !options.omit_body) {
            out.extend_from_slice(body);
        }
    }
}
