//! What can go wrong.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

/// Why an operation on a store was refused or did not finish.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("cannot {action} {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Damaged(#[from] Damage),
    #[error("{} is in use by another process", .0.display())]
    Locked(PathBuf),
    #[error("{} has format version {version}, and this build reads up to version {}", path.display(), crate::FORMAT_VERSION)]
    NewerFormat { path: PathBuf, version: u32 },
    #[error("{} holds no store", .0.display())]
    NoStore(PathBuf),
    #[error("{} is not empty", .0.display())]
    NotEmpty(PathBuf),
    #[error("the backup is not usable: {0}")]
    BadBackup(String),
    #[error("cannot transfer the backup: {0}")]
    Transfer(io::Error),
    #[error("batch {0} is not in the log")]
    NotInLog(u64),
    #[error("a scratch store cannot be backed up")]
    Scratch,
    #[error(transparent)]
    Failed(#[from] Failed),
}

impl Error {
    pub(crate) fn is_not_found(&self) -> bool {
        matches!(self, Self::Io { cause, .. } if cause.kind() == io::ErrorKind::NotFound)
    }

    pub(crate) fn is_disk_full(&self) -> bool {
        use io::ErrorKind::{QuotaExceeded, StorageFull};
        matches!(self, Self::Io { cause, .. } if matches!(cause.kind(), StorageFull | QuotaExceeded))
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}

/// Stored bytes that are not what was written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{} is damaged at offset {offset}: {reason}", path.display())]
pub struct Damage {
    pub path: PathBuf,
    pub offset: u64,
    pub reason: String,
}

/// The store has stopped for good, and syncs nothing more. The text gives the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the store has stopped: {0}")]
pub struct Failed(pub Arc<str>);

/// Bytes that do not parse. The caller knows the file and the offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Malformed(pub &'static str);
