//! Replication and failover. `docs/operate/high-availability.md` has the guarantees.
//!
//! A [`Member`] keeps a [`DiskJournal`] in step with its cluster. Raft, from `openraft`, elects the leader and orders
//! the batches. A leader gets a [`Term`], through which a broker appends and learns what it may confirm. The disk and
//! the network come from outside, so that one seeded simulation can run a whole cluster.

mod dial;
#[cfg(feature = "simulation")]
pub mod fake;
mod history;
mod journal;
mod member;
mod metadata;
mod raft;
mod runtime;
mod set_aside;
mod view;
mod wire;

pub use dial::{Dialer, Stream};
pub use journal::DiskJournal;
pub use member::Member;
pub use member::follow::NextBatches;
pub use member::term::{STOPPED, Term};
pub use metadata::{MemberSpec, MemberSpecs, Origin, Settings, Setup, check_failover_timeout, check_name};
pub use runtime::Task;
pub use set_aside::SetAside;
pub use view::{Attachment, Client, CopyProgress, Dropped, MemberView, Report, State, View};
#[doc(hidden)]
pub use wire::fuzz;
