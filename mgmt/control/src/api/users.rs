//! Users and their permissions. A change reaches open connections at once.

use serde::{Deserialize, Serialize};

use crate::{Secret, request};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListUsers {}
request!(ListUsers, "user.list", Monitor, AnyBroker => Vec<UserInfo>);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct UserInfo {
    pub name: String,
    pub tags: Vec<String>,
    /// How the password is hashed: `argon2id`, `sha256`, `sha512` or `md5`. `None` if there is no password.
    pub hashing: Option<String>,
    pub permissions: Vec<PermissionInfo>,
    pub topic_permissions: Vec<TopicPermissionInfo>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NewPassword {
    /// The user logs in only by certificate.
    None,
    Plain(Secret),
    /// As in a definitions file. `algorithm` is one of the names in [`UserInfo::hashing`], or empty to go by the
    /// length of the hash.
    Hashed {
        algorithm: String,
        hash: Secret,
    },
}

/// Fails if the user exists.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AddUser {
    pub name: String,
    pub password: NewPassword,
    pub tags: Vec<String>,
}
request!(AddUser, "user.add", Admin, Leader => ());

/// Changes what is given, and keeps the rest.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ChangeUser {
    pub name: String,
    pub password: Option<NewPassword>,
    pub tags: Option<Vec<String>>,
    /// Without it, the call fails with `LastAdministrator` if it would lock out the last administrator.
    #[serde(default)]
    pub force: bool,
}
request!(ChangeUser, "user.change", Admin, Leader => ());

/// The user's certificates stop working too.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RemoveUser {
    pub name: String,
    /// Without it, the call fails with `LastAdministrator` if it would lock out the last administrator.
    #[serde(default)]
    pub force: bool,
}
request!(RemoveUser, "user.delete", Admin, Leader => ());

/// The last three are regular expressions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct PermissionInfo {
    pub user: String,
    pub vhost: String,
    pub configure: String,
    pub write: String,
    pub read: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PutPermission(pub PermissionInfo);
request!(PutPermission, "permission.put", Admin, Leader => ());

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeletePermission {
    pub user: String,
    pub vhost: String,
}
request!(DeletePermission, "permission.delete", Admin, Leader => ());

/// The last two are regular expressions for routing keys.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TopicPermissionInfo {
    pub user: String,
    pub vhost: String,
    pub exchange: String,
    pub write: String,
    pub read: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PutTopicPermission(pub TopicPermissionInfo);
request!(PutTopicPermission, "topic_permission.put", Admin, Leader => ());

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeleteTopicPermission {
    pub user: String,
    pub vhost: String,
    pub exchange: String,
}
request!(DeleteTopicPermission, "topic_permission.delete", Admin, Leader => ());
