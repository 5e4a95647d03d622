//! An AMQP 1.0 connection with one session and one link.

use anyhow::{Context, Result, ensure};
use pillarbox_amqp10::frame::{self, AMQP_HEADER, SASL_HEADER};
use pillarbox_amqp10::types::descriptor::*;

use super::amqp10_frames::{self as frames, Deliveries, Outcomes, WINDOW, malformed};
use super::{Client, Messages, sasl};
use crate::delivery_check::DeliveryCheck;
use crate::endpoint::Endpoint;
use crate::stream::Stream;
use crate::workload::{Lifetime, Workload};

pub struct Amqp10Client {
    stream: Stream,
    /// AMQP 1.0 has no standard way to declare, so a connection in AMQP 0-9-1 does that.
    manager: Option<Box<dyn Client>>,
    max_frame: usize,
    deliveries: Deliveries,
    outcomes: Outcomes,
    frames_per_message: u64,
}

impl Amqp10Client {
    pub fn open(mut stream: Stream, endpoint: &Endpoint) -> Result<Self> {
        let (manager, deliveries, outcomes) = Default::default();
        stream.send(SASL_HEADER)?;
        let mut client = Self { stream, manager, max_frame: 0, deliveries, outcomes, frames_per_message: 1 };
        client.expect(SASL_MECHANISMS)?;
        let (mechanism, response) = sasl(endpoint);
        frame::write(&mut client.stream.output, 0, SASL_INIT, |init| {
            init.symbol(mechanism).binary(response.as_bytes())
        });
        let outcome = client.expect(SASL_OUTCOME)?;
        ensure!(frames::fields(&outcome)?.number() == Ok(Some(0u8)), "the broker refused the login");

        client.stream.output.extend_from_slice(AMQP_HEADER);
        let (container, hostname) = (format!("perf-{}", std::process::id()), format!("vhost:{}", endpoint.vhost));
        frame::write(&mut client.stream.output, 0, OPEN, |open| {
            open.string(&container).string(&hostname).uint(frame::MAX_SIZE as u32)
        });
        let open = client.expect(OPEN)?;
        let offered = frames::fields(&open)?.skip(2).and_then(|rest| rest.number()).map_err(malformed)?;
        client.max_frame = offered.unwrap_or(usize::MAX).min(frame::MAX_SIZE);
        ensure!(client.max_frame >= 4096, "the broker's max-frame-size of {} is too small", client.max_frame);

        frame::write(&mut client.stream.output, 0, BEGIN, |begin| begin.null().uint(0).uint(WINDOW).uint(WINDOW));
        let begin = client.expect(BEGIN)?;
        let next_id = frames::fields(&begin)?.skip(1).and_then(|rest| rest.required());
        client.deliveries.next_transfer = next_id.map_err(malformed)?;
        Ok(client)
    }

    /// Sends what has gathered, and returns the body of the next frame with this performative.
    fn expect(&mut self, performative: u64) -> Result<Vec<u8>> {
        self.stream.wait_for(|input, _| {
            if input.starts_with(SASL_HEADER) || input.starts_with(AMQP_HEADER) {
                *input = &input[AMQP_HEADER.len()..];
            }
            while let Some(next) = frames::next_frame(input)? {
                if performative != CLOSE {
                    next.refusal()?;
                }
                if next.performative == performative {
                    return Ok(Some(next.body.to_vec()));
                }
            }
            Ok(None)
        })
    }

    /// Returns the delivery count that the broker starts from.
    fn attach(&mut self, receives: bool, presettled: bool, address: Option<&str>) -> Result<u32> {
        frame::write(&mut self.stream.output, 0, ATTACH, |attach| {
            attach.string("perf").uint(0).boolean(receives).ubyte(presettled.into()).ubyte(0);
            for (terminus, is_the_brokers) in [(SOURCE, receives), (TARGET, !receives)] {
                attach.composite(terminus, |fields| {
                    fields.optional(address.filter(|_| is_the_brokers), |f, text| f.string(text))
                });
            }
            if receives { attach } else { attach.nulls(2).uint(0) }
        });
        let answer = self.expect(ATTACH)?;
        Ok(frames::fields(&answer)?.skip(9).and_then(|rest| rest.number()).map_err(malformed)?.unwrap_or(0))
    }

    fn manager(&mut self) -> Result<&mut Box<dyn Client>> {
        self.manager.as_mut().context("this connection cannot declare")
    }
}

impl Client for Amqp10Client {
    fn stream(&mut self) -> &mut Stream {
        &mut self.stream
    }

    fn set_manager(&mut self, manager: Box<dyn Client>) {
        self.manager = Some(manager);
    }

    fn declare(&mut self, workload: &Workload, queue: &str, lifetime: Lifetime) -> Result<()> {
        self.manager()?.declare(workload, queue, lifetime)
    }

    fn delete(&mut self, queue: &str) -> Result<Option<u64>> {
        self.manager()?.delete(queue)
    }

    fn bind_and_unbind(&mut self, workload: &Workload, queue: &str, pattern: &str) -> Result<()> {
        self.manager()?.bind_and_unbind(workload, queue, pattern)
    }

    fn clean_up(&mut self, workload: &Workload) -> Result<()> {
        self.manager()?.clean_up(workload)
    }

    fn subscribe(&mut self, workload: &Workload, queue: &str) -> Result<()> {
        let first = self.attach(true, workload.prefetch.is_none(), Some(&format!("/queues/{queue}")))?;
        self.deliveries.start(first, workload.prefetch, &mut self.stream.output);
        self.stream.process(|_, _| Ok(0))
    }

    fn take_deliveries(&mut self, check: &mut DeliveryCheck) -> Result<()> {
        self.stream.process(|input, out| self.deliveries.read(input, check, out))
    }

    /// With several keys, each message gives its own address.
    fn prepare(&mut self, workload: &Workload) -> Result<Messages> {
        let addresses: Vec<_> = match workload.uses_exchange() {
            true => workload.routing_keys().iter().map(|key| format!("/exchanges/{}/{key}", workload.name)).collect(),
            false => vec![format!("/queues/{}", workload.queue(0))],
        };
        self.attach(false, workload.confirms.is_none(), (addresses.len() == 1).then(|| &*addresses[0]))?;
        let (messages, frames) = frames::transfers(workload, &addresses, self.max_frame);
        self.frames_per_message = frames;
        // The first credit may have come with the answer.
        self.take_confirms()?;
        Ok(messages)
    }

    fn credit(&self, sent: u64) -> u64 {
        self.outcomes.credit(sent, self.frames_per_message)
    }

    fn take_confirms(&mut self) -> Result<u64> {
        self.stream.process(|input, _| self.outcomes.read(input))?;
        Ok(self.outcomes.accepted)
    }

    fn close(&mut self) -> Result<()> {
        frame::write(&mut self.stream.output, 0, CLOSE, |close| close);
        self.expect(CLOSE)?;
        self.manager.as_mut().map_or(Ok(()), |manager| manager.close())
    }
}
