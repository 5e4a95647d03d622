//! What RabbitMQ's tools and dashboards call this broker and its cluster.

use std::sync::LazyLock;

use pillarbox_control::api::Status;

pub fn node_name() -> &'static str {
    static NAME: LazyLock<String> = LazyLock::new(|| format!("pillarbox@{}", crate::host::name()));
    &NAME
}

/// The same on every member. A single broker has none until it is given one.
pub fn cluster_name(status: &Status) -> Option<String> {
    status.cluster_name.clone().or_else(|| {
        let cluster = status.cluster.as_ref()?;
        let first_member = || cluster.members.iter().map(|member| member.address.clone()).min();
        Some(format!("pillarbox@{}", cluster.floating_address.map(|own| own.to_string()).or_else(first_member)?))
    })
}
