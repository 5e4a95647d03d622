//! The journal on disk. `docs/operate/storage.md` has the format and the guarantees.
//!
//! A store holds definitions, which are keys with values, and messages, which sit in the lanes of queues. It looks
//! into neither. Each message gets an id when it is appended, and is found by that id wherever compaction moves it.
//!
//! ```
//! use pillarbox_store::{Changes, Lane, Options, Store};
//!
//! # let dir = tempfile::tempdir()?;
//! let (store, _) = Store::open(&dir, Options::default())?;
//! let mut changes = Changes::default();
//! changes.create_queue(7);
//! changes.message(&[Lane { queue: 7, priority: 0 }], 5, false, &[b"hello"]);
//! let appended = store.append(&mut changes);
//! store.wait_synced(appended.ticket)?;
//! store.close()?;
//!
//! let (store, recovered) = Store::open(&dir, Options::default())?;
//! let ids: Vec<u64> = recovered.lanes[0].1.ids.iter().collect();
//! assert_eq!(ids, [appended.first_message]);
//! store.read(&ids, &mut |_, payload| assert_eq!(payload, b"hello"))?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod backup;
mod batch;
mod changes;
mod checkpoint;
mod collected;
mod commit;
mod compactor;
pub mod disk;
mod donor;
mod error;
#[cfg(feature = "simulation")]
pub mod fake;
mod findings;
mod formats;
mod frame;
mod frame_map;
#[doc(hidden)]
pub mod fuzz;
mod header;
mod inspect;
mod keep;
mod options;
mod pack;
mod patch;
mod pending;
mod proposals;
mod read;
mod read_cache;
mod record;
mod recover;
mod redact;
mod replica;
mod salvage;
mod segment;
mod shared;
#[cfg(test)]
mod sim;
mod stall;
mod state;
mod stats;
mod steps;
mod store;
mod tail;
mod usage;
mod verify;
mod waiters;
mod wire;

pub use backup::{BackupReport, RestoreReport, restore, restore_on};
pub use batch::{Batch, NOTE_PREFIX, Notes};
pub use changes::Changes;
pub use donor::Wanted;
pub use error::{Damage, Error, Failed};
pub use findings::{DamageCounts, DamageLog, DamagedFile, Loss};
pub use inspect::TornTail;
pub use keep::Keep;
pub use options::Options;
pub use patch::Gap;
pub use pending::Appended;
pub use pillarbox_collections::LaneIndex;
pub use proposals::{Proposals, Urgency};
pub use record::Lane;
pub use redact::SECRET_KEY;
pub use replica::Replica;
pub use roaring::RoaringTreemap;
pub use salvage::{SalvageReport, salvage};
pub use stall::{Stall, StallWatch, Watched};
pub use state::Recovered;
pub use stats::{Pressure, SYNC_BUCKET_MICROS, ScrubProgress, Stats};
pub use store::{Checks, Store};
pub use tail::{Outline, Summary};
pub use verify::{Contents, VerifyReport, verify};
pub use wire::checksum;

/// The newest version of the format that this build reads. A file gets the oldest version that can hold its contents.
pub const FORMAT_VERSION: u32 = 3;

/// The version that a message needs to refer to another.
pub const REFERRING_VERSION: u32 = 2;

/// Every message id is below this.
pub const ID_LIMIT: u64 = 1 << 62;
