//! The daemon's side of a group: its port, its certificates, and the thread on which the member runs.

pub mod address;
pub(crate) mod credentials;
pub(crate) mod join;
mod port;
pub(crate) mod settled;
pub(crate) mod standby;
pub(crate) mod status;
pub(crate) mod tls;

use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use pillarbox_cluster::{DiskJournal, Member, MemberSpecs, Origin, Settings, Setup, Term};
use pillarbox_store::Keep;
use tokio::runtime::{Handle, Runtime};

pub(crate) use self::port::check_free;
use self::settled::Settled;
use self::tls::{Keys, Source};
use crate::config::{Config, DEFAULT_RETAINED_LOG, JOURNAL_DIR};
use crate::storage;

/// This broker's part in a group.
pub struct Group {
    pub member: Member,
    pub journal: DiskJournal,
    /// The term of the node that is running.
    pub(crate) term: Mutex<Option<Arc<Term>>>,
    pub(crate) standby: standby::Standby,
    tokens: join::Tokens,
    keys: Arc<Keys>,
    handle: Handle,
    /// Apart from the node's, so that busy clients cannot delay a heartbeat.
    runtime: Mutex<Option<Runtime>>,
}

/// What a member is started from.
pub(crate) struct Membership {
    name: String,
    known: MemberSpecs,
    origin: Origin,
    overrides: Settings,
    listen: Option<SocketAddr>,
}

impl Membership {
    /// From the config, or from what `init` or `join` settled. `None` for a single broker.
    pub fn find(config: &Config) -> Result<Option<Self>> {
        let settled = Settled::read(config)?;
        let Some(cluster) = config.cluster.clone() else { return Ok(settled.map(|it| Self::of(it, Origin::Invited))) };
        ensure!(settled.is_none(), "this broker joined a group through pillarctl, so its config cannot have [cluster]");
        let (name, known, overrides) = (cluster.name, cluster.members, cluster.settings);
        Ok(Some(Self { name, known, origin: Origin::Configured, overrides, listen: cluster.listen }))
    }

    pub fn of(Settled { name, members }: Settled, origin: Origin) -> Self {
        Self { name, known: members, origin, overrides: Settings::default(), listen: None }
    }
}

/// Reads the certificates of a config that names a group.
pub(crate) fn check(config: &Config) -> Result<()> {
    config.cluster.iter().try_for_each(|cluster| Keys::new(config, Source::Config, &cluster.name).map(drop))
}

pub(crate) fn journal(config: &Config, keep: Keep) -> DiskJournal {
    DiskJournal::new(config.data_dir.join(JOURNAL_DIR), storage::options(config), keep)
}

impl Group {
    pub(crate) fn start(config: &Config, membership: Membership) -> Result<Arc<Self>> {
        let Membership { name, known, origin, overrides, listen } = membership;
        let seat = known.get(&name).with_context(|| format!("{name} is not among the members"))?.clone();
        let source = if origin == Origin::Configured { Source::Config } else { Source::Settled };
        let keys = Arc::new(Keys::new(config, source, &name)?);
        let journal = journal(config, if seat.witness { Keep::OnlyNotes } else { Keep::Everything });

        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(1).thread_name("replication").enable_all().build()?;
        let retention_bytes = config.cluster.as_ref().map_or(DEFAULT_RETAINED_LOG, |cluster| cluster.retained_log);
        let setup = Setup { name, known, origin, overrides, retention_bytes };
        let listener = runtime.block_on(async { port::bind(&seat.address, listen, true) })?;
        let started = Member::start(setup, Arc::new(journal.clone()), Arc::new(port::Dialer(keys.clone())));
        let member = runtime.block_on(started).map_err(storage::advise_on_io)?;
        let (term, standby, tokens) = Default::default();
        let (handle, runtime) = (runtime.handle().clone(), Mutex::new(Some(runtime)));
        let group = Arc::new(Self { member, journal, term, standby, tokens, keys, handle, runtime });
        group.handle.spawn(port::accept(group.clone(), listener));
        Ok(group)
    }

    /// Closes the port and the journal.
    pub(crate) fn stop(&self) {
        let runtime = self.runtime.lock().take();
        runtime.inspect(|runtime| runtime.block_on(self.member.stop()));
    }

    pub(crate) fn is_witness(&self) -> bool {
        let setup = self.member.setup();
        setup.known.get(&setup.name).is_some_and(|seat| seat.witness)
    }

    pub(crate) fn is_configured(&self) -> bool {
        self.member.setup().origin == Origin::Configured
    }

    /// Whether a node is running, in a term that has not lapsed.
    pub(crate) fn is_active(&self) -> bool {
        self.term.lock().as_ref().is_some_and(|term| term.holds())
    }

    /// Runs a command on the member's thread, and waits for it.
    pub(crate) fn ask<T, F>(&self, command: impl FnOnce(Member) -> F) -> Result<T, String>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, String>> + Send + 'static,
    {
        let (answer, answered) = std::sync::mpsc::channel();
        let command = command(self.member.clone());
        self.handle.spawn(async move { _ = answer.send(command.await) });
        answered.recv().unwrap_or_else(|_| Err("replication has stopped".into()))
    }

    /// Calls `begin` once this member may serve.
    pub(crate) fn seek_term(&self, begin: impl FnOnce(Arc<Term>) + Send + 'static) {
        let member = self.member.clone();
        self.handle.spawn(async move { begin(member.lead().await) });
    }
}
