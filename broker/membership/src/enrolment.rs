//! What `init` and `join` record. It is kept in the data directory, as the config may be read-only.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use pillarbox_cluster::{MemberSpec, MemberSpecs, check_name};
use pillarbox_control::api::MemberAddress;
use pillarbox_host::files;
use pillarbox_pki::{Authority, Issued};
use serde::{Deserialize, Serialize};

use crate::config::{MemberConfig, member_address};

const DIR: &str = "cluster";
const ENROLMENT: &str = "member.json";
pub const AUTHORITY: &str = "ca.pem";
const AUTHORITY_KEY: &str = "ca.key";
/// The member's certificate and its key.
pub const MEMBER: &str = "member.pem";

#[derive(Clone, Serialize, Deserialize)]
pub struct Enrolment {
    pub name: String,
    /// As they were when this member came. The journal has those of today.
    pub members: MemberSpecs,
}

/// The cluster has an authority of its own, so no client's certificate can pass for a member's. All are in PEM.
#[derive(Serialize, Deserialize)]
pub struct MemberCertificates {
    authority: String,
    /// A witness gets none.
    authority_key: Option<String>,
    member: String,
}

pub fn dir(config: &MemberConfig) -> PathBuf {
    config.data_dir.path.join(DIR)
}

/// Checks the name and the address, and fills in what was left out.
pub fn own_spec(given: MemberAddress, witness: bool) -> Result<(String, MemberSpec)> {
    let host = || nix::unistd::gethostname().ok().and_then(|name| name.into_string().ok()).unwrap_or_default();
    let name = given.name.unwrap_or_else(host);
    let address = check_name(&name).and_then(|()| member_address(&given.address)).map_err(|cause| anyhow!(cause))?;
    crate::port::check_free(&address)?;
    Ok((name, MemberSpec { address, witness }))
}

impl Enrolment {
    pub fn read(config: &MemberConfig) -> Result<Option<Self>> {
        let path = dir(config).join(ENROLMENT);
        if !path.try_exists()? {
            return Ok(None);
        }
        serde_json::from_str(&files::read(&path)?).with_context(|| format!("cannot use {}", path.display()))
    }

    /// From now on the broker starts as a member.
    pub fn write(&self, config: &MemberConfig) -> Result<()> {
        files::write(&dir(config).join(ENROLMENT), &serde_json::to_string_pretty(self)?)
    }

    pub fn forget(config: &MemberConfig) -> Result<()> {
        [ENROLMENT, MEMBER, AUTHORITY_KEY, AUTHORITY].iter().try_for_each(|name| files::remove(&dir(config).join(name)))
    }
}

impl MemberCertificates {
    /// Makes a new cluster's authority, and the first member's certificate.
    pub fn found(config: &MemberConfig, name: &str) -> Result<()> {
        let Issued { certificate, key } = Authority::generate()?;
        Self { authority: certificate, authority_key: Some(key), member: String::new() }.write(config)?;
        Self::issue(config, name, false)?.write(config)
    }

    pub fn issue(config: &MemberConfig, name: &str, witness: bool) -> Result<Self> {
        let dir = dir(config);
        let Issued { certificate, key } = Authority::open(&dir)?.issue_member(name)?;
        let authority_key = (!witness).then(|| files::read(&dir.join(AUTHORITY_KEY))).transpose()?;
        Ok(Self { authority: files::read(&dir.join(AUTHORITY))?, authority_key, member: certificate + &key })
    }

    pub fn write(&self, config: &MemberConfig) -> Result<()> {
        let dir = dir(config);
        files::create_dir(&dir)?;
        files::write(&dir.join(AUTHORITY), &self.authority)?;
        match &self.authority_key {
            Some(key) => files::write(&dir.join(AUTHORITY_KEY), key)?,
            None => files::remove(&dir.join(AUTHORITY_KEY))?,
        }
        files::write(&dir.join(MEMBER), &self.member)
    }
}
