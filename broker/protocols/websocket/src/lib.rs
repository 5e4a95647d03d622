//! WebSocket (RFC 6455) as a stream of bytes, for either end of a connection.
//!
//! A payload is passed on as it arrives, so a message of any size takes no memory here.

mod decode;
mod frame;
pub mod handshake;
mod origins;

pub use decode::{Decoder, Violation};
pub use frame::{CLOSE_NORMAL, Opcode, Side, write_frame};
pub use origins::Origins;
