//! The data path: read all there is, give the protocol a turn, write all it made.

use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use pillarbox_amqp10::Amqp10;
use pillarbox_amqp091::Amqp;
use pillarbox_core::{
    Blocked, Connection, OUTPUT_BATCH, Peer, Protocol, Reservation, Status, Storage, Ticket, Timestamp,
};
use pillarbox_host::allocator;
use pillarbox_http::Http;
use pillarbox_text::TextProtocol;
use tokio::task::coop::unconstrained;
use tokio::time::Sleep;

use super::admit::Link;
use super::buffer::{Buffer, READ_BATCH, SMALL_READ};
use super::detect::Speech;
use super::heavy::HEAVY_RUN;
use super::listen::Seat;
use super::log;
use super::transport::Transport;
use super::waiting::Waiter;

/// After this many turns, or sooner if they have read this much, other tasks get the thread. Consumers then find a
/// producer's messages in their inboxes, and still in the cache.
const TURNS_PER_RUN: usize = 4;
const INPUT_PER_RUN: usize = READ_BATCH / 2;
/// A client that does not read is no longer read once this many bytes of replies wait behind a full batch.
const MAX_BACKED_UP_REPLIES: usize = 1 << 20;
const REST_AFTER: Duration = Duration::from_millis(1500);
/// How long the last input of a client that has hung up may wait, for the disk or for an alarm to clear.
const WIND_DOWN_TIME: Duration = Duration::from_secs(10);
const LONGEST_SLEEP: Duration = Duration::from_secs(24 * 3600);

/// The task of one connection. Its state is boxed, as an `async` block would hold several copies of it.
pub fn run<T: Transport>(
    link: Link<T>,
    seat: Seat,
    peer: Peer,
    speech: Speech,
    opened: Timestamp,
) -> impl Future<Output = ()> {
    let start: Box<dyn FnOnce(Waker) -> Box<Pump<T>> + Send> =
        Box::new(move |waker| Box::new(Pump::new(link, seat, peer, speech, opened, waker)));
    async move {
        let waiter = Waiter::new(poll_fn(|cx| Poll::Ready(cx.waker().clone())).await);
        let waker = Waker::from(waiter.clone());
        let mut pump = start(waker.clone());
        let node = pump.driven.seat.node.clone();
        let (mut heavy, mut place) = (None, None);
        loop {
            waiter.begin_run();
            // The pump bounds its own runs, and counts on each `Pending` being a real one.
            let pause = unconstrained(poll_fn(|_| Poll::Ready(pump.poll_run(&mut Context::from_waker(&waker))))).await;
            drop(place.take());
            if node.shard.is_short_of_memory() {
                allocator::keep_nothing();
            }
            heavy = pump.is_heavy.then(|| heavy.unwrap_or_else(|| node.heavy_line.join()));
            match pause {
                Poll::Ready(Pause::Finished) => break,
                Poll::Ready(Pause::Busy) => waiter.let_others_run().await,
                Poll::Pending => next_wake().await,
            }
            if pump.is_heavy && node.heavy_line.is_crowded() {
                place = node.heavy_line.wait().await;
                // Quiet connections go first. Other heavy ones find no place.
                waiter.let_others_run().await;
            }
        }
        drop(heavy);
        let closing = pump.finish();
        closing.await;
    }
}

async fn next_wake() {
    let mut is_woken = false;
    poll_fn(|_| if std::mem::replace(&mut is_woken, true) { Poll::Ready(()) } else { Poll::Pending }).await;
}

enum Pause {
    Busy,
    Finished,
}

struct Pump<T> {
    link: Link<T>,
    driven: Driven,
    status: Status,
    connection: Arc<Connection>,
    memory: Reservation,
    timer: Pin<Box<Sleep>>,
    timer_due: Timestamp,
    /// Never, once it has rested.
    rest_at: Timestamp,
    /// Never, until the client has hung up or a write has failed.
    give_up_at: Timestamp,
    /// The last turn could use none of the input.
    starved: bool,
    input_ended: bool,
    output_broken: bool,
    backed_up_replies: usize,
    last_replies: LastReplies,
    /// Whether its last run moved much.
    is_heavy: bool,
    uncounted_in: usize,
    uncounted_out: usize,
}

