//! What the agent keeps on disk between runs.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tracing::warn;

/// A folder of small JSON files that only the agent's user can read.
#[derive(Clone)]
pub struct StateDir {
    path: PathBuf,
    folder: Arc<File>,
}

impl StateDir {
    /// Makes the folder if need be, and locks it: two agents with one engine ID would confuse every manager.
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let made = DirBuilder::new().recursive(true).mode(0o700).create(path);
        let folder = made.and_then(|()| File::open(path)).with_context(|| format!("cannot open {}", path.display()))?;
        folder.try_lock().with_context(|| format!("is another agent using {}? Cannot lock it", path.display()))?;
        Ok(Self { path: path.to_owned(), folder: Arc::new(folder) })
    }

    /// Reads a file. A damaged one counts as missing, since all of this can be made again.
    pub fn load<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let path = self.path.join(name);
        let cause = match fs::read(&path).map(|bytes| serde_json::from_slice(&bytes)) {
            Ok(Ok(value)) => return Some(value),
            Err(error) if error.kind() == ErrorKind::NotFound => return None,
            Err(error) => error.to_string(),
            // The library's message may quote a secret.
            Ok(Err(_)) => "it is damaged".into(),
        };
        warn!("ignoring {}: {cause}", path.display());
        None
    }

    /// Replaces a file, whole or not at all.
    pub fn save(&self, name: &str, value: &impl Serialize) -> anyhow::Result<()> {
        let (path, draft) = (self.path.join(name), self.path.join(format!("{name}.new")));
        let write = || {
            let mut file = OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(&draft)?;
            file.write_all(&serde_json::to_vec_pretty(value)?)?;
            file.sync_all()?;
            fs::rename(&draft, &path)?;
            self.folder.sync_all()
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }

    /// For what the agent can work without: a full disk is just when it is needed most.
    pub fn save_or_warn(&self, name: &str, value: &impl Serialize) {
        if let Err(error) = self.save(name, value) {
            warn!("{error:#}");
        }
    }
}

/// Gives each name a row number that it keeps across boots, whatever order the kernel finds things in.
pub struct RowNumbers {
    state: StateDir,
    file: &'static str,
    numbers: BTreeMap<String, u32>,
}

impl RowNumbers {
    /// Past this many names, those that are gone are forgotten.
    const REMEMBERED: usize = 4096;

    pub fn load(state: &StateDir, file: &'static str) -> Self {
        Self { state: state.clone(), file, numbers: state.load(file).unwrap_or_default() }
    }

    /// Numbers the names that exist now. A new name gets the first free number from the one given with it.
    pub fn assign(&mut self, present: &[(&str, u32)]) -> Vec<u32> {
        let mut changed = false;
        if self.numbers.len() > Self::REMEMBERED {
            self.numbers.retain(|known, _| present.iter().any(|(name, _)| name == known));
        }
        let mut number = |(name, wanted): &(&str, u32)| {
            self.numbers.get(*name).copied().unwrap_or_else(|| {
                let free = (*wanted..u32::MAX).find(|number| !self.numbers.values().any(|taken| taken == number));
                changed = true;
                *self.numbers.entry((*name).into()).or_insert(free.unwrap_or(u32::MAX))
            })
        };
        let numbers = present.iter().map(&mut number).collect();
        if changed {
            self.state.save_or_warn(self.file, &self.numbers);
        }
        numbers
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_keeps_its_number_when_the_kernel_counts_differently() {
        let folder = tempfile::tempdir().unwrap();
        let state = StateDir::open(folder.path()).unwrap();
        assert_eq!(RowNumbers::load(&state, "n.json").assign(&[("eth0", 2), ("eth1", 3)]), [2, 3]);
        assert_eq!(RowNumbers::load(&state, "n.json").assign(&[("eth1", 2), ("usb0", 3)]), [3, 4]);
        assert_eq!(RowNumbers::load(&state, "n.json").assign(&[("eth0", 9)]), [2]);
    }
}
