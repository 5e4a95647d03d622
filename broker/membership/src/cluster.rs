//! A running member: its port, its certificates, and the thread on which it replicates.

use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use parking_lot::Mutex;
use pillarbox_cluster::{DiskJournal, Member, MemberSpecs, Origin, Settings, Setup, Term};
use pillarbox_persistence::advise_on_io;
use pillarbox_pki::TlsConfig;
use pillarbox_store::Keep;
use tokio::runtime::{Handle, Runtime};

use crate::config::{DEFAULT_RETAINED_LOG, MemberConfig};
use crate::enrolment::Enrolment;
use crate::join::Tokens;
use crate::tls::{Issuer, MemberTls};
use crate::{attachment, port};

/// This broker's part in a cluster.
pub struct Cluster {
    pub member: Member,
    pub journal: DiskJournal,
    /// The term in which it serves clients.
    pub term: Mutex<Option<Arc<Term>>>,
    pub(crate) tokens: Tokens,
    pub(crate) member_tls: Arc<MemberTls>,
    handle: Handle,
    /// Apart from the server's, so that busy clients cannot delay a heartbeat.
    runtime: Mutex<Option<Runtime>>,
}

/// What a member is started from.
pub struct Membership {
    name: String,
    known: MemberSpecs,
    origin: Origin,
    overrides: Settings,
    listen: Option<SocketAddr>,
}

impl Membership {
    /// From the config, or from what `init` or `join` recorded. With `None`, the journal is a single broker's.
    pub fn find(config: &MemberConfig) -> Result<Option<Self>> {
        let enrolment = Enrolment::read(config)?;
        let Some(cluster) = config.cluster.clone() else {
            let journal = config.data_dir.member_journal(Keep::Everything);
            if enrolment.is_none()
                && journal.is_in_cluster()
                && let Err(members) = journal.leave_cluster().map_err(advise_on_io)?
            {
                bail!(
                    "the journal belongs to a cluster of {}. Put [cluster] back; to make this a single broker, \
                     first take the others out with `pillarctl cluster remove`",
                    members.join(", ")
                );
            }
            return Ok(enrolment.map(|it| Self::of(it, Origin::Invited)));
        };
        ensure!(
            enrolment.is_none(),
            "this broker joined a cluster through pillarctl, so its config cannot have [cluster]"
        );
        let (name, known, overrides) = (cluster.name, cluster.members, cluster.settings);
        Ok(Some(Self { name, known, origin: Origin::Configured, overrides, listen: cluster.listen }))
    }

    pub(crate) fn of(Enrolment { name, members }: Enrolment, origin: Origin) -> Self {
        Self { name, known: members, origin, overrides: Settings::default(), listen: None }
    }
}

impl Cluster {
    pub fn start(config: &MemberConfig, membership: Membership) -> Result<Arc<Self>> {
        let Membership { name, known, origin, overrides, listen } = membership;
        let spec = known.get(&name).with_context(|| format!("{name} is not among the members"))?.clone();
        let issuer = if origin == Origin::Configured { Issuer::Operator } else { Issuer::Cluster };
        let member_tls = Arc::new(MemberTls::new(config, issuer, &name)?);
        let journal = config.data_dir.member_journal(if spec.witness { Keep::OnlyNotes } else { Keep::Everything });

        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(1).thread_name("replication").enable_all().build()?;
        let retention_bytes = config.cluster.as_ref().map_or(DEFAULT_RETAINED_LOG, |cluster| cluster.retained_log);
        let setup = Setup { name, known, origin, overrides, retention_bytes };
        let listener = runtime.block_on(async { port::bind(&spec.address, listen, true) })?;
        let started = Member::start(setup, journal.clone(), Arc::new(port::Dialer(member_tls.clone())));
        let member = runtime.block_on(started).map_err(advise_on_io)?;
        let (term, tokens) = Default::default();
        let (handle, runtime) = (runtime.handle().clone(), Mutex::new(Some(runtime)));
        let cluster = Arc::new(Self { member, journal, term, tokens, member_tls, handle, runtime });
        cluster.handle.spawn(port::accept(cluster.clone(), listener));
        if !spec.witness {
            attachment::watch(&cluster).context("cannot start a thread")?;
        }
        Ok(cluster)
    }

    /// Closes the port and the journal.
    pub fn stop(&self) {
        let runtime = self.runtime.lock().take();
        runtime.inspect(|runtime| runtime.block_on(self.member.stop()));
    }

    /// For connections that are made from now on.
    pub fn reconfigure(&self, tls: TlsConfig) {
        self.member_tls.config.lock().tls = tls;
    }

    pub fn is_witness(&self) -> bool {
        self.member.setup().is_witness()
    }

    pub fn is_configured(&self) -> bool {
        self.member.setup().origin == Origin::Configured
    }

    /// Whether it serves clients, in a term that has not lapsed.
    pub fn is_active(&self) -> bool {
        self.term.lock().as_ref().is_some_and(|term| term.holds())
    }

    /// Runs a command on the member's thread, and waits for it.
    pub fn ask<T, F>(&self, command: impl FnOnce(Member) -> F) -> Result<T, String>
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
    pub fn seek_term(&self, begin: impl FnOnce(Arc<Term>) + Send + 'static) {
        let member = self.member.clone();
        self.handle.spawn(async move { begin(member.lead().await) });
    }
}
