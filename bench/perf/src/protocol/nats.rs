//! Core NATS. It has no queues: a queue's bindings become subscriptions.

use anyhow::Result;
use serde_json::json;

use super::lines::{self, next_line};
use super::{Client, Messages, blank_body};
use crate::delivery_check::DeliveryCheck;
use crate::endpoint::Endpoint;
use crate::stream::Stream;
use crate::workload::Workload;

pub struct NatsClient {
    stream: Stream,
}

impl NatsClient {
    pub fn open(stream: Stream, endpoint: &Endpoint) -> Result<Self> {
        let mut options = json!({"verbose": false, "pedantic": false, "name": "pillarbox-perf"});
        if let Some((user, password)) = &endpoint.login {
            (options["user"], options["pass"]) = (json!(user), json!(password));
        }
        let mut client = Self { stream };
        client.call(&format!("CONNECT {options}\r\n"))?;
        Ok(client)
    }

    /// Sends commands, and waits until the server has handled them.
    fn call(&mut self, commands: &str) -> Result<()> {
        self.stream.send(format!("{commands}PING\r\n").as_bytes())?;
        lines::expect(&mut self.stream, "PONG", unasked)
    }
}

impl Client for NatsClient {
    fn stream(&mut self) -> &mut Stream {
        &mut self.stream
    }

    fn bind_and_unbind(&mut self, _: &Workload, _: &str, pattern: &str) -> Result<()> {
        self.call(&format!("SUB {pattern} b\r\n"))?;
        self.call("UNSUB b\r\n")
    }

    fn subscribe(&mut self, workload: &Workload, _: &str) -> Result<()> {
        let patterns = workload.bindings();
        let commands: Vec<_> =
            patterns.iter().enumerate().map(|(id, pattern)| format!("SUB {pattern} {id}\r\n")).collect();
        self.call(&commands.concat())
    }

    fn take_deliveries(&mut self, check: &mut DeliveryCheck) -> Result<()> {
        self.stream.process(|input, out| read_deliveries(input, check, out))
    }

    fn prepare(&mut self, workload: &Workload) -> Result<Messages> {
        let head = |out: &mut Vec<u8>, key: &str| out.extend(format!("PUB {key} {}\r\n", workload.size).bytes());
        Ok(Messages::new(&workload.routing_keys(), head, &[&blank_body(workload), &b"\r\n"[..]].concat()))
    }

    fn take_confirms(&mut self) -> Result<u64> {
        lines::take_all(&mut self.stream, unasked).map(|()| 0)
    }
}

/// Returns the bytes used, and appends any answers to `out`.
pub fn read_deliveries(input: &[u8], check: &mut DeliveryCheck, out: &mut Vec<u8>) -> Result<usize> {
    let mut rest = input;
    loop {
        let mut after = rest;
        let Some(line) = next_line(&mut after)? else { break };
        if line.starts_with(b"MSG ") {
            let length = line.rsplit(|&byte| byte == b' ').next().unwrap_or_default();
            let Some(body) = lines::counted(&mut after, length)? else { break };
            check.delivery(body, body.len() as u64)?;
        } else {
            unasked(line, out)?;
        }
        rest = after;
    }
    Ok(input.len() - rest.len())
}

fn unasked(line: &[u8], out: &mut Vec<u8>) -> Result<()> {
    if line.starts_with(b"INFO ") { Ok(()) } else { lines::unasked(line, out) }
}
