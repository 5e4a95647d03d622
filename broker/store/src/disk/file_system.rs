//! The directories that stores are in, behind a trait so that a simulation can keep them in memory.

use std::fmt::Debug;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Directory, Disk, failed};
use crate::error::Error;
use crate::stall::StallWatch;

pub trait FileSystem: Debug + Send + Sync {
    /// Makes the directory if it is missing, and locks it. `watch` times the calls on it.
    fn lock(&self, dir: &Path, watch: StallWatch) -> Result<Arc<dyn Disk>, Error>;
    /// Takes no lock, so it is for files beside those of a store.
    fn open_dir(&self, dir: &Path, watch: StallWatch) -> Result<Arc<dyn Disk>, Error>;
    fn exists(&self, dir: &Path) -> bool;
    fn is_link(&self, dir: &Path) -> bool;
    /// The names in the directory that holds `dir`.
    fn siblings(&self, dir: &Path) -> Result<Vec<String>, Error>;
    /// It survives a power cut once this returns.
    fn rename_dir(&self, from: &Path, to: &Path) -> Result<(), Error>;
    /// With all that is in it. It need not exist.
    fn remove_dir(&self, dir: &Path) -> Result<(), Error>;
}

#[derive(Debug)]
pub(crate) struct RealFileSystem;

impl FileSystem for RealFileSystem {
    fn lock(&self, dir: &Path, watch: StallWatch) -> Result<Arc<dyn Disk>, Error> {
        Ok(Arc::new(Directory { watch, ..Directory::create(dir)? }))
    }

    fn open_dir(&self, dir: &Path, watch: StallWatch) -> Result<Arc<dyn Disk>, Error> {
        Ok(Arc::new(Directory { watch, ..Directory::unlocked(dir)? }))
    }

    fn exists(&self, dir: &Path) -> bool {
        dir.is_dir()
    }

    fn is_link(&self, dir: &Path) -> bool {
        dir.is_symlink()
    }

    fn siblings(&self, dir: &Path) -> Result<Vec<String>, Error> {
        Directory::unlocked(&parent(dir)?)?.list()
    }

    fn rename_dir(&self, from: &Path, to: &Path) -> Result<(), Error> {
        fs::rename(from, to).map_err(failed("rename", from))?;
        Directory::unlocked(&parent(to)?)?.sync_names()
    }

    fn remove_dir(&self, dir: &Path) -> Result<(), Error> {
        match fs::remove_dir_all(dir) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => Err(failed("remove", dir)(cause)),
            _ => Ok(()),
        }
    }
}

fn parent(dir: &Path) -> Result<PathBuf, Error> {
    Ok(std::path::absolute(dir).map_err(failed("find", dir))?.with_file_name("."))
}
