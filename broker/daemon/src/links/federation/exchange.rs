//! A federated exchange's link: its bindings go upstream, and the messages that match them come down.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, ensure};
use parking_lot::Mutex;
use pillarbox_amqp091::client::Request;
use pillarbox_control::api::LinkState;
use pillarbox_core::{
    ARRIVAL_ARGUMENT, Envelope, Exchange, ExchangeSpec, Message, Parts, QueueSpec, Table, Topology, Value,
};

use super::copies::{Arrival, Copies};
use super::demand::demand;
use super::trail::Trail;
use super::{Changes, PREFIX, Plan, here, wanted};
use crate::links::end::{End, Outgoing, Reach, copied_keys, site};
use crate::links::pump::{Pump, Unroutable, Verdict};
use crate::links::tap::{self, CleanUp, Filter, Tap, fingerprint};

/// One connection of a link.
struct Crossing<'a> {
    plan: &'a Plan,
    copies: &'a Mutex<Copies>,
    /// The fingerprints of the two exchanges.
    own: String,
    upstream: String,
}

pub async fn run(plan: Plan) {
    let (Plan { link, key, target, upstream, .. }, node) = (&plan, &plan.link.node);
    let name = tap::name(PREFIX, &target.name, &[&site(node), &key.vhost, &target.name, &key.name]);
    let _clean_up = upstream.cleans_up.then(|| {
        let (key, exchange) = (key.clone(), target.name.clone());
        let is_wanted = Arc::new(move |topology: &Topology| {
            wanted(topology, &key).keys().any(|other| !other.is_queue && other.name == exchange)
        });
        CleanUp { node: node.clone(), uris: upstream.uris.clone(), queue: name.clone(), is_wanted }
    });
    let queue = QueueSpec { name, durable: true, arguments: upstream.queue_arguments.clone(), ..Default::default() };
    let copies = shared_copies(&plan);
    link.keep_up(upstream.longest_pause, || attempt(&plan, &queue, &copies)).await;
}

fn shared_copies(plan: &Plan) -> Arc<Mutex<Copies>> {
    let mut all = plan.link.node.links.federation.copies.lock();
    all.retain(|_, copies| copies.strong_count() > 0);
    let copies = all.get(&plan.target.id).and_then(std::sync::Weak::upgrade).unwrap_or_default();
    all.insert(plan.target.id, Arc::downgrade(&copies));
    copies.lock().expected |= plan.upstream.max_hops > 1;
    copies
}

async fn attempt(plan: &Plan, queue: &QueueSpec, copies: &Mutex<Copies>) -> Result<()> {
    let Plan { link, key, target, upstream, source: name } = plan;
    let spec = current(plan)?.spec().clone();
    let kind = spec.routing_type();
    ensure!(
        !matches!(kind, "x-consistent-hash" | "x-random"),
        "the bindings of an {kind} exchange share its messages out, so they cannot stretch: federate its queues"
    );
    let source = End::open(link, &upstream.uris, |status| &mut status.source).await?;
    let destination = End::open(link, &[here(key)], |status| &mut status.destination).await?;
    let crossing = Crossing {
        plan,
        copies,
        own: fingerprint(&[&destination.site, &key.vhost, &target.name]),
        upstream: fingerprint(&[&source.site, &source.vhost, name]),
    };
    ensure!(
        crossing.own != crossing.upstream,
        "the upstream is this very exchange, or a broker restored from its backup"
    );

    let requests = &source.requests;
    if !requests.has_exchange(name).await? {
        requests.ask(Request::DeclareExchange(ExchangeSpec { name: name.clone(), auto_delete: false, ..spec })).await?;
    }
    let selector = Trail::selector(&crossing.upstream, &crossing.own, upstream.max_hops);
    let tap =
        Tap::open(requests, name, queue.clone(), Table::from_iter([("x-selector", Value::text(&*selector))])).await?;
    let arguments = Table::from_iter([(ARRIVAL_ARGUMENT, Value::Bool(true))]);
    requests.ask(Request::Consume { queue: queue.name.clone(), prefetch: upstream.prefetch, arguments }).await?;

    // What no binding here matches was not asked for, or is no longer wanted.
    let mut pump = Pump::new(link, source, destination, Unroutable::Drop);
    let pumping = async {
        loop {
            pump.step(|message| crossing.judge(&message)).await?;
            pump.acknowledge();
        }
    };
    tokio::select! {
        failure = pumping => failure,
        failure = crossing.stretch_bindings(&tap) => failure,
    }
}

