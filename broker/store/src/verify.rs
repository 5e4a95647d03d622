//! Checking every byte of a store that is not running.

use std::fmt;
use std::path::Path;

use roaring::{MultiOps, RoaringTreemap};

use crate::checkpoint::CHECKPOINT;
use crate::collected::Collected;
use crate::disk::{Directory, Disk};
use crate::error::{Damage, Error};
use crate::frame::Frame;
use crate::header::HEADER_LEN;
use crate::inspect::{Inspection, TornTail};
use crate::record::{Message, Records};
use crate::segment::{Position, Segment};
use crate::state::State;
use crate::usage::Usage;

/// How much a store holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Contents {
    pub definitions: u64,
    pub queues: u64,
    /// Those that are in a queue and intact, with all that they refer to.
    pub messages: u64,
}

impl Contents {
    pub(crate) fn of(state: &State, messages: u64) -> Self {
        Self { definitions: state.definitions.len() as u64, queues: state.queues.len() as u64, messages }
    }
}

impl fmt::Display for Contents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let noun = |count, word| format!("{count} {word}{}", if count == 1 { "" } else { "s" });
        let (messages, queues) = (noun(self.messages, "message"), noun(self.queues, "queue"));
        write!(f, "{messages}, {queues} and {}", noun(self.definitions, "definition"))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerifyReport {
    pub contents: Contents,
    /// The last run ended in order.
    pub clean: bool,
    /// This is not damage: the next start cuts it off.
    pub torn_tail: Option<TornTail>,
    pub damage: Vec<Damage>,
}

impl VerifyReport {
    pub fn is_ok(&self) -> bool {
        self.damage.is_empty()
    }
}

impl fmt::Display for VerifyReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.damage.iter().try_for_each(|damage| writeln!(f, "{damage}"))?;
        if let Some(torn) = &self.torn_tail {
            writeln!(f, "{torn}, left by a crash. The next start cuts it off.")?;
        }
        match self.is_ok() {
            true => write!(f, "The store is intact. It holds {}.", self.contents),
            false => write!(f, "The store is damaged. Salvage can save {}.", self.contents),
        }
    }
}

/// Reads all of the store in `dir`, and changes nothing. Damage is in the report, not an error.
pub fn verify(dir: impl AsRef<Path>) -> Result<VerifyReport, Error> {
    verify_on(&Directory::lock(dir.as_ref())?)
}

pub(crate) fn verify_on(disk: &dyn Disk) -> Result<VerifyReport, Error> {
    let mut found = examine(disk)?;
    let mut absent = found.machine.state.live();
    for segment in &found.segments {
        each_intact_message(disk, segment, |message| {
            absent.remove(message.id);
            Ok(())
        })?;
    }
    if found.damage.is_empty() && !absent.is_empty() {
        let reason = format!("{} of the messages that it lists are in no segment", absent.len());
        found.damage.push(disk.damage(CHECKPOINT, 0, &reason));
    }
    found.damage.extend(found.bad_copy);
    let state = &found.machine.state;
    let orphans = state.references().filter(|(id, _)| absent.contains(*id)).map(|(_, referrers)| referrers).union();
    let (contents, clean) = (Contents::of(state, (state.queued() - absent - orphans).len()), state.clean);
    Ok(VerifyReport { contents, clean: clean && found.torn.is_none(), torn_tail: found.torn, damage: found.damage })
}

/// Inspects everything, and replays every intact frame, past any damage.
pub(crate) fn examine(disk: &dyn Disk) -> Result<Inspection, Error> {
    let mut found = Inspection::of(disk, u64::MAX)?.ok_or_else(|| Error::NoStore(disk.root().to_owned()))?;
    let Inspection { machine, segments, damage, log_damage, skipped_ids, .. } = &mut found;
    let mut whole = true;
    for segment in segments.iter().filter(|segment| !machine.covers(segment.name())).collect::<Vec<_>>() {
        let start = machine.position.max(Position::start_of(segment.name().number));
        whole &= segment.header.first_id <= machine.state.next_id;
        let mut expected = start.offset;
        each_intact_frame(disk, segment, start.offset, |frame| {
            if !(whole && frame.offset == expected) && machine.state.next_id < frame.header.first_id {
                skipped_ids.push(machine.state.next_id..frame.header.first_id);
            }
            (whole, expected) = (true, frame.end());
            if let Err(bad) = machine.state.apply(&frame.header, frame.body(), &mut Usage::default()) {
                damage.push(disk.damage(&segment.name().to_string(), frame.offset, bad.0));
                *log_damage = log_damage.take().or(damage.last().cloned());
            }
            Ok(())
        })?;
    }
    damage.sort_by(|a, b| (&a.path, a.offset).cmp(&(&b.path, b.offset)));
    damage.dedup();
    Ok(found)
}

fn each_intact_frame(
    disk: &dyn Disk,
    segment: &Segment,
    start: u64,
    visit: impl FnMut(&Frame<'_>) -> Result<(), Error>,
) -> Result<(), Error> {
    segment.walk(disk, start..segment.len(), visit).map(drop)
}

/// In the order of their ids.
pub(crate) fn each_intact_message(
    disk: &dyn Disk,
    segment: &Segment,
    mut visit: impl FnMut(Message<'_>) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut grouped = Collected::default();
    each_intact_frame(disk, segment, HEADER_LEN as u64, |frame| {
        let mut records = Records::new(frame.records(), frame.header.first_id);
        while let Ok(Some(message)) = records.next_message() {
            if segment.is_grouped() { grouped.push(message) } else { visit(message)? }
        }
        Ok(())
    })?;
    grouped.sort();
    grouped.iter().try_for_each(visit)
}

/// The runs of consecutive ids in a set.
pub(crate) fn runs(ids: &RoaringTreemap) -> impl Iterator<Item = std::ops::Range<u64>> {
    let mut ids = ids.iter().peekable();
    std::iter::from_fn(move || {
        let start = ids.next()?;
        let mut end = start + 1;
        while ids.next_if_eq(&end).is_some() {
            end += 1;
        }
        Some(start..end)
    })
}
