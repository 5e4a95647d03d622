//! `pillarctl permission` and `topic-permission`

use anyhow::Result;
use clap::{Args, Subcommand};
use pillarbox_control::api::*;

use super::user;
use crate::context::Context;
use crate::output::{Row, cells};

#[derive(Subcommand)]
pub enum Command {
    /// List permissions
    List(Filter),
    /// Replace a user's permissions in a vhost. Each is a regular expression: '.*' allows all, and '' nothing
    Set {
        #[command(flatten)]
        grantee: Grantee,
        /// The queues and exchanges that they may declare and delete
        configure: String,
        /// Those that they may publish to, or bind as a destination
        write: String,
        /// Those that they may consume from, purge, or bind as a source
        read: String,
    },
    /// Shut a user out of a vhost
    Delete(Grantee),
}

#[derive(Subcommand)]
pub enum TopicCommand {
    /// List topic permissions
    List(Filter),
    /// Limit a user's routing keys on a topic exchange. The expressions may hold {username} and {vhost}
    Set {
        #[command(flatten)]
        grantee: Grantee,
        exchange: String,
        /// A regular expression for the keys that they may publish with
        write: String,
        /// One for the keys that they may bind with
        read: String,
    },
    /// Let a user use every key on an exchange again
    Delete {
        #[command(flatten)]
        grantee: Grantee,
        exchange: String,
    },
}

#[derive(Args)]
pub struct Grantee {
    user: String,
    /// The virtual host
    #[arg(long, short = 'p', default_value = "/")]
    vhost: String,
}

#[derive(Args)]
pub struct Filter {
    /// Only those of this user
    #[arg(long)]
    user: Option<String>,
    /// Only those in this virtual host
    #[arg(long, short = 'p')]
    vhost: Option<String>,
}

impl Filter {
    fn allows(&self, user: &str, vhost: &str) -> bool {
        self.user.as_ref().is_none_or(|wanted| wanted == user)
            && self.vhost.as_ref().is_none_or(|wanted| wanted == vhost)
    }
}

impl Command {
    pub fn run(self, cx: &mut Context) -> Result<()> {
        match self {
            Self::List(filter) => {
                let all = user::fetch(cx)?.into_iter().flat_map(|user| user.permissions);
                cx.show_table(&all.filter(|rights| filter.allows(&rights.user, &rights.vhost)).collect::<Vec<_>>())
            }
            Self::Set { grantee: Grantee { user, vhost }, configure, write, read } => {
                let done = format!("Set the permissions of '{user}' in vhost '{vhost}'.");
                cx.change(&PutPermission(PermissionInfo { user, vhost, configure, write, read }), done)
            }
            Self::Delete(Grantee { user, vhost }) => {
                let rights = format!("the permissions of '{user}' in vhost '{vhost}'");
                cx.delete(rights, &DeletePermission { user, vhost })
            }
        }
    }
}

impl TopicCommand {
    pub fn run(self, cx: &mut Context) -> Result<()> {
        match self {
            Self::List(filter) => {
                let all = user::fetch(cx)?.into_iter().flat_map(|user| user.topic_permissions);
                cx.show_table(&all.filter(|rights| filter.allows(&rights.user, &rights.vhost)).collect::<Vec<_>>())
            }
            Self::Set { grantee: Grantee { user, vhost }, exchange, write, read } => {
                let done = format!("Set the topic permissions of '{user}' on exchange '{exchange}'.");
                cx.change(&PutTopicPermission(TopicPermissionInfo { user, vhost, exchange, write, read }), done)
            }
            Self::Delete { grantee: Grantee { user, vhost }, exchange } => {
                let rights = format!("the topic permissions of '{user}' on exchange '{exchange}'");
                cx.delete(rights, &DeleteTopicPermission { user, vhost, exchange })
            }
        }
    }
}

impl Row for PermissionInfo {
    const COLUMNS: &[&str] = &["USER", "VHOST", "CONFIGURE", "WRITE", "READ"];

    fn cells(&self) -> Vec<String> {
        cells![self.user, self.vhost, self.configure, self.write, self.read]
    }
}

impl Row for TopicPermissionInfo {
    const COLUMNS: &[&str] = &["USER", "VHOST", "EXCHANGE", "WRITE", "READ"];

    fn cells(&self) -> Vec<String> {
        cells![self.user, self.vhost, self.exchange, self.write, self.read]
    }
}
