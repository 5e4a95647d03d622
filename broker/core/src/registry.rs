//! The protocols that a server speaks. Each protocol's crate gives a [`Descriptor`], and the daemon lists them.

use std::sync::Arc;

use pillarbox_message::{Codec, Timestamp};

use crate::driver::{Driver, DriverState, Protocol, ProtocolDriver};
use crate::server::Client;

pub struct Registry(Vec<Arc<Descriptor>>);

/// All that the rest of the broker knows of a protocol. Begin with [`Self::new`], and set what differs.
pub struct Descriptor {
    /// As connections are listed.
    pub name: &'static str,
    /// Judges a connection's first bytes, which may be none yet.
    pub detect: fn(&[u8]) -> Detection,
    pub constructor: Box<dyn Fn(DriverState) -> Box<dyn Driver> + Send + Sync>,
    /// If its messages have properties of their own.
    pub codec: Option<&'static dyn Codec>,
    /// If it can go over WebSocket.
    pub framing: Option<Framing>,
    /// If it can go over SCTP too. SCTP listeners serve the first protocol that can.
    pub sctp: Option<SctpBinding>,
    /// Links between brokers speak it. A compressed connection carries the first such protocol, and no other.
    pub allows_compression: bool,
    /// Its clients may shut their side, and still wait for replies.
    pub allows_half_close: bool,
    /// If its clients may begin by saying nothing: what to tell one that does so and then turns out to need a login.
    pub reply_to_silence: Option<&'static [u8]>,
}

/// Of all protocols' answers the greatest counts, so their order does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detection {
    No,
    /// Told by the bytes up to this offset. With 0, a protocol takes all that no other does.
    Yes(usize),
    NeedMore,
}

/// The length of the first frame, which may be more than has come but never 0. `None` until there is enough to tell.
pub type FrameLength = fn(&[u8]) -> Option<usize>;

/// Where frames end, for transports that carry messages rather than bytes.
#[derive(Clone, Copy)]
pub struct Framing {
    pub from_client: FrameLength,
    pub from_server: FrameLength,
    /// Frames in UTF-8 may go as text.
    pub is_text: bool,
    /// Its names in a WebSocket's handshake, best first.
    pub subprotocols: &'static [&'static str],
}

/// How a protocol's frames are spread over SCTP's streams.
#[derive(Clone, Copy)]
pub struct SctpBinding {
    /// Tells a client of another protocol what is spoken here.
    pub header: &'static [u8],
    /// `None` for a whole frame that is on no channel, such as a header or a heartbeat.
    pub channel_of: fn(&[u8]) -> Option<u16>,
    /// Whether a whole frame ends the connection, and so must follow those of every channel.
    pub is_close: fn(&[u8]) -> bool,
}

impl Registry {
    /// The first codec among them encodes the properties of messages that came with none.
    pub fn new(protocols: impl IntoIterator<Item = Descriptor>) -> Self {
        Self(protocols.into_iter().map(Arc::new).collect())
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<Descriptor>> {
        self.0.iter()
    }

    pub fn codecs(&self) -> Vec<&'static dyn Codec> {
        self.iter().filter_map(|protocol| protocol.codec).collect()
    }
}

impl Descriptor {
    pub fn new<P: Protocol>(
        name: &'static str,
        detect: fn(&[u8]) -> Detection,
        new: impl Fn(&mut DriverState) -> P + Send + Sync + 'static,
    ) -> Self {
        Self {
            name,
            detect,
            constructor: Box::new(move |mut state| Box::new(ProtocolDriver::new(new(&mut state), state))),
            codec: None,
            framing: None,
            sctp: None,
            allows_compression: false,
            allows_half_close: false,
            reply_to_silence: None,
        }
    }

    pub fn start(&self, client: Client, now: Timestamp) -> Box<dyn Driver> {
        client.connection().details().protocol = self.name;
        (self.constructor)(DriverState::new(client, now))
    }
}

impl Detection {
    /// For connections that begin with one of `prefixes`.
    pub fn by_prefix(first: &[u8], prefixes: &[impl AsRef<[u8]>]) -> Self {
        let judge = |prefix: &[u8]| match (first.starts_with(prefix), prefix.starts_with(first)) {
            (true, _) => Self::Yes(prefix.len()),
            (false, true) => Self::NeedMore,
            (false, false) => Self::No,
        };
        prefixes.iter().map(AsRef::as_ref).map(judge).max().unwrap_or(Self::No)
    }
}
