//! A frame is two lengths of four bytes, then that much JSON, then that many bytes of batches or of a copy.
//!
//! Replies come in the order of the requests. Readers ignore fields that they do not know.

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

use pillarbox_store::Batch;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::history::History;
use crate::metadata::{self, Ballot, BatchId, ClusterId, Held, MemberList, MemberSpec, MemberSpecs, Settings};
use crate::raft::{self, Entry};
use crate::runtime::work_on;
use crate::view::{Attachment, Client, Report, StoreCondition};

/// The newest that this member takes. A request has the oldest that fits it, so that two releases can work together.
pub(crate) const VERSION: u32 = 2;
const MAX_JSON: u32 = 4 << 20;
/// Memory for a longer payload is taken only as it arrives.
const TRUSTED_LENGTH: u32 = 4 << 20;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Request {
    pub version: u32,
    #[serde(rename = "group")]
    pub cluster: Option<ClusterId>,
    /// What the sender knows the receiver to have had.
    pub held: Option<BatchId>,
    pub ask: Rpc,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Rpc {
    About,
    Enrol(MemberSpec),
    Append(Append),
    Vote {
        ballot: Ballot,
        last: Option<BatchId>,
        trial: bool,
        handed_over: bool,
    },
    HandOver {
        ballot: Ballot,
        to: String,
        last: Option<BatchId>,
    },
    /// Begins a whole copy. Its chunks follow on the same connection.
    Copy(CopyHeader),
    #[serde(rename = "piece")]
    Chunk {
        total: u64,
    },
    /// The payload is a [`pillarbox_store::Wanted`].
    Donate,
    /// Repeated for as long as the answer is [`Reply::Busy`].
    Finish,
    /// `clients` is left out while it is unchanged.
    Report {
        report: Report,
        clients: Option<Vec<Client>>,
        #[serde(default)]
        held: Held,
        /// Given while the sender serves, to ask for [`Reply::Backed`].
        serves_in: Option<Ballot>,
        lease_ms: Option<u64>,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Append {
    pub ballot: Ballot,
    pub previous: Option<BatchId>,
    pub committed: Option<BatchId>,
    /// Of each batch in the payload.
    pub terms: Vec<u64>,
    /// Some member may still need the batches after this index.
    pub keep_after: u64,
    /// The last batch that the receiver has acknowledged to this leader.
    pub matched: Option<BatchId>,
    /// From the term of `previous` on.
    #[serde(default)]
    pub history: History,
    /// The broker's, in microseconds.
    pub time: Option<u64>,
    /// The newest version of the store's format that every broker accepts.
    #[serde(default)]
    pub format: u32,
    /// For how long the receiver is to elect no other leader.
    pub lease_ms: Option<u64>,
    /// The receiver must keep the messages that these batches refer to, which one that speaks version 1 would free.
    #[serde(skip)]
    pub refers: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct CopyHeader {
    pub ballot: Ballot,
    pub last: BatchId,
    #[serde(rename = "roster")]
    pub member_list: MemberList,
    pub settings: Settings,
    #[serde(default)]
    pub history: History,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reply {
    Done,
    Busy,
    Refused(String),
    About(MemberInfo),
    Appended {
        disk_low: bool,
        /// As [`pillarbox_store::Pressure::room`].
        room: Option<u64>,
        #[serde(default)]
        set_aside: bool,
        #[serde(default)]
        recovering: bool,
        #[serde(default)]
        store: StoreCondition,
        #[serde(default)]
        attachment: Attachment,
        /// How the receiver's log ends.
        last: Option<BatchId>,
        /// The longest promise that the receiver would keep through a restart.
        longest_lease_ms: Option<u64>,
        /// The last batch that its shard has loaded.
        warm_through: Option<u64>,
    },
    /// It travels as the payload.
    Donation {
        #[serde(skip)]
        bytes: Vec<u8>,
    },
    Backed,
    Conflict,
    Ballot(Ballot),
    Voted {
        ballot: Ballot,
        granted: bool,
        last: Option<BatchId>,
    },
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct MemberInfo {
    #[serde(rename = "group")]
    pub cluster: Option<ClusterId>,
    pub term: u64,
    pub leads: bool,
    pub has_data: bool,
    /// How its log ends, and whom that names.
    pub last: BatchId,
    #[serde(rename = "seats")]
    pub specs: MemberSpecs,
    pub learners: BTreeSet<String>,
    /// It has lost no vote or batch, as far as it knows. An older release does not say.
    pub remembers: bool,
    /// What it knows the one who asks to have had.
    pub held: Option<BatchId>,
}

pub(crate) fn frame(message: &impl Serialize, payload: impl FnOnce(&mut Vec<u8>)) -> io::Result<Vec<u8>> {
    let mut frame = vec![0; 8];
    serde_json::to_writer(&mut frame, message)?;
    let json_end = frame.len();
    payload(&mut frame);
    let length = |bytes| u32::try_from(bytes).map_err(|_| invalid("a batch is over the limit of 4 GiB"));
    let lengths = [length(json_end - 8)?, length(frame.len() - json_end)?];
    frame[..8].copy_from_slice(lengths.map(u32::to_be_bytes).as_flattened());
    Ok(frame)
}

pub(crate) async fn read<T: DeserializeOwned>(from: &mut (impl AsyncRead + Unpin)) -> io::Result<(T, Vec<u8>)> {
    let (json_length, payload_length) = (from.read_u32().await?, from.read_u32().await?);
    if json_length > MAX_JSON {
        return Err(invalid("a message is over the limit of 4 MiB"));
    }
    let message = metadata::decode(&read_bytes(from, json_length).await?)?;
    Ok((message, read_bytes(from, payload_length).await?))
}

async fn read_bytes(from: &mut (impl AsyncRead + Unpin), length: u32) -> io::Result<Vec<u8>> {
    if length <= TRUSTED_LENGTH {
        return read_chunk(from, length).await;
    }
    let mut chunks = Vec::new();
    for start in (0..length).step_by(TRUSTED_LENGTH as usize) {
        chunks.push(read_chunk(from, TRUSTED_LENGTH.min(length - start)).await?);
    }
    work_on(length as usize, move || Ok(chunks.concat())).await
}

async fn read_chunk(from: &mut (impl AsyncRead + Unpin), length: u32) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(length as usize);
    match from.take(length.into()).read_to_end(&mut bytes).await? == length as usize {
        true => Ok(bytes),
        false => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}

impl Rpc {
    pub fn version(&self) -> u32 {
        if matches!(self, Self::Append(Append { refers: true, .. })) { 2 } else { 1 }
    }
}

impl Append {
    /// Refuses what no leader would send, because Raft asserts on it.
    pub fn entries(&self, mut payload: &[u8]) -> io::Result<Vec<Entry>> {
        let mut last = self.previous.unwrap_or_default();
        let sound = self.ballot.won
            && last.1 < u64::MAX / 2
            && (self.previous.is_some() || self.terms.is_empty())
            && [last.0].iter().chain(&self.terms).chain([&self.ballot.term]).is_sorted();
        if !sound {
            return Err(invalid("the batches are out of order"));
        }
        let entries = self.terms.iter().map(|&term| {
            last = BatchId(term, last.1 + 1);
            raft::entry(last, Arc::new(Batch::decode(&mut payload).map_err(invalid)?))
        });
        entries.collect()
    }
}

fn invalid(cause: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause)
}

/// Parses `bytes` as each kind of frame, and as the payload of an append.
pub fn fuzz(bytes: &[u8]) {
    use futures_util::FutureExt;
    read::<Reply>(&mut &*bytes).now_or_never();
    if let Some(Ok((Request { ask: Rpc::Append(append), .. }, payload))) = read(&mut &*bytes).now_or_never() {
        assert!(append.entries(&payload).map_or(true, |entries| entries.len() == append.terms.len()));
    }
    if let Ok(batch) = Batch::decode(&mut &*bytes) {
        let mut again = Vec::new();
        batch.encode(&mut again);
        assert_eq!(Batch::decode(&mut &*again), Ok(batch));
    }
}
