//! Push subscriptions: each posts the messages of one queue to a URL.

mod hosts;
mod target;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use pillarbox_control::api::{PUSH, PushSettings};
use pillarbox_core::{ConsumerOptions, DeliveryTag, Outcome, ParameterKey};
use pillarbox_http::push::Post;
use serde::Deserialize;
use serde_json::Value as Json;
use tokio::task::JoinSet;

pub use self::hosts::PushHosts;
use self::target::Target;
use crate::dial::Url;
use crate::local::{Event, LocalClient, Received};
use crate::node::Node;
use crate::workers::{Component, Job};

pub const COMPONENT: Component = Component {
    name: PUSH,
    known_to_rabbitmq: false,
    check: |value| read(value).map(drop),
    check_here,
    complete: |_, _| (),
    without_secrets,
    run: |job| Box::pin(run(job)),
};

const DAY_MS: u64 = 86_400_000;

/// A parameter's value, checked.
fn read(value: &Json) -> Result<(PushSettings, Url), String> {
    let settings = PushSettings::deserialize(value).map_err(|error| error.to_string())?;
    let url: Url = settings.url.expose().parse()?;
    if !matches!(&*url.scheme, "http" | "https") {
        return Err("the URL must start with http:// or https://".into());
    }
    let is_printable = |text: &str| text.len() <= 8192 && text.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    if settings.authorization.as_ref().is_some_and(|value| !is_printable(value.expose())) {
        return Err("the authorization must be at most 8192 printable ASCII characters".into());
    }
    let ranges = [
        ("the queue's name's length", settings.queue.len() as u64, 1, 255),
        ("concurrency", settings.concurrency.into(), 1, 256),
        ("attempts", settings.attempts.into(), 1, 1_000_000),
        ("timeout_ms", settings.timeout_ms, 1, 600_000),
        ("backoff_ms", settings.backoff_ms, 1, DAY_MS),
        ("max_backoff_ms", settings.max_backoff_ms, settings.backoff_ms, DAY_MS),
    ];
    match ranges.into_iter().find(|(_, value, least, most)| value < least || value > most) {
        Some((name, _, least, most)) => Err(format!("{name} must be from {least} to {most}")),
        None => Ok((settings, url)),
    }
}

fn check_here(node: &Node, key: &ParameterKey, value: &Json) -> Result<(), String> {
    let (settings, url) = read(value)?;
    node.config.http.push_hosts.check(&url)?;
    let topology = node.shard.topology();
    topology.vhost(&key.vhost).and_then(|vhost| vhost.queue(&settings.queue)).map(drop).map_err(|error| error.text)
}

fn without_secrets(value: &Json) -> Json {
    let Ok((settings, url)) = read(value) else { return Json::Null };
    let authorization = settings.authorization.as_ref().map(|_| "(set)".into());
    serde_json::to_value(PushSettings { url: url.to_string().into(), authorization, ..settings }).unwrap_or_default()
}

struct Pusher {
    job: Job,
    settings: PushSettings,
    target: Target,
}

async fn run(job: Job) -> Result<()> {
    let (settings, url) = read(&job.value).map_err(|cause| anyhow!(cause))?;
    let target = Target::new(url, &job.node.config.http)?;
    let mut client = LocalClient::open(&job.node, &job.key.vhost, "push")?;
    let (tag, prefetch) = (job.key.name.as_bytes().into(), settings.concurrency);
    client.subscribe(&settings.queue, ConsumerOptions { tag, acknowledges: true, prefetch, ..Default::default() })?;
    (job.status().running, job.status().problem) = (true, None);
    let (pusher, mut posts) = (Arc::new(Pusher { job, settings, target }), JoinSet::new());
    loop {
        tokio::select! {
            event = client.next() => match event? {
                Event::Message(received) => _ = posts.spawn(pusher.clone().push(received)),
                Event::Ended => bail!("queue '{}' was deleted", pusher.settings.queue),
            },
            Some(done) = posts.join_next() => {
                let (tag, outcome) = done?;
                drop(client.settle(&[tag], outcome)?);
            }
        }
    }
}

impl Pusher {
    /// Tries until the server takes the message, or it may be given up.
    async fn push(self: Arc<Self>, received: Received) -> (DeliveryTag, Outcome) {
        let mut attempt = 1u32;
        loop {
            let Err((problem, asked_pause)) = self.attempt(&received, attempt).await else {
                let mut status = self.job.status();
                (status.delivered, status.problem) = (status.delivered + 1, None);
                return (received.tag, Outcome::Acknowledged);
            };
            self.job.status().failures += 1;
            self.job.report(format!("{}: {problem}", self.target.url));
            if attempt >= self.settings.attempts && (self.settings.discard || self.can_dead_letter(&received)) {
                self.job.status().given_up += 1;
                return (received.tag, Outcome::Rejected);
            }
            tokio::time::sleep(pause(&self.settings, attempt, asked_pause, rand::random())).await;
            attempt = attempt.saturating_add(1);
        }
    }

    /// An error gives the cause, and how long the server asked to be left alone.
    async fn attempt(&self, received: &Received, attempt: u32) -> Result<(), (String, Option<Duration>)> {
        let Received { message, redelivered, .. } = received;
        let post = Post {
            host: &self.target.url.authority(),
            path: &self.target.url.path,
            authorization: self.settings.authorization.as_ref().map(|value| value.expose()),
            queue: &self.settings.queue,
            message,
            properties: &self.job.node.shard.properties(message),
            redelivered: *redelivered,
            attempt,
        };
        let answer =
            self.target.post(&post.head(), message.body(), Duration::from_millis(self.settings.timeout_ms)).await;
        let answer = answer.map_err(|error| (format!("{error:#}"), None))?;
        match answer.status {
            200..300 => Ok(()),
            status @ 300..400 => Err((format!("the answer was {status}, and redirects are not followed"), None)),
            status => Err((format!("the answer was {status}"), answer.retry_after)),
        }
    }

    fn can_dead_letter(&self, received: &Received) -> bool {
        self.job.node.shard.can_dead_letter(&self.job.key.vhost, &self.settings.queue, &received.message)
    }
}

/// Doubles with each attempt. `chance`, from 0 to 1, takes up to a quarter off, so that retries spread out.
fn pause(settings: &PushSettings, attempt: u32, asked: Option<Duration>, chance: f64) -> Duration {
    let doubled = settings.backoff_ms.saturating_mul(1 << (attempt - 1).min(32)).min(settings.max_backoff_ms);
    let own = Duration::from_millis(doubled).mul_f64(1.0 - chance / 4.0);
    own.max(asked.unwrap_or_default()).min(Duration::from_millis(settings.max_backoff_ms))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn pauses_double_up_to_the_limit_whatever_the_server_asks() {
        let (settings, _) = read(&json!({"queue": "q", "url": "http://a", "max_backoff_ms": 5000})).unwrap();
        let seconds = [1, 2, 3, 4, u32::MAX].map(|attempt| pause(&settings, attempt, None, 0.0).as_secs());
        assert_eq!(seconds, [1, 2, 4, 5, 5]);
        assert_eq!(pause(&settings, 3, None, 1.0).as_secs(), 3);
        assert_eq!(
            [3, u64::MAX].map(|asked| pause(&settings, 1, Some(Duration::from_secs(asked)), 0.0).as_secs()),
            [3, 5]
        );
    }
}
