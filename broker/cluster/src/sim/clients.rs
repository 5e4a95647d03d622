//! What stands in for the broker and its clients, and the record that the cluster is judged by.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::task::{Poll, Waker};
use std::time::Duration;

use fastrand::Rng;
use parking_lot::Mutex;
use pillarbox_store::{Changes, Lane};
use tokio::time::sleep;

use super::disk::Disk;
use crate::{Member, Term};

#[derive(Default)]
pub struct Record {
    /// For each message, the newest term that had confirmed anything when it was published.
    pub published: Vec<u64>,
    /// With the term that confirmed it.
    pub confirmed: BTreeMap<u64, u64>,
    /// How many each member has confirmed.
    pub confirms: [u64; 3],
    pub newest_term: u64,
    pub leaders: BTreeMap<u64, usize>,
    pub terms: Vec<Arc<Term>>,
    pub single_confirms: u64,
    pub switch_over: bool,
    pub switchovers: u64,
    pub violation: Option<String>,
}

#[derive(Clone)]
pub struct Stage {
    pub disks: [Arc<Mutex<Disk>>; 3],
    pub record: Arc<Mutex<Record>>,
    pub witness: bool,
    pub strict: bool,
    /// Whether the disks are looked at with each confirm, and not only for what they lose.
    pub audit: bool,
    /// Members go back to snapshots. That can make two leaders, and leave a message only in a log that is set aside.
    pub rollbacks: bool,
}

impl Stage {
    /// Stands in for the broker.
    pub async fn serve(self, index: usize, member: Member, mut rng: Rng) {
        loop {
            let term = member.lead().await;
            let number = member.0.vote_state().ballot.term;
            self.check(self.begin(index, number, &term));
            let mut waiting = VecDeque::new();
            while term.proposals.check_running().is_ok() {
                if waiting.len() < 30 {
                    waiting.push_back(self.publish(&term));
                }
                sleep(Duration::from_millis(rng.u64(1..60))).await;
                let confirmed = |&mut (_, ticket): &mut _| term.proposals.poll_confirmed(ticket, Waker::noop());
                while let Some((message, _)) = waiting.pop_front_if(|next| confirmed(next) == Poll::Ready(Ok(()))) {
                    self.check(self.confirm(index, number, message));
                }
                let asked = std::mem::take(&mut self.record.lock().switch_over);
                if let (true, Ok(heir)) = (asked, member.heir(None)) {
                    term.proposals.end("a switchover");
                    let handed_over = member.hand_over(&heir).await.is_ok();
                    self.record.lock().switchovers += u64::from(handed_over);
                }
            }
        }
    }

    fn check(&self, outcome: Result<(), String>) {
        let violation = &mut self.record.lock().violation;
        *violation = violation.take().or(outcome.err());
    }

    fn begin(&self, member: usize, number: u64, term: &Arc<Term>) -> Result<(), String> {
        let (mut record, stored) = (self.record.lock(), self.disks[member].lock().messages());
        let held = BTreeSet::from_iter(stored.iter().copied());
        if let Some(lost) = record.confirmed.keys().find(|message| !held.contains(message) && !self.rollbacks) {
            return Err(format!("lost: message {lost} was confirmed, and member {member} lacks it in term {number}"));
        }
        if !stored.is_sorted_by(|a, b| a < b) || held.last().is_some_and(|&last| last >= record.published.len() as u64)
        {
            return Err(format!("invented: member {member} holds messages that were not published, or not so"));
        }
        let shares_term = *record.leaders.entry(number).or_insert(member) != member;
        if (shares_term || record.terms.iter().any(|other| other.holds())) && !self.rollbacks {
            return Err(format!("two leaders: member {member} serves beside another, in term {number}"));
        }
        record.terms.push(term.clone());
        Ok(())
    }

    fn publish(&self, term: &Term) -> (u64, u64) {
        let (record, mut changes) = (&mut *self.record.lock(), Changes::default());
        let message = record.published.len() as u64;
        record.published.push(record.newest_term);
        changes.message(&[Lane { queue: 1, priority: 0 }], 8, false, &[&message.to_le_bytes()]);
        (message, term.proposals.append(&mut changes).ticket)
    }

    fn confirm(&self, member: usize, number: u64, message: u64) -> Result<(), String> {
        let mut record = self.record.lock();
        record.confirmed.insert(message, number);
        record.newest_term = record.newest_term.max(number);
        record.confirms[member] += 1;
        if record.published[message as usize] > number && !self.rollbacks {
            return Err(format!(
                "two leaders: term {number} confirmed message {message} after a later term had begun to"
            ));
        }
        let brokers = &self.disks[..if self.witness { 2 } else { 3 }];
        let copies = brokers.iter().filter(|disk| disk.lock().has_synced(message)).count();
        record.single_confirms += u64::from(copies == 1);
        let enough = if self.strict || !self.witness { 2 } else { 1 };
        match !self.audit || (copies >= enough && self.disks[member].lock().has_synced(message)) {
            true => Ok(()),
            false => Err(format!("too few copies: message {message} was confirmed with {copies}")),
        }
    }
}
