//! Messaging over HTTP/1.1, for programs with no client library. `openapi.json` describes the requests.

mod body;
mod connection;
mod consume;
mod fields;
mod head;
mod leases;
mod login;
mod publish;
pub mod push;
mod reply;
mod request;
mod route;
mod service;

use std::sync::Arc;

use pillarbox_core::{Descriptor, Detection};

pub use self::leases::Leases;
pub use self::service::HttpService;

/// The last is HTTP/2's, whose clients are told which version is spoken.
const FIRST_BYTES: [&[u8]; 9] =
    [b"GET /", b"HEAD /", b"POST /", b"PUT /", b"PATCH /", b"DELETE /", b"OPTIONS /", b"OPTIONS *", b"PRI * HTTP"];

pub fn descriptor(service: Arc<HttpService>) -> Descriptor {
    let detect = |first: &[u8]| Detection::by_prefix(first, &FIRST_BYTES);
    let new = move |driver: &mut _| connection::Http::new(service.clone(), driver);
    Descriptor { allows_half_close: true, ..Descriptor::new("http", detect, new) }
}
