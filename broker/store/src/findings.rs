//! What is known to be damaged in a running store, and what has come to mend it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use roaring::RoaringTreemap;

use crate::error::Damage;
use crate::header::Name;
use crate::record::{Lane, Message};

/// A file whose damage has yet to be mended.
#[derive(Clone, Debug, PartialEq)]
pub struct DamagedFile {
    pub damage: Damage,
    /// The live messages that cannot be read. With none, it is about to be mended.
    pub missing: RoaringTreemap,
    /// Also with those that refer to a missing message. It is empty for a moment after `missing` has changed.
    pub losses: Vec<Loss>,
}

/// What one lane cannot deliver.
#[derive(Clone, Debug, PartialEq)]
pub struct Loss {
    pub lane: Lane,
    pub ids: RoaringTreemap,
    /// About the sum of their weights.
    pub weight: u64,
}

/// Counts damage for as long as a process runs, whichever store it has open.
#[derive(Clone, Debug, Default)]
pub struct DamageLog(Arc<Mutex<DamageCounts>>);

#[derive(Clone, Debug, Default)]
pub struct DamageCounts {
    /// In files.
    pub found: u64,
    pub mended: u64,
    pub last_mended: Option<(Instant, Damage)>,
}

#[derive(Default)]
pub(crate) struct Findings {
    /// Segments that the compactor is to examine.
    pub suspects: BTreeSet<Name>,
    pub suspects_checkpoint: bool,
    pub damaged: BTreeMap<Name, DamagedFile>,
    /// Another member's copies of missing messages, with their weights.
    copies: BTreeMap<u64, (u32, Vec<u8>)>,
    /// Missing messages whose removal is in the journal, though the compactor may not have come to it.
    pub given_up: RoaringTreemap,
}

impl DamageLog {
    pub fn counts(&self) -> DamageCounts {
        self.0.lock().clone()
    }

    pub fn found(&self, damage: &Damage) {
        tracing::error!("{damage}");
        self.0.lock().found += 1;
    }

    pub fn mended(&self, damage: Damage) {
        tracing::info!("the damage in {} has been mended", damage.path.display());
        let mut counts = self.0.lock();
        (counts.mended, counts.last_mended) = (counts.mended + 1, Some((Instant::now(), damage)));
    }
}

impl Findings {
    /// For a read that has met damage, and lacks the `missing` ids. Returns whether it can go on.
    pub fn stand_in(
        &mut self,
        name: Name,
        missing: impl Iterator<Item = u64>,
        visit: &mut dyn FnMut(u64, &[u8]),
    ) -> bool {
        let (known, mut is_whole) = (self.damaged.get(&name), true);
        let mut is_news = known.is_none();
        for id in missing.filter(|id| !self.given_up.contains(*id)) {
            match self.copies.get(&id) {
                Some((_, payload)) => visit(id, payload),
                None => (is_whole, is_news) = (false, is_news || known.is_some_and(|file| !file.missing.contains(id))),
            }
        }
        self.suspects.extend(is_news.then_some(name));
        is_whole
    }

    pub fn add_copy(&mut self, Message { id, weight, payload }: Message<'_>) {
        if let Some(file) = self.damaged.values_mut().find(|file| file.missing.contains(id)) {
            // The compactor works them out again.
            file.losses.clear();
            file.missing.remove(id);
            self.copies.insert(id, (weight, payload.into()));
        }
    }

    pub fn copies_among<'a>(&'a self, ids: &'a RoaringTreemap) -> impl Iterator<Item = Message<'a>> {
        let copies = self.copies.iter().filter(|(id, _)| ids.contains(**id));
        copies.map(|(&id, (weight, payload))| Message { id, weight: *weight, payload })
    }

    /// Those of `ids` that have neither come from elsewhere nor been given up.
    pub fn still_missing(&self, ids: &RoaringTreemap) -> RoaringTreemap {
        ids.iter().filter(|id| !self.copies.contains_key(id) && !self.given_up.contains(*id)).collect()
    }

    pub fn forget_copies(&mut self, ids: &RoaringTreemap) {
        self.copies.retain(|id, _| !ids.contains(*id));
    }

    pub fn bytes_of_copies(&self) -> usize {
        self.copies.values().map(|(_, payload)| payload.len()).sum()
    }
}
