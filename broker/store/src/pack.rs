//! Writing a pack: a segment of messages alone, which keep their ids.

use crate::disk::{Access, Disk, File};
use crate::error::Error;
use crate::frame::{FRAME_HEADER_LEN, FRAME_TARGET, FrameHeader, FrameKind};
use crate::header::FileHeader;
use crate::record::{Message, tag};
use crate::segment::{Extent, Segment};
use crate::usage::Usage;
use crate::wire::{put_bytes, put_number};

pub(crate) struct PackWriter {
    header: FileHeader,
    file: Box<dyn File>,
    extent: Extent,
    usage: Usage,
    /// The frame being filled, and the id of its first message.
    frame: Vec<u8>,
    first_id: u64,
    next_id: u64,
}

impl PackWriter {
    pub fn create(disk: &dyn Disk, header: FileHeader) -> Result<Self, Error> {
        let file = disk.open(&header.name.to_string(), Access::Create)?;
        file.write_at(&header.encode(), 0)?;
        let (extent, usage) = Default::default();
        Ok(Self { header, file, extent, usage, frame: Vec::new(), first_id: 0, next_id: 0 })
    }

    pub fn len(&self) -> u64 {
        self.extent.len
    }

    /// Adds a message with a higher id than the one before.
    pub fn add(&mut self, message: Message<'_>) -> Result<(), Error> {
        if self.frame.len() + message.payload.len() > FRAME_TARGET {
            self.flush()?;
        }
        if self.frame.is_empty() {
            self.frame.resize(FRAME_HEADER_LEN, 0);
            self.first_id = message.id;
        } else if message.id != self.next_id {
            self.frame.push(tag::SKIP);
            put_number(&mut self.frame, message.id - self.next_id);
        }
        self.frame.push(tag::MESSAGE);
        put_number(&mut self.frame, message.weight.into());
        put_bytes(&mut self.frame, message.payload);
        self.next_id = message.id + 1;
        self.usage.add(message.payload);
        Ok(())
    }

    /// The file is still to be synced.
    pub fn finish(mut self) -> Result<(Segment, Usage, Box<dyn File>), Error> {
        self.flush()?;
        self.extent.index.shrink_to_fit();
        Ok((Segment::new(self.header, self.extent), Usage { packed: self.usage.count, ..self.usage }, self.file))
    }

    fn flush(&mut self) -> Result<(), Error> {
        if self.frame.is_empty() {
            return Ok(());
        }
        let offset = self.extent.len;
        let header = FrameHeader { kind: FrameKind::Last, term: 0, index: 0, first_id: self.first_id, synced: 0 };
        header.seal(&mut self.frame, self.header.salt, offset);
        self.file.write_at(&self.frame, offset)?;
        self.extent.add(self.first_id, offset..offset + self.frame.len() as u64);
        self.frame.clear();
        Ok(())
    }
}
