//! Federation. Each upstream keeps one link for each exchange and queue whose policy names it.

mod copies;
mod demand;
mod exchange;
mod queue;
mod trail;

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::task::Wake;
use std::time::{Duration, Instant};

use anyhow::Result;
use parking_lot::Mutex;
use pillarbox_auth::Pattern;
use pillarbox_control::api::{FEDERATION_UPSTREAM_SET, LinkEnd, LinkKind, LinkStatus};
use pillarbox_core::{Name, ParameterKey, Policy, Shard, Topology, Value};
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use self::copies::Copies;
use crate::link::registry::{Link, Registry};
use crate::link::settings::Upstream;
use crate::link::uri::Uri;
use crate::link::{FEDERATION_PREFIX, SHOVEL_PREFIX};
use crate::worker::Worker;

/// For one upstream. Each is a connection.
const MAX_LINKS: usize = 1000;

/// What the federation links of a shard have in common.
#[derive(Default)]
pub struct Federation {
    changes: Arc<Announcer>,
    /// By the exchange's id.
    copies: Mutex<HashMap<u64, Weak<Mutex<Copies>>>>,
}

#[derive(Default)]
struct Announcer(watch::Sender<()>);

impl Wake for Announcer {
    fn wake(self: Arc<Self>) {
        self.0.send_replace(());
    }
}

/// Hears of changes to definitions.
struct Changes(watch::Receiver<()>);

impl Changes {
    fn new(federation: &Federation, shard: &Shard) -> Self {
        shard.watch_definitions(federation.changes.clone().into());
        Self(federation.changes.0.subscribe())
    }

    /// First rests for a multiple of what the last look cost, so that busy definitions take little of a core.
    async fn next(&mut self, last_look: Duration) {
        tokio::time::sleep(last_look * 10).await;
        // The sender lives as long as the links.
        let _ = self.0.changed().await;
    }
}

/// An exchange or a queue. One that is made again has another id, and gets a new link.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Target {
    is_queue: bool,
    name: Name,
    id: u64,
}

/// All that one link is made from.
struct FederationLink {
    link: Link,
    federation: Arc<Federation>,
    /// The upstream's.
    key: ParameterKey,
    target: Target,
    upstream: Upstream,
    /// The target's name upstream.
    source: Name,
}

pub async fn run(worker: &Worker, registry: &Arc<Registry>, federation: &Arc<Federation>) -> Result<()> {
    let context = &worker.context;
    let mut changes = Changes::new(federation, &context.shard);
    let mut running: HashMap<Target, (Upstream, AbortOnDropHandle<_>)> = HashMap::new();
    worker.status().running = true;
    loop {
        let (began, wanted) = (Instant::now(), wanted(&context.shard.topology(), &worker.key));
        running.retain(|target, (upstream, _)| wanted.get(target) == Some(&*upstream));
        match wanted.len() {
            0..=MAX_LINKS => worker.status().problem = None,
            _ => worker.report(format!("policies ask for more than {MAX_LINKS} links, and the others are not made")),
        }
        for (target, upstream) in wanted {
            if running.len() < MAX_LINKS && !running.contains_key(&target) {
                let federated = FederationLink::new(worker, registry, federation, target.clone(), upstream.clone());
                let task = if target.is_queue {
                    context.spawn(queue::run(federated))
                } else {
                    context.spawn(exchange::run(federated))
                };
                running.insert(target, (upstream, AbortOnDropHandle::new(task)));
            }
        }
        changes.next(began.elapsed()).await;
    }
}

impl FederationLink {
    fn new(
        worker: &Worker,
        registry: &Arc<Registry>,
        federation: &Arc<Federation>,
        target: Target,
        upstream: Upstream,
    ) -> Self {
        let source = if target.is_queue { &upstream.queue } else { &upstream.exchange };
        let source = source.clone().filter(|name| !name.is_empty()).unwrap_or_else(|| target.name.clone());
        let end = |uri: &Uri, name: &str| match (uri.to_string(), Some(name.into())) {
            (uri, queue) if target.is_queue => LinkEnd { uri, queue, ..Default::default() },
            (uri, exchange) => LinkEnd { uri, exchange, ..Default::default() },
        };
        let status = LinkStatus {
            kind: if target.is_queue { LinkKind::Queue } else { LinkKind::Exchange },
            vhost: worker.key.vhost.to_string(),
            name: worker.key.name.to_string(),
            source: end(&upstream.uris[0], &source),
            destination: end(&here(&worker.key), &target.name),
            ..Default::default()
        };
        let link = Link::new(worker.context.clone(), registry.clone(), status);
        Self { link, federation: federation.clone(), key: worker.key.clone(), target, upstream, source }
    }
}

fn here(key: &ParameterKey) -> Uri {
    Uri { vhost: key.vhost.to_string(), remote: None }
}

/// The links that policies ask of one upstream.
fn wanted(topology: &Topology, key: &ParameterKey) -> HashMap<Target, Upstream> {
    let Ok(vhost) = topology.vhost(&key.vhost) else { return HashMap::new() };
    let by_policy: HashMap<_, _> =
        vhost.policies().filter_map(|policy| Some((&policy.name, settings(topology, key, policy)?))).collect();
    if by_policy.is_empty() {
        return HashMap::new();
    }
    let exchanges = vhost.exchanges().filter(|exchange| !exchange.name().is_empty() && !exchange.spec().internal);
    let exchanges = exchanges.filter_map(|exchange| {
        let upstream = by_policy.get(&exchange.policy()?.name)?.clone();
        Some((Target { is_queue: false, name: exchange.name().clone(), id: exchange.id() }, upstream))
    });
    let is_a_links = |name: &str| name.starts_with(FEDERATION_PREFIX) || name.starts_with(SHOVEL_PREFIX);
    let queues = vhost.queues().filter(|queue| queue.owner().is_none() && !is_a_links(queue.name()));
    let queues = queues.filter_map(|queue| {
        let upstream = by_policy.get(&vhost.policy_of(queue)?.name)?.clone();
        Some((Target { is_queue: true, name: queue.name().clone(), id: queue.id() }, upstream))
    });
    exchanges.chain(queues).collect()
}

/// The upstream's settings, if the policy names it.
fn settings(topology: &Topology, key: &ParameterKey, policy: &Policy) -> Option<Upstream> {
    let (value, given) = (topology.vhost_parameter(key)?, |name| policy.definition.get(name).and_then(Value::as_str));
    let set = given("federation-upstream-set");
    let matches = |pattern| Pattern::new(pattern).is_ok_and(|pattern| pattern.matches(&key.name));
    if set == Some("all")
        || given("federation-upstream") == Some(&*key.name)
        || given("federation-upstream-pattern").is_some_and(matches)
    {
        return Upstream::read(value).ok();
    }
    let set = ParameterKey { component: FEDERATION_UPSTREAM_SET.into(), name: set?.into(), ..key.clone() };
    let member = topology.vhost_parameter(&set)?.as_array()?.iter().find(|member| member["upstream"] == *key.name)?;
    Upstream::read_as_member(value, member).ok()
}
