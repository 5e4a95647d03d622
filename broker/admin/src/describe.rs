//! Permissions, bindings and global parameters as JSON. Lists and definitions files give them in the same form.

use pillarbox_auth::User;
use pillarbox_control::api::{BindingInfo, DestinationType, GlobalParameter, PermissionInfo, TopicPermissionInfo};
use pillarbox_core::{Binding, Destination, Topology, Vhost};

pub fn permissions(user: &User) -> impl Iterator<Item = PermissionInfo> {
    user.permissions.iter().map(|(vhost, rights)| PermissionInfo {
        user: user.name.to_string(),
        vhost: vhost.to_string(),
        configure: rights.configure.as_str().into(),
        write: rights.write.as_str().into(),
        read: rights.read.as_str().into(),
    })
}

pub fn topic_permissions(user: &User) -> impl Iterator<Item = TopicPermissionInfo> {
    user.topic_permissions.iter().flat_map(move |(vhost, exchanges)| {
        exchanges.iter().map(move |(exchange, rights)| TopicPermissionInfo {
            user: user.name.to_string(),
            vhost: vhost.to_string(),
            exchange: exchange.to_string(),
            write: rights.write.as_str().into(),
            read: rights.read.as_str().into(),
        })
    })
}

pub fn binding(vhost: &Vhost, binding: &Binding) -> BindingInfo {
    let (destination_type, destination) = destination(binding);
    BindingInfo {
        vhost: vhost.name().to_string(),
        source: binding.source.to_string(),
        destination: destination.into(),
        destination_type,
        routing_key: binding.key.to_string(),
        arguments: binding.arguments.to_json(),
    }
}

pub fn destination(binding: &Binding) -> (DestinationType, &str) {
    match &binding.destination {
        Destination::Queue(name) => (DestinationType::Queue, name),
        Destination::Exchange(name) => (DestinationType::Exchange, name),
    }
}

pub fn global_parameters(topology: &Topology) -> impl Iterator<Item = GlobalParameter> {
    topology.global_parameters().map(|(name, value)| GlobalParameter { name: name.into(), value: value.clone() })
}
