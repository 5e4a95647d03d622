//! `pillarctl plugin`

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow};
use base64::prelude::{BASE64_STANDARD, Engine};
use clap::Subcommand;
use pillarbox_control::api::*;

use crate::context::Context;
use crate::files::read_at_most;
use crate::output::{Row, cells, optional};
use crate::units::bytes;

/// A module's text is several times as long as the module.
const MAX_FILE: u64 = 32 << 20;

#[derive(Subcommand)]
pub enum Command {
    /// List plug-ins, and how often each has failed
    List,
    /// Add or replace a plug-in. Exchanges of its type use a new module at once
    Add {
        /// The exchange type that it defines, which starts with x-
        name: String,
        /// A WebAssembly module, binary or text, or - for standard input
        file: PathBuf,
    },
    /// Delete a plug-in that no exchange uses
    Delete { name: String },
}

impl Command {
    pub fn run(self, cx: &mut Context) -> Result<()> {
        match self {
            Self::List => {
                let plugins = cx.call(&ListPlugins {})?;
                cx.show_table(&plugins)
            }
            Self::Add { name, file } => {
                let module = read_module(&file).with_context(|| format!("cannot read {}", file.display()))?;
                let done = format!("Added plug-in '{name}'.");
                cx.change(&PutPlugin { name, module: BASE64_STANDARD.encode(module) }, done)
            }
            Self::Delete { name } => cx.delete(format!("plug-in '{name}'"), &DeletePlugin { name }),
        }
    }
}

fn read_module(path: &Path) -> Result<Vec<u8>> {
    let contents = read_at_most(path, MAX_FILE)?;
    let module = wat::parse_bytes(contents.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&contents));
    // The error's first two lines give the cause and the place. The others quote the file.
    let summary = |error: wat::Error| Vec::from_iter(error.to_string().lines().take(2).map(str::trim)).join(" ");
    let module =
        module.map_err(|error| anyhow!("it is not WebAssembly: {}", summary(error).replace("--> <anon>:", "at ")));
    Ok(module?.into_owned())
}

impl Row for PluginInfo {
    const COLUMNS: &[&str] = &["NAME", ">SIZE", "SHA-256", ">EXCHANGES", ">CALLS", ">FAILURES", "LAST FAILURE"];

    fn cells(&self) -> Vec<String> {
        let (digest, why) = (format!("{:.16}", self.sha256), optional(&self.last_failure));
        cells![self.name, bytes(self.size), digest, self.exchanges, self.calls, self.failures, why]
    }
}
