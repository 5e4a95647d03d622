//! Replication and failover. `docs/operate/high-availability.md` has the guarantees.
//!
//! A [`Member`] keeps a [`Journal`] in step with its group. Raft, from `openraft`, elects the leader and orders the
//! batches. A leader gets a [`Term`], through which a broker appends and learns what it may confirm. The disk and the
//! network come from outside, so that one seeded simulation can run a whole group.

mod commands;
mod copies;
mod disk;
mod forming;
mod group;
mod history;
mod journal;
mod lease;
mod marks;
mod member;
mod net;
mod offload;
mod raft;
mod reports;
mod set_aside;
#[cfg(test)]
mod sim;
mod steward;
mod term;
mod view;

pub use disk::DiskJournal;
pub use group::{Origin, Seat, Seats, Settings, Setup, check_name};
pub use journal::{Journal, Opened, Piece, Task};
pub use member::Member;
#[doc(hidden)]
pub use net::wire::fuzz;
pub use net::{Dialer, Stream};
pub use set_aside::SetAside;
pub use term::{STOPPED, Term};
pub use view::{Client, MemberView, Progress, Report, State, View};
