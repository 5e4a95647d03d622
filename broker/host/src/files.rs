//! Small private files that a power cut leaves whole or absent.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

use anyhow::{Context, Result, ensure};

const MAX_LENGTH: u64 = 4 << 20;

/// Makes a directory for this user alone, with its parents, unless it exists.
pub fn create_dir(path: &Path) -> Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    create_dir(parent(path))?;
    let created = DirBuilder::new().mode(0o700).create(path).and_then(|()| sync_parent(path));
    created.with_context(|| format!("cannot create the directory {}", path.display()))
}

pub fn write(path: &Path, text: &str) -> Result<()> {
    ensure!(text.len() as u64 <= MAX_LENGTH, "{} would pass the limit of {MAX_LENGTH} bytes", path.display());
    let replace = || {
        let temporary = path.with_added_extension("tmp");
        let mut file = File::options().write(true).create(true).truncate(true).mode(0o600).open(&temporary)?;
        file.write_all(text.as_bytes())?;
        file.sync_all()?;
        fs::rename(&temporary, path)?;
        sync_parent(path)
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}

/// Removing what does not exist succeeds.
pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => {
            removed.and_then(|()| sync_parent(path)).with_context(|| format!("cannot remove {}", path.display()))
        }
    }
}

/// Gives the text with no byte order mark, and with LF for each line end.
pub fn read(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_LENGTH + 1).read_to_end(&mut bytes));
    read.with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(bytes.len() as u64 <= MAX_LENGTH, "{} is longer than the limit of {MAX_LENGTH} bytes", path.display());
    // Files that were joined with `cat` may have a mark in the middle.
    let text = String::from_utf8_lossy(&bytes).replace('\u{feff}', "");
    Ok(text.lines().flat_map(|line| [line.trim(), "\n"]).collect())
}

fn sync_parent(path: &Path) -> io::Result<()> {
    File::open(parent(path))?.sync_all()
}

fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
