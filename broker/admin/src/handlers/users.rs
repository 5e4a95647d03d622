//! Users and their permissions.

use pillarbox_auth::{HashAlgorithm, Password, Pattern, Permissions, TopicPermissions, User};
use pillarbox_control::api::*;
use pillarbox_control::{Failure, FailureKind};
use pillarbox_core::{Draft, Error, ErrorKind};
use pillarbox_pki::deleted_users;

use super::{Routes, certificates};
use crate::context::Context;
use crate::describe;
use crate::failure::{Reply, failure, invalid, not_found};

const ALGORITHMS: [(&str, HashAlgorithm); 4] = [
    ("argon2id", HashAlgorithm::Argon2id),
    ("sha256", HashAlgorithm::Sha256),
    ("sha512", HashAlgorithm::Sha512),
    ("md5", HashAlgorithm::Md5),
];

pub fn routes(routes: Routes) -> Routes {
    routes
        .on(|cx, ListUsers {}| Ok(cx.shard().topology().users().map(|user| describe(user)).collect()))
        .on(add_user)
        .on(change_user)
        .on(remove_user)
        .on(put_permission)
        .on(delete_permission)
        .on(put_topic_permission)
        .on(delete_topic_permission)
}

fn describe(user: &User) -> UserInfo {
    let algorithm = ALGORITHMS.iter().find(|(_, algorithm)| *algorithm == user.password.algorithm());
    UserInfo {
        name: user.name.to_string(),
        tags: user.tags.clone(),
        hashing: algorithm.filter(|_| !user.password.hash().is_empty()).map(|(name, _)| (*name).into()),
        permissions: describe::permissions(user).collect(),
        topic_permissions: describe::topic_permissions(user).collect(),
    }
}

fn hash(cx: &Context, password: NewPassword) -> Reply<Password> {
    match password {
        NewPassword::None => Ok(Password::none()),
        NewPassword::Plain(plain) => {
            cx.shard().logins().new_password(plain.expose().as_bytes(), cx.shard().random_bytes()).map_err(failure)
        }
        NewPassword::Hashed { algorithm, hash } if algorithm.is_empty() => {
            Password::from_hash(HashAlgorithm::by_length(hash.expose()), hash.expose()).map_err(failure)
        }
        NewPassword::Hashed { algorithm, hash } => {
            let known = ALGORITHMS.iter().find(|(name, _)| *name == algorithm);
            let (_, algorithm) =
                known.ok_or_else(|| invalid(format!("there is no hashing algorithm '{algorithm}'")))?;
            Password::from_hash(*algorithm, hash.expose()).map_err(failure)
        }
    }
}

fn add_user(cx: &Context, AddUser { name, password, tags }: AddUser) -> Reply<()> {
    let password = hash(cx, password)?;
    deleted_users::wait_for_next_second(&cx.shard().topology(), &name);
    cx.edit(format!("added user '{name}' with tags [{}]", tags.join(", ")), |draft| {
        if draft.topology().user(&name).is_some() {
            return Err(Error::new(ErrorKind::Locked, format!("user '{name}' exists already")));
        }
        draft.put_user(User::new(name.into(), password, tags))
    })
}

fn change_user(cx: &Context, request: ChangeUser) -> Reply<()> {
    let ChangeUser { name, password, tags, force } = request;
    let password = password.map(|password| hash(cx, password)).transpose()?;
    let what = format!(
        "changed user '{name}':{}{}",
        if password.is_some() { " password" } else { "" },
        tags.as_ref().map(|tags| format!(" tags [{}]", tags.join(", "))).unwrap_or_default()
    );
    edit_keeping_administrator(cx, what, force, |draft| {
        draft.update_user(&name, |user| {
            user.password = password.unwrap_or_else(|| user.password.clone());
            user.tags = tags.unwrap_or_else(|| user.tags.clone());
        })
    })
}

fn remove_user(cx: &Context, RemoveUser { name, force }: RemoveUser) -> Reply<()> {
    let saved = edit_keeping_administrator(cx, format!("deleted user '{name}'"), force, |draft| {
        draft.delete_user(&name)?;
        deleted_users::record(draft, &name, cx.admin.certificates.dir());
        Ok(())
    });
    certificates::enforce_revocations(cx, saved).map(drop)
}

fn edit_keeping_administrator(
    cx: &Context,
    what: String,
    force: bool,
    change: impl FnOnce(&mut Draft<'_>) -> Result<(), Error>,
) -> Reply<()> {
    let mut was_last = false;
    let edited = cx.edit(what, |draft| {
        change(draft)?;
        if force { Ok(()) } else { draft.require_administrator().inspect_err(|_| was_last = true) }
    });
    edited.map_err(
        |refusal| if was_last { Failure::new(FailureKind::LastAdministrator, refusal.message) } else { refusal },
    )
}

fn put_permission(cx: &Context, PutPermission(new): PutPermission) -> Reply<()> {
    let PermissionInfo { user, vhost, configure, write, read } = &new;
    let rights = Permissions { configure: pattern(configure)?, write: pattern(write)?, read: pattern(read)? };
    let what = format!("let '{user}' configure '{configure}', write '{write}' and read '{read}' in vhost '{vhost}'");
    cx.edit(what, |draft| draft.update_user(user, |user| drop(user.permissions.insert(vhost.as_str().into(), rights))))
}

fn delete_permission(cx: &Context, request: DeletePermission) -> Reply<()> {
    let DeletePermission { user, vhost } = request;
    let rights = format!("permissions of '{user}' in vhost '{vhost}'");
    cx.edit(format_args!("deleted the {rights}"), |draft| {
        revoke(draft, &user, &rights, |user| user.permissions.remove(vhost.as_str()))
    })
}

fn put_topic_permission(cx: &Context, PutTopicPermission(new): PutTopicPermission) -> Reply<()> {
    let TopicPermissionInfo { user, vhost, exchange, write, read } = &new;
    let rights = TopicPermissions { write: pattern(write)?, read: pattern(read)? };
    let what = format!("let '{user}' write '{write}' and read '{read}' on exchange '{exchange}' in vhost '{vhost}'");
    cx.edit(what, |draft| {
        draft.update_user(user, |user| {
            user.topic_permissions.entry(vhost.as_str().into()).or_default().insert(exchange.as_str().into(), rights);
        })
    })
}

fn delete_topic_permission(cx: &Context, request: DeleteTopicPermission) -> Reply<()> {
    let DeleteTopicPermission { user, vhost, exchange } = request;
    let rights = format!("topic permissions of '{user}' on exchange '{exchange}' in vhost '{vhost}'");
    cx.edit(format_args!("deleted the {rights}"), |draft| {
        revoke(draft, &user, &rights, |user| {
            let removed = user.topic_permissions.get_mut(vhost.as_str())?.remove(exchange.as_str());
            user.topic_permissions.retain(|_, exchanges| !exchanges.is_empty());
            removed
        })
    })
}

fn revoke<T>(
    draft: &mut Draft<'_>,
    user: &str,
    rights: &str,
    remove: impl FnOnce(&mut User) -> Option<T>,
) -> Result<(), Error> {
    let mut removed = None;
    draft.update_user(user, |user| removed = remove(user))?;
    removed.map(drop).ok_or_else(|| not_found(format!("there are no {rights}")))
}

fn pattern(source: &str) -> Reply<Pattern> {
    Pattern::new(source).map_err(failure)
}
