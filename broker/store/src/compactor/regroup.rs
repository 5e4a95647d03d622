//! Putting the messages of each lane side by side, where a backlog has interleaved them.
//!
//! A read fetches whole frames, so one queue among a thousand would otherwise read the bytes of all.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::plan::Candidate;
use super::rewrite::Layout;
use super::{Compactor, Survey};
use crate::collected::Collected;
use crate::error::Error;
use crate::header::{GROUPED_VERSION, Name};
use crate::segment::Segment;
use crate::state::{count_in, ids_in};

/// A segment is a backlog if it loses under a tenth of its messages in this time.
const SETTLING_TIME: Duration = Duration::from_secs(2);
/// It is interleaved if reading each lane by itself takes this many percent of their bytes.
const INTERLEAVED_PERCENT: u64 = 190;
/// One checkpoint serves up to this many packs.
const PACKS_PER_TURN: usize = 8;
/// Less than this part of a full segment costs too little to read, to be worth a pack.
const LEAST_SHARE: u64 = 128;

/// How far each segment has come towards being regrouped.
pub(super) type Watched = BTreeMap<Name, Stage>;

#[derive(Clone, Copy)]
pub(super) enum Stage {
    /// It had so many live messages at that time.
    Settling(Instant, u64),
    Interleaved,
    Fine,
}

impl Compactor {
    /// Returns when to look again, if it may then find more.
    pub(super) fn regroup(&mut self, survey: &Survey, room: u64, now: Instant) -> Result<Option<Instant>, Error> {
        if !self.may_regroup() {
            return Ok(None);
        }
        let stage = |(segment, candidate): (&Arc<Segment>, &Candidate)| {
            let judged = || if self.is_interleaved(segment) { Stage::Interleaved } else { Stage::Fine };
            let stage = match self.watched.get(&segment.name()).copied() {
                _ if segment.is_grouped() || self.unreadable.contains_key(&segment.name()) => Stage::Fine,
                // Draining it as it is would cost more than the pack.
                Some(Stage::Settling(..)) | None if segment.is_reread() => judged(),
                Some(Stage::Settling(since, live)) if now < since + SETTLING_TIME => Stage::Settling(since, live),
                Some(Stage::Settling(_, live)) if candidate.live * 10 > live * 9 => judged(),
                Some(Stage::Settling(..)) | None => Stage::Settling(now, candidate.live),
                Some(stage) => stage,
            };
            (segment.name(), stage)
        };
        self.watched = survey.held.iter().zip(&survey.candidates).map(stage).collect();
        let jobs = self.regrouping_jobs(survey, room);
        if !jobs.is_empty() {
            self.rewrite(&jobs, Layout::Grouped, survey)?;
            return Ok(Some(now));
        }
        let due =
            |stage: &Stage| if let Stage::Settling(since, _) = *stage { Some(since + SETTLING_TIME) } else { None };
        Ok(self.watched.values().filter_map(due).min())
    }

    /// Whether a segment that is still settling should not wait for that.
    pub(super) fn has_reread_backlog(&self) -> bool {
        let is_settling = |name| matches!(self.watched.get(&name), Some(Stage::Settling(..)));
        self.shared.catalog.read().iter().any(|segment| segment.is_reread() && is_settling(segment.name()))
    }

    pub(super) fn may_regroup(&self) -> bool {
        !self.shared.options.scratch && self.shared.formats.writable() >= GROUPED_VERSION
    }

    pub(super) fn is_interleaved(&self, segment: &Segment) -> bool {
        let (ids, index, len) = (self.ids_of(segment), segment.extent.read().index.clone(), segment.len());
        let segment_bytes = self.shared.options.segment_bytes;
        // It is sorted in memory, and one that is far over its size holds a message that fills most of it.
        if !(segment_bytes / LEAST_SHARE..=2 * segment_bytes).contains(&len) {
            return false;
        }
        let (mut lanes, mut messages, mut read) = (0, 0, 0);
        for (_, lane) in self.machine.state.lanes_of_queues() {
            let count = count_in(&lane.ids, ids.start..=ids.end.saturating_sub(1));
            (lanes, messages) = (lanes + u64::from(count > 0), messages + count);
            let mut from = if count > 0 { ids.start } else { ids.end };
            while let Some(id) = ids_in(&lane.ids, from..ids.end).next() {
                let next = index.partition_point(|(first_id, _)| *first_id <= id);
                let (next_id, end) = index.get(next).copied().unwrap_or((ids.end, len));
                (read, from) = (read + end - next.checked_sub(1).map_or(end, |own| index[own].1), next_id);
            }
        }
        let usage = self.machine.usage_of(segment.name());
        let bytes = u128::from(len) * u128::from(messages) / u128::from(usage.count.max(1));
        lanes > 1 && u128::from(read) * 100 > bytes * u128::from(INTERLEAVED_PERCENT)
    }

    /// For each message, a number for the smallest of its lanes: a large one has most frames to read anyway.
    pub(super) fn groups_of(&self, messages: &Collected) -> Vec<u32> {
        let Some(last) = messages.len().checked_sub(1) else { return Vec::new() };
        let ids = messages.get(0).id..messages.get(last).id + 1;
        let lanes = self.machine.state.lanes_of_queues().map(|(_, lane)| &lane.ids);
        let lanes = lanes.map(|lane| (count_in(lane, ids.start..=ids.end - 1), lane));
        let mut lanes = Vec::from_iter(lanes.filter(|(count, _)| *count > 0));
        lanes.sort_by_key(|(count, _)| *count);
        let mut groups = vec![u32::MAX; messages.len()];
        for ((_, lane), group) in lanes.into_iter().zip(0..) {
            for index in ids_in(lane, ids.clone()).filter_map(|id| messages.position(id)) {
                groups[index] = groups[index].min(group);
            }
        }
        groups
    }

    /// A small pack before an input comes along, or each pause of the producers would leave one.
    fn regrouping_jobs(&self, survey: &Survey, mut room: u64) -> Vec<Vec<Arc<Segment>>> {
        let (mut jobs, mut taken) = (Vec::new(), 0);
        let size = |index: usize| survey.candidates[index].at_most();
        for (index, segment) in survey.held.iter().enumerate() {
            if !matches!(self.watched.get(&segment.name()), Some(Stage::Interleaved)) {
                continue;
            }
            let (mut first, mut output) = (index, size(index));
            while first > taken
                && survey.held[first - 1].is_grouped()
                && !self.unreadable.contains_key(&survey.held[first - 1].name())
                && size(first - 1) <= (2 * output).min(self.shared.options.segment_bytes.saturating_sub(output))
            {
                (first, output) = (first - 1, output + size(first - 1));
            }
            if output > room || jobs.len() == PACKS_PER_TURN {
                break;
            }
            jobs.push(survey.held[first..=index].to_vec());
            (room, taken) = (room - output, index + 1);
        }
        jobs
    }
}
