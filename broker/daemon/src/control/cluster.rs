//! The group: forming it, looking at it, and changing it.

use std::sync::{Arc, mpsc};

use pillarbox_cluster::SetAside;
use pillarbox_control::api::*;
use pillarbox_control::{Caller, Failure, FailureKind};

use super::{Reply, Routes, Session, audit, invalid};
use crate::cluster::{Group, join};
use crate::config::check_floating;
use crate::duty::{Answer, Order};

pub fn routes(routes: Routes) -> Routes {
    routes
        .on(|session, _, GetCluster {}| Ok(session.process.group().map(|group| group.status())))
        .on(floating_address)
        .on(|session, caller, request: InitCluster| {
            order(session, |answer| Order::Init(request, answer)).inspect(|()| audit(caller, "founded a group"))
        })
        .on(|session, caller, request: JoinCluster| {
            order(session, |answer| Order::Join(request, answer)).inspect(|()| audit(caller, "joined a group"))
        })
        .on(|session, caller, LeaveCluster {}| {
            order(session, Order::Leave).inspect(|()| audit(caller, "left the group"))
        })
        .on(|session, caller, SwitchOver { to }| {
            let heir = order(session, |answer| Order::SwitchOver(to, answer));
            heir.inspect(|heir| audit(caller, format_args!("switched over to member {heir}")))
        })
        .on(invite)
        .on(remove)
        .on(promote)
        .on(change)
        .on(|session, caller, DiscardSetAside {}| {
            let journal = set_aside(session)?;
            journal.delete().map_err(|error| refused(format!("cannot delete {}: {error}", journal.dir.display())))?;
            audit(caller, format_args!("deleted {}", journal.dir.display()));
            Ok(())
        })
}

/// Why a member that does not serve cannot answer.
pub fn not_active(group: &Group) -> Failure {
    let ClusterStatus { role, active, .. } = group.status();
    let cure = active.map_or("the group has no active".into(), |active| format!("ask the active, {active}"));
    Failure::new(FailureKind::Unavailable, format!("this member's role is {}: {cure}", role.name()))
}

/// The oldest journal that this member has had to set aside.
pub fn set_aside(session: &Session) -> Reply<SetAside> {
    let oldest = group(session)?.journal.journals_set_aside().into_iter().next();
    oldest.ok_or_else(|| Failure::new(FailureKind::NotFound, "this member has set no journal aside"))
}

fn floating_address(session: &Session, _: &Caller, request: GetFloatingAddress) -> Reply<Option<FloatingAddress>> {
    Ok(session.process.group().and_then(|group| {
        let former_clients = if request.with_former_clients { group.member.former_clients() } else { Vec::new() };
        Some(FloatingAddress {
            address: group.member.view().settings.floating_address?,
            hold: group.is_active(),
            former_clients,
        })
    }))
}

fn invite(session: &Session, caller: &Caller, _: InviteMember) -> Reply<Invitation> {
    let group = group(session)?;
    if group.is_configured() {
        return Err(refused("the config names this group's members: add the new one there"));
    }
    if !group.is_active() {
        return Err(not_active(&group));
    }
    audit(caller, "made a token for a new member");
    Ok(join::invite(&group))
}

fn remove(session: &Session, caller: &Caller, RemoveMember { name }: RemoveMember) -> Reply<()> {
    let removed = group(session)?.ask(async move |member| member.remove(&name).await.map(|()| name));
    removed.map(|name| audit(caller, format_args!("removed member {name}"))).map_err(refused)
}

fn promote(session: &Session, caller: &Caller, _: ForcePromotion) -> Reply<()> {
    group(session)?.ask(async |member| member.force_promotion().await).map_err(refused)?;
    audit(caller, "promoted this member by force");
    Ok(())
}

fn change(session: &Session, caller: &Caller, change: ChangeCluster) -> Reply<()> {
    let group = group(session)?;
    if group.is_configured() {
        return Err(refused("the config holds this group's settings: change [cluster] on each member"));
    }
    let what = match change {
        ChangeCluster::FloatingAddress(None) => "took away the floating address".into(),
        ChangeCluster::FloatingAddress(Some(address)) => {
            let seats = group.member.view().report.members.into_iter().map(|member| (member.name, member.spec));
            format!("set the floating address to {}", check_floating(address, &seats.collect()).map_err(invalid)?)
        }
        ChangeCluster::RequireStandby(required) => format!("set require-standby to {required}"),
    };
    let edit = move |settings: &mut pillarbox_cluster::Settings| match change {
        ChangeCluster::FloatingAddress(address) => settings.floating_address = address,
        ChangeCluster::RequireStandby(required) => settings.require_standby = required,
    };
    group.ask(async move |member| member.change_settings(edit).await).map_err(refused)?;
    audit(caller, what);
    Ok(())
}

fn group(session: &Session) -> Reply<Arc<Group>> {
    session.process.group().ok_or_else(|| refused("this broker is in no group"))
}

fn order<T>(session: &Session, order: impl FnOnce(Answer<T>) -> Order) -> Reply<T> {
    let (answer, answered) = mpsc::channel();
    let answered = session.process.orders.send(order(answer)).ok().and_then(|()| answered.recv().ok());
    let outcome = answered.ok_or_else(|| Failure::new(FailureKind::Unavailable, "the broker is stopping"))?;
    outcome.map_err(|error| refused(format!("{error:#}")))
}

fn refused(cause: impl Into<String>) -> Failure {
    Failure::new(FailureKind::Conflict, cause)
}
