//! SNMP messages and security for a read-only agent. Bytes go in and bytes come out: the caller owns the sockets,
//! the clock and the data.
//!
//! [`Engine`] answers requests from a [`Mib`] and builds traps. [`Inform`] sees one inform through to its
//! acknowledgement.

mod ber;
mod counters;
mod crypto;
mod engine;
mod inform;
mod message;
mod operations;
mod pdu;
mod usm;
mod value;

pub use counters::{Counter, Counters};
pub use crypto::{Auth, Privacy};
pub use engine::{Access, Engine};
pub use inform::{Inform, Progress};
pub use message::MAX_MESSAGE;
pub use operations::{MAX_BULK_REPLY, Mib};
pub use pdu::Notification;
pub use usm::{Credentials, User};
pub use value::{Oid, Value, VarBind};
