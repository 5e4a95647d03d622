//! The server that a subscription posts to, and the connections kept to it.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use parking_lot::Mutex;
use pillarbox_http::push::{Answer, Reuse};
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufWriter};
use tokio::time::timeout;

use super::PushHosts;
use crate::config::HttpConfig;
use crate::dial::{self, Stream, TlsClient, Url};

/// How long the rest of an answer is waited for, only so that the connection can be kept.
const BODY_TIME: Duration = Duration::from_secs(1);

pub struct Target {
    pub url: Url,
    hosts: PushHosts,
    tls: Option<TlsClient>,
    idle: Mutex<Vec<Box<dyn Stream>>>,
}

impl Target {
    pub fn new(url: Url, config: &HttpConfig) -> Result<Self> {
        config.push_hosts.check(&url).map_err(|cause| anyhow!(cause))?;
        let tls = (url.scheme == "https").then(|| TlsClient::new(config.push_ca.as_deref(), None)).transpose()?;
        Ok(Self { url, hosts: config.push_hosts.clone(), tls, idle: Mutex::default() })
    }

    pub async fn post(&self, head: &str, body: &[u8], patience: Duration) -> Result<Answer> {
        let ask = async {
            let kept = self.idle.lock().pop();
            // The server may have closed a kept connection, which says nothing about the message.
            if let Some(mut stream) = kept
                && let Ok(heard) = exchange(&mut stream, head, body).await
            {
                return Ok((stream, heard));
            }
            let mut stream = self.connect().await.context("cannot connect")?;
            exchange(&mut stream, head, body).await.map(|heard| (stream, heard))
        };
        let (mut stream, (answer, mut input)) =
            timeout(patience, ask).await.map_err(|_| anyhow!("no answer in time"))??;
        let finish = async {
            let mut reuse = answer.connection;
            while reuse == Reuse::Unfinished {
                reuse = read_answer(&mut stream, &mut input).await.map_or(Reuse::Never, |more| more.connection);
            }
            reuse
        };
        if timeout(BODY_TIME, finish).await == Ok(Reuse::Ready) {
            self.idle.lock().push(stream);
        }
        Ok(answer)
    }

    async fn connect(&self) -> Result<Box<dyn Stream>> {
        let mut addresses = self.url.addresses().await?;
        addresses.retain(|address| self.hosts.may_resolve_to(&self.url, address.ip()));
        ensure!(
            !addresses.is_empty(),
            "the name leads to a loopback or link-local address that is not in `push_hosts`"
        );
        dial::open(&addresses, self.tls.as_ref(), &self.url.host).await
    }
}

async fn exchange(stream: &mut Box<dyn Stream>, head: &str, body: &[u8]) -> Result<(Answer, Vec<u8>)> {
    let mut writer = BufWriter::new(&mut *stream);
    writer.write_all(head.as_bytes()).await?;
    writer.write_all(body).await?;
    writer.flush().await?;
    let mut input = Vec::with_capacity(1 << 10);
    Ok((read_answer(stream, &mut input).await?, input))
}

/// Reads at least once.
async fn read_answer(stream: &mut Box<dyn Stream>, input: &mut Vec<u8>) -> Result<Answer> {
    loop {
        ensure!(stream.read_buf(input).await? > 0, "the server hung up without an answer");
        if let Some(answer) = Answer::parse(input).map_err(|cause| anyhow!(cause))? {
            return Ok(answer);
        }
    }
}
