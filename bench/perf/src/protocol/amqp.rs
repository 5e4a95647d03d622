//! An AMQP 0-9-1 connection with one channel.

use anyhow::{Context, Result, ensure};

use super::amqp_frames::{self as frames, CHANNEL, Confirms, Deliveries, FRAME_MAX, Fields, MethodId, method_id};
use super::{Client, Messages};
use crate::delivery_check::DeliveryCheck;
use crate::endpoint::Endpoint;
use crate::matching::Matching;
use crate::stream::Stream;
use crate::workload::{Lifetime, Workload};

const CONNECTION_START: MethodId = method_id(10, 10);
const CONNECTION_START_OK: MethodId = method_id(10, 11);
const CONNECTION_TUNE: MethodId = method_id(10, 30);
const CONNECTION_TUNE_OK: MethodId = method_id(10, 31);
const CONNECTION_OPEN: MethodId = method_id(10, 40);
const CONNECTION_CLOSE: MethodId = method_id(10, 50);
const CHANNEL_OPEN: MethodId = method_id(20, 10);
const EXCHANGE_DECLARE: MethodId = method_id(40, 10);
const EXCHANGE_DELETE: MethodId = method_id(40, 20);
const QUEUE_DECLARE: MethodId = method_id(50, 10);
const QUEUE_BIND: MethodId = method_id(50, 20);
const QUEUE_DELETE: MethodId = method_id(50, 40);
const QUEUE_UNBIND: MethodId = method_id(50, 50);
const BASIC_QOS: MethodId = method_id(60, 10);
const BASIC_CONSUME: MethodId = method_id(60, 20);
const CONFIRM_SELECT: MethodId = method_id(85, 10);

const RESERVED: [u8; 2] = [0; 2];
const EMPTY_TABLE: [u8; 4] = [0; 4];

pub struct AmqpClient {
    stream: Stream,
    frame_max: u32,
    deliveries: Deliveries,
    confirms: Confirms,
    out: Vec<u8>,
}

impl AmqpClient {
    pub fn open(stream: Stream, endpoint: &Endpoint) -> Result<Self> {
        let (deliveries, confirms) = Default::default();
        let mut client = Self { stream, frame_max: FRAME_MAX, deliveries, confirms, out: Vec::new() };
        client.stream.send(b"AMQP\0\0\x09\x01")?;
        client.expect(CONNECTION_START)?;

        let (mechanism, response) = match &endpoint.login {
            Some((user, password)) => ("PLAIN", format!("\0{user}\0{password}")),
            None => ("EXTERNAL", String::new()),
        };
        let capabilities = ["authentication_failure_close", "consumer_cancel_notify"]
            .iter()
            .fold(Fields::default(), |table, name| table.short_string(name).raw(b"t\x01"));
        let product = Fields::default().text("product", "pillarbox-perf");
        let properties = product.short_string("capabilities").raw(b"F").table(&capabilities);
        let start_ok = Fields::method(CONNECTION_START_OK).table(&properties).short_string(mechanism);
        start_ok.long_string(response.as_bytes()).short_string("en_US").write_method(&mut client.out, 0);

        let tune = client.expect(CONNECTION_TUNE)?;
        let offered = u32::from_be_bytes(tune.get(2..6).context("connection.tune is cut short")?.try_into()?);
        if offered != 0 {
            ensure!(offered >= 4096, "the broker's frame_max of {offered} is too small");
            client.frame_max = offered.min(FRAME_MAX);
        }
        let (one_channel, no_heartbeats) = ([0, CHANNEL], [0, 0]);
        let tune_ok = Fields::method(CONNECTION_TUNE_OK).raw(&one_channel).raw(&client.frame_max.to_be_bytes());
        tune_ok.raw(&no_heartbeats).write_method(&mut client.out, 0);
        client.call(0, CONNECTION_OPEN, |open| open.short_string(&endpoint.vhost).raw(&RESERVED))?;
        client.call(CHANNEL, CHANNEL_OPEN, |open| open.short_string(""))?;
        Ok(client)
    }

    /// Sends a method, and returns the fields of its answer.
    fn call(&mut self, channel: u8, id: MethodId, fields: impl FnOnce(Fields) -> Fields) -> Result<Vec<u8>> {
        fields(Fields::method(id)).write_method(&mut self.out, channel);
        // Every answer that we wait for is numbered one after its request.
        self.expect(method_id(id[1], id[3] + 1))
    }

    fn expect(&mut self, id: MethodId) -> Result<Vec<u8>> {
        self.flush()?;
        loop {
            let mut rest = self.stream.input();
            let Some(frame) = frames::next_frame(&mut rest)? else {
                self.stream.expect_more()?;
                continue;
            };
            let method = if frame.kind == frames::METHOD { frame.payload.to_vec() } else { Vec::new() };
            self.stream.consume(self.stream.input().len() - rest.len());
            frames::refusal(&method)?;
            if let Some(fields) = method.strip_prefix(&id) {
                return Ok(fields.to_vec());
            }
        }
    }

    fn flush(&mut self) -> Result<()> {
        if !self.out.is_empty() {
            self.stream.send(&self.out)?;
            self.out.clear();
        }
        Ok(())
    }

