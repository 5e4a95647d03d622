//! The group: forming it, looking at it, and changing it.

use std::sync::{Arc, mpsc};

use pillarbox_cluster::SetAside;
use pillarbox_control::api::*;
use pillarbox_control::{Failure, FailureKind};
use pillarbox_membership::{Cluster as Group, check_floating};

use super::{Context, Reply, Routes, invalid};
use crate::role::{Answer, Order};

pub fn routes(routes: Routes) -> Routes {
    routes
        .on(|cx, GetCluster {}| Ok(cx.process.group().map(|group| group.status())))
        .on(floating_address)
        .on(|cx, request: InitCluster| {
            order(cx, |answer| Order::Init(request, answer)).inspect(|()| cx.audit("founded a group"))
        })
        .on(|cx, request: JoinCluster| {
            order(cx, |answer| Order::Join(request, answer)).inspect(|()| cx.audit("joined a group"))
        })
        .on(|cx, LeaveCluster {}| order(cx, Order::Leave).inspect(|()| cx.audit("left the group")))
        .on(|cx, SwitchOver { to }| {
            let heir = order(cx, |answer| Order::SwitchOver(to, answer));
            heir.inspect(|heir| cx.audit(format_args!("switched over to member {heir}")))
        })
        .on(invite)
        .on(remove)
        .on(promote)
        .on(change)
        .on(|cx, DiscardSetAside {}| {
            let journal = set_aside(cx)?;
            journal.delete().map_err(|error| refused(format!("cannot delete {}: {error}", journal.dir.display())))?;
            cx.audit(format_args!("deleted {}", journal.dir.display()));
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
pub fn set_aside(cx: &Context) -> Reply<SetAside> {
    let oldest = group(cx)?.journal.journals_set_aside().into_iter().next();
    oldest.ok_or_else(|| Failure::new(FailureKind::NotFound, "this member has set no journal aside"))
}

fn floating_address(cx: &Context, request: GetFloatingAddress) -> Reply<Option<FloatingAddress>> {
    Ok(cx.process.group().and_then(|group| {
        let former_clients = if request.with_former_clients { group.member.former_clients() } else { Vec::new() };
        Some(FloatingAddress {
            address: group.member.view().settings.floating_address?,
            hold: group.is_active(),
            former_clients,
        })
    }))
}

fn invite(cx: &Context, _: InviteMember) -> Reply<Invitation> {
    let group = group(cx)?;
    if group.is_configured() {
        return Err(refused("the config names this group's members: add the new one there"));
    }
    if !group.is_active() {
        return Err(not_active(&group));
    }
    cx.audit("made a token for a new member");
    Ok(pillarbox_membership::invite(&group))
}

fn remove(cx: &Context, RemoveMember { name }: RemoveMember) -> Reply<()> {
    let removed = group(cx)?.ask(async move |member| member.remove(&name).await.map(|()| name));
    removed.map(|name| cx.audit(format_args!("removed member {name}"))).map_err(refused)
}

fn promote(cx: &Context, _: ForcePromotion) -> Reply<()> {
    group(cx)?.ask(async |member| member.force_promotion().await).map_err(refused)?;
    cx.audit("promoted this member by force");
    Ok(())
}

fn change(cx: &Context, change: ChangeCluster) -> Reply<()> {
    let group = group(cx)?;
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
    cx.audit(what);
    Ok(())
}

fn group(cx: &Context) -> Reply<Arc<Group>> {
    cx.process.group().ok_or_else(|| refused("this broker is in no group"))
}

fn order<T>(cx: &Context, order: impl FnOnce(Answer<T>) -> Order) -> Reply<T> {
    let (answer, answered) = mpsc::channel();
    let answered = cx.process.orders.send(order(answer)).ok().and_then(|()| answered.recv().ok());
    let outcome = answered.ok_or_else(|| Failure::new(FailureKind::Unavailable, "the broker is stopping"))?;
    outcome.map_err(|error| refused(format!("{error:#}")))
}

fn refused(cause: impl Into<String>) -> Failure {
    Failure::new(FailureKind::Conflict, cause)
}
