//! Parameters: settings in a vhost, each of which has a task in the broker. Its component says what kind it is.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::request;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ParameterInfo {
    pub component: String,
    pub vhost: String,
    pub name: String,
    /// Only [`ReadParameters`] leaves its secrets in.
    pub value: Json,
    pub status: WorkerStatus,
}

/// How the task behind a parameter is doing. The counts start when the parameter is set, or the broker starts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct WorkerStatus {
    pub running: bool,
    /// What last went wrong, until something goes right.
    pub problem: Option<String>,
    pub delivered: u64,
    pub failures: u64,
    pub given_up: u64,
}

/// The reply is sorted.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ListParameters {
    pub component: Option<String>,
}
request!(ListParameters, "parameter.list", Monitor, AnyBroker => Vec<ParameterInfo>);

/// The same with each value as it was written, so that it can be put back.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ReadParameters(pub ListParameters);
request!(ReadParameters, "parameter.read", Admin, AnyBroker => Vec<ParameterInfo>);

/// Adds or replaces one. It has no `Debug`, since the value may hold a secret.
#[derive(Clone, Serialize, Deserialize)]
pub struct PutParameter {
    pub component: String,
    pub vhost: String,
    pub name: String,
    pub value: Json,
}
request!(PutParameter, "parameter.put", Admin, Leader => ());

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeleteParameter {
    pub component: String,
    pub vhost: String,
    pub name: String,
}
request!(DeleteParameter, "parameter.delete", Admin, Leader => ());

/// The global parameter that names the broker, or its cluster, to tools and in metrics.
pub const CLUSTER_NAME: &str = "cluster_name";

/// Global parameters are values that scripts keep in the broker. The reply is sorted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListGlobalParameters {}
request!(ListGlobalParameters, "global_parameter.list", Monitor, AnyBroker => Vec<GlobalParameter>);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct GlobalParameter {
    pub name: String,
    #[serde(default)]
    pub value: Json,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PutGlobalParameter(pub GlobalParameter);
request!(PutGlobalParameter, "global_parameter.put", Admin, Leader => ());

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeleteGlobalParameter {
    pub name: String,
}
request!(DeleteGlobalParameter, "global_parameter.delete", Admin, Leader => ());
