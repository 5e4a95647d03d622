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

use std::sync::{Arc, LazyLock};

use pillarbox_core::{Descriptor, Detection};

pub use self::leases::Leases;
pub use self::service::HttpService;

const METHODS: [&[u8]; 7] = [b"GET ", b"HEAD ", b"POST ", b"PUT ", b"PATCH ", b"DELETE ", b"OPTIONS "];
/// A client that takes the broker for a proxy sends the whole URL.
const TARGETS: [&[u8]; 3] = [b"/", b"http://", b"https://"];
/// The last is HTTP/2's, whose clients are told which version is spoken.
const OTHER_STARTS: [&[u8]; 2] = [b"OPTIONS *", b"PRI * HTTP"];

pub fn descriptor(service: Arc<HttpService>) -> Descriptor {
    let new = move |driver: &mut _| connection::Http::new(service.clone(), driver);
    Descriptor { allows_half_close: true, ..Descriptor::new("http", detect, new) }
}

fn detect(first: &[u8]) -> Detection {
    static STARTS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
        let starts = METHODS.iter().flat_map(|method| TARGETS.map(|target| [method, target].concat()));
        starts.chain(OTHER_STARTS.map(Vec::from)).collect()
    });
    Detection::by_prefix(first, &STARTS)
}
