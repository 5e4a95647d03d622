//! Messaging over HTTP/1.1, for programs with no client library. `openapi.json` describes the requests.

mod body;
mod connection;
mod consume;
mod fields;
mod head;
mod leases;
mod login;
mod origins;
mod publish;
pub mod push;
mod reply;
mod request;
mod route;
mod site;

pub use connection::Http;
pub use leases::Leases;
pub use origins::Origins;
pub use site::Site;