/// A text or HTTP client may shut its side and still wait for replies, some of which wait for the disk.
#[derive(Clone, Copy, PartialEq)]
enum LastReplies {
    Owed,
    After(Ticket),
    Given,
}

/// A protocol that is disconnected however its task ends.
struct Driven {
    protocol: Box<dyn Protocol>,
    seat: Arc<Seat>,
}

impl Drop for Driven {
    fn drop(&mut self) {
        if let Some(fault) = self.protocol.fault().filter(|_| self.seat.node.is_serving()) {
            log::closed(self.seat.client, self.seat.listener.endpoint.port, fault);
        }
        self.protocol.disconnect(self.seat.node.clock.now());
    }
}

impl<T: Transport> Pump<T> {
    fn new(link: Link<T>, seat: Seat, peer: Peer, speech: Speech, opened: Timestamp, waker: Waker) -> Self {
        let node = &seat.node;
        let client = seat.connect(peer, waker, opened);
        let connection = client.connection().clone();
        let (protocol, last_replies): (Box<dyn Protocol>, _) = match speech {
            Speech::Amqp => (Box::new(Amqp::new(client, opened)), LastReplies::Given),
            Speech::Amqp10 => (Box::new(Amqp10::new(client, opened)), LastReplies::Given),
            Speech::Http => (Box::new(Http::new(client, node.site.clone(), opened)), LastReplies::Owed),
            _ => (Box::new(TextProtocol::new(client, opened)), LastReplies::Owed),
        };
        Self {
            status: protocol.status(),
            memory: node.shard.reservation(),
            connection,
            timer: Box::pin(tokio::time::sleep(LONGEST_SLEEP)),
            timer_due: Timestamp::NEVER,
            rest_at: opened + REST_AFTER,
            give_up_at: Timestamp::NEVER,
            starved: false,
            input_ended: false,
            output_broken: false,
            backed_up_replies: 0,
            last_replies,
            uncounted_in: link.input.len(),
            is_heavy: false,
            uncounted_out: 0,
            link,
            driven: Driven { protocol, seat: Arc::new(seat) },
        }
    }

    fn poll_run(&mut self, cx: &mut Context<'_>) -> Poll<Pause> {
        let pause = self.take_turns(cx);
        self.link.buffers().for_each(Buffer::park);
        // Input that waits for the memory alarm to clear must not be what keeps it raised.
        let held = match self.status.wants_input {
            true => self.link.buffers().map(|buffer| buffer.capacity()).sum(),
            false => self.link.output.capacity(),
        };
        self.memory.set(held as u64);
        self.is_heavy = self.uncounted_in + self.uncounted_out >= HEAVY_RUN;
        if self.uncounted_in + self.uncounted_out > 0 {
            self.connection.count_bytes(self.uncounted_in as u64, self.uncounted_out as u64);
            (self.uncounted_in, self.uncounted_out) = (0, 0);
        }
        pause
    }

    fn take_turns(&mut self, cx: &mut Context<'_>) -> Poll<Pause> {
        let most_turns = if self.is_heavy && self.driven.seat.node.heavy_line.is_crowded() { 1 } else { TURNS_PER_RUN };
        self.receive(cx);
        for turns in 1.. {
            // Another turn would only deliver to a client that has gone.
            if self.input_ended && self.link.input.is_empty() && self.last_replies == LastReplies::Given {
                break;
            }
            let now = self.driven.seat.node.clock.now();
            let mut again = self.turn(cx, now);
            if self.status.finished || now >= self.give_up_at {
                break;
            }
            if self.input_ended && !again && self.has_used_its_input() {
                if self.last_replies == LastReplies::Given {
                    break;
                }
                again = self.poll_last_replies(cx).is_ready();
                if again {
                    self.turn(cx, now);
                    break;
                }
            }
            if self.uncounted_in >= INPUT_PER_RUN || (again && turns >= most_turns) {
                return Poll::Ready(Pause::Busy);
            }
            if !(self.receive(cx) || again) && self.poll_timer(cx, now).is_pending() {
                return Poll::Pending;
            }
            if turns >= most_turns {
                return Poll::Ready(Pause::Busy);
            }
        }
        Poll::Ready(Pause::Finished)
    }

