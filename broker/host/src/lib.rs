//! What a broker takes from its machine: the clock, small files and the allocator.

pub mod allocator;
mod clock;
pub mod files;

pub use clock::{Clock, wall_time};
