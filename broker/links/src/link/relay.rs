//! What passes between a link and the task of one of its ends.

use std::collections::VecDeque;

use pillarbox_amqp091::client::{Answer, Event, Request};
use pillarbox_core::{Message, Parts, Table, Value};
use tokio::sync::{mpsc, oneshot};

pub enum Command {
    Request(Request, Option<oneshot::Sender<Answer>>),
    Publish(Vec<Outgoing>),
    Acknowledge(Vec<u64>),
}

#[derive(Clone)]
pub struct Outgoing {
    pub message: Message,
    pub reach: Reach,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// Whatever its exchange routes it to. If that is nothing, it comes back.
    Bindings,
    /// The queue that its key names. The link fails if that has gone.
    Queue,
    /// The same, for a message that may have been in that queue before, and is no duplicate. For this broker alone.
    QueueAgain,
    /// Only the queues of federation links. For this broker alone.
    Downstream,
}

impl Reach {
    pub fn is_one_queue(self) -> bool {
        matches!(self, Self::Queue | Self::QueueAgain)
    }
}

/// The keys in the header `CC`, any of which may be why the message came.
pub fn copied_keys(headers: &Table) -> Vec<u8> {
    let Some(Value::Array(keys)) = headers.get("CC") else { return Vec::new() };
    Parts::pack_keys(keys.iter().filter_map(Value::as_bytes).take(Message::MAX_EXTRA_KEYS))
}

/// The task's side of an end.
pub struct Relay {
    commands: mpsc::UnboundedReceiver<Command>,
    events: mpsc::Sender<Vec<Event>>,
    batch: Vec<Event>,
    askers: VecDeque<Option<oneshot::Sender<Answer>>>,
}

/// What [`Relay::next`] did.
pub enum Step {
    Command(Command),
    HandedOver,
    /// The link has let go of the end, and every command has been given.
    Finished,
}

impl Relay {
    pub fn new(commands: mpsc::UnboundedReceiver<Command>, events: mpsc::Sender<Vec<Event>>) -> Self {
        Self { commands, events, batch: Vec::new(), askers: VecDeque::new() }
    }

    pub fn add(&mut self, event: Event) {
        match event {
            Event::Answered(answer) => drop(self.askers.pop_front().flatten().map(|asker| asker.send(answer))),
            other => self.batch.push(other),
        }
    }

    /// How many events the link has yet to be handed.
    pub fn waiting(&self) -> usize {
        self.batch.len()
    }

    /// It may be cancelled.
    pub async fn next(&mut self) -> Step {
        tokio::select! {
            room = self.events.reserve(), if !self.batch.is_empty() => {
                let batch = std::mem::take(&mut self.batch);
                // An error means that the link has let go, and has no use for them.
                if let Ok(room) = room {
                    room.send(batch);
                }
                Step::HandedOver
            }
            command = self.commands.recv() => match command {
                Some(Command::Request(request, asker)) => {
                    self.askers.push_back(asker);
                    Step::Command(Command::Request(request, None))
                }
                Some(other) => Step::Command(other),
                None => Step::Finished,
            },
        }
    }

    /// For a task that is about to wait for something else: hands over what it can, and waits for the link to let go.
    pub async fn abandoned(&mut self) {
        if !self.batch.is_empty()
            && let Ok(room) = self.events.reserve().await
        {
            room.send(std::mem::take(&mut self.batch));
        }
        self.events.closed().await;
    }
}
