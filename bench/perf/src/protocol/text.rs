//! Pillarbox's text protocol. It always confirms and always needs acknowledgements.

use anyhow::{Result, ensure};

use super::lines::{self, next_line};
use super::{Client, Messages, blank_body};
use crate::delivery_check::DeliveryCheck;
use crate::endpoint::Endpoint;
use crate::stream::Stream;
use crate::workload::{Lifetime, Workload};

pub struct TextClient {
    stream: Stream,
    confirmed: u64,
}

impl TextClient {
    pub fn open(stream: Stream, endpoint: &Endpoint) -> Result<Self> {
        let mut client = Self { stream, confirmed: 0 };
        match &endpoint.login {
            Some((user, password)) => {
                let words = [user, password, &endpoint.vhost];
                let is_word = |word: &&String| !word.contains(|c: char| c == ' ' || c.is_control());
                ensure!(words.iter().all(is_word), "the text protocol cannot carry a login with spaces in it");
                client.call(&format!("LOGIN {user} {password} {}", endpoint.vhost), "LOGGED_IN")?;
            }
            None => client.call("PING", "PONG")?,
        }
        Ok(client)
    }

    fn call(&mut self, command: &str, answer: &str) -> Result<()> {
        self.stream.send(format!("{command}\r\n").as_bytes())?;
        self.expect(answer)
    }

    fn expect(&mut self, answer: &str) -> Result<()> {
        // Deleting our own queue ends our subscription to it.
        lines::expect(&mut self.stream, answer, |line, out| {
            if line.starts_with(b"UNSUBSCRIBED ") { Ok(()) } else { lines::unasked(line, out) }
        })
    }
}

impl Client for TextClient {
    fn stream(&mut self) -> &mut Stream {
        &mut self.stream
    }

    fn declare(&mut self, workload: &Workload, queue: &str, lifetime: Lifetime) -> Result<()> {
        let settings = match lifetime {
            Lifetime::Connection => " EXCLUSIVE",
            Lifetime::Kept if workload.persistent => " DURABLE",
            Lifetime::Kept => "",
        };
        self.call(&format!("CREATE_QUEUE {queue}{settings}"), "QUEUE_CREATED")?;
        for patterns in workload.bindings().chunks(500) {
            let commands: Vec<_> =
                patterns.iter().map(|pattern| format!("CREATE_BINDING {queue} {pattern}\r\n")).collect();
            self.stream.send(commands.concat().as_bytes())?;
            patterns.iter().try_for_each(|_| self.expect("BINDING_CREATED"))?;
        }
        Ok(())
    }

    fn delete(&mut self, queue: &str) -> Result<Option<u64>> {
        self.call(&format!("DELETE_QUEUE {queue}"), "QUEUE_DELETED").map(|()| None)
    }

    fn bind_and_unbind(&mut self, _: &Workload, queue: &str, pattern: &str) -> Result<()> {
        self.call(&format!("CREATE_BINDING {queue} {pattern}"), "BINDING_CREATED")?;
        self.call(&format!("DELETE_BINDING {queue} {pattern}"), "BINDING_DELETED")
    }

    fn subscribe(&mut self, workload: &Workload, queue: &str) -> Result<()> {
        self.call(&format!("PREFETCH {}", workload.prefetch.unwrap_or(u16::MAX)), "PREFETCH_SET")?;
        self.stream.send(format!("SUBSCRIBE {queue}\r\n").as_bytes())
    }

    fn take_deliveries(&mut self, check: &mut DeliveryCheck) -> Result<()> {
        self.stream.process(|input, out| read_deliveries(input, check, out))
    }

    fn prepare(&mut self, workload: &Workload) -> Result<Messages> {
        let head = |out: &mut Vec<u8>, key: &str| out.extend(format!("MESSAGE {key} {} ", workload.size).bytes());
        Ok(Messages::new(&workload.routing_keys(), head, &[&blank_body(workload), &b"\r\n"[..]].concat()))
    }

    fn take_confirms(&mut self) -> Result<u64> {
        lines::take_all(&mut self.stream, |line, out| {
            let Some(queues) = line.strip_prefix(b"MESSAGE_CREATED ") else { return lines::unasked(line, out) };
            ensure!(queues != b"0", "a message reached no queue");
            self.confirmed += 1;
            Ok(())
        })?;
        Ok(self.confirmed)
    }
}

/// Returns the bytes used, and appends the acknowledgements to `out`.
pub fn read_deliveries(input: &[u8], check: &mut DeliveryCheck, out: &mut Vec<u8>) -> Result<usize> {
    let mut rest = input;
    loop {
        if let Some(fields) = rest.strip_prefix(b"MESSAGE ") {
            let mut words = fields.splitn(6, |&byte| byte == b' ');
            let (Some(id), Some(length), Some(mut data)) = (words.nth(1), words.nth(2), words.next()) else { break };
            let Some(body) = lines::counted(&mut data, length)? else { break };
            check.delivery(body, body.len() as u64)?;
            out.extend_from_slice(b"MESSAGE_RECEIVED ");
            out.extend_from_slice(id);
            out.extend_from_slice(b"\r\n");
            rest = data;
        } else {
            let Some(line) = next_line(&mut rest)? else { break };
            lines::unasked(line, out)?;
        }
    }
    Ok(input.len() - rest.len())
}
