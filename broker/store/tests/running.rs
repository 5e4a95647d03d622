//! A store with its threads, on the real file system.

mod support;

use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::{AtomicBool, Ordering};

use pillarbox_store::{Changes, Error, Lane, Options, Store, restore, verify};
use support::*;
use tempfile::TempDir;

#[test]
fn only_close_makes_the_next_start_clean() {
    let dir = TempDir::new().unwrap();
    let open = || Store::open(&dir, Options::default()).unwrap();
    let (store, recovered) = open();
    assert!(recovered.clean);
    assert_eq!(publish(&store, [vec![1]]), [1]);
    store.close().unwrap();
    store.close().unwrap();
    let mut late = Changes::default();
    late.put("late", b"");
    assert!(store.wait_synced(store.append(&mut late).ticket).is_err());

    assert!(open().1.clean);
    let recovered = open().1;
    assert!(!recovered.clean);
    assert!(recovered.definitions.is_empty());
}

#[test]
fn files_are_private() {
    let parent = TempDir::new().unwrap();
    let dir = parent.path().join("new/store");
    Store::open(&dir, Options::default()).unwrap().0.close().unwrap();
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(mode(&dir), 0o700);
    assert_eq!(files(&dir).keys().map(|name| mode(&dir.join(name))).collect::<Vec<_>>(), [0o600; 3]);
}

#[test]
fn reads_take_any_ids_in_any_order_straight_after_the_append() {
    let dir = TempDir::new().unwrap();
    let (store, _) = Store::open(&dir, options(1 << 20)).unwrap();
    let payload = |id: u64| vec![id as u8; if id == 500 { 5 << 20 } else { id as usize % 300 }];
    let mut changes = Changes::default();
    changes.create_queue(LANE.queue);
    for id in 1..=3000 {
        changes.message(&[LANE], 1, false, &[&payload(id)]);
        if id % 700 == 0 || id == 3000 {
            store.append(&mut changes);
        }
    }
    let found = read(&store, (0..3005).rev().chain([7, 7, u64::MAX]));
    assert!(found.into_iter().eq((1..=3000).map(|id| (id, payload(id)))));
}

#[test]
fn many_threads_append_read_and_remove_while_backups_run() {
    let dir = TempDir::new().unwrap();
    let (store, _) = Store::open(&dir, options(64 << 10)).unwrap();
    let done = AtomicBool::new(false);
    let work = |queue: u64| {
        let (lane, mut changes, mut kept) = (Lane { queue, priority: 0 }, Changes::default(), Vec::new());
        changes.create_queue(queue);
        for _ in 0..150 {
            (0..50).for_each(|_| changes.message(&[lane], 1, false, &[&[queue as u8; 100]]));
            let appended = store.append(&mut changes);
            store.wait_synced(appended.ticket).unwrap();
            kept.push(appended.first_message);
            changes.remove(lane, appended.first_message + 1..appended.first_message + 50, 49);
            assert!(read(&store, kept.clone()).into_iter().eq(kept.iter().map(|id| (*id, vec![queue as u8; 100]))));
        }
        store.append(&mut changes);
        kept
    };
    let kept: Vec<Vec<u64>> = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                let (mut stream, copy) = (Vec::new(), TempDir::new().unwrap());
                store.backup(&mut stream, |_, _| {}).unwrap();
                restore(&*stream, &copy).unwrap();
            }
        });
        let workers: Vec<_> = (0..4).map(|queue| scope.spawn(move || work(queue))).collect();
        let outcomes: Vec<_> = workers.into_iter().map(|worker| worker.join()).collect();
        done.store(true, Ordering::Relaxed);
        outcomes.into_iter().map(Result::unwrap).collect()
    });
    wait_until("a compaction", || store.stats().compactions > 0);
    store.close().unwrap();
    assert!(verify(&dir).unwrap().is_ok());
    let lanes = Store::open(&dir, Options::default()).unwrap().1.lanes;
    assert_eq!(lanes.iter().map(|(_, lane)| lane.ids.iter().collect::<Vec<_>>()).collect::<Vec<_>>(), kept);
}

