//! Peeking at, purging and moving messages.

use std::task::Poll;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use pillarbox_control::Caller;
use pillarbox_control::api::*;
use pillarbox_core::{Error, ErrorKind, Message, MessageHandle, Obstacle, Peeked, Properties, Ticket};

use super::{Reply, Routes, Session, audit, compose, failure, invalid};

/// How long one request moves messages, so that its client can show progress and be stopped.
const MOVE_SLICE: Duration = Duration::from_secs(1);

pub fn routes(routes: Routes) -> Routes {
    routes.on(browse).on(take).on(purge).on(move_messages).on(preview)
}

pub fn browse(session: &Session, caller: &Caller, request: BrowseMessages) -> Reply<Vec<MessageInfo>> {
    let BrowseMessages { vhost, queue: name, after, count, max_bytes } = request;
    if count > MAX_PEEK {
        return Err(invalid(format!("one peek shows at most {MAX_PEEK} messages")));
    }
    let after = after.map(|id| id.parse()).transpose().map_err(failure)?;
    let peeked = session.shard().peek(&*session.queue(&vhost, &name)?, after, count).map_err(failure)?;
    audit(caller, format_args!("peeked at {} messages of queue '{name}' in vhost '{vhost}'", peeked.len()));
    let mut describer = Describer { session, max_bytes, room: MAX_PEEK_BYTES };
    let describe = |Peeked { handle, message, redelivered }| MessageInfo {
        id: Some(handle.to_string()),
        ..describer.describe(&message, redelivered)
    };
    Ok(peeked.into_iter().map(describe).collect())
}

pub struct Describer<'a> {
    pub session: &'a Session,
    /// How much of each body to give, and of all the bodies that are still to come.
    pub max_bytes: usize,
    pub room: usize,
}

impl Describer<'_> {
    pub fn describe(&mut self, message: &Message, redelivered: bool) -> MessageInfo {
        let body = message.body();
        let shown = &body[..body.len().min(self.max_bytes).min(self.room)];
        self.room -= shown.len();
        let (text, body_encoding) = match str::from_utf8(body) {
            Ok(text) => (text[..text.floor_char_boundary(shown.len())].into(), BodyEncoding::Text),
            Err(_) => (BASE64_STANDARD.encode(shown), BodyEncoding::Base64),
        };
        MessageInfo {
            exchange: String::from_utf8_lossy(message.exchange()).into(),
            routing_key: String::from_utf8_lossy(message.key()).into(),
            persistent: message.is_persistent(),
            redelivered,
            age_ms: (self.session.now() - message.received()).as_millis() as u64,
            properties: self.session.shard().properties(message).to_json(),
            size: body.len() as u64,
            body: text,
            body_encoding,
            truncated: shown.len() < body.len(),
            ..MessageInfo::default()
        }
    }
}

pub fn take(session: &Session, caller: &Caller, request: TakeMessages) -> Reply<Taken> {
    let TakeMessages { vhost, queue: name, ids, fate, allow_transient } = request;
    if ids.len() > MAX_TAKE {
        return Err(invalid(format!("one request takes at most {MAX_TAKE} messages")));
    }
    let handles = ids.iter().map(|id| id.parse()).collect::<Result<Vec<MessageHandle>, _>>().map_err(failure)?;
    let (shard, from) = (session.shard(), session.queue(&vhost, &name)?);
    let named = |to: &str| match to == name {
        true => Err(Error::new(ErrorKind::Precondition, "messages cannot be moved to the queue that they are in")),
        false => Ok(Some(shard.topology().vhost(&vhost)?.queue(to)?.clone())),
    };
    let done = match &fate {
        Fate::Delete => "deleted".into(),
        Fate::Replay => "replayed".into(),
        Fate::MoveTo(to) => named(to).map(|_| format!("moved to '{to}'")).map_err(failure)?,
    };
    let destination = |message: &Message| match &fate {
        Fate::Delete => Ok(None),
        Fate::MoveTo(to) => named(to),
        Fate::Replay => named(&place_of_death(shard.properties(message))?),
    };
    let (mut taken, mut last) = (Taken::default(), Ticket::NONE);
    for handle in handles {
        let safe_destination = |message: &Message| {
            let Some(to) = destination(message)? else { return Ok(None) };
            match Obstacle::to_durability(message, &from, &to).filter(|_| !allow_transient) {
                None => Ok(Some(to)),
                Some(obstacle) => {
                    taken.need_consent.push(handle.to_string());
                    Err(obstacle.error(&to))
                }
            }
        };
        match shard.take_message(&from, handle, safe_destination, session.now()) {
            Ok(Some(ticket)) => (taken.done, last) = (taken.done + 1, last.max(ticket)),
            Ok(None) => taken.gone += 1,
            Err(error) => taken.problems.push(error.text),
        }
    }
    audit(caller, format_args!("{done} {} chosen messages of queue '{name}' in vhost '{vhost}'", taken.done));
    session.wait_synced(last).map(|()| taken)
}

