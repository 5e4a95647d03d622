//! `pillarctl plugin`

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use clap::Subcommand;
use pillarbox_control::api::*;

use crate::context::Context;
use crate::files::is_standard;
use crate::output::{Row, cells, optional};
use crate::units::{bytes, count};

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
            Self::Delete { name } => {
                cx.confirm(format_args!("delete plug-in '{name}'"))?;
                cx.change(&DeletePlugin { name: name.clone() }, format_args!("Deleted plug-in '{name}'."))
            }
        }
    }
}

fn read_module(path: &Path) -> Result<Vec<u8>> {
    let input: Box<dyn Read> = if is_standard(path) { Box::new(std::io::stdin()) } else { Box::new(File::open(path)?) };
    let mut contents = Vec::new();
    input.take(MAX_FILE + 1).read_to_end(&mut contents)?;
    ensure!(contents.len() as u64 <= MAX_FILE, "it is longer than {}", bytes(MAX_FILE));
    let module = wat::parse_bytes(contents.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&contents));
    // The error's first two lines give the cause and the place. The others quote the file.
    let summary = |error: wat::Error| Vec::from_iter(error.to_string().lines().take(2).map(str::trim)).join(" ");
    let module =
        module.map_err(|error| anyhow!("it is not WebAssembly: {}", summary(error).replace("--> <anon>:", "at ")));
    Ok(module?.into_owned())
}

/// The lines that `show` adds for an exchange or a queue that remembers messages.
pub fn remembered_fields(remembered: &Option<Remembered>) -> Vec<(&'static str, String)> {
    let Some(held) = remembered else { return Vec::new() };
    let all = [
        ("Delayed", held.delayed),
        ("Due, but unroutable", held.delayed_unroutable),
        ("Last values", held.last_values),
        ("Message ids", held.message_ids),
        ("Duplicates", held.duplicates),
        ("Forgotten early", held.evicted),
    ];
    all.into_iter().filter(|(_, number)| *number > 0).map(|(name, number)| (name, count(number))).collect()
}

impl Row for PluginInfo {
    const COLUMNS: &[&str] = &["NAME", ">SIZE", "SHA-256", ">EXCHANGES", ">CALLS", ">FAILURES", "LAST FAILURE"];

    fn cells(&self) -> Vec<String> {
        let (digest, why) = (format!("{:.16}", self.sha256), optional(&self.last_failure));
        cells![self.name, bytes(self.size), digest, self.exchanges, self.calls, self.failures, why]
    }
}
