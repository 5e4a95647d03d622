//! Finding out what a directory holds, and what is wrong with it, without changing it.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
use std::path::PathBuf;

use crate::checkpoint::{self, CHECKPOINT, StateMachine};
use crate::disk::{Access, CHECKPOINT_COPY, Disk, Forgiving};
use crate::error::{Damage, Error};
use crate::frame::{FrameKind, FrameReader};
use crate::header::{BadHeader, FileHeader, FileKind, HEADER_LEN, Name};
use crate::segment::{Extent, MISSING, Position, Segment, gap_reason};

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
    /// The first of it that keeps the store from opening: in what a start must replay, or in both checkpoints.
    pub log_damage: Option<Damage>,
    /// The checkpoint is damaged, and its copy stands in.
    pub bad_original: Option<Damage>,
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
        let before = found.damage.len();
        let applied = found.check_journal(disk)?;
        let in_log = found.damage[before..].first().cloned();
        found.log_damage = found.log_damage.or(in_log);
        found.report_gaps(disk, Name::journal(found.machine.position.segment), applied);
        Ok(Some(found))
    }

    /// Where the journal ends.
    pub fn end(&self) -> Position {
        let last = self.segments.last().map(|last| Position { segment: last.name().number, offset: last.len() });
        last.unwrap_or(self.machine.position)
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
            self.report(disk, name, gap.start, &gap_reason(&gap));
        }
    }

    fn load_checkpoint(&mut self, disk: &dyn Disk) -> Result<Vec<Segment>, Error> {
        let (main, copy) = (checkpoint::read(disk, CHECKPOINT)?, checkpoint::read(disk, CHECKPOINT_COPY)?);
        let decode = |name, bytes: &Option<Vec<u8>>| match bytes.as_deref().map(StateMachine::decode) {
            None => Ok(Err(disk.damage(name, 0, MISSING))),
            Some(Ok(decoded)) => Ok(Ok(decoded)),
            Some(Err(BadHeader::Malformed(bad))) => Ok(Err(disk.damage(name, 0, bad.0))),
            Some(Err(newer)) => Err(newer.in_file(disk, name)),
        };
        let decoded = decode(CHECKPOINT, &main)?;
        self.copy_is_current = decoded.is_ok() && main == copy;
        let spare = if self.copy_is_current { None } else { Some(decode(CHECKPOINT_COPY, &copy)?) };
        self.bad_copy = spare.as_ref().and_then(|spare| spare.as_ref().err()).cloned();
        self.bad_original = decoded.as_ref().err().cloned();
        self.checkpoint = if decoded.is_ok() { main } else { copy }.unwrap_or_default();
        let usable = decoded.map_err(|damage| self.damage.push(damage)).ok().or(spare.and_then(Result::ok));
        let Some((machine, covered)) = usable else {
            self.log_damage = self.bad_original.clone();
            // All that is left to go by is the journal.
            let oldest = self.segment_names().filter(|name| name.kind == FileKind::Journal).min();
            self.machine.position = Position::start_of(oldest.map_or(1, |name| name.number));
            return Ok(Vec::new());
        };
        self.machine = machine;
        Ok(covered)
    }

    /// The header of a segment, or nothing if it is damaged.
    fn read_header(&mut self, disk: &dyn Disk, name: Name, file: &Forgiving) -> Result<Option<FileHeader>, Error> {
        let mut bytes = [0; HEADER_LEN];
        file.fill(&mut bytes, 0)?;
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
            let (file, len) = (segment.open(disk)?, segment.len());
            let Some(size) = file.size()? else {
                self.report(disk, name, 0, MISSING);
                self.segments.push(segment);
                continue;
            };
            if self.read_header(disk, name, &file)?.is_some_and(|header| header != segment.header) {
                self.report(disk, name, 0, "the file belongs to another store");
            }
            segment.extent.get_mut().size = size;
            if size < len {
                self.report(disk, name, size, "the file is cut short");
            }
            let lacks_map = segment.is_grouped() && !segment.load_map(&file)?;
            if budget > 0 || lacks_map {
                budget = budget.saturating_sub(len);
                self.report_gaps(disk, name, segment.walk(disk, START..len.min(size), |_| Ok(()))?);
            }
            self.segments.push(segment);
        }
        self.segments.reverse();
        Ok(())
    }

    /// Checks and indexes the segments from the checkpoint's position on. Gives the gaps that lie before it.
    fn check_journal(&mut self, disk: &dyn Disk) -> Result<Vec<Range<u64>>, Error> {
        let first = self.machine.position.segment;
        let names: BTreeSet<Name> = self.segment_names().filter(|name| !self.machine.covers(*name)).collect();
        let mut headers = Vec::new();
        let mut expected = first;
        for &name in &names {
            if name.number != expected {
                self.report(disk, Name::journal(expected), 0, MISSING);
            }
            expected = name.number.saturating_add(1);
            headers.push(self.read_header(disk, name, &Forgiving::open(disk, &name.to_string())?)?);
        }
        if names.is_empty() {
            self.report(disk, Name::journal(first), 0, MISSING);
        }
        let mut applied = Vec::new();
        for (index, &name) in names.iter().enumerate() {
            let next = headers.get(index + 1).copied().flatten().filter(|next| next.name.number - 1 == name.number);
            applied.extend(self.scan(disk, name, headers[index], next.map(|next| next.previous_len))?);
        }
        Ok(applied)
    }

    /// `sealed_len` is where the next segment says that this one ends. Gives the gaps before the position.
    fn scan(
        &mut self,
        disk: &dyn Disk,
        name: Name,
        header: Option<FileHeader>,
        sealed_len: Option<u64>,
    ) -> Result<Vec<Range<u64>>, Error> {
        let file = Forgiving::open(disk, &name.to_string())?;
        let size = file.size()?.unwrap_or(0);
        let header = match header {
            Some(header) => header,
            None => FileHeader::new(name, 0, FrameReader::new(&file, 0, size).infer_salt()?),
        };
        let position = self.machine.position;
        let mut proven = sealed_len.unwrap_or(if name.number == position.segment { position.offset } else { START });
        let mut reader = FrameReader::new(&file, header.salt, sealed_len.unwrap_or(size).min(size));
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

        // One that goes on past the position is two: what lies before it has been applied.
        let cut = if name.number == position.segment { position.offset } else { 0 };
        let halves = |gap: Range<u64>| [gap.start..gap.end.min(cut), gap.start.max(cut)..gap.end];
        let gaps = gaps.into_iter().flat_map(halves).filter(|gap| !gap.is_empty());
        // What was synced must be intact. After that, writes may have reached the disk in any order or not at all.
        let (damaged, unsynced): (Vec<_>, Vec<_>) = gaps.partition(|gap| gap.start < proven);
        let is_applied = |gap: &Range<u64>| gap.end <= cut;
        let (applied, damaged): (Vec<_>, Vec<_>) = damaged.into_iter().partition(is_applied);
        self.report_gaps(disk, name, damaged);
        if size < proven {
            self.report(disk, name, size, "the file is cut short");
        }
        if continued && !self.files.contains(&Name::journal(name.number.saturating_add(1)).to_string()) {
            let missing = disk.damage(&Name::journal(name.number.saturating_add(1)).to_string(), 0, MISSING);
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
        Ok(applied)
    }
}
