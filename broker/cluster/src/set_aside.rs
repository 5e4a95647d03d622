//! Journals that a member has put aside, in folders beside its own.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use pillarbox_store::{BackupReport, Error, Keep, Options, Replica};

const EXTENSION: &str = "set-aside";
/// In a journal that the member had to set aside. It keeps the alarm raised, and the journal from being replaced.
const REASON: &str = "reason";

/// A journal that may hold confirmed messages which the cluster lacks.
#[derive(Clone, Debug)]
pub struct SetAside {
    pub dir: PathBuf,
    pub reason: String,
    number: u32,
}

impl SetAside {
    pub(crate) fn exists(&self) -> bool {
        self.dir.exists()
    }

    /// As [`Replica::backup`], with every batch that it has.
    pub fn backup(&self, out: &mut dyn Write, progress: impl FnMut(u64, u64)) -> Result<BackupReport, Error> {
        Replica::open(&self.dir, Options::default(), Keep::Everything)?.0.backup(None, out, progress)
    }

    pub fn delete(&self) -> io::Result<()> {
        fs::remove_dir_all(&self.dir)
    }
}

/// Readies `journal` to be moved, and gives the place. A journal that an operator chose to leave makes way for it.
pub(crate) fn next_place(journal: &Path, reason: Option<&str>) -> io::Result<PathBuf> {
    if let Some(reason) = reason {
        let mut file =
            File::options().write(true).create(true).truncate(true).mode(0o600).open(journal.join(REASON))?;
        file.write_all(reason.as_bytes())?;
        file.sync_all()?;
    }
    let place = place(journal, find(journal)?.last().map_or(1, |newest| newest.number + 1));
    if place.exists() {
        fs::remove_dir_all(&place)?;
    }
    Ok(place)
}

/// Oldest first.
pub(crate) fn find(journal: &Path) -> io::Result<Vec<SetAside>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(std::path::absolute(journal)?.with_file_name("."))? {
        let name = entry?.file_name();
        let number = name.to_str().and_then(|name| name.rsplit('-').next()?.parse().ok()).unwrap_or(1);
        let dir = place(journal, number);
        if let (true, Ok(reason)) = (dir.ends_with(name), fs::read_to_string(dir.join(REASON))) {
            found.push(SetAside { dir, reason, number });
        }
    }
    found.sort_by_key(|journal| journal.number);
    Ok(found)
}

fn place(journal: &Path, number: u32) -> PathBuf {
    journal.with_added_extension(if number == 1 { EXTENSION.into() } else { format!("{EXTENSION}-{number}") })
}
