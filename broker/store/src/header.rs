//! The names of the files, and the header that each starts with.

use std::fmt;

use crate::disk::Disk;
use crate::error::{Error, Malformed};
use crate::wire::{Cursor, checksum};
use crate::{FORMAT_VERSION, REFERRING_VERSION};

pub(crate) const HEADER_LEN: usize = 48;
/// That of a pack whose messages are in the order of their lanes.
pub(crate) const GROUPED_VERSION: u32 = 3;
const MAGIC: [u8; 8] = *b"PILLARBX";

/// The version of a file, by whether it may have messages that refer to others. A build that reads only version 1 would
/// free what they need. Other files keep that version, so that an update can be undone.
pub(crate) const fn version_for(refers: bool) -> u32 {
    if refers { REFERRING_VERSION } else { 1 }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum FileKind {
    Journal = 1,
    Pack = 2,
    Checkpoint = 3,
    Backup = 4,
}

impl FileKind {
    pub fn from_byte(byte: u8) -> Result<Self, Malformed> {
        [Self::Journal, Self::Pack, Self::Checkpoint, Self::Backup]
            .into_iter()
            .find(|kind| *kind as u8 == byte)
            .ok_or(Malformed("unknown kind of file"))
    }

    fn word(self) -> &'static str {
        match self {
            Self::Journal => "journal",
            Self::Pack => "pack",
            Self::Checkpoint => "checkpoint",
            Self::Backup => "backup",
        }
    }
}

/// Names a segment: a file of frames, written by the commit thread (a journal) or by compaction (a pack).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Name {
    pub kind: FileKind,
    pub number: u64,
}

impl Name {
    pub fn journal(number: u64) -> Self {
        Self { kind: FileKind::Journal, number }
    }

    pub fn pack(number: u64) -> Self {
        Self { kind: FileKind::Pack, number }
    }

    pub fn parse(text: &str) -> Option<Self> {
        let number = text.split_once('-')?.1.parse().ok()?;
        [Self::journal(number), Self::pack(number)].into_iter().find(|name| name.to_string() == text)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{:012}", self.kind.word(), self.number)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FileHeader {
    pub version: u32,
    pub name: Name,
    /// The file was another segment before, so old bytes after the last frame are no sign of a crash.
    pub recycled: bool,
    /// No message in this segment has a lower id, and none in the segments before it has one this high.
    pub first_id: u64,
    /// Where the frames of the journal segment before this one end.
    pub previous_len: u64,
    /// Keeps old frames, and frames inside payloads, from passing for frames of this file.
    pub salt: u32,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum BadHeader {
    Newer { version: u32 },
    Malformed(Malformed),
}

impl From<Malformed> for BadHeader {
    fn from(malformed: Malformed) -> Self {
        Self::Malformed(malformed)
    }
}

impl BadHeader {
    pub fn in_file(self, disk: &dyn Disk, name: &str) -> Error {
        match self {
            Self::Newer { version } => Error::NewerFormat { path: disk.root().join(name), version },
            Self::Malformed(Malformed(reason)) => disk.damage(name, 0, reason).into(),
        }
    }
}

impl FileHeader {
    pub fn new(name: Name, first_id: u64, salt: u32) -> Self {
        Self { version: version_for(false), name, recycled: false, first_id, previous_len: 0, salt }
    }

    /// The header of a file that is not a segment.
    pub fn plain(kind: FileKind, version: u32) -> Self {
        Self { version, ..Self::new(Name { kind, number: 0 }, 0, 0) }
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut out = MAGIC.to_vec();
        out.extend(self.version.to_le_bytes());
        out.extend([self.name.kind as u8, self.recycled.into(), 0, 0]);
        out.extend([self.name.number, self.first_id, self.previous_len].into_iter().flat_map(u64::to_le_bytes));
        out.extend(self.salt.to_le_bytes());
        out.extend(checksum(&out).to_le_bytes());
        out
    }

    /// Reads the header at the start of `bytes`.
    pub fn decode(bytes: &[u8]) -> Result<Self, BadHeader> {
        let mut cursor = Cursor(bytes);
        if cursor.array() != Ok(MAGIC) {
            return Err(Malformed("the magic number is missing").into());
        }
        // Before the checksum, because a later version may lay out the rest differently.
        let version = cursor.fixed32()?;
        if version > FORMAT_VERSION {
            return Err(BadHeader::Newer { version });
        }
        let [kind, recycled, _, _] = cursor.array()?;
        let (number, first_id, previous_len) = (cursor.fixed64()?, cursor.fixed64()?, cursor.fixed64()?);
        let salt = cursor.fixed32()?;
        if cursor.fixed32()? != checksum(&bytes[..HEADER_LEN - 4]) {
            return Err(Malformed("the file header fails its checksum").into());
        }
        let name = Name { kind: FileKind::from_byte(kind)?, number };
        Ok(Self { version, name, recycled: recycled != 0, first_id, previous_len, salt })
    }
}
