//! `pillarctl channel`

use anyhow::{Context as _, Result};
use clap::Subcommand;
use pillarbox_control::api::*;

use super::connection::{ClientFilter, find_connection};
use super::consumer::{consumers_of, limit};
use crate::context::Context;
use crate::output::{Row, cells, fields, flags, optional, section};
use crate::units::count;

#[derive(Subcommand)]
pub enum Command {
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

impl Command {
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

pub fn channels_of(cx: &mut Context, connection: &ConnectionInfo) -> Result<Vec<ChannelInfo>> {
    let all = cx.list(Selection { name: Some(connection.peer.clone()), ..Selection::default() }, ListChannels)?;
    Ok(all.into_iter().filter(|channel| channel.connection == connection.id).collect())
}

fn mode(channel: &ChannelInfo) -> String {
    flags(&[(channel.confirming, "confirms"), (channel.transactional, "transactions")])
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
