//! Replication and failover. `docs/operate/high-availability.md` has the guarantees.
//!
//! A [`Member`] keeps a [`DiskJournal`] in step with its cluster. Raft, from `openraft`, elects the leader and orders
//! the batches. A leader gets a [`Term`], through which a broker appends and learns what it may confirm. The disk and
//! the network come from outside, so that one seeded simulation can run a whole cluster.

mod commands;
mod confirms;
mod controller;
#[cfg(feature = "simulation")]
pub mod fake;
mod follow;
mod forming;
mod history;
mod journal;
mod lease;
mod member;
mod metadata;
mod net;
mod raft;
mod reports;
mod runtime;
mod set_aside;
mod term;
mod view;
mod watermarks;

pub use follow::NextBatches;
pub use journal::DiskJournal;
pub use member::Member;
pub use metadata::{MemberSpec, MemberSpecs, Origin, Settings, Setup, check_name};
#[doc(hidden)]
pub use net::wire::fuzz;
pub use net::{Dialer, Stream};
pub use runtime::Task;
pub use set_aside::SetAside;
pub use term::{STOPPED, Term};
pub use view::{Client, CopyProgress, MemberView, Report, State, View};
