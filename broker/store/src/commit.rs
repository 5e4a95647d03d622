//! The commit thread: writes whatever has gathered, syncs, and wakes those who wait.

use std::mem;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crate::batch::Batch;
use crate::disk::{Access, File};
use crate::error::Error;
use crate::frame::{FRAME_HEADER_LEN, FrameHeader, FrameKind};
use crate::header::{FileHeader, HEADER_LEN, Name, version_for};
use crate::keep::Keep;
use crate::pending::{Pending, Stop};
use crate::segment::{Extent, Position, Segment};
use crate::shared::Shared;
use crate::tail::Boundary;

pub(crate) const NEXT_JOURNAL: &str = "journal.tmp";
/// How long changes that nobody waits for stay unsynced, and how long a sync goes without a mark after it.
pub(crate) const LINGER: Duration = Duration::from_millis(100);
/// An idle store gives its buffers back after this long.
const BUFFER_LIFETIME: Duration = Duration::from_secs(5);
/// Free space is measured after this many bytes, as a fast writer could fill the disk between the compactor's turns.
const SPACE_CHECK_BYTES: u64 = 4 << 20;

pub(crate) struct Committer {
    shared: Arc<Shared>,
    keep: Keep,
    segment: Arc<Segment>,
    file: Box<dyn File>,
    /// How much of the open segment is written, and how much synced.
    len: u64,
    synced_len: u64,
    term: u64,
    index: u64,
    pub next_id: u64,
    written_ticket: u64,
    synced_ticket: u64,
    /// When the oldest unsynced batch was written.
    dirty_since: Option<Instant>,
    /// When a sync was made that no frame tells of yet.
    unmarked_since: Option<Instant>,
    bytes_since_space_check: u64,
    batches: Vec<Batch>,
}

impl Committer {
    /// Goes on at the end of `segment`, all of which is synced.
    pub fn new(
        shared: Arc<Shared>,
        keep: Keep,
        segment: Arc<Segment>,
        file: Box<dyn File>,
        boundary: Boundary,
    ) -> Self {
        let (len, Boundary { term, index, next_id }) = (segment.len(), boundary);
        Self {
            shared,
            keep,
            segment,
            file,
            len,
            synced_len: len,
            term,
            index,
            next_id,
            written_ticket: 0,
            synced_ticket: 0,
            dirty_since: None,
            unmarked_since: None,
            bytes_since_space_check: 0,
            batches: Vec::new(),
        }
    }

    /// Works until the store stops or fails.
    pub fn run(&mut self) -> Result<(), Error> {
        while self.shared.failure().is_none() && self.step(Instant::now())? {
            self.wait();
        }
        Ok(())
    }

    /// When the next step is needed, if nothing more is appended.
    pub fn due(&self) -> Option<Instant> {
        self.dirty_since.or(self.unmarked_since).map(|since| since + LINGER)
    }

    fn wait(&mut self) {
        let mut pending = self.shared.pending.lock();
        pending.reuse(&mut self.batches);
        if self.has_work(&pending) || self.shared.failure().is_some() {
            return;
        }
        let wake = &self.shared.wake_committer;
        if let Some(due) = self.due() {
            wake.wait_until(&mut pending, due);
        } else if !pending.has_buffers() && self.batches.is_empty() {
            wake.wait(&mut pending);
        } else if wake.wait_for(&mut pending, BUFFER_LIFETIME).timed_out() {
            self.batches.extend(pending.take_buffers());
        }
    }

    fn has_work(&self, pending: &Pending) -> bool {
        !pending.batches.is_empty()
            || pending.wanted_ticket > self.synced_ticket
            || pending.roll
            || pending.stop.is_some()
    }

