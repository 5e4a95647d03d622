//! Peeking at, purging and moving messages.

use std::task::Poll;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use pillarbox_control::Caller;
use pillarbox_control::api::*;
use pillarbox_core::{Peeked, Properties, Text, Ticket};
use serde_json::Value as Json;

use super::{Reply, Routes, Session, audit, failure, invalid};

/// How long one request moves messages, so that its client can show progress and be stopped.
const MOVE_SLICE: Duration = Duration::from_secs(1);

pub fn routes(routes: Routes) -> Routes {
    routes.on(peek).on(purge).on(move_messages)
}

fn peek(session: &Session, caller: &Caller, request: PeekMessages) -> Reply<Vec<MessageInfo>> {
    let PeekMessages { vhost, queue: name, count, max_bytes } = request;
    if count > MAX_PEEK {
        return Err(invalid(format!("one peek shows at most {MAX_PEEK} messages")));
    }
    let peeked = session.broker().peek(&*session.queue(&vhost, &name)?, None, count).map_err(failure)?;
    audit(caller, format_args!("peeked at {} messages of queue '{name}' in vhost '{vhost}'", peeked.len()));
    let (now, mut room) = (session.now(), MAX_PEEK_BYTES);
    let describe = |Peeked { message, redelivered, .. }| {
        let body = message.body();
        let shown = &body[..body.len().min(max_bytes).min(room)];
        room -= shown.len();
        let (text, body_encoding) = match str::from_utf8(body) {
            Ok(text) => (text[..text.floor_char_boundary(shown.len())].into(), BodyEncoding::Text),
            Err(_) => (BASE64_STANDARD.encode(shown), BodyEncoding::Base64),
        };
        MessageInfo {
            exchange: String::from_utf8_lossy(message.exchange()).into(),
            routing_key: String::from_utf8_lossy(message.key()).into(),
            persistent: message.is_persistent(),
            redelivered,
            age_ms: (now - message.received()).as_millis() as u64,
            properties: properties(session.broker().properties(&message)),
            size: body.len() as u64,
            body: text,
            body_encoding,
            truncated: shown.len() < body.len(),
        }
    };
    Ok(peeked.into_iter().map(describe).collect())
}

fn properties(properties: Properties) -> Arguments {
    let text = |text: Option<Text>| text.map(|text| Json::from(text.lossy()));
    let fields = [
        ("content_type", text(properties.content_type)),
        ("content_encoding", text(properties.content_encoding)),
        ("headers", properties.headers.map(|headers| headers.to_json().into())),
        ("delivery_mode", properties.delivery_mode.map(Json::from)),
        ("priority", properties.priority.map(Json::from)),
        ("correlation_id", text(properties.correlation_id)),
        ("reply_to", text(properties.reply_to)),
        ("expiration", text(properties.expiration)),
        ("message_id", text(properties.message_id)),
        ("timestamp", properties.timestamp.map(Json::from)),
        ("type", text(properties.kind)),
        ("user_id", text(properties.user_id)),
        ("app_id", text(properties.app_id)),
        ("cluster_id", text(properties.cluster_id)),
    ];
    fields.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect()
}

fn purge(session: &Session, caller: &Caller, PurgeQueue { vhost, queue: name }: PurgeQueue) -> Reply<u64> {
    let (count, ticket) = session.broker().purge(&session.queue(&vhost, &name)?, session.now());
    audit(caller, format_args!("purged {count} messages from queue '{name}' in vhost '{vhost}'"));
    session.wait_synced(ticket)?;
    Ok(count)
}

fn move_messages(session: &Session, caller: &Caller, request: MoveMessages) -> Reply<Moved> {
    let MoveMessages { vhost, from, to, count } = request;
    if from == to {
        return Err(invalid("messages cannot be moved to the queue that they are in"));
    }
    let (source, target) = (session.queue(&vhost, &from)?, session.queue(&vhost, &to)?);
    let (started, mut moved, mut last, mut outcome) = (Instant::now(), Moved::default(), Ticket::NONE, Ok(()));
    while outcome.is_ok() && moved.count < count && !moved.emptied && started.elapsed() < MOVE_SLICE {
        match session.broker().move_messages(&source, &target, count - moved.count, session.now()) {
            Poll::Pending => std::thread::sleep(Duration::from_millis(1)),
            Poll::Ready(Err(error)) => outcome = Err(failure(error)),
            Poll::Ready(Ok((batch, ticket))) => {
                moved = Moved { count: moved.count + batch, emptied: batch == 0 };
                last = last.max(ticket);
            }
        }
    }
    if moved.count > 0 {
        audit(caller, format_args!("moved {} messages from queue '{from}' to '{to}' in vhost '{vhost}'", moved.count));
    }
    session.wait_synced(last).and(outcome).map(|()| moved)
}
