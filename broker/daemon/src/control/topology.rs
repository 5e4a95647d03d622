//! Declaring and deleting vhosts, queues, exchanges, bindings and policies.
//!
//! Unlike a client, an administrator is told when there is nothing to delete, since that is usually a typing error.

use pillarbox_control::Caller;
use pillarbox_control::api::*;
use pillarbox_core::{
    BindingSpec, DeleteIf, Destination, Error, ExchangeSpec, Pattern, Policy, PolicyTarget, QueueSpec, Table, Topology,
    VhostSpec,
};

use super::{Reply, Routes, Session, audit, failure, invalid, not_found};

const POLICY_TARGETS: [(&str, PolicyTarget); 5] = [
    ("all", PolicyTarget::All),
    ("exchanges", PolicyTarget::Exchanges),
    ("queues", PolicyTarget::Queues),
    ("classic_queues", PolicyTarget::ClassicQueues),
    ("quorum_queues", PolicyTarget::QuorumQueues),
];

pub fn routes(routes: Routes) -> Routes {
    routes
        .on(put_vhost)
        .on(|session, caller, DeleteVhost { name }| {
            session.edit(caller, format_args!("deleted vhost '{name}'"), |draft| draft.delete_vhost(&name))
        })
        .on(declare_queue)
        .on(delete_queue)
        .on(declare_exchange)
        .on(delete_exchange)
        .on(declare_binding)
        .on(delete_binding)
        .on(list_policies)
        .on(put_policy)
        .on(|session, caller, DeletePolicy { vhost, name }| {
            let what = format!("deleted policy '{name}' in vhost '{vhost}'");
            session.edit(caller, what, |draft| draft.delete_policy(&vhost.into(), &name))
        })
}

fn put_vhost(session: &Session, caller: &Caller, request: PutVhost) -> Reply<()> {
    let PutVhost { name, description, tags, default_queue_type } = request;
    session.edit(caller, format_args!("set vhost '{name}'"), |draft| {
        let old = draft.topology().vhost(&name).map(|vhost| vhost.spec().clone()).unwrap_or_default();
        let (description, tags) = (description.unwrap_or(old.description), tags.unwrap_or(old.tags));
        let default_queue_type = default_queue_type.map_or(Ok(old.default_queue_type), |name| name.parse())?;
        draft.put_vhost(VhostSpec { name: name.as_str().into(), description, tags, default_queue_type })
    })
}

fn declare_queue(session: &Session, caller: &Caller, request: DeclareQueue) -> Reply<()> {
    let what = format!("declared queue '{}' in vhost '{}'", request.name, request.vhost);
    session.edit(caller, what, |draft| {
        draft.declare_queue(&request.vhost.as_str().into(), queue_spec(&request), None).map(drop)
    })
}

pub fn queue_spec(request: &DeclareQueue) -> QueueSpec {
    let DeclareQueue { durable, auto_delete, .. } = *request;
    let (name, arguments) = (request.name.as_str().into(), Table::from_json(&request.arguments));
    QueueSpec { name, durable, auto_delete, arguments, ..QueueSpec::default() }
}

fn delete_queue(session: &Session, caller: &Caller, request: DeleteQueue) -> Reply<u64> {
    let DeleteQueue { vhost, name, if_unused, if_empty } = request;
    let deleted = session.shard().edit(session.now(), |draft| {
        draft.topology().vhost(&vhost)?.queue(&name)?;
        draft.delete_queue(
            &vhost.as_str().into(),
            &name,
            DeleteIf { unused: if_unused, empty: if_empty, expired: false },
        )
    });
    let (count, ticket) = deleted.map_err(failure)?;
    audit(caller, format_args!("deleted queue '{name}' in vhost '{vhost}', with {count} messages"));
    session.wait_synced(ticket).map(|()| count)
}

fn declare_exchange(session: &Session, caller: &Caller, request: DeclareExchange) -> Reply<()> {
    let what = format!("declared exchange '{}' in vhost '{}'", request.name, request.vhost);
    session.edit(caller, what, |draft| draft.declare_exchange(&request.vhost.as_str().into(), exchange_spec(&request)))
}