    /// Does all that is due at `now`. Returns false once the store has stopped.
    pub fn step(&mut self, now: Instant) -> Result<bool, Error> {
        self.batches.clear();
        let mut batches = mem::take(&mut self.batches);
        let mut pending = self.shared.pending.lock();
        mem::swap(&mut pending.batches, &mut batches);
        let (ticket, wanted_ticket, stop) = (pending.ticket, pending.wanted_ticket, pending.stop);
        let (roll, cut) = (mem::take(&mut pending.roll), pending.cut.take());
        drop(pending);

        if let Some(index) = cut {
            self.cut_after(index)?;
            self.dirty_since.get_or_insert(now);
        }
        for batch in &mut batches {
            let version = version_for(batch.refers() && self.keep == Keep::Everything);
            if self.len >= self.shared.options.segment_bytes || version > self.segment.header.version {
                self.roll(version)?;
            }
            self.write(batch)?;
            self.dirty_since.get_or_insert(now);
        }
        self.batches = batches;
        // Tickets that were handed out after the stop stand for nothing written.
        self.written_ticket = stop.map_or(ticket, |(_, last_ticket)| last_ticket);

        let overdue = |since: Option<Instant>| since.is_some_and(|since| now >= since + LINGER);
        let at_once = wanted_ticket > self.synced_ticket || stop.is_some() || self.shared.options.scratch;
        if self.dirty_since.is_some() && (at_once || overdue(self.dirty_since)) {
            self.sync()?;
            self.unmarked_since = (!self.shared.options.scratch).then_some(now);
        } else if overdue(self.unmarked_since) {
            self.mark(FrameKind::Mark)?;
        }
        if roll {
            self.roll(version_for(false))?;
        }
        if matches!(stop, Some((Stop::Close, _))) {
            self.mark(FrameKind::Closed)?;
            self.file.truncate(self.len)?;
            self.sync()?;
        }
        Ok(stop.is_none())
    }

    /// Writes a frame with no body.
    pub fn mark(&mut self, kind: FrameKind) -> Result<(), Error> {
        self.file.write_at(&self.bare_frame(kind), self.len)?;
        let end = self.len + FRAME_HEADER_LEN as u64;
        self.segment.extent.write().add(self.next_id, self.len..end);
        (self.len, self.unmarked_since) = (end, None);
        Ok(())
    }

    /// A failure is final: the kernel may have dropped the pages, and a second try would then succeed.
    pub fn sync(&mut self) -> Result<(), Error> {
        let started = Instant::now();
        self.shared.sync_file(&*self.file)?;
        let took = started.elapsed();
        (self.synced_len, self.synced_ticket, self.dirty_since) = (self.len, self.written_ticket, None);
        self.publish();
        if !self.shared.options.scratch {
            self.shared.stats.lock().count_sync(took);
        }
        Ok(())
    }

    fn publish(&self) {
        let position = Position { segment: self.segment.name().number, offset: self.synced_len };
        self.shared.publish_synced(self.synced_ticket, position);
    }

    fn header(&self, kind: FrameKind, first_id: u64) -> FrameHeader {
        FrameHeader { kind, term: self.term, index: self.index, first_id, synced: self.synced_len }
    }

    fn bare_frame(&self, kind: FrameKind) -> [u8; FRAME_HEADER_LEN] {
        let mut frame = [0; FRAME_HEADER_LEN];
        self.header(kind, self.next_id).seal(&mut frame, self.segment.header.salt, self.len);
        frame
    }

    fn write(&mut self, batch: &mut Batch) -> Result<(), Error> {
        if let Some(term) = batch.term {
            let start = Position { segment: self.segment.name().number, offset: self.len };
            let before = Boundary { term: self.term, index: self.index, next_id: self.next_id };
            self.shared.tail.lock().batches.push_back((start, before));
            self.term = term;
        }
        self.index += 1;
        let len = batch.bytes.len();
        let ends = batch.frames.iter().skip(1).map(|frame| frame.0).chain([len]);
        let frames = batch.frames.iter().zip(ends).map(|(&(start, first_id), end)| (first_id, start, end));
        for (first_id, start, end) in frames.clone() {
            let header = self.header(if end == len { FrameKind::Last } else { FrameKind::Part }, first_id);
            header.seal(&mut batch.bytes[start..end], self.segment.header.salt, self.len + start as u64);
        }
        self.file.write_at(&batch.bytes, self.len)?;
        let mut extent = self.segment.extent.write();
        frames.for_each(|(first_id, start, end)| extent.add(first_id, self.len + start as u64..self.len + end as u64));
        drop(extent);

        let len = len as u64;
        (self.len, self.next_id, self.unmarked_since) = (self.len + len, batch.next_id, None);
        self.shared.publish_written(batch.next_id);
        let may_be_low = self.shared.space.count_written(len);
        self.shared.unwritten_bytes.fetch_sub(len, Relaxed);
        self.shared.stats.lock().bytes_written += len;
        self.bytes_since_space_check += len;
        if may_be_low || self.bytes_since_space_check >= SPACE_CHECK_BYTES {
            self.bytes_since_space_check = 0;
            self.shared.check_free_space()?;
            // Only the compactor knows how much the next checkpoint has grown.
            if self.shared.space.is_tight_for(0) {
                self.shared.wake_compactor.notify_one();
            }
        }
        Ok(())
    }

