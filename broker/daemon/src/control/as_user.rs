//! Requests that are made through a client's session, so that they meet the same checks as on a client port.

use std::task::{Poll, Waker};
use std::time::{Duration, Instant};

use pillarbox_control::api::*;
use pillarbox_control::{Caller, frame};
use pillarbox_core::{Access, Blocked, DeleteIf, Error, ErrorKind, Fetched, Outcome, Session as ClientSession};
use pillarbox_links::local;

use super::messages::{self, Describer};
use super::topology::{binding_name, binding_spec, exchange_spec, existing_binding, queue_spec};
use super::{Reply, Routes, Session, audit, compose, failure};

/// How long a publish waits for the disk to catch up, and a get for messages to be read from it.
const PATIENCE: Duration = Duration::from_secs(10);
const MAX_GET: usize = 10_000;
/// In bytes of JSON. It leaves room in the reply for the messages before it.
const MAX_GOT_MESSAGE: usize = frame::MAX_LENGTH - 2 * MAX_PEEK_BYTES;

pub fn routes(routes: Routes) -> Routes {
    routes
        .on(declare_queue)
        .on(declare_exchange)
        .on(delete_queue)
        .on(delete_exchange)
        .on(bind)
        .on(unbind)
        .on(purge)
        .on(publish)
        .on(get)
        .on(|session, caller, AsUser::<BrowseMessages> { user, request }| {
            act(session, &user, &request.vhost, |client| check_readable(client, &request.vhost, &request.queue))?;
            messages::browse(session, caller, request)
        })
        .on(take)
}

/// Opens a session for the length of `work`, and returns once what that did would survive a power cut.
fn act<T>(
    session: &Session,
    user: &str,
    vhost: &str,
    work: impl FnOnce(&mut ClientSession) -> Result<T, Error>,
) -> Reply<T> {
    let handle = local::connect(&session.node.server, &session.node.clock, "management", Waker::noop().clone());
    let mut client = ClientSession::open(&handle, &user.into(), vhost, session.now()).map_err(failure)?;
    let outcome = work(&mut client);
    let ticket = client.flush(&mut Vec::new()).everything.max(client.take_definitions_ticket());
    client.close(session.now());
    drop(handle);
    session.wait_synced(ticket).and(outcome.map_err(failure))
}

fn declare_queue(session: &Session, caller: &Caller, AsUser { user, request }: AsUser<DeclareQueue>) -> Reply<bool> {
    let DeclareQueue { vhost, name, .. } = &request;
    let is_new = session.queue(vhost, name).is_err();
    act(session, &user, vhost, |client| client.declare_queue(queue_spec(&request)))?;
    audit(caller, format_args!("declared queue '{name}' in vhost '{vhost}'"));
    Ok(is_new)
}

fn declare_exchange(session: &Session, caller: &Caller, call: AsUser<DeclareExchange>) -> Reply<bool> {
    let DeclareExchange { vhost, name, .. } = &call.request;
    let is_new = act(session, &call.user, vhost, |client| {
        let is_new = client.find_exchange(name).is_err();
        client.declare_exchange(exchange_spec(&call.request)).map(|()| is_new)
    })?;
    audit(caller, format_args!("declared exchange '{name}' in vhost '{vhost}'"));
    Ok(is_new)
}

fn delete_queue(session: &Session, caller: &Caller, AsUser { user, request }: AsUser<DeleteQueue>) -> Reply<()> {
    let DeleteQueue { vhost, name, if_unused, if_empty } = request;
    let count = act(session, &user, &vhost, |client| {
        client.shard().topology().vhost(&vhost)?.queue(&name)?;
        client.delete_queue(&name, DeleteIf { unused: if_unused, empty: if_empty, expired: false })
    })?;
    audit(caller, format_args!("deleted queue '{name}' in vhost '{vhost}', with {count} messages"));
    Ok(())
}

fn delete_exchange(session: &Session, caller: &Caller, AsUser { user, request }: AsUser<DeleteExchange>) -> Reply<()> {
    let DeleteExchange { vhost, name, if_unused } = request;
    act(session, &user, &vhost, |client| {
        client.find_exchange(&name)?;
        client.delete_exchange(&name, if_unused)
    })?;
    audit(caller, format_args!("deleted exchange '{name}' in vhost '{vhost}'"));
    Ok(())
}

fn bind(session: &Session, caller: &Caller, AsUser { user, request }: AsUser<DeclareBinding>) -> Reply<()> {
    act(session, &user, &request.0.vhost, |client| client.bind(binding_spec(&request.0)))?;
    audit(caller, format_args!("declared the {}", binding_name(&request.0)));
    Ok(())
}

fn unbind(session: &Session, caller: &Caller, AsUser { user, request }: AsUser<DeleteBinding>) -> Reply<()> {
    act(session, &user, &request.0.vhost, |client| {
        let spec = existing_binding(&client.shard().topology(), &request.0)?;
        client.unbind(spec)
    })?;
    audit(caller, format_args!("deleted the {}", binding_name(&request.0)));
    Ok(())
}

