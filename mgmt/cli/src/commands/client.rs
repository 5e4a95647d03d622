//! `pillarctl connection`, `channel` and `consumer`

use anyhow::{Context as _, Result, ensure};
use clap::{ArgGroup, Args, Subcommand};
use pillarbox_control::api::*;
use serde_json::json;

use crate::context::Context;
use crate::output::{Row, cells, fields, flags, optional, pairs, section};
use crate::units::{bytes, count, counted, now, span};

#[derive(Subcommand)]
pub enum ConnectionCommand {
    /// List connections
    List {
        #[command(flatten)]
        filter: ClientFilter,
        /// Only those that an alarm is holding up
        #[arg(long)]
        blocked: bool,
    },
    /// Show a connection with its channels and consumers
    Show { id: u64 },
    /// Close connections. Their unacknowledged messages go back to their queues
    #[command(group(ArgGroup::new("which").required(true).multiple(true).args(["id", "user", "vhost"])))]
    Close {
        id: Option<u64>,
        /// All those of this user
        #[arg(long)]
        user: Option<String>,
        /// All those in this virtual host
        #[arg(long, short = 'p')]
        vhost: Option<String>,
        /// What the client is told
        #[arg(long, default_value = "closed by an administrator")]
        reason: String,
    },
}

#[derive(Args)]
pub struct ClientFilter {
    /// Only those whose peer's address contains this
    text: Option<String>,
    /// Only those in this virtual host
    #[arg(long, short = 'p')]
    vhost: Option<String>,
    /// Only those of this user
    #[arg(long)]
    user: Option<String>,
}

impl ClientFilter {
    fn selection(&self) -> Selection {
        Selection { vhost: self.vhost.clone(), name_contains: self.text.clone(), ..Selection::default() }
    }

    fn allows(&self, user: &Option<String>) -> bool {
        self.user.is_none() || self.user == *user
    }
}

impl ConnectionCommand {
    pub fn run(self, cx: &mut Context) -> Result<()> {
        match self {
            Self::List { filter, blocked } => {
                let mut connections = cx.list(filter.selection(), ListConnections)?;
                connections.retain(|connection| filter.allows(&connection.user) && (connection.blocked || !blocked));
                cx.show_table(&connections)
            }
            Self::Show { id } => {
                let connection = find_connection(cx, id)?;
                let (channels, consumers) = (channels_of(cx, &connection)?, consumers_of(cx, &connection)?);
                let tables = section("Channels", &channels) + &section("Consumers", &consumers);
                cx.show(&connection, || describe_connection(&connection) + &tables)
            }
            Self::Close { id, user, vhost, reason } => {
                let filter = ClientFilter { text: None, vhost, user };
                let mut chosen = match id {
                    Some(id) => vec![find_connection(cx, id)?],
                    None => cx.list(filter.selection(), ListConnections)?,
                };
                chosen.retain(|one| filter.allows(&one.user) && (filter.vhost.is_none() || filter.vhost == one.vhost));
                close(cx, &chosen, &reason)
            }
        }
    }
}

fn find_connection(cx: &mut Context, id: u64) -> Result<ConnectionInfo> {
    let page =
        cx.call(&ListConnections(Selection { after: id.checked_sub(1), limit: Some(1), ..Selection::default() }))?;
    page.items.into_iter().find(|connection| connection.id == id).with_context(|| format!("no connection {id}"))
}

fn channels_of(cx: &mut Context, connection: &ConnectionInfo) -> Result<Vec<ChannelInfo>> {
    let all = cx.list(Selection { name: Some(connection.peer.clone()), ..Selection::default() }, ListChannels)?;
    Ok(all.into_iter().filter(|channel| channel.connection == connection.id).collect())
}

fn consumers_of(cx: &mut Context, connection: &ConnectionInfo) -> Result<Vec<ConsumerInfo>> {
    let all = consumers(cx, Selection { vhost: connection.vhost.clone(), ..Selection::default() })?;
    Ok(all.into_iter().filter(|consumer| consumer.connection == connection.id).collect())
}

fn consumers(cx: &mut Context, selection: Selection) -> Result<Vec<ConsumerInfo>> {
    let mut all = cx.list(selection, ListConsumers)?;
    all.sort_by_cached_key(|one| (one.vhost.clone(), one.queue.clone(), one.connection, one.channel, one.tag.clone()));
    Ok(all)
}

