//! The store on a simulated disk. `PILLARBOX_SIM_SEEDS=17..18` replays a seed; a wider range searches further.

mod damage;
mod model;
mod replica;
mod world;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use world::{Coverage, World};

use crate::fake::{FakeDisk, Fault, SyncKind};
use crate::{Changes, Lane, Options, Store};

const LANE: Lane = Lane { queue: 1, priority: 0 };

fn chosen_seeds() -> Option<Range<u64>> {
    let text = std::env::var("PILLARBOX_SIM_SEEDS").ok()?;
    let (start, end) = text.split_once("..").expect("seeds are given as START..END");
    Some(start.parse().unwrap()..end.parse().unwrap())
}

fn first_failure(mut seeds: Range<u64>, ignored: Option<SyncKind>, coverage: &mut Coverage) -> Option<u64> {
    seeds.find(|&seed| catch_unwind(AssertUnwindSafe(|| World::new(seed, ignored).run(coverage))).is_err())
}

#[test]
fn nothing_confirmed_is_lost_and_nothing_is_invented() {
    let mut seen = Coverage::default();
    let failed_seed = first_failure(chosen_seeds().unwrap_or(0..3000), None, &mut seen);
    assert_eq!(failed_seed, None);
    println!("{seen:#?}");
    let faults = [seen.failed_opens, seen.failed_stores, seen.torn_tails, seen.lost_appends];
    let work = [
        seen.clean_closes,
        seen.checkpoints,
        seen.compactions,
        seen.grouped_packs,
        seen.recycled_segments,
        seen.backups,
    ];
    let room = [seen.opens_with_references, seen.reserves_spent, seen.copies_given_up];
    assert!(chosen_seeds().is_some() || faults.into_iter().chain(work).chain(room).all(|count| count >= 100));
}

#[test]
fn the_simulation_fails_when_any_kind_of_sync_is_left_out() {
    use SyncKind::*;
    for kind in [Journal, NewSegment, Pack, Checkpoint, Directory] {
        assert!(first_failure(0..200, Some(kind), &mut Coverage::default()).is_some(), "{kind:?} was not missed");
    }
}

fn publish(store: &Store, size: usize) -> crate::Appended {
    let mut changes = Changes::default();
    changes.create_queue(LANE.queue);
    changes.message(&[LANE], 1, false, &[&vec![7; size]]);
    store.append(&mut changes)
}

fn wait_until(what: &str, condition: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "timed out before {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[test]
fn a_failed_sync_is_never_followed_by_a_confirm() {
    let disk = FakeDisk::new(1);
    let (store, _) = Store::open_on(Arc::new(disk.clone()), Options::default()).unwrap();
    let before = publish(&store, 10).ticket;
    store.wait_synced(before).unwrap();

    // The disk works again straight after, which must not matter.
    disk.machine().fault = Some((0, Fault::FailedSync));
    assert!(store.wait_synced(publish(&store, 10).ticket).is_err());
    let after = publish(&store, 10);
    assert!(store.wait_synced(after.ticket).is_err());
    assert!(store.read(&[after.first_message], &mut |_, _| {}).is_err());
    assert!(store.pressure().failed);
    assert!(store.stats().failure.unwrap().contains("journal-000000000001"));
    assert!(store.close().is_err());
    assert_eq!(store.wait_synced(before), Ok(()));
}

#[test]
fn a_nearly_full_disk_is_reported_and_can_be_drained() {
    let disk = FakeDisk::new(1);
    disk.machine().capacity = 100_000;
    let options = Options { min_free_bytes: 40_000, segment_bytes: 4000, ..Options::default() };
    let (store, _) = Store::open_on(Arc::new(disk.clone()), options).unwrap();
    let mut ids = Vec::new();
    while disk.machine().used() < 70_000 {
        let appended = publish(&store, 1000);
        store.wait_synced(appended.ticket).unwrap();
        ids.push(appended.first_message);
    }
    wait_until("the disk was low", || store.pressure().disk_low);

    // Just over the limit is not enough to let producers go on.
    disk.machine().capacity = 115_000;
    wait_until("the space was measured", || store.stats().free_bytes > 40_000);
    assert!(store.pressure().disk_low);

    let mut changes = Changes::default();
    changes.remove(LANE, ids.iter().copied().filter(|id| id % 4 != 0), 0);
    store.append(&mut changes);
    wait_until("there was room again", || !store.pressure().disk_low);
    store.close().unwrap();
}

#[test]
fn a_store_on_a_disk_with_no_free_byte_opens_and_frees_room() {
    for reserve_bytes in [0, 256 << 10] {
        let disk = FakeDisk::new(1);
        let options = Options { min_free_bytes: 200_000, reserve_bytes, segment_bytes: 4000, ..Options::default() };
        let open = || Store::open_on(Arc::new(disk.clone()), options.clone()).unwrap().0;
        let (store, mut ids) = (open(), Vec::new());
        for _ in 0..100 {
            let appended = publish(&store, 3000);
            store.wait_synced(appended.ticket).unwrap();
            ids.push(appended.first_message);
        }
        store.close().unwrap();
        let used = disk.machine().used();
        disk.machine().capacity = used;

        let (store, mut changes) = (open(), Changes::default());
        assert_eq!((store.pressure().disk_low, store.pressure().room), (true, 0));
        changes.remove(LANE, ids, 0);
        store.wait_synced(store.append(&mut changes).ticket).unwrap();
        wait_until("there was room again", || !store.pressure().disk_low);
        store.close().unwrap();
        assert!(crate::verify::verify_on(&disk).unwrap().is_ok());
    }
}

#[test]
fn a_message_is_kept_for_as_long_as_another_refers_to_it() {
    let disk = FakeDisk::new(1);
    let options = Options { segment_bytes: 4000, ..Options::default() };
    let open = || Store::open_on(Arc::new(disk.clone()), options.clone()).unwrap();
    let is_there = |store: &Store, id| {
        let mut found = false;
        store.read(&[id], &mut |_, _| found = true).map(|()| found).unwrap()
    };
    let ((store, _), mut changes) = (open(), Changes::default());
    let body = publish(&store, 5000);
    store.wait_synced(body.ticket).unwrap();
    changes.remove(LANE, [body.first_message], 1);
    (0..2).for_each(|_| changes.message(&[LANE, crate::Lane::referring_to(body.first_message)], 1, false, &[b"ref"]));
    let first = store.append(&mut changes).first_message;
    store.close().unwrap();

    for referrer in [first, first + 1] {
        let (store, recovered) = open();
        assert_eq!((is_there(&store, body.first_message), recovered.lanes.len()), (true, 1));
        changes.remove(LANE, [referrer], 1);
        store.append(&mut changes);
        store.close().unwrap();
    }
    assert!(!is_there(&open().0, body.first_message));
}

#[test]
fn a_scratch_store_never_syncs() {
    let disk = FakeDisk::new(1);
    disk.machine().fault = Some((0, Fault::FailedSync));
    let options = Options { scratch: true, segment_bytes: 4000, ..Options::default() };
    let (store, _) = Store::open_on(Arc::new(disk.clone()), options).unwrap();
    for _ in 0..20 {
        store.wait_synced(publish(&store, 1000).ticket).unwrap();
    }
    store.close().unwrap();
    assert_eq!(disk.machine().refusals, 0);
}
