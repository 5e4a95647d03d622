//! Outgoing connections: a URL's parts, its addresses, and TLS as a client.

use std::fmt;
use std::io;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use pillarbox_host::files;
use pillarbox_pki::{CertificateFiles, Chain, provider};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::{ClientConfig, RootCertStore};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpSocket, TcpStream};
use tokio::sync::{Semaphore, oneshot};
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

const SYSTEM_CAS: &str = "/etc/ssl/certs/ca-certificates.crt";
const MAX_URL: usize = 4 << 10;

/// Each look-up has a thread of its own: the runtime's few must stay free for passwords.
static LOOK_UPS: Semaphore = Semaphore::const_new(16);

/// It shows as its scheme, host and port, since the rest may be a secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Url {
    pub scheme: String,
    /// In lower case, and without the brackets of an IPv6 address.
    pub host: String,
    pub port: u16,
    /// With the query.
    pub path: String,
}

impl FromStr for Url {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if text.len() > MAX_URL || !text.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\') {
            return Err(format!("a URL is at most {MAX_URL} bytes of ASCII: write spaces and the like as %XX"));
        }
        let (scheme, rest) = text.split_once("://").ok_or("a URL has the form SCHEME://HOST:PORT/PATH")?;
        let (scheme, rest) = (scheme.to_ascii_lowercase(), rest.split('#').next().unwrap_or_default());
        let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        if authority.contains('@') {
            return Err("the URL must hold no user name or password".into());
        }
        let (host, port) = host_and_port(authority)?;
        let port = port.or(default_port(&scheme)).ok_or("the URL needs a port")?;
        Ok(Self { scheme, host, port, path: if path.starts_with('/') { path.into() } else { format!("/{path}") } })
    }
}

impl Url {
    /// For a `Host` header.
    pub fn authority(&self) -> String {
        let host = if self.host.contains(':') { format!("[{}]", self.host) } else { self.host.clone() };
        if default_port(&self.scheme) == Some(self.port) { host } else { format!("{host}:{}", self.port) }
    }

    /// At least one.
    pub async fn addresses(&self) -> io::Result<Vec<SocketAddr>> {
        if let Ok(address) = self.host.parse::<IpAddr>() {
            return Ok(vec![(address, self.port).into()]);
        }
        let (place, (sender, found)) = (LOOK_UPS.acquire().await.map_err(io::Error::other)?, oneshot::channel());
        let name = (self.host.clone(), self.port);
        std::thread::Builder::new().name("look-up".into()).spawn(move || {
            // Nobody may be waiting any more.
            let _ = sender.send(name.to_socket_addrs().map(Vec::from_iter));
            drop(place);
        })?;
        found.await.map_err(io::Error::other)?
    }
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}", self.scheme, self.authority())
    }
}

/// Reads `HOST`, `HOST:PORT` or `[ADDRESS]:PORT`.
pub fn host_and_port(authority: &str) -> Result<(String, Option<u16>), String> {
    let (host, port) = match authority.rsplit_once(':').filter(|_| !authority.ends_with(']')) {
        Some((host, digits)) => {
            let port = digits.parse().ok().filter(|port| *port != 0 && !digits.starts_with('+'));
            (host, Some(port.ok_or("a port is a number from 1 to 65535")?))
        }
        None => (authority, None),
    };
    let host = match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
        Some(address) => address.parse::<std::net::Ipv6Addr>().ok().map(|address| address.to_string()),
        None => (!host.contains(':') && ServerName::try_from(host).is_ok()).then(|| host.to_ascii_lowercase()),
    };
    Ok((host.ok_or("the host is not a valid name or IP address")?, port))
}

fn default_port(scheme: &str) -> Option<u16> {
    match scheme {
        "http" | "ws" => Some(80),
        "https" | "wss" => Some(443),
        _ => None,
    }
}

/// With no delay for small writes, and with keep-alive.
pub fn tcp_socket(address: SocketAddr) -> io::Result<TcpSocket> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_nodelay(true)?;
    socket.set_keepalive(true)?;
    Ok(socket)
}

/// Tries each address in turn, with a socket that `open` makes, such as [`tcp_socket`].
pub async fn connect(addresses: &[SocketAddr], open: fn(SocketAddr) -> io::Result<TcpSocket>) -> io::Result<TcpStream> {
    let mut last = io::Error::other("the host has no usable address");
    for address in addresses {
        match async { open(*address)?.connect(*address).await }.await {
            Ok(stream) => return Ok(stream),
            Err(error) => last = error,
        }
    }
    Err(last)
}

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

/// Connects over TCP. With `tls`, the server must prove to be `host`.
pub async fn open(addresses: &[SocketAddr], tls: Option<&TlsClient>, host: &str) -> Result<Box<dyn Stream>> {
    let socket = connect(addresses, tcp_socket).await?;
    let Some(tls) = tls else { return Ok(Box::new(socket)) };
    Ok(Box::new(tls.secure(host, socket).await.context("the TLS handshake failed")?))
}

#[derive(Clone)]
pub struct TlsClient(TlsConnector);

impl TlsClient {
    /// Trusts the CAs in `ca`, or else the system's, and shows `identity` to a server that asks.
    pub fn new(ca: Option<&Path>, identity: Option<&CertificateFiles>) -> Result<Self> {
        let mut roots = RootCertStore::empty();
        let system = std::env::var_os("SSL_CERT_FILE").unwrap_or(SYSTEM_CAS.into());
        roots.add_parsable_certificates(authorities(ca.unwrap_or(system.as_ref()))?);
        let builder = ClientConfig::builder_with_provider(provider());
        let builder = builder.with_safe_default_protocol_versions()?.with_root_certificates(roots);
        let config = match identity.map(Chain::read).transpose()? {
            Some(own) => builder.with_client_auth_cert(own.ders(), own.key.der)?,
            None => builder.with_no_client_auth(),
        };
        Ok(Self(Arc::new(config).into()))
    }

    pub async fn secure(&self, host: &str, stream: TcpStream) -> io::Result<TlsStream<TcpStream>> {
        self.0.connect(ServerName::try_from(host.to_owned()).map_err(io::Error::other)?, stream).await
    }
}

/// Passes over what it cannot read: one odd authority among the system's must not stop every connection.
fn authorities(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let found: Vec<_> = CertificateDer::pem_slice_iter(files::read(path)?.as_bytes()).flatten().collect();
    ensure!(!found.is_empty(), "{} holds no certificate in PEM format", path.display());
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_has_one_host_or_is_refused() {
        let url: Url = "HTTPS://Hook.Example?a=b@c#d".parse().unwrap();
        assert_eq!((&*url.host, url.port, &*url.path), ("hook.example", 443, "/?a=b@c"));
        assert_eq!("tcp://[0::1]:5".parse::<Url>().unwrap().to_string(), "tcp://[::1]:5");
        for wrong in
            ["http://a@b/", "http://a\\.b", "http://a/b c", "http://a:0", "http://::1", "http://", "tcp://a", "a"]
        {
            assert!(wrong.parse::<Url>().is_err(), "{wrong}");
        }
    }

    #[test]
    fn what_is_read_can_be_written_and_read_again() {
        bolero::check!().with_type::<String>().for_each(|rest| {
            if let Ok(url) = format!("http://a{rest}").parse::<Url>() {
                assert_eq!(format!("{url}{}", url.path).parse(), Ok(url));
            }
        });
    }
}
