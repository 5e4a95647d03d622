//! `pillarctl push`

use anyhow::Result;
use clap::{Args, Subcommand};
use pillarbox_control::api::*;

use super::{Filter, Named};
use crate::context::Context;
use crate::output::{Row, cells, optional};
use crate::prompt;

#[derive(Subcommand)]
pub enum Command {
    /// List push subscriptions, and how they are doing
    List(Filter),
    /// Add or replace a push subscription
    Set(Set),
    /// Delete a push subscription. Its queue keeps the messages
    Delete(Named),
}

#[derive(Args)]
pub struct Set {
    #[command(flatten)]
    subscription: Named,
    queue: String,
    /// Where to post. Its host must be in `push_hosts` of the broker's config. With -, it is read from standard input
    url: String,
    /// Read the value of the Authorization header from standard input, after the URL if that is there too
    #[arg(long)]
    authorization_stdin: bool,
    /// How many messages to post at once. With 1 they arrive in order
    #[arg(long, default_value_t = PushSettings::default().concurrency)]
    concurrency: u32,
    /// Dead-letter a message after this many failures. With no dead-letter exchange, the attempts go on
    #[arg(long, default_value_t = PushSettings::default().attempts)]
    attempts: u32,
    /// Give a message up after its attempts even if that drops it
    #[arg(long)]
    discard: bool,
    /// How long one attempt may take
    #[arg(long, default_value_t = PushSettings::default().timeout_ms)]
    timeout_ms: u64,
    /// The first pause after a failure. Each is twice the last
    #[arg(long, default_value_t = PushSettings::default().backoff_ms)]
    backoff_ms: u64,
    /// The longest pause
    #[arg(long, default_value_t = PushSettings::default().max_backoff_ms)]
    max_backoff_ms: u64,
}

impl Command {
    pub fn run(self, cx: &mut Context) -> Result<()> {
        match self {
            Self::List(filter) => {
                let (mut all, selection) =
                    (cx.call(&ListParameters { component: Some(PUSH.into()) })?, filter.selection());
                all.retain(|push| selection.matches(&push.vhost, &push.name));
                cx.show_table(&all.into_iter().map(Push).collect::<Vec<_>>())
            }
            Self::Set(set) => {
                let done = format!("Set push subscription '{}'.", set.subscription.name);
                cx.change(&set.into_request()?, done)
            }
            Self::Delete(Named { name, vhost }) => cx.delete(
                format!("push subscription '{name}'"),
                &DeleteParameter { component: PUSH.into(), vhost, name },
            ),
        }
    }
}

impl Set {
    fn into_request(self) -> Result<PutParameter> {
        let Self { queue, concurrency, attempts, discard, timeout_ms, backoff_ms, max_backoff_ms, .. } = self;
        let wanted = usize::from(self.url == "-") + usize::from(self.authorization_stdin);
        let mut lines = if wanted > 0 { prompt::secrets_from_stdin(wanted)? } else { Vec::new() };
        anyhow::ensure!(lines.len() == wanted, "standard input must have the URL, and then the authorization");
        let url = if self.url == "-" { lines.remove(0) } else { self.url.into() };
        let authorization = lines.pop();
        let settings = PushSettings {
            queue,
            url,
            authorization,
            concurrency,
            attempts,
            discard,
            timeout_ms,
            backoff_ms,
            max_backoff_ms,
        };
        let Named { vhost, name } = self.subscription;
        Ok(PutParameter { component: PUSH.into(), vhost, name, value: serde_json::to_value(settings)? })
    }
}

#[derive(serde::Serialize)]
struct Push(ParameterInfo);

impl Row for Push {
    const COLUMNS: &[&str] =
        &["NAME", "VHOST", "QUEUE", "SERVER", "STATE", ">DELIVERED", ">FAILURES", ">GIVEN UP", "PROBLEM"];

    fn cells(&self) -> Vec<String> {
        let ParameterInfo { name, vhost, value, status, .. } = &self.0;
        let [queue, server] = ["queue", "url"].map(|field| value[field].as_str().unwrap_or_default());
        let state = match (status.running, &status.problem) {
            (true, None) => "running",
            (true, Some(_)) => "retrying",
            (false, _) => "stopped",
        };
        let WorkerStatus { delivered, failures, given_up, problem, .. } = status;
        cells![name, vhost, queue, server, state, delivered, failures, given_up, optional(problem)]
    }
}
