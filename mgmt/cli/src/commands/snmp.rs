//! `pillarctl snmp`. The broker keeps the settings, and the agent takes up a change within about a second.

use anyhow::{Result, ensure};
use clap::{ArgGroup, Subcommand, ValueEnum};
use pillarbox_control::Secret;
use pillarbox_control::api::*;

use crate::context::Context;
use crate::output::{Row, cells, fields, optional, section};
use crate::prompt;

#[derive(Subcommand)]
pub enum Command {
    /// Show the settings, without their secrets
    Show,
    /// Manage version 3 users
    #[command(subcommand)]
    User(UserCommand),
    /// Manage the targets of traps and informs
    #[command(subcommand)]
    Target(TargetCommand),
    /// Change a setting
    #[command(subcommand)]
    Set(Setting),
    /// Remove a setting
    Unset { key: Key },
}

#[derive(Subcommand)]
pub enum UserCommand {
    /// List users
    List,
    /// Add or replace a user. Asks for the passwords
    Add {
        name: String,
        /// sha1, sha224, sha256, sha384 or sha512
        #[arg(long, default_value = "sha256")]
        auth: SnmpAuth,
        /// aes128, aes192 or aes256
        #[arg(long, default_value = "aes128")]
        privacy: SnmpPrivacy,
        /// Read the authentication password from standard input, and on a second line any other for privacy
        #[arg(long)]
        password_stdin: bool,
    },
    /// Delete a user
    Delete { name: String },
}

#[derive(Subcommand)]
pub enum TargetCommand {
    /// List targets
    List,
    /// Add or replace a target
    #[command(group(ArgGroup::new("version").required(true)))]
    Add {
        #[arg(value_name = "HOST[:PORT]")]
        address: String,
        /// Send version 3, as this SNMP user
        #[arg(long, group = "version")]
        user: Option<String>,
        /// Send version 2c, and ask for the community
        #[arg(long, group = "version")]
        community: bool,
        /// Send version 2c, and read the community from standard input
        #[arg(long, group = "version")]
        community_stdin: bool,
        /// Send informs, which are repeated until they are acknowledged
        #[arg(long)]
        inform: bool,
    },
    /// Delete a target
    Delete {
        #[arg(value_name = "HOST[:PORT]")]
        address: String,
    },
}

#[derive(Subcommand)]
pub enum Setting {
    /// sysContact
    Contact { text: String },
    /// sysLocation
    Location { text: String },
    /// Notify when a queue has more ready messages than this
    QueueThreshold { messages: u64 },
    /// Turn version 2c on. Asks for the community
    Community {
        /// Read it from standard input
        #[arg(long)]
        community_stdin: bool,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Key {
    Contact,
    Location,
    QueueThreshold,
    Community,
}

impl Command {
    pub fn run(self, cx: &mut Context) -> Result<()> {
        use ChangeSnmpSettings as Change;
        let change = match self {
            Self::Show => return cx.call(&ShowSnmpSettings {}).and_then(|all| cx.show(&all, || describe(&all))),
            Self::User(UserCommand::List) => {
                return cx.call(&ShowSnmpSettings {}).and_then(|all| cx.show_table(&all.users));
            }
            Self::Target(TargetCommand::List) => {
                return cx.call(&ShowSnmpSettings {}).and_then(|all| cx.show_table(&all.targets));
            }
            Self::User(UserCommand::Add { name, auth, privacy, password_stdin }) => {
                let (auth_password, privacy_password) = passwords(password_stdin)?;
                Change::PutUser(SnmpUser { name, auth, auth_password, privacy, privacy_password })
            }
            Self::User(UserCommand::Delete { name }) => {
                cx.confirm(format_args!("delete SNMP user '{name}'"))?;
                Change::DeleteUser(name)
            }
            Self::Target(TargetCommand::Add { address, user, community_stdin, inform, .. }) => {
                let community = user.is_none().then(|| community(community_stdin)).transpose()?;
                Change::PutTarget(TrapTarget { address, user, community, inform })
            }
            Self::Target(TargetCommand::Delete { address }) => {
                cx.confirm(format_args!("delete trap target {address}"))?;
                Change::DeleteTarget(address)
            }
            Self::Set(Setting::Contact { text }) => Change::Contact(Some(text)),
            Self::Set(Setting::Location { text }) => Change::Location(Some(text)),
            Self::Set(Setting::QueueThreshold { messages }) => Change::QueueThreshold(Some(messages)),
            Self::Set(Setting::Community { community_stdin }) => Change::Community(Some(community(community_stdin)?)),
            Self::Unset { key: Key::Contact } => Change::Contact(None),
            Self::Unset { key: Key::Location } => Change::Location(None),
            Self::Unset { key: Key::QueueThreshold } => Change::QueueThreshold(None),
            Self::Unset { key: Key::Community } => Change::Community(None),
        };
        cx.change(&change, "Changed the SNMP settings.")
    }
}

fn community(from_stdin: bool) -> Result<Secret> {
    prompt::secret("Community", "--community-stdin", from_stdin)
}

/// For authentication, and for privacy.
fn passwords(from_stdin: bool) -> Result<(Secret, Secret)> {
    let mut given = if from_stdin {
        prompt::secrets_from_stdin(2)?
    } else {
        let ask = |what| prompt::new_secret(what, "--password-stdin");
        let auth = ask("Authentication password")?;
        ensure!(!auth.expose().is_empty(), "nothing was typed, so nothing was changed");
        vec![auth, ask("Privacy password (Enter for the same)")?]
    };
    let auth = given.remove(0);
    let privacy = given.pop().filter(|privacy| !privacy.expose().is_empty()).unwrap_or_else(|| auth.clone());
    Ok((auth, privacy))
}

fn describe(settings: &SnmpSettings) -> String {
    fields(&[
        ("Version 2c", if settings.community.is_some() { "on" } else { "off" }.into()),
        ("Contact", optional(&settings.contact)),
        ("Location", optional(&settings.location)),
        ("Queue threshold", optional(&settings.queue_threshold)),
    ]) + &section("Users", &settings.users)
        + &section("Targets", &settings.targets)
}

impl Row for SnmpUser {
    const COLUMNS: &[&str] = &["NAME", "AUTH", "PRIVACY"];

    fn cells(&self) -> Vec<String> {
        cells![self.name, self.auth, self.privacy]
    }
}

impl Row for TrapTarget {
    const COLUMNS: &[&str] = &["ADDRESS", "VERSION", "USER", "SENDS"];

    fn cells(&self) -> Vec<String> {
        let version = if self.user.is_some() { "3" } else { "2c" };
        cells![self.address, version, optional(&self.user), if self.inform { "informs" } else { "traps" }]
    }
}
