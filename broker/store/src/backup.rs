//! A backup: the files of a store, as of one moment, in one stream.

use std::fmt;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;

use crate::checkpoint::{self, CHECKPOINT, StateMachine};
use crate::disk::{Access, CHECKPOINT_COPY, Directory, Disk};
use crate::error::Error;
use crate::header::{BadHeader, FileHeader, FileKind, HEADER_LEN, Name};
use crate::redact;
use crate::segment::{Position, Segment};
use crate::shared::Shared;
use crate::verify::{Contents, verify_on};
use crate::wire::{Cursor, checksum};

/// Before each file: its kind, number and length, and their checksum. The checkpoint is the last file.
const ENTRY_LEN: usize = 21;
const CHUNK: usize = 256 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BackupReport {
    pub bytes: u64,
}

impl fmt::Display for BackupReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Backed up {} bytes.", self.bytes)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RestoreReport {
    pub contents: Contents,
}

impl fmt::Display for RestoreReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Restored and verified {}.", self.contents)
    }
}

/// Makes a store in `dir`, which must be missing or empty, from a backup. If that fails, `dir` is left empty.
pub fn restore(mut reader: impl Read, dir: impl AsRef<Path>) -> Result<RestoreReport, Error> {
    restore_on(&mut reader, &Directory::create(dir.as_ref())?)
}

/// A store as of one moment. None of its segments is freed while this lasts.
pub(crate) struct Snapshot {
    pub checkpoint: Vec<u8>,
    pub machine: StateMachine,
    pub catalog: Vec<Arc<Segment>>,
    pub end: Position,
}

impl Shared {
    /// All that is synced, but no batch of a replica after `last`.
    pub fn snapshot(&self, last: Option<u64>) -> Result<Snapshot, Error> {
        let disk = &*self.disk;
        let checkpointing = self.checkpointing.lock();
        // A failure may have left the checkpoint ahead of the catalog.
        self.check_running()?;
        let checkpoint = checkpoint::read(disk, CHECKPOINT)?.unwrap_or_default();
        let tail = self.tail.lock();
        if let Some(last) = last.filter(|last| *last < tail.released) {
            return Err(Error::NotInLog(last));
        }
        let end = self.synced_end(&tail, last.unwrap_or(u64::MAX));
        let catalog = self.catalog.read().clone();
        drop((tail, checkpointing));
        let (machine, _) = StateMachine::decode(&checkpoint).map_err(|bad| bad.in_file(disk, CHECKPOINT))?;
        Ok(Snapshot { checkpoint, machine, catalog, end })
    }

    /// With `last` it is a copy for another member, which alone holds the [`redact::SECRET_KEY`].
    pub fn backup(
        &self,
        last: Option<u64>,
        out: &mut dyn Write,
        progress: &mut dyn FnMut(u64, u64),
    ) -> Result<BackupReport, Error> {
        if self.options.scratch {
            return Err(Error::Scratch);
        }
        let disk = &*self.disk;
        let Snapshot { mut checkpoint, machine, catalog, end } = self.snapshot(last)?;
        let is_for_member = last.is_some();
        if !is_for_member {
            checkpoint = redact::checkpoint(checkpoint).map_err(|bad| bad.in_file(disk, CHECKPOINT))?;
        }
        let last = Name::journal(end.segment);
        let segments: Vec<_> = catalog
            .into_iter()
            .filter(|segment| segment.name().kind == FileKind::Pack || segment.name() <= last)
            .map(|segment| (if segment.name() == last { end.offset } else { segment.len() }, segment))
            .collect();
        let version = segments.iter().map(|(_, segment)| segment.header.version).fold(machine.version(), u32::max);
        drop(machine);
        let framing = HEADER_LEN + ENTRY_LEN * (segments.len() + 1) + checkpoint.len();
        let total = framing as u64 + segments.iter().map(|(len, _)| len).sum::<u64>();
        let (mut out, mut done, mut reported) = (io::BufWriter::with_capacity(CHUNK, out), 0, 0);
        let mut send = |bytes: &[u8]| {
            out.write_all(bytes).map_err(Error::Transfer)?;
            done += bytes.len() as u64;
            if reported == 0 || done - reported >= CHUNK as u64 || done == total {
                reported = done;
                progress(done, total);
            }
            Ok(())
        };
        send(&FileHeader::plain(FileKind::Backup, version).encode())?;
        for (len, segment) in segments {
            send(&entry(segment.name(), len))?;
            send(&segment.header.encode())?;
            // Frame by frame, so that damage shows now and not on the day of the restore.
            segment.scan(disk, HEADER_LEN as u64..len, |frame| {
                if is_for_member {
                    return send(frame.bytes);
                }
                send(
                    &redact::frame(frame, segment.header.salt)
                        .map_err(|bad| segment.damage(disk, frame.offset, bad))?,
                )
            })?;
        }
        send(&entry(Name { kind: FileKind::Checkpoint, number: 0 }, checkpoint.len() as u64))?;
        send(&checkpoint)?;
        out.flush().map_err(Error::Transfer)?;
        Ok(BackupReport { bytes: total })
    }
}