    fn declare_exchange(&mut self, workload: &Workload) -> Result<()> {
        let kind =
            if workload.patterns.is_some() { "topic" } else { workload.matching.exchange_type().unwrap_or("fanout") };
        let flags = u8::from(workload.persistent) << 1;
        self.call(CHANNEL, EXCHANGE_DECLARE, |declare| {
            declare.raw(&RESERVED).short_string(&workload.name).short_string(kind).raw(&[flags]).raw(&EMPTY_TABLE)
        })?;
        Ok(())
    }
}

/// A single queue is reached through the default exchange, as most applications do it.
pub fn uses_exchange(workload: &Workload) -> bool {
    workload.queues > 1 || workload.patterns.is_some() || workload.matching.exchange_type().is_some()
}

fn binding(fields: Fields, workload: &Workload, queue: &str, pattern: &str) -> Fields {
    fields.raw(&RESERVED).short_string(queue).short_string(&workload.name).short_string(pattern)
}

impl Client for AmqpClient {
    fn stream(&mut self) -> &mut Stream {
        &mut self.stream
    }

    fn declare(&mut self, workload: &Workload, queue: &str, lifetime: Lifetime) -> Result<()> {
        // RabbitMQ is phasing out queues that are neither durable nor exclusive.
        let (durable, exclusive) = (2, 4);
        let flags = if lifetime == Lifetime::Kept { durable } else { exclusive };
        let arguments = match &workload.queue_type {
            Some(kind) => Fields::default().text("x-queue-type", kind),
            None => Fields::default(),
        };
        self.call(CHANNEL, QUEUE_DECLARE, |f| f.raw(&RESERVED).short_string(queue).raw(&[flags]).table(&arguments))?;
        if !uses_exchange(workload) {
            return Ok(());
        }
        self.declare_exchange(workload)?;
        for patterns in workload.bindings().chunks(500) {
            for pattern in patterns {
                let bind = binding(Fields::method(QUEUE_BIND), workload, queue, pattern);
                bind.raw(&[0])
                    .table(&binding_arguments(workload.matching, pattern))
                    .write_method(&mut self.out, CHANNEL);
            }
            for _ in patterns {
                self.expect(method_id(50, 21))?;
            }
        }
        Ok(())
    }

    fn delete(&mut self, queue: &str) -> Result<Option<u64>> {
        let answer = self.call(CHANNEL, QUEUE_DELETE, |delete| delete.raw(&RESERVED).short_string(queue).raw(&[0]))?;
        Ok(answer.first_chunk().map(|count| u32::from_be_bytes(*count).into()))
    }

    fn bind_and_unbind(&mut self, workload: &Workload, queue: &str, pattern: &str) -> Result<()> {
        self.call(CHANNEL, QUEUE_BIND, |bind| binding(bind, workload, queue, pattern).raw(&[0]).raw(&EMPTY_TABLE))?;
        self.call(CHANNEL, QUEUE_UNBIND, |unbind| binding(unbind, workload, queue, pattern).raw(&EMPTY_TABLE))?;
        Ok(())
    }

    fn clean_up(&mut self, workload: &Workload) -> Result<()> {
        if uses_exchange(workload) {
            self.call(CHANNEL, EXCHANGE_DELETE, |delete| delete.raw(&RESERVED).short_string(&workload.name).raw(&[0]))?;
        }
        Ok(())
    }

    fn subscribe(&mut self, workload: &Workload, queue: &str) -> Result<()> {
        if let Some(prefetch) = workload.prefetch {
            self.call(CHANNEL, BASIC_QOS, |qos| qos.raw(&[0; 4]).raw(&prefetch.to_be_bytes()).raw(&[0]))?;
            self.deliveries.acknowledge = true;
        }
        let flags = u8::from(workload.prefetch.is_none()) << 1;
        self.call(CHANNEL, BASIC_CONSUME, |consume| {
            consume.raw(&RESERVED).short_string(queue).short_string("c").raw(&[flags]).raw(&EMPTY_TABLE)
        })?;
        Ok(())
    }

    fn take_deliveries(&mut self, check: &mut DeliveryCheck) -> Result<()> {
        let used = self.deliveries.read(self.stream.input(), check, &mut self.out)?;
        self.stream.consume(used);
        self.flush()
    }

    fn prepare(&mut self, workload: &Workload) -> Result<Messages> {
        if workload.confirms.is_some() {
            self.call(CHANNEL, CONFIRM_SELECT, |select| select.raw(&[0]))?;
        }
        Ok(match uses_exchange(workload) {
            true => frames::publishes(workload, &workload.name, &workload.routing_keys(), self.frame_max),
            false => frames::publishes(workload, "", &[workload.queue(0)], self.frame_max),
        })
    }

    fn take_confirms(&mut self) -> Result<u64> {
        let used = self.confirms.read(self.stream.input())?;
        self.stream.consume(used);
        Ok(self.confirms.count())
    }

    fn close(&mut self) -> Result<()> {
        self.call(0, CONNECTION_CLOSE, |close| close.raw(&200_u16.to_be_bytes()).short_string("").raw(&[0; 4]))?;
        Ok(())
    }
}

fn binding_arguments(matching: Matching, symbol: &str) -> Fields {
    match (matching.headers, matching.selectors) {
        (Some(_), _) => Fields::default().text("symbol", symbol).text("kind", "trade"),
        (_, Some(_)) => Fields::default().text("x-selector", &format!("symbol = '{symbol}' AND price > 10")),
        _ => Fields::default(),
    }
}
