//! Replies in JSON, and refusals.

use std::borrow::Cow;

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use pillarbox_control::{CallError, Escaped, FailureKind};
use serde::Serialize;
use serde_json::json;

pub type Reply<T = Response> = Result<T, Refusal>;

/// A status, a word for programs, and a sentence for people.
#[derive(Debug)]
pub struct Refusal(pub StatusCode, pub &'static str, pub Cow<'static, str>);

pub const BROKER_DOWN: Refusal =
    Refusal(StatusCode::SERVICE_UNAVAILABLE, "broker_down", Cow::Borrowed("the broker is down"));
pub const TOO_MANY_FAILURES: Refusal =
    Refusal(StatusCode::TOO_MANY_REQUESTS, "too_many_failures", Cow::Borrowed("too many failed logins: wait a minute"));
pub const FAULT: Refusal =
    Refusal(StatusCode::INTERNAL_SERVER_ERROR, "internal", Cow::Borrowed("a fault in the agent: see its log"));
/// In RabbitMQ's words, which scripts look for.
pub const NOT_FOUND: Refusal = Refusal(StatusCode::NOT_FOUND, "Object Not Found", Cow::Borrowed("Not Found"));

impl Refusal {
    pub fn bad(reason: impl Into<Cow<'static, str>>) -> Self {
        Self(StatusCode::BAD_REQUEST, "bad_request", reason.into())
    }

    /// RabbitMQ's answer to a user who has logged in, but lacks a tag or a permission.
    pub fn denied(reason: impl Into<Cow<'static, str>>) -> Self {
        Self(StatusCode::UNAUTHORIZED, "not_authorised", reason.into())
    }

    pub fn forbidden(reason: &'static str) -> Self {
        Self(StatusCode::FORBIDDEN, "forbidden", reason.into())
    }

    pub fn is_not_found(&self) -> bool {
        self.0 == StatusCode::NOT_FOUND
    }
}

impl From<CallError> for Refusal {
    fn from(error: CallError) -> Self {
        if let CallError::Unanswered(_) = error {
            return Self(StatusCode::SERVICE_UNAVAILABLE, "outcome_unknown", error.to_string().into());
        }
        let CallError::Refused(failure) = error else {
            tracing::debug!("an HTTP request failed: {}", Escaped(error));
            return BROKER_DOWN;
        };
        let reason = failure.message.into();
        match failure.kind {
            FailureKind::Invalid | FailureKind::Conflict | FailureKind::LastAdministrator => Self::bad(reason),
            FailureKind::LockedOut => TOO_MANY_FAILURES,
            FailureKind::Denied => Self::denied(reason),
            FailureKind::NotFound => Self(NOT_FOUND.0, NOT_FOUND.1, reason),
            FailureKind::Unavailable => Self(StatusCode::SERVICE_UNAVAILABLE, "unavailable", reason),
            FailureKind::Unsupported => Self(StatusCode::NOT_IMPLEMENTED, "unsupported", reason),
            FailureKind::Internal => Self(FAULT.0, FAULT.1, reason),
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let mut response = json_reply(self.0, &json!({ "error": self.1, "reason": self.2 }));
        // Nagios's checks keep their password under this realm, and give it to no other.
        const CHALLENGE: &str = r#"Basic realm="RabbitMQ Management", charset="UTF-8""#;
        let advice = match self.0 {
            StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, CHALLENGE)),
            StatusCode::TOO_MANY_REQUESTS => Some((header::RETRY_AFTER, "60")),
            _ => None,
        };
        response.headers_mut().extend(advice.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response
    }
}

pub fn no_route(method: &str) -> Refusal {
    match method {
        "GET" => NOT_FOUND,
        _ => Refusal(StatusCode::METHOD_NOT_ALLOWED, "bad_method", "there is no such action".into()),
    }
}

pub fn unauthorized(reason: impl Into<Cow<'static, str>>) -> Refusal {
    Refusal(StatusCode::UNAUTHORIZED, "not_authorized", reason.into())
}

pub fn json_reply(code: StatusCode, value: &impl Serialize) -> Response {
    match serde_json::to_string(value) {
        Ok(text) => json_text(code, text + "\n"),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

pub fn json_text(code: StatusCode, text: String) -> Response {
    (code, [(header::CONTENT_TYPE, "application/json")], text).into_response()
}

pub fn ok(value: &impl Serialize) -> Reply {
    Ok(json_reply(StatusCode::OK, value))
}

pub fn no_content<T>(_: T) -> Response {
    StatusCode::NO_CONTENT.into_response()
}

/// The answer to a PUT.
pub fn created_if(is_new: bool) -> Response {
    if is_new { StatusCode::CREATED } else { StatusCode::NO_CONTENT }.into_response()
}
