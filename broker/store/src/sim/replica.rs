//! A replica on the simulated disk: appends, cuts and releases, with the power failing at any operation.

use std::sync::Arc;
use std::time::Instant;

use fastrand::Rng;

use super::LANE;
use crate::fake::{FakeDisk, Fault};
use crate::read::Neighbours;
use crate::recover::{self, Parts};
use crate::{Batch, Changes, Error, Keep, Lane, Options, Proposals};

#[derive(Default)]
struct Model {
    log: Vec<(u64, Batch)>,
    /// This many batches must survive, and this many may never be cut.
    safe: usize,
    released: usize,
    cuts: u64,
}

impl Model {
    fn ids(&self) -> Vec<u64> {
        let mut ids = Vec::new();
        self.log.iter().for_each(|(_, batch)| batch.each_message(|id, _| ids.push(id)));
        ids
    }

    /// Only the messages of odd size are kept, so that segments are compacted and freed.
    fn live(&self) -> Vec<(u64, Vec<u8>)> {
        let mut all = Vec::new();
        self.log.iter().for_each(|(_, batch)| batch.each_message(|id, payload| all.push((id, payload.to_vec()))));
        all.retain(|(_, payload)| payload.len() % 2 == 1);
        all
    }

    fn run(&mut self, disk: &FakeDisk, rng: &mut Rng) -> Result<(), Error> {
        let options = Options { segment_bytes: 900, checkpoint_bytes: 700, min_free_bytes: 0, ..Options::default() };
        let opened = recover::open_replica(Arc::new(disk.clone()), options, Keep::Everything);
        let (Parts { shared, mut committer, mut compactor }, outline) = opened.expect("a crash leaves no damage");
        let (first, last) = (outline.index as usize, outline.index as usize + outline.tail.len());
        assert!(first <= self.released && (self.safe..=self.log.len()).contains(&last));
        self.log.truncate(last);
        (self.safe, self.released) = (last, first);
        assert!(outline.tail.iter().map(|batch| batch.term).eq(self.log[first..].iter().map(|batch| batch.0)));
        if first < last {
            let stored = shared.batches(first as u64 + 1, last as u64)?;
            assert!(stored.iter().eq(self.log[first..].iter().map(|batch| &batch.1)));
        }
        let referring = |batch: &(u64, Batch)| batch.1.refers();
        let newest = shared.catalog.read().iter().map(|segment| segment.header.version).max();
        assert!(newest == Some(2) || !self.log[first..].iter().any(referring));
        let (ids, mut found) = (shared.replay()?.lanes.pop().map(|(_, lane)| lane.ids), Vec::new());
        shared.read(&Vec::from_iter(ids.unwrap_or_default()), Neighbours::Wanted, &mut |id, payload| {
            found.push((id, payload.to_vec()))
        })?;
        assert_eq!(found, self.live());

        disk.machine().fault = Some((rng.u32(..120), Fault::Halt));
        let mut term = self.log.last().map_or(0, |batch| batch.0) + 1;
        loop {
            match rng.u8(..8) {
                0 => {
                    let kept = rng.usize(self.released..=self.log.len());
                    (self.safe, term) = (kept, term + 1);
                    shared.request_cut(kept as u64);
                    committer.step(Instant::now())?;
                    self.cuts += u64::from(kept < self.log.len());
                    self.log.truncate(kept);
                }
                1 | 2 => {
                    self.released = rng.usize(self.released..=self.log.len());
                    shared.tail.lock().release(self.released as u64);
                    compactor.step(Instant::now())?;
                }
                _ => {
                    let batch = make_batch(shared.pending.lock().next_id, rng);
                    shared.append_batch(term, &batch);
                    self.log.push((term, batch));
                    committer.step(Instant::now())?;
                    self.safe = self.log.len();
                }
            }
        }
    }
}

fn make_batch(next_id: u64, rng: &mut Rng) -> Batch {
    let (proposals, mut changes) = (Proposals::new(next_id), Changes::default());
    for _ in 0..rng.usize(1..5) {
        let payload = vec![rng.u8(..); rng.usize(..150)];
        changes.create_queue(LANE.queue);
        // A batch that refers to a message may have to start a segment, which a cut then takes away again.
        let lanes = [LANE, Lane::referring_to(0)];
        changes.message(&lanes[..1 + usize::from(rng.u8(..20) == 0)], 0, false, &[&payload]);
        let id = proposals.append(&mut changes).first_message;
        changes.remove(LANE, payload.len().is_multiple_of(2).then_some(id), 0);
        proposals.append(&mut changes);
    }
    let mut bytes = Vec::new();
    proposals.take().unwrap().0.encode(&mut bytes);
    Batch::decode(&mut &*bytes).unwrap()
}

#[test]
fn a_replica_keeps_a_whole_prefix_of_its_log_through_cuts_and_crashes() {
    let mut cuts = 0;
    for seed in super::chosen_seeds().unwrap_or(0..400) {
        let (disk, mut rng, mut model) = (FakeDisk::new(seed), Rng::with_seed(seed), Model::default());
        for _ in 0..6 {
            let stopped = model.run(&disk, &mut rng).unwrap_err();
            assert!(disk.machine().fault.is_none(), "seed {seed}: {stopped}");
            disk.restart(rng.bool());
        }
        assert!(model.ids().is_sorted());
        cuts += model.cuts;
    }
    assert!(super::chosen_seeds().is_some() || cuts > 1000);
}
