//! The Pillarbox message broker, inside your program.
//!
//! ```
//! use pillarbox::{Broker, Message};
//!
//! let broker = Broker::temporary()?;
//! broker.declare_queue("jobs").wait()?;
//! broker.publish(Message::to_queue("jobs", "hello")).wait()?;
//!
//! let job = broker.consume("jobs", 10).wait()?.receive().wait()?;
//! assert_eq!(job.body(), b"hello");
//! job.ack();
//! # Ok::<(), pillarbox::Error>(())
//! ```
//!
//! In async code, write `.await` for `.wait()`. [`Builder`] adds a data directory, ports and links to other brokers.

// The hidden items are for the `pillarbox` program, and may change in any release.
mod chores;
#[doc(hidden)]
pub mod clock;
#[doc(hidden)]
pub mod cluster;
#[doc(hidden)]
pub mod config;
#[doc(hidden)]
pub mod confinement;
#[doc(hidden)]
pub mod control;
#[doc(hidden)]
pub mod definitions;
#[doc(hidden)]
pub mod dial;
mod duty;
mod embedded;
mod files;
mod first_start;
#[doc(hidden)]
pub mod journal;
mod links;
#[doc(hidden)]
pub mod local;
mod net;
#[doc(hidden)]
pub mod node;
#[doc(hidden)]
pub mod offline;
#[doc(hidden)]
pub mod process;
#[doc(hidden)]
pub mod push;
mod reload;
#[doc(hidden)]
pub mod running;
#[doc(hidden)]
pub mod serve;
#[doc(hidden)]
pub mod storage;
mod supervisor;
#[doc(hidden)]
pub mod tls;
#[doc(hidden)]
pub mod workers;

#[doc(hidden)]
pub use net::{BridgeOptions, bridge};

pub use embedded::{Broker, Builder, Consumer, Delivery, Error, ErrorKind, Link, Message, Pending};
