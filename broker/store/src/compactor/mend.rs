//! Working out what damage has cost, and replacing a damaged segment once it lacks nothing.
//!
//! The segment stays until then. Without it, a missing message would pass for one that had been removed.

use std::sync::Arc;

use roaring::{MultiOps, RoaringTreemap};

use super::rewrite::Layout;
use super::{Compactor, Survey};
use crate::checkpoint::{self, CHECKPOINT};
use crate::disk::CHECKPOINT_COPY;
use crate::error::{Damage, Error};
use crate::findings::{DamagedFile, Loss};
use crate::header::Name;
use crate::segment::{Position, Segment};

impl Compactor {
    /// Returns whether there is more to do at once. It fails if the part of the log that is yet to be applied is damaged.
    pub(super) fn mend(&mut self) -> Result<bool, Error> {
        let Some(survey) = self.survey_damage()? else { return Ok(false) };
        self.mend_checkpoint()?;
        self.replace_one(&survey)
    }

    /// So that damage that was found at the start is known as soon as the store is open.
    pub fn examine_suspects(&mut self) -> Result<(), Error> {
        self.survey_damage().map(drop)
    }

    /// `None` if there is no sign of any.
    fn survey_damage(&mut self) -> Result<Option<Survey>, Error> {
        let mut findings = self.shared.findings.lock();
        let (suspects, checkpoint) = (std::mem::take(&mut findings.suspects), findings.suspects_checkpoint);
        drop(findings);
        if suspects.is_empty() && self.unreadable.is_empty() && !checkpoint {
            return Ok(None);
        }
        let survey = self.survey();
        suspects.into_iter().try_for_each(|name| self.examine(name, &survey.live))?;
        self.report_losses(&survey.live);
        Ok(Some(survey))
    }

    fn examine(&mut self, name: Name, live: &RoaringTreemap) -> Result<(), Error> {
        let shared = self.shared.clone();
        let _uncut = shared.cutting.read();
        let Some(segment) = self.segment(name) else { return Ok(()) };
        let (mut unreadable, disk) = (self.live_in(&segment, live), &*shared.disk);
        let flaws = segment.examine(disk, segment.len(), |frame| {
            segment.each_message(disk, frame, |message| {
                unreadable.remove(message.id);
                Ok(())
            })
        })?;
        let is_unapplied =
            |end| !self.machine.covers(name) && Position { segment: name.number, offset: end } > self.machine.position;
        if let Some((_, damage)) = flaws.iter().find(|(end, _)| shared.options.scratch || is_unapplied(*end)) {
            shared.fail_with(damage);
            return Err(damage.clone().into());
        }
        match (flaws.into_iter().next(), self.unreadable.get_mut(&name)) {
            (Some(_), Some((_, known))) => *known = unreadable,
            (Some((_, damage)), None) => {
                shared.options.damage_log.found(&damage);
                self.unreadable.insert(name, (damage, unreadable));
                // Or a start would have to replay the damaged part.
                self.owes_checkpoint = true;
            }
            // A disk may fail a read, and later give the right bytes.
            (None, _) => self.note_mended(name),
        }
        Ok(())
    }

    fn report_losses(&mut self, live: &RoaringTreemap) {
        let gone = Vec::from_iter(self.unreadable.keys().copied().filter(|name| self.segment(*name).is_none()));
        gone.into_iter().for_each(|name| self.note_mended(name));
        for (name, (damage, unreadable)) in &self.unreadable {
            let missing = self.shared.findings.lock().still_missing(&(unreadable & live));
            let losses = self.losses(&missing);
            let findings = &mut *self.shared.findings.lock();
            let now_missing = findings.still_missing(&missing);
            let losses = if now_missing == missing { losses } else { Vec::new() };
            findings.damaged.insert(*name, DamagedFile { damage: damage.clone(), missing: now_missing, losses });
        }
    }

    fn losses(&self, missing: &RoaringTreemap) -> Vec<Loss> {
        let state = &self.machine.state;
        let orphans = state.references().filter(|(id, _)| missing.contains(*id)).map(|(_, referrers)| referrers);
        let undeliverable = orphans.union() | missing;
        let lanes = state.lanes_of_queues().take_while(|_| !missing.is_empty());
        let losses = lanes.filter(|(_, held)| !held.ids.is_disjoint(&undeliverable)).map(|(&lane, held)| {
            let ids = &held.ids & &undeliverable;
            let weight = (u128::from(held.bytes) * u128::from(ids.len()) / u128::from(held.ids.len())) as u64;
            Loss { lane, ids, weight }
        });
        losses.collect()
    }

    fn mend_checkpoint(&mut self) -> Result<(), Error> {
        let (shared, mut damage) = (self.shared.clone(), None::<Damage>);
        if std::mem::take(&mut shared.findings.lock().suspects_checkpoint) {
            damage = checkpoint::find_damage(&*shared.disk, CHECKPOINT)?;
            if damage.is_none() && !shared.reserve.lacks_copy() {
                damage = checkpoint::find_damage(&*shared.disk, CHECKPOINT_COPY)?;
            }
        }
        if damage.is_some() || self.owes_checkpoint {
            let written = self.checkpoint(Vec::new(), Vec::new());
            shared.findings.lock().suspects_checkpoint |= written.is_err();
            written?;
        }
        damage.into_iter().for_each(|damage| {
            shared.options.damage_log.found(&damage);
            shared.options.damage_log.mended(damage);
        });
        Ok(())
    }

    fn replace_one(&mut self, survey: &Survey) -> Result<bool, Error> {
        let (findings, open) = (self.shared.findings.lock(), self.shared.catalog.read().last().map(|it| it.name()));
        if open.is_some_and(|open| findings.damaged.contains_key(&open)) {
            self.shared.request_roll();
        }
        let mut ready =
            findings.damaged.iter().filter(|(name, file)| file.missing.is_empty() && self.machine.covers(**name));
        let segment = ready.find_map(|(name, _)| self.segment(*name));
        drop(findings);
        let Some(segment) = segment else { return Ok(false) };
        let name = segment.name();
        if survey.dead.iter().any(|dead| dead.name() == name) {
            self.checkpoint(survey.dead.clone(), Vec::new())?;
        } else if self.live_size(&segment, survey) > self.room_for_packs() {
            return Ok(false);
        } else {
            self.rewrite(&[vec![segment]], Layout::AsBefore, survey)?;
        }
        self.note_mended(name);
        self.settled = false;
        Ok(true)
    }

    fn live_size(&self, segment: &Segment, survey: &Survey) -> u64 {
        self.machine.usage_of(segment.name()).estimate(self.live_in(segment, &survey.live).len())
    }

    fn note_mended(&mut self, name: Name) {
        if let Some((damage, unreadable)) = self.unreadable.remove(&name) {
            // First, so that an alarm has no pause.
            self.shared.options.damage_log.mended(damage);
            let mut findings = self.shared.findings.lock();
            findings.damaged.remove(&name);
            findings.forget_copies(&unreadable);
        }
    }

    fn segment(&self, name: Name) -> Option<Arc<Segment>> {
        self.shared.catalog.read().iter().find(|segment| segment.name() == name).cloned()
    }
}