fn place_of_death(properties: Properties) -> Result<String, Error> {
    let history = properties.headers.and_then(|headers| Some(headers.get("x-death")?.to_json()));
    let queue = history.as_ref().and_then(|history| history[0]["queue"].as_str());
    queue.map(Into::into).ok_or_else(|| Error::new(ErrorKind::Precondition, "the message is not a dead letter"))
}

fn preview(session: &Session, _: &Caller, request: PreviewRoute) -> Reply<Vec<String>> {
    let PreviewRoute { vhost, exchange, routing_key, headers } = request;
    let properties = Arguments::from_iter([("headers".into(), headers.into())]);
    let (body, body_encoding) = Default::default();
    let probe = PublishMessage { vhost, exchange, routing_key, properties, body, body_encoding };
    let message = compose::message(session.shard(), None, &probe, session.now()).map_err(failure)?;
    let queues = session.shard().destinations(&probe.vhost, &message).map_err(failure)?;
    Ok(queues.iter().map(ToString::to_string).collect())
}

fn purge(session: &Session, caller: &Caller, PurgeQueue { vhost, queue: name }: PurgeQueue) -> Reply<u64> {
    let (count, ticket) = session.shard().purge(&session.queue(&vhost, &name)?, session.now());
    audit(caller, format_args!("purged {count} messages from queue '{name}' in vhost '{vhost}'"));
    session.wait_synced(ticket)?;
    Ok(count)
}

fn move_messages(session: &Session, caller: &Caller, request: MoveMessages) -> Reply<Moved> {
    let MoveMessages { vhost, from, to, count, allow_transient } = request;
    if from == to {
        return Err(invalid("messages cannot be moved to the queue that they are in"));
    }
    let (source, target) = (session.queue(&vhost, &from)?, session.queue(&vhost, &to)?);
    let (started, mut moved, mut last, mut outcome) = (Instant::now(), Moved::default(), Ticket::NONE, Ok(()));
    let goes_on = |moved: &Moved| moved.count < count && !moved.emptied && moved.problem.is_none();
    while outcome.is_ok() && goes_on(&moved) && started.elapsed() < MOVE_SLICE {
        match session.shard().move_messages((&source, &target), count - moved.count, allow_transient, session.now()) {
            Poll::Pending => std::thread::sleep(Duration::from_millis(1)),
            Poll::Ready(Err(error)) => outcome = Err(failure(error)),
            Poll::Ready(Ok(batch)) => {
                moved = Moved {
                    count: moved.count + batch.count,
                    emptied: batch.count == 0 && batch.obstacle.is_none(),
                    problem: batch.obstacle.map(|obstacle| obstacle.error(&target).text),
                    needs_consent: batch.obstacle == Some(Obstacle::Transient),
                };
                last = last.max(batch.ticket);
            }
        }
    }
    if moved.count > 0 {
        audit(caller, format_args!("moved {} messages from queue '{from}' to '{to}' in vhost '{vhost}'", moved.count));
    }
    session.wait_synced(last).and(outcome).map(|()| moved)
}
