//! The relay's client.

use anyhow::{Result, bail};
use pillarbox_amqp091::frame::FRAME_MAX;

use super::amqp_frames::{self as frames, Deliveries};
use super::{Client, Messages};
use crate::delivery_check::DeliveryCheck;
use crate::stream::Stream;
use crate::workload::Workload;

/// Sends AMQP publishes, so that the relay carries the same bytes as a broker, and reads them as deliveries.
pub struct RelayClient {
    pub stream: Stream,
    pub deliveries: Deliveries,
}

impl Client for RelayClient {
    fn stream(&mut self) -> &mut Stream {
        &mut self.stream
    }

    fn bind_and_unbind(&mut self, _: &Workload, _: &str, _: &str) -> Result<()> {
        bail!("the relay has no bindings")
    }

    fn subscribe(&mut self, _: &Workload, _: &str) -> Result<()> {
        Ok(())
    }

    fn take_deliveries(&mut self, check: &mut DeliveryCheck) -> Result<()> {
        self.stream.process(|input, out| self.deliveries.read(input, check, out))
    }

    fn prepare(&mut self, workload: &Workload) -> Result<Messages> {
        Ok(frames::publishes(workload, "", &[workload.queue(0)], FRAME_MAX))
    }

    fn take_confirms(&mut self) -> Result<u64> {
        Ok(0)
    }
}
