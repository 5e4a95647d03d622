//! Starting and stopping the node as the broker's place changes: single, standby or active.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use pillarbox_cluster::{Origin, Settings, Term};
use pillarbox_control::api::{InitCluster, JoinCluster};
use pillarbox_pki::name_floating_address;
use pillarbox_store::{Changes, Keep};
use tracing::{info, warn};

use crate::cluster::credentials::{self, Credentials};
use crate::cluster::settled::{self, Papers, Settled};
use crate::cluster::{self, Group, Membership, join};
use crate::config::check_floating;
use crate::definitions::DefinitionsFile;
use crate::node::Node;
use crate::process::Process;
use crate::running::{FirstUser, Plan, Running};
use crate::storage::Stores;

/// How soon an active notices that its term has ended.
const WATCH_PERIOD: Duration = Duration::from_millis(20);
const SHARING_PERIOD: Duration = Duration::from_millis(250);
/// Standbys are told of this many clients, the newest first.
const MAX_SHARED_CLIENTS: usize = 10_000;
/// Clients get no longer than this to answer the goodbye, since the next active waits.
const HASTY_GOODBYE: Duration = Duration::from_millis(200);
const MOVE_ON: &str = "this broker is no longer the active one";

pub(crate) type Answer<T> = Sender<Result<T>>;

pub(crate) enum Order {
    Stop,
    Lead(Arc<Term>),
    Init(InitCluster, Answer<()>),
    Join(JoinCluster, Answer<()>),
    Leave(Answer<()>),
    SwitchOver(Option<String>, Answer<String>),
}

pub(crate) struct Duty {
    process: Arc<Process>,
    definitions: Option<DefinitionsFile>,
    first_user: FirstUser,
    running: Option<Running>,
    /// As the journal has them.
    credentials: Option<Credentials>,
    next_sharing: Instant,
}

impl Duty {
    /// Returns once a single broker serves, or a member has opened its journal.
    pub fn begin(process: Arc<Process>, definitions: Option<DefinitionsFile>, first_user: FirstUser) -> Result<Self> {
        let (running, credentials, next_sharing) = (None, None, Instant::now());
        let mut duty = Self { process, definitions, first_user, running, credentials, next_sharing };
        duty.take_up()?;
        Ok(duty)
    }

    /// Works until it is told to stop, or cannot go on. Then [`Self::end`] is due.
    pub fn run(&mut self, orders: &Receiver<Order>) -> Result<()> {
        loop {
            let group = self.process.group();
            let period = if group.is_some() && self.running.is_some() { WATCH_PERIOD } else { Duration::MAX };
            match orders.recv_timeout(period) {
                Ok(Order::Stop) | Err(RecvTimeoutError::Disconnected) => return Ok(()),
                Ok(Order::Lead(term)) => self.lead(term)?,
                Ok(Order::Init(request, answer)) => self.change(&answer, |duty| duty.init(request))?,
                Ok(Order::Join(request, answer)) => self.change(&answer, |duty| duty.join(request))?,
                Ok(Order::Leave(answer)) => self.change(&answer, Self::leave)?,
                Ok(Order::SwitchOver(to, answer)) => _ = answer.send(self.switch_over(to.as_deref())),
                Err(RecvTimeoutError::Timeout) => group.iter().try_for_each(|group| self.watch(group))?,
            }
        }
    }

    /// An active first gives the lead to a standby, if one is in step.
    pub fn end(&mut self) -> Result<()> {
        let Some(group) = self.process.group() else { return self.stop_single(pillarbox_net::SHUTDOWN_REASON) };
        let heir = group.member.heir(None);
        self.stop_serving(&group, pillarbox_net::SHUTDOWN_REASON);
        if let Ok(heir) = heir {
            hand_over(&group, heir).err().inspect(|error| warn!("the group must elect an active: {error}"));
        }
        group.stop();
        self.process.set_group(None);
        Ok(())
    }

    /// Becomes what the config and the data directory say.
    fn take_up(&mut self) -> Result<()> {
        let config = &self.process.config;
        if let Some(membership) = Membership::find(config)? {
            return self.enter(Group::start(config, membership)?);
        }
        let journal = cluster::journal(config, Keep::Everything);
        if journal.is_in_cluster()
            && let Err(members) = journal.leave_cluster().map_err(crate::storage::advise_on_io)?
        {
            bail!(
                "the journal belongs to a group of {}. Put [cluster] back; to make this a single broker, \
                 first take the others out with `pillarctl cluster remove`",
                members.join(", ")
            );
        }
        name_floating_address(&config.tls, &config.tls_dir(), None)?;
        let (stores, recovered) = Stores::open(config)?;
        self.start(stores, recovered)
    }