    /// Works backwards, so that a crash at any step leaves a journal that ends with a whole batch.
    fn cut_after(&mut self, index: u64) -> Result<(), Error> {
        let mut tail = self.shared.tail.lock();
        let Some((end, boundary)) = tail.after(index) else { return Ok(()) };
        let kept = (index - tail.released) as usize;
        tail.batches.truncate(kept);
        *self.shared.durable.lock() = end;
        drop(tail);
        let disk = &*self.shared.disk;
        while self.segment.name().number > end.segment {
            let mut catalog = self.shared.catalog.write();
            catalog.pop();
            let previous = catalog.last().expect("the compactor frees no segment of the tail").clone();
            drop(catalog);
            // First the frame that says that a next segment exists.
            self.file = disk.open(&previous.name().to_string(), Access::Write)?;
            self.file.truncate(previous.len())?;
            self.file.sync()?;
            disk.remove(&mem::replace(&mut self.segment, previous).name().to_string())?;
            disk.sync_names()?;
        }
        self.file.truncate(end.offset)?;
        self.file.sync()?;
        let mut extent = self.segment.extent.write();
        extent.index.retain(|&(_, offset)| offset < end.offset);
        (extent.len, extent.size) = (end.offset, end.offset);
        (self.len, self.synced_len, self.unmarked_since) = (end.offset, end.offset, None);
        Boundary { term: self.term, index: self.index, next_id: self.next_id } = boundary;
        drop(extent);
        *self.shared.cache.lock() = Default::default();
        self.shared.pending.lock().next_id = boundary.next_id;
        self.shared.publish_written(boundary.next_id);
        Ok(())
    }

    /// Seals the open segment and starts the next. Only the last segment can have a torn tail.
    fn roll(&mut self, version: u32) -> Result<(), Error> {
        if self.synced_len < self.len {
            self.sync()?;
        }
        let disk = &*self.shared.disk;
        let spare = self.shared.spares.lock().pop();
        // Someone may have deleted it.
        let is_there =
            |spare: &Arc<Segment>| !disk.open(&spare.name().to_string(), Access::Read).is_err_and(|e| e.is_not_found());
        let spare = spare.filter(is_there);
        let name = Name::journal(self.segment.name().number + 1);
        let header = FileHeader {
            version,
            recycled: spare.is_some(),
            previous_len: self.len,
            ..FileHeader::new(name, self.next_id, disk.salt())
        };
        let (old_name, access, size) = match spare {
            Some(spare) => (spare.name().to_string(), Access::Write, spare.size()),
            None => (NEXT_JOURNAL.to_owned(), Access::Create, HEADER_LEN as u64),
        };
        // The file gets its name only once its header is safe.
        let file = disk.open(&old_name, access)?;
        file.write_at(&header.encode(), 0)?;
        self.shared.sync_file(&*file)?;
        disk.rename(&old_name, &name.to_string())?;
        self.shared.sync_names()?;
        drop(file);
        // This lets a start notice that the newest segment was deleted. Nothing else needs it, so it is not synced.
        self.file.write_at(&self.bare_frame(FrameKind::Continued), self.len)?;
        self.segment.extent.write().index.shrink_to_fit();

        // Opened anew, so that errors give the right name.
        self.file = disk.open(&name.to_string(), Access::Write)?;
        self.segment = Arc::new(Segment::new(header, Extent { size, ..Extent::default() }));
        (self.len, self.synced_len, self.unmarked_since) = (HEADER_LEN as u64, HEADER_LEN as u64, None);
        self.shared.catalog.write().push(self.segment.clone());
        self.publish();
        self.shared.wake_compactor.notify_one();
        Ok(())
    }
}
