//! Reading a file that may be gone, cut short, or on bad sectors.

use std::io::ErrorKind;

use super::{Access, Disk, File};
use crate::error::Error;

const BLOCK: usize = 4096;

/// What cannot be read comes as zeros, and so fails a checksum like any other damage.
pub(crate) struct Forgiving(Option<Box<dyn File>>);

impl Forgiving {
    pub fn open(disk: &dyn Disk, name: &str) -> Result<Self, Error> {
        match disk.open(name, Access::Read) {
            Err(error) if error.is_not_found() => Ok(Self(None)),
            opened => Ok(Self(Some(opened?))),
        }
    }

    /// `None` if it is gone.
    pub fn size(&self) -> Result<Option<u64>, Error> {
        self.0.as_ref().map(|file| file.size()).transpose()
    }

    /// Has the next read go to the disk.
    pub fn forget_cached(&self) {
        self.0.iter().for_each(|file| file.forget_cached());
    }

    /// Fills all of `buffer`.
    pub fn fill(&self, buffer: &mut [u8], offset: u64) -> Result<(), Error> {
        let is_lost = |error: &Error| {
            matches!(error, Error::Io { cause, .. }
                if cause.kind() == ErrorKind::UnexpectedEof || cause.raw_os_error() == Some(nix::libc::EIO))
        };
        let Some(file) = &self.0 else {
            buffer.fill(0);
            return Ok(());
        };
        match file.read_at(buffer, offset) {
            Err(error) if is_lost(&error) => buffer.fill(0),
            read => return read,
        }
        let (mut start, end) = (0, file.size()?.saturating_sub(offset).min(buffer.len() as u64) as usize);
        while start < end {
            let next = end.min(start + BLOCK - (offset as usize + start) % BLOCK);
            match file.read_at(&mut buffer[start..next], offset + start as u64) {
                Err(error) if is_lost(&error) => buffer[start..next].fill(0),
                read => read?,
            }
            start = next;
        }
        Ok(())
    }
}
