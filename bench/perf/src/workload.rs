//! What to send, and how it is routed.

use anyhow::{Result, ensure};
use clap::value_parser;

use crate::endpoint::Protocol;
use crate::matching::Matching;

/// The messages and their way through the broker.
#[derive(clap::Args, Clone)]
pub struct Workload {
    /// Bytes in a body. The first 16 hold its number and the time when it was sent
    #[arg(long, value_name = "BYTES", default_value_t = 100, value_parser = value_parser!(u32).range(16..=1 << 27))]
    pub size: u32,
    /// Queues, each of which gets every message
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..=10_000))]
    pub queues: u32,
    /// Route by topic, with this many patterns like `md.s17.*.trade` bound to each queue
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=10_000_000))]
    pub patterns: Option<u32>,
    /// Distinct routing keys, used in turn [default: one for each pattern]
    #[arg(long, value_name = "N", requires = "patterns", value_parser = value_parser!(u32).range(1..=10_000_000))]
    pub keys: Option<u32>,
    /// Share the patterns out among the queues, so that each message goes to one queue
    #[arg(long, requires = "patterns")]
    pub spread: bool,
    /// Which queue's share of the patterns this is.
    #[arg(skip)]
    pub(crate) share: u32,
    /// Give each message a content type, ids, a timestamp and four headers
    #[arg(long, conflicts_with_all = ["headers", "selectors"])]
    pub properties: bool,
    #[command(flatten)]
    pub matching: Matching,
    /// Ask for confirms, with this many in flight for each producer
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=1_000_000))]
    pub confirms: Option<u64>,
    /// Acknowledge each message by itself, with this prefetch
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    pub prefetch: Option<u16>,
    /// Send persistent messages to durable queues
    #[arg(long)]
    pub persistent: bool,
    /// The queues' x-queue-type
    #[arg(long, value_name = "TYPE", value_parser = ["classic", "quorum"])]
    pub queue_type: Option<String>,
    /// Names the exchange, and the queues NAME.0, NAME.1 and so on [default: perf-PID]
    #[arg(long, default_value_t = format!("perf-{}", std::process::id()), hide_default_value = true)]
    pub name: String,
}

/// How long a queue lives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lifetime {
    /// As long as the connection that declared it.
    Connection,
    /// Until it is deleted.
    Kept,
}

impl Workload {
    /// Refuses what the protocol cannot do, so that no result claims more work than was done.
    pub fn check(&self, protocol: Protocol) -> Result<()> {
        let plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        ensure!(
            (1..=200).contains(&self.name.len()) && self.name.chars().all(plain),
            "--name takes 1 to 200 letters, digits, dots, hyphens and underscores"
        );
        let is_amqp = matches!(protocol, Protocol::Amqp | Protocol::Amqp10);
        ensure!(is_amqp || self.queue_type.is_none(), "--queue-type needs AMQP");
        let reliable = self.confirms.is_some() || self.prefetch.is_some() || self.persistent;
        ensure!(
            !reliable || is_amqp || protocol == Protocol::Text,
            "--confirms, --prefetch and --persistent need AMQP or the text protocol"
        );
        let matches_headers = self.matching.exchange_type().is_some();
        ensure!(protocol == Protocol::Amqp || !matches_headers, "--headers and --selectors need AMQP 0-9-1");
        ensure!(
            matches!(protocol, Protocol::Amqp | Protocol::Relay) || !self.properties,
            "--properties needs AMQP 0-9-1"
        );
        ensure!(!self.spread || self.patterns >= Some(self.queues), "--spread needs a pattern for each queue");
        let routed = self.queues > 1 || self.patterns.is_some();
        ensure!(protocol != Protocol::Relay || !routed, "the relay cannot route: leave out --queues and --patterns");
        Ok(())
    }

    pub fn queue(&self, index: u32) -> String {
        format!("{}.{index}", self.name)
    }

    /// As it is for one of the queues.
    pub fn for_queue(&self, share: u32) -> Self {
        Self { share, ..self.clone() }
    }

    /// The patterns that bind a queue.
    pub fn bindings(&self) -> Vec<String> {
        let (first, step) = if self.spread { (self.share, self.queues as usize) } else { (0, 1) };
        match self.patterns {
            Some(patterns) => (first..patterns).step_by(step).map(|symbol| format!("md.s{symbol}.*.trade")).collect(),
            None => self.matching.symbols().unwrap_or_else(|| vec![self.name.clone()]),
        }
    }

    /// The routing keys. Each matches exactly one pattern.
    pub fn routing_keys(&self) -> Vec<String> {
        let Some(patterns) = self.patterns else { return self.bindings() };
        (0..self.keys.unwrap_or(patterns)).map(|i| format!("md.s{}.v{}.trade", i % patterns, i / patterns)).collect()
    }
}
