//! `pillarctl user`

use anyhow::{Context as _, Result};
use clap::{Args, Subcommand};
use pillarbox_control::api::*;
use pillarbox_control::{CallError, Failure, FailureKind, Request};

use super::words;
use crate::context::Context;
use crate::output::{Row, cells, fields, section};
use crate::prompt;

#[derive(Subcommand)]
pub enum Command {
    /// List users
    List,
    /// Show a user with their permissions
    Show { name: String },
    /// Add a user. Asks for the password
    Add {
        name: String,
        /// Tags, with commas between them: administrator, monitoring, impersonator and so on
        #[arg(long, value_delimiter = ',')]
        tags: Vec<String>,
        #[command(flatten)]
        password: PasswordSource,
    },
    /// Change a user's password
    SetPassword {
        name: String,
        #[command(flatten)]
        password: PasswordSource,
    },
    /// Replace a user's tags
    SetTags {
        name: String,
        /// With none, the user has none
        #[arg(value_delimiter = ',')]
        tags: Vec<String>,
    },
    /// Delete a user, revoke their certificates, and close their connections
    Delete { name: String },
}

#[derive(Args)]
pub struct PasswordSource {
    /// Read the password from standard input
    #[arg(long, group = "source")]
    password_stdin: bool,
    /// Read a salted hash from standard input, as RabbitMQ exports it
    #[arg(long, group = "source", value_name = "ALGORITHM", value_parser = ["sha256", "sha512", "md5", "argon2id"])]
    hash_stdin: Option<String>,
    /// The user logs in only by certificate
    #[arg(long, group = "source")]
    no_password: bool,
}

impl PasswordSource {
    fn read(self) -> Result<NewPassword> {
        Ok(match self.hash_stdin {
            Some(algorithm) => NewPassword::Hashed { algorithm, hash: prompt::secrets_from_stdin(1)?.remove(0) },
            None if self.no_password => NewPassword::None,
            None => NewPassword::Plain(prompt::secret("Password", "--password-stdin", self.password_stdin)?),
        })
    }
}

impl Command {
    pub fn run(self, cx: &mut Context) -> Result<()> {
        match self {
            Self::List => {
                let users = fetch(cx)?;
                cx.show_table(&users)
            }
            Self::Show { name } => {
                let user = find(cx, &name)?;
                cx.show(&user, || {
                    fields(&[("User", name), ("Tags", user.tags.join(", ")), ("Password", hashing(&user).into())])
                        + &section("Permissions", &user.permissions)
                        + &section("Topic permissions", &user.topic_permissions)
                })
            }
            Self::Add { name, tags, password } => {
                let done = format!("Added user '{name}'. Let them into a vhost with `pillarctl permission set`.");
                cx.change(&AddUser { name, password: password.read()?, tags: words(tags) }, done)
            }
            Self::SetPassword { name, password } => {
                let done = format!("Changed the password of '{}'.", find(cx, &name)?.name);
                let password = Some(password.read()?);
                change(
                    cx,
                    |force| ChangeUser { name: name.clone(), password: password.clone(), tags: None, force },
                    &done,
                )
            }
            Self::SetTags { name, tags } => {
                let done = format!("Changed the tags of '{name}'.");
                let tags = Some(words(tags));
                change(cx, |force| ChangeUser { name: name.clone(), password: None, tags: tags.clone(), force }, &done)
            }
            Self::Delete { name } => {
                find(cx, &name)?;
                cx.confirm(format_args!("delete user '{name}' with their certificates, and close their connections"))?;
                change(cx, |force| RemoveUser { name: name.clone(), force }, &format!("Deleted user '{name}'."))
            }
        }
    }
}

/// Whoever runs this can make an administrator again, so locking out the last one needs only their agreement.
fn change<R: Request>(cx: &mut Context, request: impl Fn(bool) -> R, done: &str) -> Result<()> {
    let Err(error) = cx.change(&request(false), done) else { return Ok(()) };
    let Some(CallError::Refused(Failure { kind: FailureKind::LastAdministrator, .. })) = error.downcast_ref() else {
        return Err(error);
    };
    cx.confirm("lock the last administrator out of the console and the API")?;
    cx.change(&request(true), done)
}

/// Every user, sorted.
pub fn fetch(cx: &mut Context) -> Result<Vec<UserInfo>> {
    let mut users = cx.call(&ListUsers {})?;
    users.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(users)
}

fn find(cx: &mut Context, name: &str) -> Result<UserInfo> {
    fetch(cx)?.into_iter().find(|user| user.name == name).with_context(|| format!("no user '{name}'"))
}

fn hashing(user: &UserInfo) -> &str {
    user.hashing.as_deref().unwrap_or("none")
}

impl Row for UserInfo {
    const COLUMNS: &[&str] = &["NAME", "TAGS", "PASSWORD", "VHOSTS"];

    fn cells(&self) -> Vec<String> {
        let vhosts: Vec<_> = self.permissions.iter().map(|rights| rights.vhost.as_str()).collect();
        cells![self.name, self.tags.join(", "), hashing(self), vhosts.join(", ")]
    }
}
