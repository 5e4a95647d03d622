//! What a broker takes from its machine: the clock, small files and the allocator.

pub mod allocator;
mod clock;
pub mod files;
mod wakeup;

pub use clock::{Clock, wall_time};
pub use wakeup::Wakeup;