fn entry(name: Name, len: u64) -> Vec<u8> {
    let mut out = vec![name.kind as u8];
    out.extend([name.number, len].into_iter().flat_map(u64::to_le_bytes));
    out.extend(checksum(&out).to_le_bytes());
    out
}

pub(crate) fn parse_entry(bytes: &[u8]) -> Option<(Name, u64)> {
    let mut cursor = Cursor(bytes);
    let name = Name { kind: FileKind::from_byte(cursor.byte().ok()?).ok()?, number: cursor.fixed64().ok()? };
    let len = cursor.fixed64().ok()?;
    (name.kind != FileKind::Backup && entry(name, len) == bytes).then_some((name, len))
}

/// As [`restore`].
pub fn restore_on(reader: &mut dyn Read, disk: &dyn Disk) -> Result<RestoreReport, Error> {
    disk.require_empty()?;
    let restored = unpack(reader, disk).and_then(|()| {
        let report = verify_on(disk)?;
        match report.damage.first().map(ToString::to_string).or(report.torn_tail.map(|torn| torn.to_string())) {
            Some(problem) => Err(Error::BadBackup(problem)),
            None => Ok(RestoreReport { contents: report.contents }),
        }
    });
    if restored.is_err() {
        disk.discard_all();
    }
    restored
}

fn unpack(reader: &mut dyn Read, disk: &dyn Disk) -> Result<(), Error> {
    let mut chunk = vec![0; CHUNK];
    match FileHeader::decode(receive(reader, &mut chunk[..HEADER_LEN])?) {
        Ok(header) if header.name.kind == FileKind::Backup => {}
        Err(BadHeader::Newer { version }) => return Err(Error::NewerFormat { path: "the backup".into(), version }),
        _ => return Err(Error::BadBackup("it does not start like a backup".to_owned())),
    }
    loop {
        let entry = parse_entry(receive(reader, &mut chunk[..ENTRY_LEN])?);
        let (name, len) = entry.ok_or_else(|| Error::BadBackup("the entry for a file is damaged".to_owned()))?;
        let mut pieces = (0..len).step_by(CHUNK).map(|offset| (offset, (len - offset).min(CHUNK as u64) as usize));
        if name.kind == FileKind::Checkpoint {
            let mut bytes = Vec::new();
            for (_, size) in pieces {
                bytes.extend_from_slice(receive(reader, &mut chunk[..size])?);
            }
            // Until the checkpoint is there, no broker starts on a half-restored directory.
            disk.sync_names()?;
            return checkpoint::install(disk, &[CHECKPOINT, CHECKPOINT_COPY], &bytes);
        }
        let file = disk.open(&name.to_string(), Access::Create)?;
        pieces.try_for_each(|(offset, size)| file.write_at(receive(reader, &mut chunk[..size])?, offset))?;
        file.sync()?;
    }
}

fn receive<'a>(reader: &mut dyn Read, buffer: &'a mut [u8]) -> Result<&'a [u8], Error> {
    match reader.read_exact(buffer) {
        Ok(()) => Ok(buffer),
        Err(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => Err(Error::BadBackup("it is cut short".into())),
        Err(cause) => Err(Error::Transfer(cause)),
    }
}
