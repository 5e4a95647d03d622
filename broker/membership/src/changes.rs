//! Founding, joining and leaving a cluster. Each is checked while the broker serves, and done once it has stopped.

use std::sync::Arc;

use anyhow::{Result, anyhow, bail, ensure};
use pillarbox_cluster::{Origin, Settings};
use pillarbox_control::api::{InitCluster, JoinCluster};
use pillarbox_pki::Certificates;
use pillarbox_store::Keep;

use crate::cluster::{Cluster, Membership};
use crate::config::{MemberConfig, check_floating};
use crate::credentials::SharedCredentials;
use crate::enrolment::{self, Enrolment, MemberCertificates};
use crate::join::apply;

/// Makes a single broker the first member. `stop` must close its journal.
pub fn found(config: &MemberConfig, request: InitCluster, stop: impl FnOnce() -> Result<()>) -> Result<Arc<Cluster>> {
    let InitCluster { place, floating_address, require_standby } = request;
    let (name, spec) = enrolment::own_spec(place, false)?;
    let enrolment = Enrolment { members: [(name.clone(), spec)].into(), name };
    floating_address.map(|it| check_floating(it, &enrolment.members)).transpose().map_err(|cause| anyhow!(cause))?;
    MemberCertificates::found(config, &enrolment.name)?;
    stop()?;
    let origin = Origin::Founder(Settings { floating_address, require_standby, ..Settings::default() });
    let cluster = Cluster::start(config, Membership::of(enrolment.clone(), origin))?;
    enrolment.write(config).inspect_err(|_| cluster.stop())?;
    Ok(cluster)
}

/// Sets a single broker's journal aside, and has it start as a member from then on.
pub fn join(
    config: &MemberConfig,
    certificates: &Certificates,
    request: JoinCluster,
    stop: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let JoinCluster { token, place, witness } = request;
    let (name, spec) = enrolment::own_spec(place, witness)?;
    let reply = apply(token.expose(), &name, &spec)?;
    stop()?;
    config.data_dir.member_journal(Keep::Everything).move_aside(None)?;
    reply.certificates.write(config)?;
    // No renewal may find the authority half replaced.
    certificates.adopt(|| reply.credentials.iter().try_for_each(|credentials| credentials.write(config)))?;
    let members = reply.members.into_iter().chain([(name.clone(), spec)]).collect();
    Enrolment { name, members }.write(config)
}

/// Has a member start as a single broker from then on. Only the last one keeps the data, and only if it `serves`.
pub fn leave(config: &MemberConfig, cluster: &Cluster, serves: bool, stop: impl FnOnce()) -> Result<()> {
    let status = cluster.status();
    let is_last = status.members.iter().all(|member| member.name == status.name) && serves;
    let is_listed = status.members.iter().any(|member| member.name == status.name);
    if let Some(active) = status.active.filter(|_| is_listed && !is_last) {
        bail!("the cluster still needs to agree: run `pillarctl cluster remove` on the active, {active}, first");
    }
    ensure!(!cluster.is_configured(), "the config names this cluster: take [cluster] out of it, and restart");
    stop();
    cluster.stop();
    if !is_last {
        cluster.journal.move_aside(None)?;
        // It must not go on as a twin of the cluster, with the same authority and administrator.
        SharedCredentials::default().write(config)?;
    }
    Enrolment::forget(config)
}
