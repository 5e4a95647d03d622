//! Makes definitions part of the broker, in one edit.

use std::collections::HashSet;
use std::collections::btree_map::{BTreeMap, Entry};

use pillarbox_core::{Broker, Destination, Draft, Error, ErrorKind, Name, Password, Ticket, Timestamp, Topology, User};

use super::{Definitions, GivenPassword, Grant, Remarks, UserSpec, subject};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Apply,
    DryRun,
}

/// Fails with every problem, and has then changed nothing.
pub fn import(broker: &Broker, definitions: &Definitions, mode: Mode, now: Timestamp) -> Result<Ticket, Remarks> {
    let mut problems = definitions.problems.clone();
    // Hashing is slow, and no client can declare anything during the edit.
    let hash = |user: &UserSpec| {
        let password = password_of(broker, user).map_err(|error| problems.add(user_subject(&user.name), error));
        password.unwrap_or_else(|()| Password::none())
    };
    let passwords = definitions.users.iter().map(hash).collect();
    let edited = broker.edit(now, |draft| {
        for vhost in &definitions.vhosts {
            if let Err(error) = draft.put_vhost(vhost.clone()) {
                problems.add(format_args!("vhost '{}'", vhost.name), error);
            }
        }
        put_users(draft, definitions, passwords, &mut problems);
        put_entities(draft, definitions, &mut problems);
        let keep = problems.is_empty() && mode == Mode::Apply;
        if keep { Ok(()) } else { Err(Error::new(ErrorKind::Precondition, "the draft is thrown away")) }
    });
    if problems.is_empty() { Ok(edited.map_or(Ticket::NONE, |((), ticket)| ticket)) } else { Err(problems) }
}

/// A password that is right already keeps its hash, so that the user's record stays as it is.
fn password_of(broker: &Broker, user: &UserSpec) -> Result<Password, Error> {
    let plain = match &user.password {
        GivenPassword::Hashed(password) => return Ok(password.clone()),
        GivenPassword::Plain(plain) => plain.expose().as_bytes(),
    };
    match broker.topology().user(&user.name) {
        Some(known) if known.password.verify(plain) => Ok(known.password.clone()),
        _ => Password::new(plain, broker.random_bytes()),
    }
}

/// A user is one record with their permissions, so each is built whole and written once, if at all.
fn put_users(draft: &mut Draft<'_>, definitions: &Definitions, passwords: Vec<Password>, problems: &mut Remarks) {
    let mut users = BTreeMap::new();
    for (UserSpec { name, tags, .. }, password) in definitions.users.iter().zip(passwords) {
        let rights = draft.topology().user(name).map(|old| (old.permissions.clone(), old.topic_permissions.clone()));
        let (permissions, topic_permissions) = rights.unwrap_or_default();
        let user = User { name: name.clone(), password, tags: tags.clone(), permissions, topic_permissions };
        users.insert(name.clone(), user);
    }
    for grant in &definitions.permissions {
        match holder(draft.topology(), &mut users, grant) {
            Ok(user) => drop(user.permissions.insert(grant.vhost.clone(), grant.rights.clone())),
            Err(cause) => problems.add(subject("the permissions of", &grant.user, &grant.vhost), cause),
        }
    }
    for grant in &definitions.topic_permissions {
        match holder(draft.topology(), &mut users, grant) {
            Ok(user) => user.topic_permissions.entry(grant.vhost.clone()).or_default().extend([grant.rights.clone()]),
            Err(cause) => problems.add(subject("the topic permissions of", &grant.user, &grant.vhost), cause),
        }
    }
    for (name, user) in users {
        if !draft.topology().user(&name).is_some_and(|old| is_same(old, &user))
            && let Err(error) = draft.put_user(user)
        {
            problems.add(user_subject(&name), error);
        }
    }
}

fn holder<'a, T>(
    topology: &Topology,
    users: &'a mut BTreeMap<Name, User>,
    grant: &Grant<T>,
) -> Result<&'a mut User, String> {
    topology.vhost(&grant.vhost).map_err(|error| error.text)?;
    match users.entry(grant.user.clone()) {
        Entry::Occupied(known) => Ok(known.into_mut()),
        Entry::Vacant(place) => {
            let existing = topology.user(&grant.user).ok_or_else(|| format!("no user '{}'", grant.user))?;
            Ok(place.insert(User::clone(existing)))
        }
    }
}

fn is_same(old: &User, new: &User) -> bool {
    (old.password.algorithm(), old.password.hash()) == (new.password.algorithm(), new.password.hash())
        && (&old.tags, &old.permissions, &old.topic_permissions)
            == (&new.tags, &new.permissions, &new.topic_permissions)
}

fn put_entities(draft: &mut Draft<'_>, definitions: &Definitions, problems: &mut Remarks) {
    for (vhost, policy) in &definitions.policies {
        if let Err(error) = draft.put_policy(vhost, policy.clone()) {
            problems.add(subject("policy", &policy.name, vhost), error);
        }
    }
    for (key, value) in &definitions.parameters {
        if let Err(error) = draft.put_vhost_parameter(key, value.clone()) {
            problems.add(super::parameter_subject(key), error);
        }
    }
    for plugin in &definitions.plugins {
        if let Err(error) = draft.put_plugin(plugin.clone()) {
            problems.add(format_args!("plug-in '{}'", plugin.name()), error);
        }
    }
    // A binding of something that was refused is not a problem of its own.
    let mut refused = HashSet::new();
    for (vhost, spec) in &definitions.exchanges {
        if let Err(error) = draft.declare_exchange(vhost, spec.clone()) {
            problems.add(subject("exchange", &spec.name, vhost), error);
            refused.insert((vhost, Destination::Exchange(spec.name.clone())));
        }
    }
    for (vhost, spec) in &definitions.queues {
        if let Err(error) = draft.declare_queue(vhost, spec.clone(), None) {
            problems.add(subject("queue", &spec.name, vhost), error);
            refused.insert((vhost, Destination::Queue(spec.name.clone())));
        }
    }
    for (vhost, spec) in &definitions.bindings {
        let Err(error) = draft.bind(vhost, spec.clone()) else { continue };
        let ends = [Destination::Exchange(spec.source.clone()), spec.destination.clone()];
        if !ends.into_iter().any(|end| refused.contains(&(vhost, end))) {
            let (Destination::Queue(to) | Destination::Exchange(to)) = &spec.destination;
            problems.add(format_args!("the binding from '{}' to '{to}' in vhost '{vhost}'", spec.source), error);
        }
    }
}

fn user_subject(name: &str) -> String {
    format!("user '{name}'")
}