fn purge(session: &Session, caller: &Caller, AsUser { user, request }: AsUser<PurgeQueue>) -> Reply<u64> {
    let PurgeQueue { vhost, queue } = request;
    let count = act(session, &user, &vhost, |client| client.purge(&queue))?;
    audit(caller, format_args!("purged {count} messages from queue '{queue}' in vhost '{vhost}'"));
    Ok(count)
}

fn publish(session: &Session, _: &Caller, AsUser { user, request }: AsUser<PublishMessage>) -> Reply<bool> {
    let (routed, ticket) = act(session, &user, &request.vhost, |client| {
        let message = compose::message(client.shard(), Some(client.user()), &request, session.now())?;
        patiently(|| {
            client.begin(session.now())?;
            match client.shard().blocked().or(client.throttled()).map(Blocked::reason) {
                None => Poll::Ready(Ok(())),
                Some(None) => Poll::Pending,
                Some(Some(reason)) => Poll::Ready(Err(unavailable(format!("publishing is blocked: {reason}")))),
            }
        })?;
        let prepared = client.prepare(message)?;
        let (placed, ticket) = client.commit_all(vec![prepared]);
        if placed[0].refused > 0 {
            return Err(Error::new(ErrorKind::Precondition, "a queue is full, and refused the message"));
        }
        Ok((placed[0].queues > 0, ticket))
    })?;
    session.wait_synced(ticket).map(|()| routed)
}

fn get(session: &Session, caller: &Caller, AsUser { user, request }: AsUser<GetMessages>) -> Reply<Vec<MessageInfo>> {
    let GetMessages { vhost, queue, count, max_bytes, then } = request;
    let messages = act(session, &user, &vhost, |client| {
        // What is acknowledged is gone, so no body may be cut for want of room.
        let mut describer = Describer { session, max_bytes, room: usize::MAX };
        let (mut held, mut messages, mut bytes, mut failure) = (Vec::new(), Vec::new(), 0, None);
        while held.len() < count.min(MAX_GET) && bytes < MAX_PEEK_BYTES {
            let fetched = patiently(|| client.get(&queue)).unwrap_or_else(|error| {
                failure = Some(error);
                None
            });
            let Some(Fetched { delivery, remaining, .. }) = fetched else { break };
            let annotated = client.annotated(&delivery);
            let info = describer.describe(annotated.as_ref().unwrap_or(delivery.message()), delivery.redelivered());
            let length = serde_json::to_vec(&info).map_or(usize::MAX, |json| json.len());
            // A reply that could not be sent would lose what it had acknowledged.
            if length > MAX_GOT_MESSAGE {
                client.settle(delivery, Outcome::Released);
                let cause = format!("the next message takes over {MAX_GOT_MESSAGE} bytes as JSON: truncate it");
                failure = held.is_empty().then(|| Error::new(ErrorKind::TooLarge, cause));
                break;
            }
            bytes += length.max(delivery.message().footprint() as usize);
            messages.push(MessageInfo { remaining, ..info });
            held.push(delivery);
        }
        let outcome = match then {
            _ if failure.is_some() => Outcome::Released,
            Settle::Acknowledge => Outcome::Acknowledged,
            Settle::Requeue => Outcome::Requeued,
            Settle::Reject => Outcome::Rejected,
        };
        held.into_iter().for_each(|delivery| client.settle(delivery, outcome));
        failure.map_or(Ok(messages), Err)
    })?;
    if !messages.is_empty() {
        audit(caller, format_args!("got {} messages from queue '{queue}' in vhost '{vhost}'", messages.len()));
    }
    Ok(messages)
}

fn take(session: &Session, caller: &Caller, AsUser { user, request }: AsUser<TakeMessages>) -> Reply<Taken> {
    act(session, &user, &request.vhost, |client| {
        check_readable(client, &request.vhost, &request.queue)?;
        // To put a message straight into a queue is to publish to the default exchange.
        match request.fate {
            Fate::Delete => Ok(()),
            Fate::Replay | Fate::MoveTo(_) => client.room(b"", b"").map(drop),
        }
    })?;
    messages::take(session, caller, request)
}

/// Makes the checks of a get, for what a session has no way to do.
fn check_readable(client: &ClientSession, vhost: &str, name: &str) -> Result<(), Error> {
    let user = client.user();
    if !user.may(Access::Read, vhost, name) {
        let cause = format!("read access to queue '{name}' in vhost '{vhost}' refused for user '{}'", user.name);
        return Err(Error::new(ErrorKind::AccessRefused, cause));
    }
    let queue = client.shard().topology().vhost(vhost)?.queue(name)?.clone();
    match queue.owner() {
        Some(_) => Err(Error::new(ErrorKind::Locked, format!("{queue} is exclusive to a connection"))),
        None => Ok(()),
    }
}

fn patiently<T>(mut attempt: impl FnMut() -> Poll<Result<T, Error>>) -> Result<T, Error> {
    let started = Instant::now();
    while started.elapsed() < PATIENCE {
        match attempt() {
            Poll::Ready(outcome) => return outcome,
            Poll::Pending => std::thread::sleep(Duration::from_millis(2)),
        }
    }
    Err(unavailable("the broker is too busy: try again".into()))
}

fn unavailable(cause: String) -> Error {
    Error::new(ErrorKind::Unavailable, cause)
}