    fn start(&mut self, stores: Stores, recovered: pillarbox_store::Recovered) -> Result<()> {
        let (group, file) = (self.process.group(), self.definitions.as_ref());
        let member = group.as_ref().map(|group| group.member.setup().name.as_str());
        let plan = Plan { config: &self.process.config, file, definitions: None, member, first_user: self.first_user };
        let running = Running::start(&plan, stores, recovered)?;
        mimalloc::collect(true);
        self.process.set_running(Some(self.running.insert(running)));
        Ok(())
    }

    fn stop_single(&mut self, reason: &str) -> Result<()> {
        let stopped = self.running.take().map_or(Ok(()), |running| running.stop(reason));
        self.process.set_running(None);
        stopped
    }

    fn enter(&mut self, group: Arc<Group>) -> Result<()> {
        self.process.set_group(Some(group.clone()));
        group.standby_node(&self.process.config, true)?;
        self.stand_by(&group);
        Ok(())
    }

    fn stand_by(&self, group: &Group) {
        let orders = self.process.orders.clone();
        group.seek_term(move |term| _ = orders.send(Order::Lead(term)));
    }

    fn lead(&mut self, term: Arc<Term>) -> Result<()> {
        let Some(group) = self.process.group().filter(|_| self.running.is_none()) else {
            term.proposals.end("it was for a group that this broker has left");
            return Ok(());
        };
        let paused = group.standby.pause();
        let started = Stores::for_term(&self.process.config, &group, term.clone());
        let started = started.and_then(|(stores, recovered, credentials)| {
            let config = self.process.config.latest();
            credentials.iter().try_for_each(|credentials| credentials.write(&config))?;
            name_floating_address(&config.tls, &config.tls_dir(), group.member.view().settings.floating_address)?;
            self.credentials = credentials;
            self.start(stores, recovered)
        });
        drop(paused);
        match (started, term.proposals.check_running()) {
            (Ok(()), _) => {
                info!("this member now serves clients");
                (*group.term.lock(), self.next_sharing) = (Some(term.clone()), Instant::now());
                term.begin_serving();
            }
            // Such as a port that is taken. Leaving lets another member serve.
            (Err(error), Ok(())) if group.journal.replica().is_ok_and(|it| !it.pressure().failed) => return Err(error),
            (Err(error), _) => {
                info!("this member lost the lead before it could serve: {error:#}");
                term.proposals.end(MOVE_ON);
                self.stand_by(&group);
            }
        }
        Ok(())
    }

    fn watch(&mut self, group: &Group) -> Result<()> {
        let (Some(node), Some(term)) = (self.process.node(), group.term.lock().clone()) else { return Ok(()) };
        term.end_if_abandoned();
        if let Err(ended) = term.proposals.check_running() {
            warn!("this member stops serving clients: {}", ended.0);
            self.stop_serving(group, MOVE_ON);
            self.stand_by(group);
        } else if node.stores.spill.pressure().failed {
            bail!("the scratch store has failed, so this member leaves the lead to another");
        } else if Instant::now() >= self.next_sharing
            && let Err(error) = self.share(group, &node)
        {
            warn!("the standbys may lack a certificate: {error:#}");
            self.next_sharing += 100 * SHARING_PERIOD;
        }
        Ok(())
    }

    /// Passes on what a standby needs from outside the broker's model.
    fn share(&mut self, group: &Group, node: &Node) -> Result<()> {
        let floating_address = group.member.view().settings.floating_address;
        let connections = floating_address.map(|_| node.shard.connections()).unwrap_or_default();
        let clients = connections.iter().rev().take(MAX_SHARED_CLIENTS).map(|it| (it.peer.address, it.endpoint.port));
        group.member.share_clients(clients.collect());
        self.next_sharing = Instant::now() + SHARING_PERIOD * (1 + (connections.len() / 2000).min(20) as u32);

        let config = node.config.latest();
        if name_floating_address(&config.tls, &config.tls_dir(), floating_address)? {
            node.certificates.reload()?;
        }
        let current = Some(Credentials::read(&config)?);
        if current != self.credentials {
            let mut changes = Changes::default();
            changes.put(credentials::KEY, &serde_json::to_vec(&current)?);
            node.stores.journal.append(&mut changes);
            self.credentials = current;
        }
        Ok(())
    }

