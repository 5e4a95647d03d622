//! The broker's model: messages, exchanges, queues and users.
//!
//! Nothing here opens a socket or a file, reads a clock or awaits. The caller passes the time in, and lends the
//! disk through [`Storage`]. A protocol drives one [`Session`] for each client.

mod access;
mod admin;
mod broker;
mod chores;
mod connection;
mod conventions;
mod counters;
mod dead_letter;
mod disk_room;
mod error;
mod exchange;
mod ledger;
mod limits;
mod memory;
mod message;
mod placed;
mod policy;
mod prefetch;
mod preview;
mod properties;
mod protocol;
mod queue;
mod recovery;
mod routing;
mod same;
mod selector;
mod session;
mod shared_body;
mod storage;
pub mod testing;
mod time;
mod topology;
mod unacked;
mod value;
mod work;

pub use access::{Access, Admission, Claim, HashAlgorithm, Password, Pattern, Permissions, TopicPermissions, User};
pub use admin::{Alarms, MovedBatch, Obstacle, Peeked, Totals};
pub use broker::{Blocked, Broker, Host, Offload};
pub use connection::{ChannelDetails, Client, Connection, ConnectionDetails, ConnectionId, Endpoint, Peer, Role};
pub use counters::{ClientCounters, Discard, Histogram, QueueCounters};
pub use error::{Error, ErrorKind};
pub use exchange::{Binding, Destination, Exchange, ExchangeSpec, Plugin, TEXT_EXCHANGE};
pub use ledger::LedgerStats;
pub use limits::{Limits, UserLimits};
pub use memory::Reservation;
pub use message::{Envelope, Layout, Message, Parts};
pub use placed::Placed;
pub use policy::{Policy, PolicyTarget};
pub use properties::{Codec, Format, Properties};
pub use protocol::{OUTPUT_BATCH, Protocol, Status};
pub use queue::{
    ConsumerDetails, ConsumerOptions, DeleteIf, Outcome, Place, Queue, QueueSpec, QueueStats, SharedCredit,
};
pub use recovery::{Recovered, RecoveredLane};
pub use selector::{MessageView, Property, Scalar, Selector, SelectorError, SelectorIndex};
pub use session::{
    ARRIVAL_ARGUMENT, ARRIVAL_HEADER, Declared, Deliveries, Delivery, Ending, Fetched, Prepared, REPLY_PREFIX, Session,
    SubscriptionKey,
};
pub use storage::{Appended, Change, LaneId, Pressure, SpillId, Storage, StorageError, StoredId, Ticket};
pub use time::{Calendar, Timestamp};
pub use topology::{BindingSpec, Draft, ParameterKey, QueueType, Topology, Vhost, VhostSpec};
pub use unacked::{DeliveryTag, Unacked, UnknownTag};
pub use value::{Table, Text, Value};
pub use work::{ADMITTED_ALWAYS, Tickets};

/// The name of a vhost, exchange, queue or user.
pub type Name = std::sync::Arc<str>;
