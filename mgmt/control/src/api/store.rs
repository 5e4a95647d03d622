//! Checking the journal of the member that answers, and giving up what no member has intact.

use serde::{Deserialize, Serialize};

use crate::request;

/// Has every file checked at once. The reply is the number of that pass.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScrubStore {}
request!(ScrubStore, "store.scrub", Admin, AnyMember => u64);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GetStoreCheck {}
request!(GetStoreCheck, "store.check", Monitor, AnyMember => StoreCheck);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StoreCheck {
    /// False while the journal is closed, as for damage that another member has to mend.
    pub open: bool,
    /// The numbers of passes, which start again when the journal is opened.
    pub last_wanted: u64,
    pub last_finished: u64,
    /// Of the newest pass.
    pub checked_bytes: u64,
    pub total_bytes: u64,
    /// Files, since the broker started.
    pub repaired: u64,
    pub damaged: Vec<DamagedFile>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct DamagedFile {
    pub path: String,
    pub offset: u64,
    pub reason: String,
    /// Empty if it costs no message, or has to be mended before that is known.
    pub losses: Vec<Loss>,
}

/// Messages that cannot be read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Loss {
    /// Such as `queue 'orders' in vhost '/'`.
    pub owner: String,
    pub messages: u64,
    /// The lowest and the highest of their ids in the journal.
    pub ids: (u64, u64),
}

impl std::fmt::Display for Loss {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self { owner, messages: 1, ids: (id, _) } => write!(out, "1 message of {owner} (id {id})"),
            Self { owner, messages, ids: (first, last) } => {
                write!(out, "{messages} messages of {owner} (ids {first} to {last})")
            }
        }
    }
}

/// Removes the messages that cannot be read, so that their queues go on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DiscardDamaged {
    /// Even though a broker that may have them is away.
    pub force: bool,
    /// How many messages the administrator has agreed to.
    pub at_most: Option<u64>,
}
request!(DiscardDamaged, "store.discard_damaged", Admin, Leader => Vec<Loss>);
