//! Finding out what a directory holds, and what is wrong with it, without changing it.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
use std::path::PathBuf;

use crate::checkpoint::{CHECKPOINT, StateMachine};
use crate::disk::{Access, CHECKPOINT_COPY, Disk, File};
use crate::error::{Damage, Error};
use crate::frame::{FrameKind, FrameReader};
use crate::header::{BadHeader, FileHeader, FileKind, HEADER_LEN, Name};
use crate::segment::{Extent, Position, Segment};

const START: u64 = HEADER_LEN as u64;

/// The remains of writes that a crash cut short, and that were never confirmed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TornTail {
    pub path: PathBuf,
    pub offset: u64,
}

impl fmt::Display for TornTail {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} has a torn tail at offset {}", self.path.display(), self.offset)
    }
}

#[derive(Default)]
pub(crate) struct Inspection {
    /// Every file in the directory.
    pub files: BTreeSet<String>,
    /// As of the checkpoint, and that file's bytes.
    pub machine: StateMachine,
    pub checkpoint: Vec<u8>,
    /// Why the checkpoint's copy is of no use. A start mends that.
    pub bad_copy: Option<Damage>,
    pub copy_is_current: bool,
    /// Those that exist, by first id. The last ends with its last whole batch.
    pub segments: Vec<Segment>,
    /// The last segment is known to be on disk up to here.
    pub proven_len: u64,
    pub torn: Option<TornTail>,
    pub damage: Vec<Damage>,
    /// Ids that a replay past damage has jumped over.
    pub skipped_ids: Vec<Range<u64>>,
}

impl Inspection {
    /// Checks every header, all that must be replayed, and the newest `budget` bytes of the rest.
    /// Returns nothing if no store was ever made here.
    pub fn of(disk: &dyn Disk, budget: u64) -> Result<Option<Self>, Error> {
        let mut found = Self { files: disk.list()?.into_iter().collect(), ..Self::default() };
        if found.is_unused(disk)? {
            return Ok(None);
        }
        let covered = found.load_checkpoint(disk)?;
        found.check_covered(disk, covered, budget)?;
        found.check_journal(disk)?;
        Ok(Some(found))
    }

    /// Where the journal ends.
    pub fn end(&self) -> Position {
        let last = self.segments.last().map(|last| Position { segment: last.name().number, offset: last.len() });
        last.unwrap_or(self.machine.position)
    }

    /// Whether damage has hit what a start would replay, or both checkpoints.
    pub fn has_lost_changes(&self) -> bool {
        self.damage.iter().any(|damage| match damage.path.file_name().and_then(|name| Name::parse(name.to_str()?)) {
            Some(name) => !self.machine.covers(name),
            None => self.bad_copy.is_some(),
        })
    }

    /// A store comes to be when its first checkpoint does. Before that there is at most an empty first segment.
    fn is_unused(&self, disk: &dyn Disk) -> Result<bool, Error> {
        let first = Name::journal(1);
        if self.files.contains(CHECKPOINT) || self.segment_names().any(|name| name != first) {
            return Ok(false);
        }
        match self.files.contains(&first.to_string()) {
            true => Ok(disk.open(&first.to_string(), Access::Read)?.size()? <= START),
            false => Ok(!self.files.contains(CHECKPOINT_COPY)),
        }
    }

    fn segment_names(&self) -> impl Iterator<Item = Name> {
        self.files.iter().filter_map(|name| Name::parse(name))
    }

    fn report(&mut self, disk: &dyn Disk, name: Name, offset: u64, reason: &str) {
        self.damage.push(disk.damage(&name.to_string(), offset, reason));
    }

    fn report_gaps(&mut self, disk: &dyn Disk, name: Name, gaps: impl IntoIterator<Item = Range<u64>>) {
        for gap in gaps {
            self.report(disk, name, gap.start, &format!("{} bytes fail their checksum", gap.end - gap.start));
        }
    }

    fn load_checkpoint(&mut self, disk: &dyn Disk) -> Result<Vec<Segment>, Error> {
        let read = |name| self.files.contains(name).then(|| disk.read_whole(name)).transpose();
        let (main, copy) = (read(CHECKPOINT)?, read(CHECKPOINT_COPY)?);
        let decode = |name, bytes: &Option<Vec<u8>>| match bytes.as_deref().map(StateMachine::decode) {
            None => Ok(Err(disk.damage(name, 0, "the file is missing"))),
            Some(Ok(decoded)) => Ok(Ok(decoded)),
            Some(Err(BadHeader::Malformed(bad))) => Ok(Err(disk.damage(name, 0, bad.0))),
            Some(Err(newer)) => Err(newer.in_file(disk, name)),
        };
        let decoded = decode(CHECKPOINT, &main)?;
        self.copy_is_current = decoded.is_ok() && main == copy;
        let spare = if self.copy_is_current { None } else { Some(decode(CHECKPOINT_COPY, &copy)?) };
        self.bad_copy = spare.as_ref().and_then(|spare| spare.as_ref().err()).cloned();
        self.checkpoint = main.unwrap_or_default();
        let usable = decoded.map_err(|damage| self.damage.push(damage)).ok().or(spare.and_then(Result::ok));
        let Some((machine, covered)) = usable else {
            // All that is left to go by is the journal.
            let oldest = self.segment_names().filter(|name| name.kind == FileKind::Journal).min();
            self.machine.position = Position::start_of(oldest.map_or(1, |name| name.number));
            return Ok(Vec::new());
        };
        self.machine = machine;
        Ok(covered)
    }

