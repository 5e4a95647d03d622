//! The files that commands name. Those written hold secrets: only their owner reads them, and they appear whole or
//! not at all.

use std::fs::{File, OpenOptions};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use crate::units::bytes;

/// On the command line, `-` is standard input or output.
pub fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

/// Reads a file, or standard input.
pub fn read_at_most(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let input: Box<dyn Read> = if is_standard(path) { Box::new(std::io::stdin()) } else { Box::new(File::open(path)?) };
    let mut contents = Vec::new();
    input.take(limit + 1).read_to_end(&mut contents)?;
    ensure!(contents.len() as u64 <= limit, "it is longer than the limit of {}", bytes(limit));
    Ok(contents)
}

pub fn write_private(path: &Path, contents: &[u8]) -> Result<()> {
    let mut file = PrivateFile::create(path)?;
    file.write(contents)?;
    file.finish()
}

/// Dropping it unfinished leaves what was there before.
pub struct PrivateFile {
    path: PathBuf,
    target: Target,
}

enum Target {
    Draft(NamedTempFile),
    /// A pipe or a device, which must not be replaced.
    Stream(File),
}

impl PrivateFile {
    pub fn create(path: &Path) -> Result<Self> {
        // A link is followed, and stays a link.
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let target = if path.exists() && !path.is_file() {
            OpenOptions::new().write(true).open(&path).map(Target::Stream)
        } else {
            tempfile::Builder::new()
                .prefix("pillarctl-")
                .suffix(".partial")
                .tempfile_in(folder(&path))
                .map(Target::Draft)
        };
        Ok(Self { target: target.with_context(|| cannot_write(&path))?, path })
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let file = match &mut self.target {
            Target::Draft(draft) => draft.as_file_mut(),
            Target::Stream(stream) => stream,
        };
        file.write_all(bytes).with_context(|| cannot_write(&self.path))
    }

    /// Returns once the file would survive a power cut.
    pub fn finish(self) -> Result<()> {
        let Target::Draft(draft) = self.target else { return Ok(()) };
        let finish = || {
            draft.as_file().sync_all()?;
            draft.persist(&self.path)?;
            File::open(folder(&self.path))?.sync_all()
        };
        finish().with_context(|| cannot_write(&self.path))
    }
}

fn folder(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
