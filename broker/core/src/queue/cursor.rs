//! How far a selective consumer or a browser has searched one lane, so that it never searches the same part twice.

use std::collections::BTreeSet;

use super::Entry;
use super::lane::{Lane, Next};

/// With more matches waiting than this, a consumer finds the later ones by searching.
const MAX_KNOWN: usize = 256;
/// A selector's cost grows with the headers that it reads.
const BYTES_PER_LOOK: usize = 256;

#[derive(Clone)]
pub(super) struct Cursor {
    /// Positions that matched as they entered or came back. All precede `unseen`.
    known: BTreeSet<u64>,
    /// Where the part that has not been searched begins.
    unseen: Option<u64>,
}

pub(super) enum NextMatch<'a> {
    Found(&'a Entry),
    /// The page at this position has to be read first.
    OnDisk(u64),
    OutOfTime,
    Nothing,
}

impl Cursor {
    pub fn new() -> Self {
        Self { known: BTreeSet::new(), unseen: Some(0) }
    }

    pub fn is_at_end(&self) -> bool {
        self.known.is_empty() && self.unseen.is_none()
    }

    /// Notes a message that matches and has to wait.
    pub fn note(&mut self, position: u64) {
        if self.unseen.is_none_or(|unseen| position < unseen) {
            self.known.insert(position);
            if self.known.len() > MAX_KNOWN {
                self.unseen = self.known.pop_last();
            }
        }
    }

    /// Moves past the message that [`Self::search`] found.
    pub fn pass(&mut self, position: u64) {
        if !self.known.remove(&position) {
            self.unseen = Some(position + 1);
        }
    }

    /// From now on, every match is noted as it comes.
    pub fn reach_end(&mut self) {
        self.unseen = None;
    }

    /// Each message that is looked at uses up at least one of `looks`.
    pub fn search<'a>(
        &mut self,
        lane: &'a Lane,
        looks: &mut usize,
        wanted: impl Fn(&Entry, &mut usize) -> bool,
    ) -> NextMatch<'a> {
        while *looks > 0 {
            let (position, next) = match (self.known.first(), self.unseen) {
                (Some(&known), _) => (known, lane.at(known)),
                (None, Some(unseen)) => (unseen, lane.next_from(unseen)),
                (None, None) => return NextMatch::Nothing,
            };
            match next {
                Next::Here(entry) if wanted(entry, looks) => return NextMatch::Found(entry),
                Next::Here(entry) => {
                    self.pass(entry.position);
                    *looks = looks.saturating_sub(entry.message.properties().len() / BYTES_PER_LOOK).max(1);
                }
                Next::OnDisk => return NextMatch::OnDisk(position),
                Next::Nothing if self.known.pop_first().is_none() => return NextMatch::Nothing,
                Next::Nothing => {}
            }
            *looks -= 1;
        }
        NextMatch::OutOfTime
    }
}
