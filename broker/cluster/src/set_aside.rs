//! Journals that a member has put aside, in folders beside its own.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use pillarbox_store::{BackupReport, Error, Keep, Options, Replica, StallWatch};

const EXTENSION: &str = "set-aside";
/// In a journal that the member had to set aside. It keeps the alarm raised, and the journal from being replaced.
const REASON: &str = "reason";

/// A journal that may hold confirmed messages which the cluster lacks.
#[derive(Clone, Debug)]
pub struct SetAside {
    pub dir: PathBuf,
    pub reason: String,
    number: u32,
    options: Options,
}

impl SetAside {
    /// As [`Replica::backup`], with every batch that it has.
    pub fn backup(&self, out: &mut dyn Write, progress: impl FnMut(u64, u64)) -> Result<BackupReport, Error> {
        Replica::open(&self.dir, self.options.clone(), Keep::Everything)?.0.backup(None, out, progress)
    }

    pub fn delete(&self) -> io::Result<()> {
        Ok(self.options.file_system.remove_dir(&self.dir)?)
    }

    pub(crate) fn exists(&self) -> bool {
        self.options.file_system.exists(&self.dir)
    }
}

/// Moves `journal`, and gives its new path. A journal that an operator chose to leave makes way for it.
pub(crate) fn move_aside(journal: &Path, options: &Options, reason: Option<&str>) -> Result<PathBuf, Error> {
    let file_system = &options.file_system;
    if let Some(reason) = reason {
        file_system.open_dir(journal, StallWatch::default())?.replace(REASON, reason.as_bytes())?;
    }
    let aside = path(journal, find(journal, options)?.last().map_or(1, |newest| newest.number + 1));
    file_system.remove_dir(&aside)?;
    file_system.rename_dir(journal, &aside).map(|()| aside)
}

/// Oldest first.
pub(crate) fn find(journal: &Path, Options { file_system, .. }: &Options) -> Result<Vec<SetAside>, Error> {
    let found = file_system.siblings(journal)?.into_iter().filter_map(|name| {
        let number = name.rsplit('-').next()?.parse().unwrap_or(1);
        let dir = Some(path(journal, number)).filter(|dir| dir.ends_with(name))?;
        let reason = file_system.open_dir(&dir, StallWatch::default()).and_then(|dir| dir.read_whole(REASON)).ok()?;
        let options = Options { file_system: file_system.clone(), ..Options::default() };
        Some(SetAside { dir, reason: String::from_utf8_lossy(&reason).into(), number, options })
    });
    let mut found = Vec::from_iter(found);
    found.sort_by_key(|journal| journal.number);
    Ok(found)
}

fn path(journal: &Path, number: u32) -> PathBuf {
    journal.with_added_extension(if number == 1 { EXTENSION.into() } else { format!("{EXTENSION}-{number}") })
}
