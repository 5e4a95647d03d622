//! Writing the live messages of some segments as packs, which then take their places.

use std::ops::Range;
use std::sync::Arc;

use roaring::RoaringTreemap;

use super::{Compactor, Survey};
use crate::ID_LIMIT;
use crate::collected::Collected;
use crate::error::{Error, Malformed};
use crate::header::{FileHeader, HEADER_LEN, Name};
use crate::pack::{Pack, PackWriter};
use crate::record::Message;
use crate::segment::Segment;
use crate::state::{count_in, ids_in};
use crate::usage::Usage;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    /// Grouped if any of the inputs is.
    AsBefore,
    Grouped,
}

impl Compactor {
    pub(super) fn measure(&mut self, segment: &Segment, live: &RoaringTreemap) -> Result<(), Error> {
        let mut usage = Usage { packed: self.machine.usage_of(segment.name()).packed, ..Usage::default() };
        self.each_live(segment, live, |message| {
            usage.add(message.payload);
            Ok(())
        })?;
        self.machine.usage.insert(segment.name(), usage);
        Ok(())
    }

    /// Each job is some neighbours, and gives one pack. The dead segments go in the same step: one left between two
    /// inputs would hide the ids after it.
    pub(super) fn rewrite(&mut self, jobs: &[Vec<Arc<Segment>>], layout: Layout, survey: &Survey) -> Result<(), Error> {
        let (first_pack, mut packs, mut gone) = (self.machine.next_pack, Vec::new(), survey.dead.clone());
        let written = jobs.iter().try_for_each(|inputs| {
            if !packs.is_empty() && *self.shared.compactor_stop.lock() {
                return Ok(());
            }
            let name = Name::pack(self.machine.next_pack);
            self.machine.next_pack += 1;
            let Pack { segment, usage, file } = self.write_pack(name, inputs, layout, &survey.live)?;
            self.shared.sync_file(&*file)?;
            self.machine.usage.insert(name, usage);
            packs.push((inputs[0].name(), Arc::new(segment)));
            gone.extend_from_slice(inputs);
            Ok(())
        });
        let (count, size) = (packs.len() as u64, packs.iter().map(|(_, pack)| pack.len()).sum::<u64>());
        let rewritten = written.and_then(|()| {
            self.shared.sync_names().inspect_err(|error| self.shared.fail(error))?;
            self.checkpoint(gone, packs)
        });
        if rewritten.is_ok() {
            let mut stats = self.shared.stats.lock();
            (stats.compactions, stats.bytes_written) = (stats.compactions + count, stats.bytes_written + size);
        } else if self.shared.failure().is_none() {
            // Once the store has failed, a checkpoint may name a pack. The next start will know.
            for name in (first_pack..self.machine.next_pack).map(Name::pack) {
                self.machine.usage.remove(&name);
                let _ = self.shared.disk.remove(&name.to_string());
            }
        }
        rewritten
    }

    pub(super) fn live_in(&self, segment: &Segment, live: &RoaringTreemap) -> RoaringTreemap {
        ids_in(live, self.ids_of(segment)).collect()
    }

    /// The ids that a segment may hold.
    pub(super) fn ids_of(&self, segment: &Segment) -> Range<u64> {
        let catalog = self.shared.catalog.read();
        let next = catalog.iter().skip_while(|other| other.name() != segment.name()).nth(1);
        segment.header.first_id..next.map_or(ID_LIMIT, |next| next.header.first_id)
    }

    fn write_pack(
        &self,
        name: Name,
        inputs: &[Arc<Segment>],
        layout: Layout,
        live: &RoaringTreemap,
    ) -> Result<Pack, Error> {
        let disk = &*self.shared.disk;
        let header = FileHeader::new(name, inputs[0].header.first_id, disk.salt());
        let is_grouped = layout == Layout::Grouped || inputs.iter().any(|input| input.is_grouped());
        if !is_grouped && !self.unreadable.contains_key(&inputs[0].name()) {
            let mut writer = PackWriter::create(disk, header)?;
            inputs.iter().try_for_each(|input| self.each_live(input, live, |message| writer.add(message)))?;
            return writer.finish();
        }
        let messages = self.collect(inputs, live)?;
        if is_grouped {
            return PackWriter::write_grouped(disk, header, &messages, &self.groups_of(&messages));
        }
        let mut writer = PackWriter::create(disk, header)?;
        messages.iter().try_for_each(|message| writer.add(message))?;
        writer.finish()
    }

    /// Every live message in order, with the copies that have come for those that cannot be read.
    fn collect(&self, inputs: &[Arc<Segment>], live: &RoaringTreemap) -> Result<Collected, Error> {
        let live_bytes = |input: &Arc<Segment>| {
            let Range { start, end } = self.ids_of(input);
            self.machine.usage_of(input.name()).at_most(count_in(live, start..=end - 1))
        };
        let mut messages = Collected::with_capacity(inputs.iter().map(live_bytes).sum());
        for input in inputs {
            self.each_live(input, live, |message| {
                messages.push(message);
                Ok(())
            })?;
        }
        if let Some((damage, _)) = self.unreadable.get(&inputs[0].name()) {
            let (mut absent, findings) = (self.live_in(&inputs[0], live), self.shared.findings.lock());
            messages.iter().for_each(|message| _ = absent.remove(message.id));
            if !findings.still_missing(&absent).is_empty() {
                // It has got worse.
                return Err(damage.clone().into());
            }
            findings.copies_among(&absent).for_each(|copy| messages.push(copy));
        }
        messages.sort();
        Ok(messages)
    }

    /// Passes over damage only in a segment that is known to have some.
    fn each_live(
        &self,
        segment: &Segment,
        live: &RoaringTreemap,
        mut visit: impl FnMut(Message<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let disk = &*self.shared.disk;
        let gaps = segment.walk(disk, HEADER_LEN as u64..segment.len(), |frame| {
            segment.each_message(disk, frame, |message| if live.contains(message.id) { visit(message) } else { Ok(()) })
        })?;
        match gaps.first().filter(|_| !self.unreadable.contains_key(&segment.name())) {
            Some(gap) => Err(segment.damage(disk, gap.start, Malformed("a frame fails its checksum"))),
            None => Ok(()),
        }
    }
}