/// Fills 24 segments through three lanes, empties two, and keeps in the third the messages that `keep` picks.
fn assert_space_comes_back(size: impl Fn(u64) -> usize, keep: impl Fn(u64) -> bool) {
    const SEGMENT: u64 = 256 << 10;
    let dir = TempDir::new().unwrap();
    let (store, _) = Store::open(&dir, options(SEGMENT)).unwrap();
    let lanes = [1, 2, 3].map(|queue| Lane { queue, priority: 0 });
    let (mut changes, mut last) = (Changes::default(), 0);
    lanes.iter().for_each(|lane| changes.create_queue(lane.queue));
    while store.stats().bytes_written < 24 * SEGMENT {
        while changes.len() < 30_000 {
            last += 1;
            changes.message(&lanes, 1, false, &[&vec![last as u8; size(last)]]);
        }
        store.wait_synced(store.append(&mut changes).ticket).unwrap();
    }
    changes.drop_queue(1);
    changes.remove(lanes[1], 1..=last, last);
    changes.remove(lanes[2], (1..=last).filter(|id| !keep(*id)), 0);
    store.append(&mut changes);

    let kept: Vec<u64> = (1..=last).filter(|id| keep(*id)).collect();
    let live: u64 = kept.iter().map(|id| size(*id) as u64).sum();
    wait_until("the space came back", || disk_use(&dir) < 2 * live + 3 * SEGMENT);
    wait_until("the counts followed", || store.stats().live_messages == kept.len() as u64);
    assert!(read(&store, kept.clone()).into_iter().eq(kept.iter().map(|id| (*id, vec![*id as u8; size(*id)]))));
}

#[test]
fn one_old_message_in_each_segment_does_not_pin_the_disk() {
    assert_space_comes_back(|_| 130, |id| id % 1500 == 0);
}

#[test]
fn many_small_survivors_do_not_hide_that_the_large_messages_are_gone() {
    assert_space_comes_back(|id| if id % 100 == 0 { 50_000 } else { 30 }, |id| id % 100 != 0);
}

#[test]
fn a_few_large_survivors_are_kept_in_twice_their_size() {
    assert_space_comes_back(|id| if id % 500 == 0 { 20_000 } else { 130 }, |id| id % 500 == 0);
}

#[test]
fn a_drained_store_gives_back_even_its_open_segment() {
    let dir = TempDir::new().unwrap();
    let (store, _) = Store::open(&dir, options(1 << 20)).unwrap();
    let ids: Vec<u64> = (0..11).flat_map(|_| publish(&store, vec![vec![0; 1000]; 300])).collect();
    let mut changes = Changes::default();
    changes.remove(LANE, ids.clone(), 3300);
    store.append(&mut changes);
    wait_until("the space came back", || disk_use(&dir) < 1000);
    assert!(read(&store, ids).is_empty());
    assert_eq!(store.stats().compactions, 0);
}

#[test]
fn a_scratch_store_starts_empty_and_spares_a_durable_one() {
    let scratch = Options { scratch: true, ..options(4096) };
    let dir = TempDir::new().unwrap();
    for _ in 0..2 {
        let (store, recovered) = Store::open(&dir, scratch.clone()).unwrap();
        assert!(recovered.lanes.is_empty() && disk_use(&dir) < 1000);
        let ids: Vec<u64> = (0..10).flat_map(|_| publish(&store, [vec![3; 3000]])).collect();
        assert_eq!(read(&store, ids).len(), 10);
        assert!(matches!(store.backup(&mut Vec::new(), |_, _| {}), Err(Error::Scratch)));
    }
    let durable = directory_of(&files(fixture("v1")));
    assert!(matches!(Store::open(&durable, scratch), Err(Error::NotEmpty(_))));
    assert_eq!(files(&durable), files(fixture("v1")));
}

#[test]
fn a_backup_reports_progress_and_a_bad_one_restores_nothing() {
    let dir = TempDir::new().unwrap();
    let (store, _) = Store::open(&dir, options(1 << 20)).unwrap();
    (0..5).for_each(|_| _ = publish(&store, vec![vec![9; 1000]; 500]));
    let (mut stream, mut progress) = (Vec::new(), Vec::new());
    let total = store.backup(&mut stream, |done, total| progress.push((done, total))).unwrap().bytes;
    assert_eq!(total, stream.len() as u64);
    assert!(progress.len() > 5 && progress.is_sorted() && progress.last() == Some(&(total, total)));

    let copy = TempDir::new().unwrap();
    let mut flipped = stream.clone();
    flipped[stream.len() - 5000] ^= 1;
    for bad in [&stream[..stream.len() - 1], &flipped, b"not a backup"] {
        assert!(matches!(restore(bad, &copy), Err(Error::BadBackup(_))));
        assert!(files(&copy).is_empty());
    }
    let report = restore(&*stream, &copy).unwrap();
    assert_eq!(report.to_string(), "Restored and verified 2500 messages, 1 queue and 0 definitions.");
    assert!(matches!(restore(&*stream, &copy), Err(Error::NotEmpty(_))));
    assert_eq!(Store::open(&copy, Options::default()).unwrap().1.lanes[0].1.ids.len(), 2500);
}
