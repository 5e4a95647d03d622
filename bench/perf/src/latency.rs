//! Sends one message at a time. One thread plays both ends, so that no wake-up of ours is in the figure.

use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::endpoint::Protocol;
use crate::report::{Meter, Percentiles, Report, seconds};
use crate::tally::{self, Stamp, Tally};
use crate::workload::{Lifetime, Target, Workload};

/// The first messages pay for cold caches and growing buffers.
const WARM_UP: u64 = 200;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    workload: Workload,
    /// How long to measure
    #[arg(long, value_parser = seconds, default_value = "5")]
    seconds: Duration,
}

pub fn run(Options { target, workload, seconds }: &Options) -> Result<Report> {
    workload.check(target.url.protocol)?;
    ensure!(workload.queues == 1, "latency is measured on one queue");
    let queue = workload.queue(0);
    let kept = workload.persistent || workload.queue_type.is_some() || !target.has_exclusive_queues();
    let mut consumer = target.connect_consumer()?;
    consumer.declare(workload, &queue, if kept { Lifetime::Kept } else { Lifetime::Connection })?;
    consumer.subscribe(workload, &queue)?;
    let mut producer = target.connect_producer()?;
    let mut messages = producer.prepare(workload)?;
    let confirmed = workload.confirms.is_some() || target.url.protocol == Protocol::Text;

    let mut out = Vec::new();
    let mut pass_one = |tally: &mut Tally| -> Result<()> {
        let number = tally.count;
        while producer.credit(number) == 0 {
            producer.take_confirms()?;
            if producer.credit(number) == 0 {
                producer.link().expect_more()?;
            }
        }
        out.clear();
        messages.encode(&mut out, [Stamp { producer: 0, number, sent_at: tally::now() }]);
        producer.link().send(&out)?;
        while tally.count == number {
            consumer.link().expect_more().with_context(|| format!("lost: message {number} did not arrive"))?;
            tally.begin_read();
            consumer.take_deliveries(tally)?;
            tally.end_read();
        }
        while confirmed && producer.take_confirms()? <= number {
            producer.link().expect_more()?;
        }
        // NATS drops a client that ignores its pings.
        if number.is_multiple_of(1024) && producer.link().is_readable() && producer.link().receive()? {
            producer.take_confirms()?;
        }
        Ok(())
    };

    let mut tally = Tally::new(workload.size, 1, false);
    (0..WARM_UP).try_for_each(|_| pass_one(&mut tally))?;
    tally.latency.reset();
    let meter = Meter::start("deliveries", target.process())?;
    while meter.elapsed() < *seconds {
        pass_one(&mut tally)?;
        meter.show(tally.count - WARM_UP);
    }
    let report = Report { latency_us: Percentiles::of(&tally.latency), ..meter.finish(tally.count - WARM_UP)? };

    producer.close()?;
    consumer.clean_up(workload)?;
    consumer.close()?;
    if kept {
        let mut client = target.connect_consumer()?;
        client.delete(&queue)?;
        client.close()?;
    }
    Ok(report)
}
