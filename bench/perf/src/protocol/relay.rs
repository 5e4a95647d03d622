//! The relay's client.

use anyhow::{Result, bail, ensure};

use super::amqp_frames::{self as frames, Deliveries};
use super::{Client, Messages};
use crate::delivery_check::DeliveryCheck;
use crate::stream::Stream;
use crate::workload::{Lifetime, Workload};

/// Sends AMQP publishes, so that the relay carries the same bytes as a broker, and reads them as deliveries.
pub struct RelayClient {
    stream: Stream,
    deliveries: Deliveries,
}

impl RelayClient {
    pub fn new(stream: Stream) -> Self {
        Self { stream, deliveries: Deliveries::default() }
    }
}

impl Client for RelayClient {
    fn stream(&mut self) -> &mut Stream {
        &mut self.stream
    }

    fn declare(&mut self, _: &Workload, _: &str, lifetime: Lifetime) -> Result<()> {
        ensure!(lifetime == Lifetime::Connection, "the relay has no queues to keep or share");
        Ok(())
    }

    fn delete(&mut self, _: &str) -> Result<Option<u64>> {
        Ok(None)
    }

    fn bind_and_unbind(&mut self, _: &Workload, _: &str, _: &str) -> Result<()> {
        bail!("the relay has no bindings")
    }

    fn subscribe(&mut self, _: &Workload, _: &str) -> Result<()> {
        Ok(())
    }

    fn take_deliveries(&mut self, check: &mut DeliveryCheck) -> Result<()> {
        let used = self.deliveries.read(self.stream.input(), check, &mut Vec::new())?;
        self.stream.consume(used);
        Ok(())
    }

    fn prepare(&mut self, workload: &Workload) -> Result<Messages> {
        Ok(frames::publishes(workload, "", &[workload.queue(0)], frames::FRAME_MAX))
    }

    fn take_confirms(&mut self) -> Result<u64> {
        Ok(0)
    }
}