pub fn exchange_spec(request: &DeclareExchange) -> ExchangeSpec {
    let DeclareExchange { durable, auto_delete, internal, .. } = *request;
    let (name, arguments) = (request.name.as_str().into(), Table::from_json(&request.arguments));
    ExchangeSpec { name, kind: request.kind.clone(), durable, auto_delete, internal, arguments }
}

fn delete_exchange(session: &Session, caller: &Caller, request: DeleteExchange) -> Reply<()> {
    let DeleteExchange { vhost, name, if_unused } = request;
    session.edit(caller, format_args!("deleted exchange '{name}' in vhost '{vhost}'"), |draft| {
        draft.topology().vhost(&vhost)?.exchange(&name)?;
        draft.delete_exchange(&vhost.as_str().into(), &name, if_unused)
    })
}

fn declare_binding(session: &Session, caller: &Caller, DeclareBinding(binding): DeclareBinding) -> Reply<()> {
    let what = format!("declared the {}", binding_name(&binding));
    session.edit(caller, what, |draft| draft.bind(&binding.vhost.as_str().into(), binding_spec(&binding)))
}

fn delete_binding(session: &Session, caller: &Caller, DeleteBinding(binding): DeleteBinding) -> Reply<()> {
    session.edit(caller, format_args!("deleted the {}", binding_name(&binding)), |draft| {
        let spec = existing_binding(draft.topology(), &binding)?;
        draft.unbind(&binding.vhost.as_str().into(), spec)
    })
}

/// A client may have bound with numbers of another width than JSON's, so the arguments are compared as JSON.
pub fn existing_binding(topology: &Topology, binding: &BindingInfo) -> Result<BindingSpec, Error> {
    let wanted = binding_spec(binding);
    let found = topology.vhost(&binding.vhost)?.bindings_to(&wanted.destination).find(|known| {
        known.source == wanted.source && known.key == wanted.key && known.arguments.to_json() == binding.arguments
    });
    Ok(found.ok_or_else(|| not_found(format!("no {} has those arguments", binding_name(binding))))?.spec())
}

pub fn binding_name(
    BindingInfo { vhost, source, destination, destination_type, routing_key, .. }: &BindingInfo,
) -> String {
    let kind = destination_type.name();
    format!("binding from '{source}' to {kind} '{destination}' with key '{routing_key}' in vhost '{vhost}'")
}

pub fn binding_spec(binding: &BindingInfo) -> BindingSpec {
    let destination = match binding.destination_type {
        DestinationType::Queue => Destination::Queue,
        DestinationType::Exchange => Destination::Exchange,
    };
    BindingSpec {
        source: binding.source.as_str().into(),
        destination: destination(binding.destination.as_str().into()),
        key: binding.routing_key.as_str().into(),
        arguments: Table::from_json(&binding.arguments),
    }
}

fn list_policies(session: &Session, _: &Caller, _: ListPolicies) -> Reply<Vec<PolicyInfo>> {
    let topology = session.shard().topology();
    let policies = topology.vhosts().flat_map(|vhost| {
        vhost.policies().map(|policy| PolicyInfo {
            vhost: vhost.name().to_string(),
            name: policy.name.to_string(),
            pattern: policy.pattern.as_str().into(),
            apply_to: POLICY_TARGETS.iter().filter(|known| known.1 == policy.apply_to).map(|known| known.0).collect(),
            priority: policy.priority,
            definition: policy.definition.to_json(),
        })
    });
    Ok(policies.collect())
}

fn put_policy(session: &Session, caller: &Caller, PutPolicy(policy): PutPolicy) -> Reply<()> {
    let PolicyInfo { vhost, name, pattern, apply_to, priority, definition } = policy;
    let target = POLICY_TARGETS.iter().find(|(known, _)| *known == apply_to);
    let policy = Policy {
        name: name.as_str().into(),
        pattern: Pattern::new(&pattern).map_err(failure)?,
        apply_to: target.ok_or_else(|| invalid(format!("a policy cannot apply to '{apply_to}'")))?.1,
        priority,
        definition: Table::from_json(&definition),
    };
    let definition = serde_json::Value::from(definition);
    let what = format!("set policy '{name}' in vhost '{vhost}' to {definition} for {apply_to} matching '{pattern}'");
    session.edit(caller, what, |draft| draft.put_policy(&vhost.into(), policy))
}
