//! The server that a subscription posts to, and the connections kept to it.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, ensure};
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::client::conn::http1::{Builder, SendRequest};
use hyper::header::RETRY_AFTER;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use pillarbox_net::dial::{self, TlsClient, Url};
use pillarbox_pki::ServerTrust;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use super::{PushConfig, PushHosts};
use crate::worker::Context;

/// How long the rest of an answer is waited for, only so that the connection can be kept.
const BODY_TIME: Duration = Duration::from_secs(1);
/// The connection is closed rather than read past this much of an answer's headers, or of its body.
const MAX_HEAD: usize = 32 << 10;
const MAX_BODY: usize = 64 << 10;

pub struct Target {
    pub url: Url,
    context: Arc<Context>,
    hosts: PushHosts,
    tls: Option<TlsClient>,
    idle: Mutex<Vec<Connection>>,
}

pub struct Answer {
    pub status: u16,
    pub retry_after: Option<Duration>,
}

struct Connection {
    sender: SendRequest<Full<Bytes>>,
    _task: AbortOnDropHandle<Option<()>>,
}

impl Target {
    pub fn new(context: Arc<Context>, url: Url, config: &PushConfig) -> Result<Self> {
        config.hosts.check(&url).map_err(|cause| anyhow!(cause))?;
        let tls =
            (url.scheme == "https").then(|| TlsClient::new(ServerTrust::of(config.ca.as_deref()), None)).transpose()?;
        Ok(Self { url, context, hosts: config.hosts.clone(), tls, idle: Mutex::default() })
    }

    pub async fn post(&self, request: Request<Full<Bytes>>, patience: Duration) -> Result<Answer> {
        let (mut connection, response) =
            timeout(patience, self.send(request)).await.map_err(|_| anyhow!("no answer in time"))??;
        let seconds = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        let answer = Answer { status: response.status().as_u16(), retry_after: seconds.map(Duration::from_secs) };
        let is_reusable = async {
            Limited::new(response.into_body(), MAX_BODY).collect().await.is_ok()
                && connection.sender.ready().await.is_ok()
        };
        if timeout(BODY_TIME, is_reusable).await == Ok(true) {
            self.idle.lock().push(connection);
        }
        Ok(answer)
    }

    async fn send(&self, request: Request<Full<Bytes>>) -> Result<(Connection, Response<Incoming>)> {
        let kept = self.idle.lock().pop();
        // The server may have closed a kept connection, which says nothing about the message.
        if let Some(mut kept) = kept
            && let Ok(response) = kept.sender.send_request(request.clone()).await
        {
            return Ok((kept, response));
        }
        let mut connection = self.connect().await.context("cannot connect")?;
        match connection.sender.send_request(request).await {
            Ok(response) => Ok((connection, response)),
            Err(error) if error.is_incomplete_message() => Err(anyhow!("the server hung up without an answer")),
            Err(error) if error.is_parse() => Err(anyhow!("the answer is not HTTP: {error}")),
            Err(error) => Err(error.into()),
        }
    }

    /// hyper is given a socket and never a name, so the addresses that are judged here are the ones that are dialled.
    async fn connect(&self) -> Result<Connection> {
        let mut addresses = self.url.addresses().await?;
        addresses.retain(|address| self.hosts.may_resolve_to(&self.url, address.ip()));
        ensure!(
            !addresses.is_empty(),
            "the name leads to a loopback or link-local address that is not in `push_hosts`"
        );
        let stream = dial::open(&addresses, self.tls.as_ref(), &self.url.host).await?;
        let (sender, driver) = Builder::new().max_buf_size(MAX_HEAD).handshake(TokioIo::new(stream)).await?;
        // The request that a failure cuts short reports it.
        let task = self.context.spawn(async { drop(driver.await) });
        Ok(Connection { sender, _task: AbortOnDropHandle::new(task) })
    }
}