fn close(cx: &mut Context, connections: &[ConnectionInfo], reason: &str) -> Result<()> {
    match connections {
        [] => {}
        [one] => cx.confirm(format_args!("close connection {} from {}", one.id, one.peer))?,
        many => cx.confirm(format_args!("close {} connections", many.len()))?,
    }
    let mut closed = 0;
    for connection in connections {
        match cx.call(&CloseConnection { id: connection.id, reason: reason.into() }) {
            Ok(()) => closed += 1,
            Err(error) if has_gone(&error) => {}
            Err(error) => return Err(error),
        }
    }
    cx.report(&json!({"connections": closed}), format_args!("Closed {}.", counted(closed, "connection")))
}

fn has_gone(error: &anyhow::Error) -> bool {
    use pillarbox_control::{CallError, Failure, FailureKind};
    matches!(error.downcast_ref(), Some(CallError::Refused(Failure { kind: FailureKind::NotFound, .. })))
}

fn describe_connection(connection: &ConnectionInfo) -> String {
    let heartbeat = Some(connection.heartbeat_seconds).filter(|seconds| *seconds > 0);
    let mut properties = connection.client_properties.clone();
    properties.remove("capabilities");
    fields(&[
        ("Connection", connection.id.to_string()),
        ("Peer", connection.peer.clone()),
        ("Port", format!("{} ({})", connection.port, connection.role)),
        ("Protocol", connection.protocol.clone()),
        ("TLS", connection.tls.clone().unwrap_or("no".into())),
        ("Certificate", optional(&connection.certificate_user)),
        ("User", optional(&connection.user)),
        ("Vhost", optional(&connection.vhost)),
        ("State", state(connection).into()),
        ("Open for", span(now().saturating_sub(connection.connected_at))),
        ("Heartbeat", heartbeat.map_or("off".into(), |seconds| span(seconds.into()))),
        ("Client", pairs(&properties)),
        ("Published", format!("{} ({} unroutable)", count(connection.received), count(connection.unroutable))),
        ("Delivered", format!("{} ({} unacknowledged)", count(connection.delivered), count(connection.unacknowledged))),
        ("Traffic", format!("{} in, {} out", bytes(connection.bytes_in), bytes(connection.bytes_out))),
    ])
}

fn state(connection: &ConnectionInfo) -> &'static str {
    match connection {
        ConnectionInfo { user: None, .. } => "starting",
        ConnectionInfo { blocked: true, .. } => "blocked",
        _ => "running",
    }
}

impl Row for ConnectionInfo {
    const COLUMNS: &[&str] = &[
        ">ID",
        "PEER",
        "USER",
        "VHOST",
        "ROLE",
        "PROTOCOL",
        "STATE",
        ">PUBLISHED",
        ">DELIVERED",
        ">UNACKED",
        "CLIENT",
    ];

    fn cells(&self) -> Vec<String> {
        let client = ["connection_name", "product"].iter().find_map(|key| self.client_properties.get(*key)?.as_str());
        cells![
            self.id,
            self.peer,
            optional(&self.user),
            optional(&self.vhost),
            self.role,
            self.protocol,
            state(self),
            self.received,
            self.delivered,
            self.unacknowledged,
            optional(&client),
        ]
    }
}

#[derive(Subcommand)]
pub enum ChannelCommand {
    /// List channels
    List {
        #[command(flatten)]
        filter: ClientFilter,
        /// Only those of this connection
        #[arg(long, value_name = "ID")]
        connection: Option<u64>,
    },
    /// Show a channel with its consumers
    Show {
        /// The connection's id
        connection: u64,
        number: u16,
    },
}

impl ChannelCommand {
    pub fn run(self, cx: &mut Context) -> Result<()> {
        match self {
            Self::List { filter, connection } => {
                let mut channels = cx.list(filter.selection(), ListChannels)?;
                channels.retain(|one| filter.allows(&one.user) && connection.is_none_or(|id| id == one.connection));
                cx.show_table(&channels)
            }
            Self::Show { connection: id, number } => {
                let connection = find_connection(cx, id)?;
                let channel = channels_of(cx, &connection)?.into_iter().find(|channel| channel.number == number);
                let channel = channel.with_context(|| format!("no channel {number} on connection {id}"))?;
                let mut consumers = consumers_of(cx, &connection)?;
                consumers.retain(|consumer| consumer.channel == number);
                let details = fields(&[
                    ("Channel", format!("{number} of connection {id}, from {}", channel.peer)),
                    ("User", optional(&channel.user)),
                    ("Vhost", optional(&channel.vhost)),
                    ("Mode", mode(&channel)),
                    ("Prefetch", limit(channel.prefetch)),
                    ("Shared prefetch", limit(channel.shared_prefetch)),
                    ("Unacknowledged", count(channel.unacknowledged)),
                    ("Unconfirmed", count(channel.unconfirmed)),
                ]);
                cx.show(&channel, || details + &section("Consumers", &consumers))
            }
        }
    }
}