    /// Reads if there is room, and tells whether that brought news.
    fn receive(&mut self, cx: &mut Context<'_>) -> bool {
        let held = self.link.input.len();
        let node = &self.driven.seat.node;
        let room = match (self.status.wants_input, self.starved) {
            (true, true) => node.shard.limits().text_message_size as usize + 2 * READ_BATCH,
            (true, false) => READ_BATCH / 2,
            // A protocol that waits is still read a little, to notice when its client hangs up.
            (false, _) => SMALL_READ,
        };
        if self.input_ended || held >= room || self.backed_up_replies > MAX_BACKED_UP_REPLIES {
            return false;
        }
        // During an alarm, what producers send is better left in the kernel.
        let alarmed = node.shard.blocked().is_some_and(|why| why != Blocked::Writing);
        let limit = if alarmed { SMALL_READ } else { READ_BATCH };
        match self.link.transport.poll_receive(cx, &mut self.link.input, limit) {
            Poll::Pending => return false,
            Poll::Ready(Ok(1..)) => {}
            Poll::Ready(Err(error)) if error.kind() == io::ErrorKind::InvalidData => {
                let seat = &self.driven.seat;
                log::closed(seat.client, seat.listener.endpoint.port, error);
                self.input_ended = true;
            }
            Poll::Ready(_) => self.input_ended = true,
        }
        self.uncounted_in += self.link.input.len() - held;
        true
    }

    /// Tells whether another turn could do more at once.
    fn turn(&mut self, cx: &mut Context<'_>, now: Timestamp) -> bool {
        let Link { transport, input, output } = &mut self.link;
        let bytes = output.tail();
        let waiting = bytes.len();
        let used = self.driven.protocol.turn(input.bytes(), bytes, now);
        let made = bytes.len() - waiting;
        input.consume(used);
        self.status = self.driven.protocol.status();
        self.starved = used == 0;
        self.uncounted_out += made;
        if !self.output_broken {
            self.output_broken = matches!(transport.poll_send(cx, output), Poll::Ready(Err(_)));
        }

        if output.is_empty() {
            self.backed_up_replies = 0;
        } else if waiting >= OUTPUT_BATCH {
            self.backed_up_replies += made;
        }
        if used + made > 0 {
            self.rest_at = now + REST_AFTER;
        }
        if (self.input_ended || self.output_broken) && (used > 0 || self.give_up_at == Timestamp::NEVER) {
            self.give_up_at = now + WIND_DOWN_TIME;
        }
        let unblocked = waiting > 0 && output.is_empty();
        let Status { wants_input, has_output, .. } = self.status;
        let more_input = !input.is_empty() && (wants_input || has_output) && (used > 0 || unblocked);
        more_input || (has_output && output.is_empty() && !self.input_ended)
    }

    /// Whether what is left of the input can only be part of a command.
    fn has_used_its_input(&self) -> bool {
        let Link { input, output, .. } = &self.link;
        self.status.wants_input && (input.is_empty() || output.is_empty() || self.output_broken)
    }

    fn poll_last_replies(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        let stores = &self.driven.seat.node.stores;
        let ticket = if let LastReplies::After(ticket) = self.last_replies { ticket } else { stores.newest_ticket() };
        self.last_replies = LastReplies::After(ticket);
        // The protocol reports a failure.
        stores.poll_synced(ticket, cx.waker()).map(drop)
    }

    /// Ready if a deadline has passed. A deadline that moves later leaves the timer alone, to fire early.
    fn poll_timer(&mut self, cx: &mut Context<'_>, now: Timestamp) -> Poll<()> {
        if now >= self.rest_at {
            self.rest_at = Timestamp::NEVER;
            self.driven.protocol.rest();
            self.link.buffers().for_each(Buffer::rest);
        }
        let due = self.status.deadline.min(self.rest_at).min(self.give_up_at).min(now + LONGEST_SLEEP);
        if now < self.timer_due && self.timer_due <= due {
            return Poll::Pending;
        }
        self.timer_due = due;
        self.timer.as_mut().reset(self.driven.seat.node.clock.instant(due));
        self.timer.as_mut().poll(cx)
    }

    /// The protocol lets go of its messages now; the socket may take a while longer.
    fn finish(self) -> Pin<Box<impl Future<Output = ()>>> {
        let Self { link, driven, memory, .. } = self;
        let seat = driven.seat.clone();
        drop(driven);
        Box::pin(async move {
            link.close().await;
            drop((seat, memory));
        })
    }
}