    fn stop_serving(&mut self, group: &Group, reason: &str) {
        // First, so that the floating address is given up before another member takes it.
        *group.term.lock() = None;
        if let Some(Err(error)) = self.running.take().map(|running| running.stop_within(reason, HASTY_GOODBYE)) {
            warn!("the node did not stop in order: {error:#}");
        }
        self.process.set_running(None);
        mimalloc::collect(true);
    }

    fn switch_over(&mut self, to: Option<&str>) -> Result<String> {
        let group = self.process.group().context("this broker is in no group")?;
        let heir = group.member.heir(to).map_err(|cause| anyhow!(cause))?;
        ensure!(self.running.is_some(), "this member is still starting to serve");
        self.stop_serving(&group, MOVE_ON);
        let handed_over = hand_over(&group, heir);
        self.stand_by(&group);
        handed_over
    }

    /// A change that fails halfway leaves the broker as the next start would find it.
    fn change(&mut self, answer: &Answer<()>, change: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let changed = change(self);
        let resumed = if self.running.is_none() && self.process.group().is_none() { self.take_up() } else { Ok(()) };
        let _ = answer.send(changed.and(resumed.as_ref().map(drop).map_err(|error| anyhow!("{error:#}"))));
        resumed
    }

    fn init(&mut self, InitCluster { place, floating_address, require_standby }: InitCluster) -> Result<()> {
        ensure!(self.process.group().is_none(), "this broker is in a group already");
        let (process, (name, seat)) = (self.process.clone(), settled::take_place(place, false)?);
        let settled = Settled { members: [(name.clone(), seat)].into(), name };
        floating_address.map(|it| check_floating(it, &settled.members)).transpose().map_err(|cause| anyhow!(cause))?;
        Papers::found(&process.config, &settled.name)?;
        self.stop_single("the broker is becoming a member of a group")?;
        let origin = Origin::Founder(Settings { floating_address, require_standby });
        let group = Group::start(&process.config, Membership::of(settled.clone(), origin))?;
        settled.write(&process.config).inspect_err(|_| group.stop())?;
        self.enter(group)
    }

    fn join(&mut self, JoinCluster { token, place, witness }: JoinCluster) -> Result<()> {
        ensure!(self.process.group().is_none(), "this broker is in a group already");
        let (config, (name, seat)) = (self.process.config.latest(), settled::take_place(place, witness)?);
        let welcome = join::apply(token.expose(), &name, &seat)?;
        self.stop_single("the broker is joining a group")?;
        cluster::journal(&config, Keep::Everything).move_aside(None)?;
        welcome.papers.write(&config)?;
        welcome.credentials.iter().try_for_each(|credentials| credentials.write(&config))?;
        let members = welcome.members.into_iter().chain([(name.clone(), seat)]).collect();
        Settled { name, members }.write(&config)
    }

    fn leave(&mut self) -> Result<()> {
        let group = self.process.group().context("this broker is in no group")?;
        let status = group.status();
        let is_last = status.members.iter().all(|member| member.name == status.name) && self.running.is_some();
        let is_listed = status.members.iter().any(|member| member.name == status.name);
        if let Some(active) = status.active.filter(|_| is_listed && !is_last) {
            bail!("the group still needs to agree: run `pillarctl cluster remove` on the active, {active}, first");
        }
        ensure!(!group.is_configured(), "the config names this group: take [cluster] out of it, and restart");
        self.stop_serving(&group, "the broker is leaving its group");
        group.stop();
        self.process.set_group(None);
        if !is_last {
            group.journal.move_aside(None)?;
            // It must not go on as a twin of the group, with the same authority and administrator.
            Credentials::default().write(&self.process.config)?;
        }
        Settled::forget(&self.process.config)
    }
}

fn hand_over(group: &Group, heir: String) -> Result<String> {
    info!("giving the lead to member {heir}");
    group.ask(async move |member| member.hand_over(&heir).await.map(|()| heir)).map_err(|cause| anyhow!(cause))
}
