//! Writing a pack: a segment of messages alone, which keep their ids.

use crate::collected::Collected;
use crate::disk::{Access, Disk, File};
use crate::error::Error;
use crate::frame::{FRAME_HEADER_LEN, FRAME_TARGET, FrameHeader, FrameKind};
use crate::frame_map::{ABSENT, FrameMap};
use crate::header::{FileHeader, GROUPED_VERSION, HEADER_LEN};
use crate::record::{Message, tag};
use crate::segment::{Extent, Segment};
use crate::usage::Usage;
use crate::wire::{put_bytes, put_number};

/// A group shares its frame with the next only while that is shorter than this.
const LEAST_GROUP: usize = FRAME_TARGET / 32;

pub(crate) struct Pack {
    pub segment: Segment,
    pub usage: Usage,
    /// It is still to be synced.
    pub file: Box<dyn File>,
}

pub(crate) struct PackWriter {
    header: FileHeader,
    file: Box<dyn File>,
    extent: Extent,
    usage: Usage,
    /// Frames that are yet to be written, and from `start` on the one being filled.
    buffer: Vec<u8>,
    start: usize,
    /// The id of that frame's first message.
    first_id: u64,
    next_id: u64,
}

impl PackWriter {
    pub fn create(disk: &dyn Disk, header: FileHeader) -> Result<Self, Error> {
        let file = disk.open(&header.name.to_string(), Access::Create)?;
        file.write_at(&header.encode(), 0)?;
        let (extent, usage) = Default::default();
        Ok(Self { header, file, extent, usage, buffer: Vec::new(), start: 0, first_id: 0, next_id: 0 })
    }

    pub fn len(&self) -> u64 {
        self.extent.len
    }

    /// Writes `messages` in the order of their `groups`, and within a frame in that of their ids.
    pub fn write_grouped(
        disk: &dyn Disk,
        header: FileHeader,
        messages: &Collected,
        groups: &[u32],
    ) -> Result<Pack, Error> {
        let mut writer = Self::create(disk, FileHeader { version: GROUPED_VERSION, ..header })?;
        let mut order = Vec::from_iter(0..messages.len());
        order.sort_by_key(|&index| groups[index]);
        let (size, mut frames) = (|index| messages.get(index).payload.len() + 1, vec![ABSENT; messages.len()]);
        // The map has room for only so many frames.
        let floor = order.iter().map(|&index| size(index)).sum::<usize>() / usize::from(ABSENT / 2);
        let (mut offsets, mut rest) = (vec![HEADER_LEN as u64], &mut order[..]);
        while let Some(&first) = rest.first() {
            let (mut count, mut len) = (1, size(first));
            while let Some(&next) = rest.get(count) {
                let ends_group = groups[next] != groups[rest[count - 1]] && len >= LEAST_GROUP;
                if len > floor && (ends_group || len + size(next) > FRAME_TARGET) {
                    break;
                }
                (count, len) = (count + 1, len + size(next));
            }
            let frame = rest.split_off_mut(..count).expect("they were counted");
            frame.sort_unstable();
            for &index in &*frame {
                frames[index] = (offsets.len() - 1) as u16;
                writer.push(messages.get(index));
            }
            writer.end_frame(FrameKind::Last)?;
            offsets.push(writer.len());
        }
        let index = vec![(header.first_id, writer.len())];
        let map = FrameMap::new(offsets, messages.iter().map(|message| message.id).zip(frames));
        writer.buffer.resize(writer.start + FRAME_HEADER_LEN, 0);
        map.encode(&mut writer.buffer);
        writer.end_frame(FrameKind::Map)?;
        writer.extent.index = index;
        writer.finish().inspect(|pack| _ = pack.segment.map.set(map))
    }

    /// Adds a message with a higher id than the one before.
    pub fn add(&mut self, message: Message<'_>) -> Result<(), Error> {
        if self.buffer.len() - self.start + message.payload.len() > FRAME_TARGET {
            self.end_frame(FrameKind::Last)?;
        }
        self.push(message);
        Ok(())
    }

    pub fn finish(mut self) -> Result<Pack, Error> {
        self.end_frame(FrameKind::Last)?;
        self.write()?;
        self.extent.index.shrink_to_fit();
        let usage = Usage { packed: self.usage.count, ..self.usage };
        Ok(Pack { segment: Segment::new(self.header, self.extent), usage, file: self.file })
    }

    fn push(&mut self, message: Message<'_>) {
        if self.buffer.len() == self.start {
            self.buffer.resize(self.start + FRAME_HEADER_LEN, 0);
            self.first_id = message.id;
        } else if message.id != self.next_id {
            self.buffer.push(tag::SKIP);
            put_number(&mut self.buffer, message.id - self.next_id);
        }
        self.buffer.push(tag::MESSAGE);
        put_number(&mut self.buffer, message.weight.into());
        put_bytes(&mut self.buffer, message.payload);
        self.next_id = message.id + 1;
        self.usage.add(message.payload);
    }

    fn end_frame(&mut self, kind: FrameKind) -> Result<(), Error> {
        let (frame, offset) = (&mut self.buffer[self.start..], self.extent.len);
        if frame.is_empty() {
            return Ok(());
        }
        FrameHeader { kind, term: 0, index: 0, first_id: self.first_id, synced: 0 }.seal(
            frame,
            self.header.salt,
            offset,
        );
        self.extent.add(self.first_id, offset..offset + frame.len() as u64);
        self.start = self.buffer.len();
        if self.start >= FRAME_TARGET { self.write() } else { Ok(()) }
    }

    fn write(&mut self) -> Result<(), Error> {
        self.file.write_at(&self.buffer, self.extent.len - self.buffer.len() as u64)?;
        self.buffer.clear();
        self.start = 0;
        Ok(())
    }
}
