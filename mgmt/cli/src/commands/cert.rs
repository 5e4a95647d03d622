//! `pillarctl cert`

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use clap::Subcommand;
use pillarbox_control::api::*;
use serde_json::json;

use crate::context::Context;
use crate::files::write_private;

#[derive(Subcommand)]
pub enum Command {
    /// Write what the user `admin` connects with: ca.pem, client.pem, client.key and admin-password
    Credentials { dir: PathBuf },
    /// Make a certificate that logs in as a user, and write ca.pem, client.pem and client.key
    Issue {
        user: String,
        dir: PathBuf,
        /// How long it lasts
        #[arg(long, default_value_t = 365)]
        days: u32,
    },
    /// Have the broker read its certificate, key and CA again
    Reload,
}

impl Command {
    pub fn run(self, cx: &mut Context) -> Result<()> {
        match self {
            Self::Credentials { dir } => cx.call(&GetAdminCredentials {}).and_then(|given| save(cx, &given, &dir)),
            Self::Issue { user, dir, days } => {
                cx.call(&IssueCertificate { user, days }).and_then(|given| save(cx, &given, &dir))
            }
            Self::Reload => cx.call(&ReloadCertificates {}).and_then(|certificates| cx.show_table(&certificates)),
        }
    }
}

fn save(cx: &Context, Credentials { ca, certificate, key, password }: &Credentials, dir: &Path) -> Result<()> {
    let mut files = vec![("ca.pem", ca.as_str()), ("client.pem", certificate), ("client.key", key.expose())];
    files.extend(password.as_ref().map(|password| ("admin-password", password.expose())));
    let differs = |(name, new): &&(&str, &str)| std::fs::read(dir.join(name)).is_ok_and(|old| old != new.as_bytes());
    files.iter().filter(differs).try_for_each(|(name, _)| cx.confirm_overwrite(&dir.join(name)))?;
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(dir)
        .with_context(|| format!("cannot make {}", dir.display()))?;
    files.iter().try_for_each(|(name, contents)| write_private(&dir.join(name), contents.as_bytes()))?;
    let names: Vec<_> = files.iter().map(|(name, _)| *name).collect();
    cx.report(&json!({"files": names}), format_args!("Wrote {} to {}.", names.join(", "), dir.display()))
}
