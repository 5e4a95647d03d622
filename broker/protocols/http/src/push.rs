//! The client's side of HTTP, with which a push subscription posts a message.

use std::time::Duration;

use httparse::{EMPTY_HEADER, Status};
use pillarbox_core::{Message, Properties};

use crate::body::Body;
use crate::fields::{self, escape};
use crate::head::{Headers, MAX_HEAD, MAX_HEADERS, number};

/// The connection is closed rather than read past this much of an answer.
const MAX_ANSWER: usize = 64 << 10;

pub struct Post<'a> {
    /// These three must hold no control character.
    pub host: &'a str,
    pub path: &'a str,
    pub authorization: Option<&'a str>,
    pub queue: &'a str,
    pub message: &'a Message,
    pub properties: &'a Properties,
    pub redelivered: bool,
    pub attempt: u32,
}

impl Post<'_> {
    /// The message's body follows it.
    pub fn head(&self) -> String {
        let Self { host, path, message, redelivered, attempt, .. } = self;
        let authorization = self.authorization.map(|value| format!("authorization: {value}\r\n")).unwrap_or_default();
        let untyped =
            if self.properties.content_type.is_none() { "content-type: application/octet-stream\r\n" } else { "" };
        format!(
            "POST {path} HTTP/1.1\r\nhost: {host}\r\nuser-agent: Pillarbox\r\n{authorization}{untyped}{}\
             pillarbox-queue: {}\r\npillarbox-exchange: {}\r\npillarbox-key: {}\r\n\
             pillarbox-redelivered: {redelivered}\r\npillarbox-attempt: {attempt}\r\ncontent-length: {}\r\n\r\n",
            fields::to_headers(self.properties),
            escape(self.queue.as_bytes()),
            escape(message.exchange()),
            escape(message.key()),
            message.body().len(),
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Answer {
    pub status: u16,
    pub retry_after: Option<Duration>,
    pub connection: Reuse,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reuse {
    /// The input was this answer, whole.
    Ready,
    /// The rest of the body must come first.
    Unfinished,
    Never,
}

impl Answer {
    /// Reads all that has come since the request. `None` until the final status and its headers are there.
    pub fn parse(input: &[u8]) -> Result<Option<Self>, String> {
        let mut rest = input;
        loop {
            let mut headers = [EMPTY_HEADER; MAX_HEADERS];
            let mut response = httparse::Response::new(&mut headers);
            rest = match response.parse(rest).map_err(|error| format!("the answer is not HTTP: {error}"))? {
                Status::Complete(length) => &rest[length..],
                Status::Partial if input.len() < MAX_HEAD => return Ok(None),
                Status::Partial => return Err(format!("the answer's headers are longer than {MAX_HEAD} bytes")),
            };
            let status @ 200.. = response.code.unwrap_or_default() else { continue };
            let headers = Headers::new(response.headers);
            let retry_after = headers.get("retry-after").ok().flatten().and_then(number).map(Duration::from_secs);
            let body =
                if matches!(status, 204 | 304) { Some(Body::of_length(0)) } else { headers.body().ok().flatten() };
            let body = body.filter(|_| headers.keep_alive(response.version) && input.len() <= MAX_ANSWER);
            return Ok(Some(Self {
                status,
                retry_after,
                connection: body.map_or(Reuse::Never, |body| reuse(body, rest)),
            }));
        }
    }
}

fn reuse(mut body: Body, mut input: &[u8]) -> Reuse {
    loop {
        match body.next(&mut input) {
            Ok(Some(_)) => {}
            Ok(None) if !body.is_done() => return Reuse::Unfinished,
            Ok(None) if input.is_empty() => return Reuse::Ready,
            _ => return Reuse::Never,
        }
    }
}
