//! What happened in a run: the log of the members and of the simulation, and the first violation.

use std::cell::RefCell;
use std::fmt::{Debug, Write};
use std::sync::Once;
use std::time::Duration;

use pillarbox_cluster::fake::Process;
use tokio::time::Instant;
use tracing::field::Field;
use tracing::level_filters::LevelFilter;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

use crate::EVENTS;

#[derive(Default, PartialEq)]
pub struct Trace {
    pub violation: Option<String>,
    pub time: Duration,
    lines: Vec<(Duration, String)>,
    counts: [u64; EVENTS.len()],
}

thread_local! {
    static RUN: RefCell<Option<(Instant, Trace)>> = const { RefCell::new(None) };
}

impl Trace {
    pub fn add(&mut self, other: &Self) {
        self.time += other.time;
        self.counts.iter_mut().zip(other.counts).for_each(|(own, other)| *own += other);
    }

    pub fn count(&self, event: &str) -> u64 {
        EVENTS.iter().zip(self.counts).filter(|(name, _)| **name == event).map(|(_, count)| count).sum()
    }
}

pub fn begin() {
    static HOOKS: Once = Once::new();
    HOOKS.call_once(|| {
        tracing::subscriber::set_global_default(Log).unwrap();
        // Tokio would hide the panic of a task.
        let print = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            violate(panic.to_string());
            print(panic);
        }));
    });
    RUN.set(Some((Instant::now(), Trace::default())));
}

pub fn end() -> Trace {
    let (began, trace) = RUN.take().expect("a run has begun");
    if std::env::var_os("PILLARBOX_SIM_LOG").is_some() {
        trace.lines.iter().for_each(|(time, line)| println!("{:8.3} {line}", time.as_secs_f64()));
    }
    Trace { time: began.elapsed(), ..trace }
}

/// Counts one of [`EVENTS`] that is too common for the log.
pub fn count(event: &str, times: u64) {
    let index = EVENTS.iter().position(|known| *known == event).expect("the event is listed");
    with(|_, trace| trace.counts[index] += times);
}

pub fn violate(violation: String) {
    with(|time, trace| _ = trace.violation.get_or_insert(format!("{violation}, at {time:?}")));
}

pub fn is_violated() -> bool {
    RUN.with_borrow(|run| run.as_ref().is_some_and(|(_, trace)| trace.violation.is_some()))
}

fn with(change: impl FnOnce(Duration, &mut Trace)) {
    RUN.with_borrow_mut(|run| run.as_mut().map(|(began, trace)| change(began.elapsed(), trace)));
}

fn logs_raft() -> bool {
    std::env::var_os("PILLARBOX_SIM_LOG").is_some_and(|level| level == "raft")
}

struct Log;

impl Subscriber for Log {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.is_event() && (metadata.target().starts_with("pillarbox") || logs_raft())
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(if logs_raft() { LevelFilter::DEBUG } else { LevelFilter::INFO })
    }

    fn event(&self, event: &Event<'_>) {
        let mut line = format!("{}:", Process::current().map_or("-", |process| process.name()));
        event.record(&mut |_: &Field, value: &dyn Debug| _ = write!(line, " {value:?}"));
        with(|time, trace| {
            trace.counts.iter_mut().zip(EVENTS).for_each(|(count, event)| *count += u64::from(line.contains(event)));
            trace.lines.push((time, line));
        });
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn enter(&self, _: &Id) {}

    fn exit(&self, _: &Id) {}
}