fn current(plan: &Plan) -> Result<Arc<Exchange>> {
    Ok(plan.link.node.shard.topology().vhost(&plan.key.vhost)?.exchange(&plan.target.name)?.clone())
}

impl Crossing<'_> {
    async fn stretch_bindings(&self, tap: &Tap) -> Result<()> {
        let link = &self.plan.link;
        let (mut changes, mut exchange) = (Changes::new(&link.node), current(self.plan)?);
        let mut bound = self.demand(&exchange);
        tap.start_with(bound.iter()).await?;
        link.status().bindings = bound.len() as u64;
        link.set_state(LinkState::Running, None);
        let (mut last_look, mut renewed) = (Default::default(), tokio::time::Instant::now());
        loop {
            let renewal = renewed + tap::renewal_period(bound.len());
            let _ = tokio::time::timeout_at(renewal, changes.next(std::mem::take(&mut last_look))).await;
            if tokio::time::Instant::now() >= renewal {
                tap.change(bound.iter().collect(), Vec::new()).await?;
                renewed = tokio::time::Instant::now();
            }
            let (began, newer) = (Instant::now(), current(self.plan)?);
            if !Arc::ptr_eq(&newer, &exchange) {
                let wanted = self.demand(&newer);
                let (added, removed) = (wanted.difference(&bound).collect(), bound.difference(&wanted).collect());
                last_look = began.elapsed();
                tap.change(added, removed).await?;
                (exchange, bound) = (newer, wanted);
                link.status().bindings = bound.len() as u64;
            }
        }
    }

    fn demand(&self, exchange: &Exchange) -> HashSet<Filter> {
        let bindings = exchange.bindings().map(|binding| (&binding.key, &binding.arguments));
        demand(bindings, (&self.own, &self.upstream), self.plan.upstream.max_hops)
    }

    fn judge(&self, message: &Message) -> Verdict {
        let (Plan { link, target, upstream, .. }, shard) = (self.plan, &self.plan.link.node.shard);
        let mut properties = shard.properties(message);
        let headers = properties.headers.get_or_insert_default();
        let trail = Trail::take(headers, message, &self.upstream);
        if !trail.may_go_to(&self.own, upstream.max_hops) {
            return Verdict::Skip;
        }
        let reach = match self.note(&trail) {
            Arrival::New => Reach::Bindings,
            Arrival::Shorter => Reach::Downstream,
            Arrival::Copy => return Verdict::Skip,
        };
        trail.put(headers, &self.own);
        let extra_keys = copied_keys(headers);
        properties.user_id.take_if(|_| !upstream.trusts_user_id);
        let envelope = Envelope { received: link.node.clock.now(), dead_lettered: false, ..message.envelope() };
        let parts = Parts { exchange: target.name.as_bytes(), extra_keys: &extra_keys, ..message.parts() };
        Verdict::Forward(Outgoing { message: shard.compose(envelope, parts, &properties), reach })
    }

    fn note(&self, trail: &Trail) -> Arrival {
        let mut copies = self.copies.lock();
        let Some(id) = trail.id.filter(|_| copies.expected) else { return Arrival::New };
        let path = BuildHasherDefault::<DefaultHasher>::new().hash_one((&trail.path, &self.plan.key.name));
        copies.note(id, path as u32, trail.hops as u8)
    }
}