fn mode(channel: &ChannelInfo) -> String {
    flags(&[(channel.confirming, "confirms"), (channel.transactional, "transactions")])
}

fn limit(prefetch: u32) -> String {
    if prefetch == 0 { "unlimited".into() } else { prefetch.to_string() }
}

impl Row for ChannelInfo {
    const COLUMNS: &[&str] =
        &[">CONNECTION", ">CHANNEL", "USER", "VHOST", ">CONSUMERS", ">PREFETCH", ">UNACKED", ">UNCONFIRMED", "MODE"];

    fn cells(&self) -> Vec<String> {
        let (user, vhost) = (optional(&self.user), optional(&self.vhost));
        let prefetch =
            if self.shared_prefetch > 0 { format!("{} shared", self.shared_prefetch) } else { limit(self.prefetch) };
        cells![
            self.connection,
            self.number,
            user,
            vhost,
            self.consumers,
            prefetch,
            self.unacknowledged,
            self.unconfirmed,
            mode(self)
        ]
    }
}

#[derive(Subcommand)]
pub enum ConsumerCommand {
    /// List consumers
    List {
        /// Only those whose queue's name contains this
        text: Option<String>,
        /// Only those in this virtual host
        #[arg(long, short = 'p')]
        vhost: Option<String>,
        /// Only those of this queue
        #[arg(long)]
        queue: Option<String>,
        /// Only those of this connection
        #[arg(long, value_name = "ID")]
        connection: Option<u64>,
    },
    /// Show the consumers that have a tag
    Show { tag: String },
}

impl ConsumerCommand {
    pub fn run(self, cx: &mut Context) -> Result<()> {
        match self {
            Self::List { text, vhost, queue, connection } => {
                let mut all =
                    consumers(cx, Selection { vhost, name: queue, name_contains: text, ..Selection::default() })?;
                all.retain(|consumer| connection.is_none_or(|id| id == consumer.connection));
                cx.show_table(&all)
            }
            Self::Show { tag } => {
                let mut all = consumers(cx, Selection::default())?;
                all.retain(|consumer| consumer.tag == tag);
                ensure!(!all.is_empty(), "no consumer has the tag '{tag}'");
                cx.show(&all, || all.iter().map(describe_consumer).collect::<Vec<_>>().join("\n"))
            }
        }
    }
}

fn describe_consumer(consumer: &ConsumerInfo) -> String {
    fields(&[
        ("Consumer", consumer.tag.clone()),
        ("Queue", consumer.queue.clone()),
        ("Vhost", consumer.vhost.clone()),
        ("Channel", format!("{} of connection {}", consumer.channel, consumer.connection)),
        ("State", consumer_state(consumer).into()),
        (
            "Features",
            flags(&[
                (!consumer.acknowledges, "no-ack"),
                (consumer.exclusive, "exclusive"),
                (consumer.browse, "browse"),
            ]),
        ),
        ("Selector", consumer.selector.clone().unwrap_or_else(|| "none".into())),
        ("Priority", consumer.priority.to_string()),
        ("Prefetch", limit(consumer.prefetch)),
        ("Unacknowledged", count(consumer.unacknowledged)),
    ])
}

fn consumer_state(consumer: &ConsumerInfo) -> &'static str {
    match consumer {
        ConsumerInfo { active: false, .. } => "standby",
        ConsumerInfo { stalled: true, .. } => "not reading",
        _ if is_full(consumer) => "full",
        _ => "ready",
    }
}

/// It gets nothing more until it acknowledges something.
pub fn is_full(consumer: &ConsumerInfo) -> bool {
    consumer.acknowledges && consumer.prefetch > 0 && consumer.unacknowledged >= consumer.prefetch.into()
}

impl Row for ConsumerInfo {
    const COLUMNS: &[&str] = &["QUEUE", "VHOST", ">CONNECTION", ">CHANNEL", ">PREFETCH", ">UNACKED", "STATE", "TAG"];

    fn cells(&self) -> Vec<String> {
        let prefetch = if self.acknowledges { limit(self.prefetch) } else { "no-ack".into() };
        cells![
            self.queue,
            self.vhost,
            self.connection,
            self.channel,
            prefetch,
            self.unacknowledged,
            consumer_state(self),
            self.tag
        ]
    }
}
