//! The type system. Values are read in place, and nothing is allocated.

pub mod code;
pub mod descriptor;
mod read;
mod write;

pub use read::{Fields, Item, Malformed, Reader};
pub use write::Writer;
