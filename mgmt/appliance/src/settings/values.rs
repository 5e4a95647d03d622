//! Checked text. None of these can hold a line break or a quote, so each is safe in any file that we render.

use std::fmt;
use std::net::{IpAddr, SocketAddr};

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

macro_rules! checked_text {
    ($(#[$doc:meta])* $name:ident, $check:expr, $complaint:literal) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub struct $name(String);

        impl TryFrom<String> for $name {
            type Error = &'static str;

            fn try_from(text: String) -> Result<Self, Self::Error> {
                let text = text.trim();
                if $check(text) { Ok(Self(text.to_owned())) } else { Err($complaint) }
            }
        }

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str(&self.0)
            }
        }
    };
}

checked_text!(
    HostName,
    |text: &str| text.len() <= 64 && is_dns_name(text),
    "a host name has up to 64 letters, digits, hyphens and dots"
);
checked_text!(
    TimeServer,
    |text: &str| text.parse::<IpAddr>().is_ok() || is_dns_name(text),
    "a time server is a host name or an address"
);
checked_text!(
    /// A network interface, or with `*` at the end all whose names start that way.
    InterfaceName,
    is_interface_name,
    "an interface's name has up to 15 letters, digits, dots, hyphens and underscores, and may end in *"
);
checked_text!(
    /// An address with the length of its network's prefix.
    Prefix,
    |text| split_prefix(text).is_some(),
    "write the address with its prefix length, such as 192.0.2.10/24 or 2001:db8::10/64"
);
checked_text!(
    Syslog,
    |text| split_syslog(text).is_some(),
    "write the syslog server as udp://ADDRESS:PORT or tcp://ADDRESS:PORT, with a numeric address"
);
checked_text!(
    /// One line of `authorized_keys`, without options.
    SshKey,
    |text| key_blob(text).is_some(),
    "this is not a whole SSH public key: use the one line of a .pub file, such as ssh-ed25519 AAAA..."
);

impl Default for HostName {
    fn default() -> Self {
        Self("pillarbox".into())
    }
}

impl InterfaceName {
    pub fn is_pattern(&self) -> bool {
        self.0.ends_with('*')
    }

    pub fn matches(&self, name: &str) -> bool {
        self.0.strip_suffix('*').map_or(self.0 == name, |start| name.starts_with(start))
    }
}

impl Prefix {
    pub fn is_ipv4(&self) -> bool {
        split_prefix(&self.0).is_some_and(|address| address.is_ipv4())
    }
}

impl Syslog {
    pub fn protocol_and_server(&self) -> Option<(&str, SocketAddr)> {
        split_syslog(&self.0)
    }
}

impl SshKey {
    /// As `ssh-keygen -l` shows it.
    pub fn fingerprint(&self) -> String {
        let digest = Sha256::digest(key_blob(&self.0).unwrap_or_default());
        format!("SHA256:{}", BASE64_STANDARD_NO_PAD.encode(digest))
    }
}

fn is_dns_name(text: &str) -> bool {
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
            && label.trim_matches('-') == label
    };
    text.len() <= 253 && text.split('.').all(is_label)
}

fn is_interface_name(text: &str) -> bool {
    let start = text.strip_suffix('*').unwrap_or(text);
    text.len() <= 15
        && start.starts_with(|first: char| first.is_ascii_alphabetic())
        && start.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}

fn split_prefix(text: &str) -> Option<IpAddr> {
    let (address, length) = text.split_once('/')?;
    let address: IpAddr = address.parse().ok()?;
    let longest = if address.is_ipv4() { 32 } else { 128 };
    (0..=longest).any(|known: u8| known.to_string() == length).then_some(address)
}

fn split_syslog(text: &str) -> Option<(&str, SocketAddr)> {
    let (protocol, address) = text.split_once("://")?;
    let address: SocketAddr = address.parse().ok()?;
    (matches!(protocol, "udp" | "tcp") && address.port() != 0).then_some((protocol, address))
}

/// Checks the key's framing too, since a key that was cut short when pasted would lock its owner out.
fn key_blob(text: &str) -> Option<Vec<u8>> {
    let mut words = text.split_ascii_whitespace();
    let (kind, blob) = (words.next()?, BASE64_STANDARD.decode(words.next()?).ok()?);
    let field_count = match kind {
        "ssh-ed25519" => 2,
        "ssh-rsa" | "sk-ssh-ed25519@openssh.com" => 3,
        "ecdsa-sha2-nistp256" | "ecdsa-sha2-nistp384" | "ecdsa-sha2-nistp521" => 3,
        "sk-ecdsa-sha2-nistp256@openssh.com" => 4,
        _ => return None,
    };
    let mut fields = Vec::new();
    let mut rest = blob.as_slice();
    while !rest.is_empty() {
        let (length, after) = rest.split_first_chunk()?;
        let (field, after) = after.split_at_checked(u32::from_be_bytes(*length) as usize)?;
        fields.push(field);
        rest = after;
    }
    let one_line = !text.chars().any(|character| character.is_control() && character != '\t');
    (one_line && fields.len() == field_count && fields.first() == Some(&kind.as_bytes())).then_some(blob)
}
