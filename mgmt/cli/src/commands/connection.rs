//! `pillarctl connection`

use anyhow::{Context as _, Result};
use clap::{ArgGroup, Args, Subcommand};
use pillarbox_control::api::*;
use serde_json::json;

use super::channel::channels_of;
use super::consumer::consumers_of;
use crate::context::Context;
use crate::output::{Row, cells, fields, optional, pairs, section};
use crate::units::{bytes, count, counted, now, span};

#[derive(Subcommand)]
pub enum Command {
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
    pub fn selection(&self) -> Selection {
        Selection { vhost: self.vhost.clone(), name_contains: self.text.clone(), ..Selection::default() }
    }

    pub fn allows(&self, user: &Option<String>) -> bool {
        self.user.is_none() || self.user == *user
    }
}

impl Command {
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

pub fn find_connection(cx: &mut Context, id: u64) -> Result<ConnectionInfo> {
    let page =
        cx.call(&ListConnections(Selection { after: id.checked_sub(1), limit: Some(1), ..Selection::default() }))?;
    page.items.into_iter().find(|connection| connection.id == id).with_context(|| format!("no connection {id}"))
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