    /// The header of a segment, or nothing if it is damaged.
    fn read_header(&mut self, disk: &dyn Disk, name: Name, file: &dyn File) -> Result<Option<FileHeader>, Error> {
        let mut bytes = vec![0; file.size()?.min(START) as usize];
        file.read_at(&mut bytes, 0)?;
        match FileHeader::decode(&bytes) {
            Ok(header) if header.name == name => return Ok(Some(header)),
            Ok(header) => self.report(disk, name, 0, &format!("the header is that of {}", header.name)),
            Err(BadHeader::Malformed(bad)) => self.report(disk, name, 0, bad.0),
            Err(newer) => return Err(newer.in_file(disk, &name.to_string())),
        }
        Ok(None)
    }

    fn check_covered(&mut self, disk: &dyn Disk, covered: Vec<Segment>, mut budget: u64) -> Result<(), Error> {
        for mut segment in covered.into_iter().rev() {
            let name = segment.name();
            if !self.files.contains(&name.to_string()) {
                self.report(disk, name, 0, "the file is missing");
                continue;
            }
            let file = segment.open(disk)?;
            if self.read_header(disk, name, &*file)?.is_some_and(|header| header != segment.header) {
                self.report(disk, name, 0, "the file belongs to another store");
            }
            let extent = segment.extent.get_mut();
            extent.size = file.size()?;
            if extent.size < extent.len {
                self.report(disk, name, extent.size, "the file is cut short");
                extent.len = extent.size;
            }
            if budget > 0 {
                budget = budget.saturating_sub(extent.len);
                let gaps = FrameReader::new(&*file, segment.header.salt, extent.len).walk(START, |_| Ok(()))?;
                self.report_gaps(disk, name, gaps);
            }
            self.segments.push(segment);
        }
        self.segments.reverse();
        Ok(())
    }

    /// Checks and indexes the segments from the checkpoint's position on.
    fn check_journal(&mut self, disk: &dyn Disk) -> Result<(), Error> {
        let first = self.machine.position.segment;
        let names: BTreeSet<Name> = self.segment_names().filter(|name| !self.machine.covers(*name)).collect();
        let mut headers = Vec::new();
        let mut expected = first;
        for &name in &names {
            if name.number != expected {
                self.report(disk, Name::journal(expected), 0, "the file is missing");
            }
            expected = name.number.saturating_add(1);
            headers.push(self.read_header(disk, name, &*disk.open(&name.to_string(), Access::Read)?)?);
        }
        if names.is_empty() {
            self.report(disk, Name::journal(first), 0, "the file is missing");
        }
        for (index, &name) in names.iter().enumerate() {
            let next = headers.get(index + 1).copied().flatten().filter(|next| next.name.number - 1 == name.number);
            self.scan(disk, name, headers[index], next.map(|next| next.previous_len))?;
        }
        Ok(())
    }

    /// `sealed_len` is where the next segment says that this one ends.
    fn scan(
        &mut self,
        disk: &dyn Disk,
        name: Name,
        header: Option<FileHeader>,
        sealed_len: Option<u64>,
    ) -> Result<(), Error> {
        let file = disk.open(&name.to_string(), Access::Read)?;
        let size = file.size()?;
        let header = match header {
            Some(header) => header,
            None => FileHeader::new(name, 0, FrameReader::new(&*file, 0, size).infer_salt()?),
        };
        let position = self.machine.position;
        let mut proven = sealed_len.unwrap_or(if name.number == position.segment { position.offset } else { START });
        let mut reader = FrameReader::new(&*file, header.salt, sealed_len.unwrap_or(size).min(size));
        let (mut extent, mut batch_ends, mut continued) = (Extent::default(), Vec::new(), false);
        let gaps = reader.walk(START, |frame| {
            proven = proven.max(frame.header.synced);
            continued |= frame.header.kind == FrameKind::Continued;
            extent.add(frame.header.first_id, frame.offset..frame.end());
            if frame.header.kind != FrameKind::Part {
                batch_ends.push(frame.end());
            }
            Ok(())
        })?;

        // What was synced must be intact. After that, writes may have reached the disk in any order or not at all.
        let (damaged, unsynced): (Vec<_>, Vec<_>) = gaps.into_iter().partition(|gap| gap.start < proven);
        self.report_gaps(disk, name, damaged);
        if size < proven {
            self.report(disk, name, size, "the file is cut short");
        }
        if continued && !self.files.contains(&Name::journal(name.number.saturating_add(1)).to_string()) {
            let missing =
                disk.damage(&Name::journal(name.number.saturating_add(1)).to_string(), 0, "the file is missing");
            self.damage.push(missing);
        }
        let hole = unsynced.first().map_or(size, |gap| gap.start);
        let len = batch_ends.into_iter().rfind(|end| *end <= hole).unwrap_or(START).max(proven).min(size);
        let begun = extent.len > len || reader.has_header_at(len)?;
        let torn = sealed_len.is_none() && size > len && (begun || !header.recycled);
        self.torn = torn.then(|| TornTail { path: disk.root().join(name.to_string()), offset: len });
        self.proven_len = proven;
        extent.index.retain(|&(_, offset)| offset < len);
        self.segments.push(Segment::new(header, Extent { len, size, ..extent }));
        Ok(())
    }
}
