//! Joining by token. The token tells the newcomer whom to trust, and the active whom to let in.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use parking_lot::Mutex;
use pillarbox_cluster::{MemberSpec, MemberSpecs, Stream, check_name};
use pillarbox_control::api::Invitation;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::time::timeout;

use crate::cluster::Cluster;
use crate::config::member_address;
use crate::credentials::SharedCredentials;
use crate::enrolment::MemberCertificates;
use crate::port;
use crate::tls::{self, Fingerprint};

const PREFIX: &str = "pbx1.";
const LIFETIME: Duration = Duration::from_secs(3600);
/// A new token beyond these replaces the oldest.
const MAX_TOKENS: usize = 16;
const MAX_REQUEST: u64 = 4 << 10;
const MAX_REPLY: u64 = 16 << 20;
const REQUEST_TIME: Duration = Duration::from_secs(5);
const REPLY_TIME: Duration = Duration::from_secs(30);

type TokenSecret = [u8; 16];

/// The hash of each unused token's secret, and when it was made. They are kept only in memory.
#[derive(Default)]
pub struct Tokens(Mutex<Vec<(Fingerprint, Instant)>>);

#[derive(Serialize, Deserialize)]
struct JoinRequest {
    secret: TokenSecret,
    name: String,
    #[serde(rename = "seat")]
    spec: MemberSpec,
}

#[derive(Serialize, Deserialize)]
pub struct JoinReply {
    pub members: MemberSpecs,
    #[serde(rename = "papers")]
    pub certificates: MemberCertificates,
    /// A witness gets none.
    pub credentials: Option<SharedCredentials>,
}

pub fn invite(cluster: &Cluster) -> Invitation {
    let (secret, setup) = (rand::random::<TokenSecret>(), cluster.member.setup());
    let mut tokens = cluster.tokens.0.lock();
    tokens.truncate(MAX_TOKENS - 1);
    tokens.insert(0, (Sha256::digest(secret).into(), Instant::now()));
    let address = setup.known.get(&setup.name).map_or("", |spec| &spec.address);
    let bytes = [&cluster.member_tls.current().fingerprint[..], &secret, address.as_bytes()].concat();
    let token = format!("{PREFIX}{}", BASE64_URL_SAFE_NO_PAD.encode(bytes));
    Invitation { token: token.into(), valid_seconds: LIFETIME.as_secs() }
}

/// Hands in the token. From then on the cluster lists this broker.
pub fn apply(token: &str, name: &str, spec: &MemberSpec) -> Result<JoinReply> {
    let (active, secret, address) = parse(token).context("that is not a token from `pillarctl cluster invite`")?;
    let (tls, request) = (tls::joining(active)?, JoinRequest { secret, name: name.into(), spec: spec.clone() });
    let exchange = async {
        let mut stream = port::connect(&address, || tls).await?;
        send(&mut stream, &request).await?;
        receive::<Result<JoinReply, String>>(&mut stream, MAX_REPLY).await
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let answer = runtime.block_on(async { timeout(REPLY_TIME, exchange).await.context("it does not answer")? });
    let answer = answer.with_context(|| format!("cannot reach the member that made the token, at {address}"))?;
    answer.map_err(|cause| anyhow!("the cluster refuses: {cause}"))
}

pub async fn answer(cluster: &Cluster, mut stream: impl Stream) -> Result<()> {
    let request = timeout(REQUEST_TIME, receive(&mut stream, MAX_REQUEST)).await??;
    let reply = admit(cluster, request).await;
    let answer = reply.as_ref().map_err(|error| format!("{error:#}"));
    timeout(REPLY_TIME, send(&mut stream, &answer)).await??;
    reply.map(drop)
}

async fn admit(cluster: &Cluster, JoinRequest { secret, name, spec }: JoinRequest) -> Result<JoinReply> {
    let hash: Fingerprint = Sha256::digest(secret).into();
    let token =
        cluster.tokens.0.lock().extract_if(.., |(known, made)| *known == hash && made.elapsed() < LIFETIME).next();
    let token = token.context("the token has been used, or has expired")?;
    let admitted = async {
        let address = check_name(&name).and_then(|()| member_address(&spec.address)).map_err(|cause| anyhow!(cause))?;
        let config = cluster.member_tls.config.lock().clone();
        let certificates = MemberCertificates::issue(&config, &name, spec.witness)?;
        let credentials = (!spec.witness).then(|| SharedCredentials::read_with_password(&config)).transpose()?;
        let members =
            cluster.member.add(&name, MemberSpec { address, ..spec }).await.map_err(|cause| anyhow!(cause))?;
        tracing::info!("member {name} has joined with a token");
        Ok(JoinReply { members, certificates, credentials })
    };
    // A mistake in the name or the address does not cost the token.
    admitted.await.inspect_err(|_| cluster.tokens.0.lock().push(token))
}

fn parse(token: &str) -> Option<(Fingerprint, TokenSecret, String)> {
    let bytes = BASE64_URL_SAFE_NO_PAD.decode(token.trim().strip_prefix(PREFIX)?).ok()?;
    let (fingerprint, rest) = bytes.split_first_chunk()?;
    let (secret, address) = rest.split_first_chunk()?;
    Some((*fingerprint, *secret, member_address(str::from_utf8(address).ok()?).ok()?))
}

async fn send(stream: &mut impl Stream, message: &impl Serialize) -> Result<()> {
    let line = serde_json::to_string(message)? + "\n";
    stream.write_all(line.as_bytes()).await?;
    Ok(stream.flush().await?)
}

async fn receive<T: DeserializeOwned>(stream: &mut impl Stream, limit: u64) -> Result<T> {
    let mut line = Vec::new();
    BufReader::new(stream.take(limit)).read_until(b'\n', &mut line).await?;
    ensure!(line.ends_with(b"\n"), "the message is cut short, or over the limit of {limit} bytes");
    // The library's error might quote a key.
    serde_json::from_slice(&line).ok().context("the message is not in a form that this release knows")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_token_makes_the_parser_panic() {
        bolero::check!().for_each(|bytes| {
            let parsed = parse(&format!("{PREFIX}{}", BASE64_URL_SAFE_NO_PAD.encode(bytes)));
            assert!(parsed.is_none_or(|(fingerprint, ..)| bytes.starts_with(&fingerprint)));
        });
    }
}
