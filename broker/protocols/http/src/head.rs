//! A request's line and headers.

use httparse::{EMPTY_HEADER, Status};

use crate::body::Body;
use crate::reply::{Code, Refusal};

pub const MAX_HEAD: usize = 32 << 10;
pub const MAX_HEADERS: usize = 100;

pub struct Headers(Vec<(String, Vec<u8>)>);

impl Headers {
    /// Names are in lower case.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_slice()))
    }

    /// A header that is given twice is refused: a proxy may have read the other one.
    pub fn get(&self, name: &str) -> Result<Option<&[u8]>, Refusal> {
        let mut values = self.iter().filter(|(own, _)| *own == name).map(|(_, value)| value);
        match (values.next(), values.next()) {
            (value, None) => Ok(value),
            _ => Err(Refusal::bad_request(format!("the header {name} is given twice"))),
        }
    }

    pub fn lists(&self, name: &str, word: &str) -> bool {
        let values = self.iter().filter(|(own, _)| *own == name);
        let mut words = values.flat_map(|(_, value)| value.split(|byte| *byte == b','));
        words.any(|own| own.trim_ascii().eq_ignore_ascii_case(word.as_bytes()))
    }

    fn body(&self) -> Result<Body, Refusal> {
        match (self.get("content-length")?, self.get("transfer-encoding")?) {
            (None, None) => Ok(Body::DONE),
            (Some(digits), None) => match number(digits) {
                Some(left) => Ok(Body::Counted { left }),
                None => Err(Refusal::bad_request("Content-Length is not a number")),
            },
            (None, Some(coding)) if coding.eq_ignore_ascii_case(b"chunked") => Ok(Body::ChunkSize),
            (None, Some(_)) => Err(Refusal::bad_request("the only Transfer-Encoding is chunked")),
            (Some(_), Some(_)) => Err(Refusal::bad_request("give Content-Length or Transfer-Encoding, not both")),
        }
    }
}

pub struct Head {
    pub method: String,
    pub target: String,
    pub headers: Headers,
    pub body: Body,
    pub keep_alive: bool,
    pub expects_continue: bool,
}

impl Head {
    /// Gives the head and its length, once all of it has come.
    pub fn parse(input: &[u8]) -> Result<Option<(Self, usize)>, Refusal> {
        if input.starts_with(b"PRI * HTTP") {
            return Err(Refusal::new(Code::WRONG_VERSION, "this port speaks HTTP/1.1"));
        }
        let mut headers = [EMPTY_HEADER; MAX_HEADERS];
        let mut request = httparse::Request::new(&mut headers);
        let length = match request.parse(&input[..input.len().min(MAX_HEAD)]) {
            Ok(Status::Complete(length)) => length,
            Ok(Status::Partial) if input.len() < MAX_HEAD => return Ok(None),
            Ok(Status::Partial) | Err(httparse::Error::TooManyHeaders) => {
                let limits = format!("a request may have {MAX_HEADERS} headers, of {MAX_HEAD} bytes in all");
                return Err(Refusal::new(Code::HEAD_TOO_LARGE, limits));
            }
            Err(error) => return Err(Refusal::bad_request(format!("the request is not valid HTTP/1.1: {error}"))),
        };
        let headers = request.headers.iter().map(|own| (own.name.to_ascii_lowercase(), own.value.trim_ascii().into()));
        let (headers, is_1_1) = (Headers(headers.collect()), request.version == Some(1));
        if is_1_1 && headers.get("host")?.is_none() {
            return Err(Refusal::bad_request("HTTP/1.1 needs a Host header"));
        }
        if !is_1_1 && headers.get("transfer-encoding")?.is_some() {
            return Err(Refusal::bad_request("HTTP/1.0 has no Transfer-Encoding"));
        }
        let head = Self {
            method: request.method.unwrap_or_default().into(),
            target: without_origin(request.path.unwrap_or_default()).into(),
            body: headers.body()?,
            keep_alive: !headers.lists("connection", "close") && (is_1_1 || headers.lists("connection", "keep-alive")),
            expects_continue: is_1_1 && headers.lists("expect", "100-continue"),
            headers,
        };
        Ok(Some((head, length)))
    }
}

/// The path and query of a target that may be a whole URL.
fn without_origin(target: &str) -> &str {
    let after_scheme = target.strip_prefix("http://").or(target.strip_prefix("https://"));
    after_scheme.map_or(target, |rest| rest.find(['/', '?']).map_or("/", |start| &rest[start..]))
}

/// Digits and nothing else.
pub fn number(digits: &[u8]) -> Option<u64> {
    str::from_utf8(digits).ok().filter(|_| digits.iter().all(u8::is_ascii_digit))?.parse().ok()
}
