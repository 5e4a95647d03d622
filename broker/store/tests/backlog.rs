//! What reading costs when many queues were filled in turn.

mod support;

use pillarbox_store::{Changes, Lane, Options, Store};
use support::*;
use tempfile::TempDir;

const QUEUES: u64 = 200;
const MESSAGES: u64 = 40_000;
const SIZE: u64 = 100;

fn filled(dir: &TempDir, options: Options) -> Store {
    let ((store, _), mut changes) = (Store::open(dir, options).unwrap(), Changes::default());
    (0..QUEUES).for_each(|queue| changes.create_queue(queue));
    for id in 1..=MESSAGES {
        changes.message(&[Lane { queue: id % QUEUES, priority: 0 }], 1, false, &[format!("{id:100}").as_bytes()]);
        if id % 1000 == 0 {
            store.wait_synced(store.append(&mut changes).ticket).unwrap();
        }
    }
    store
}

/// The bytes that this thread reads for each byte of the queues' messages.
fn cost_of_reading(store: &Store, queues: std::ops::Range<u64>) -> f64 {
    let bytes_read = || {
        let counts = std::fs::read_to_string("/proc/thread-self/io").unwrap();
        counts.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap()
    };
    let (before, mut count) = (bytes_read(), 0);
    for queue in queues.clone() {
        let ids = Vec::from_iter((1..=MESSAGES).filter(|id| id % QUEUES == queue));
        let mut check = |id, payload: &[u8]| count += u64::from(payload == format!("{id:100}").as_bytes());
        store.read_page(&ids, &mut check).unwrap();
    }
    assert_eq!(count, queues.count() as u64 * MESSAGES / QUEUES);
    (bytes_read() - before) as f64 / (count * SIZE) as f64
}

#[test]
fn a_backlog_is_cached_until_it_may_be_regrouped_and_then_each_queue_reads_its_own() {
    let (dir, elsewhere) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let marker = elsewhere.path().join("keep-format");
    std::fs::write(&marker, "").unwrap();
    let kept = Options { keep_format: Some(marker.clone()), cache_bytes: 16 << 20, ..options(1 << 20) };
    let store = filled(&dir, kept);
    assert!(cost_of_reading(&store, 0..QUEUES) < 1.2);

    // Another store shows how long regrouping takes to begin.
    let other = filled(&elsewhere, options(1 << 20));
    wait_until("the other store was regrouped", || cost_of_reading(&other, 7..8) < 2.0);
    assert_eq!((store.stats().compactions, store.accepted_format()), (0, 1));

    std::fs::remove_file(marker).unwrap();
    wait_until("it was regrouped", || store.stats().compactions >= other.stats().compactions);
    store.close().unwrap();
    let (store, _) = Store::open(&dir, options(1 << 20)).unwrap();
    assert!(cost_of_reading(&store, 7..8) < 2.0 && cost_of_reading(&store, 0..QUEUES) < 2.0);
}

#[test]
fn acknowledgements_that_follow_a_backlog_are_not_read_with_it() {
    let dir = TempDir::new().unwrap();
    let store = filled(&dir, Options { cache_bytes: 16 << 20, ..options(32 << 20) });
    let mut changes = Changes::default();
    for _ in 0..100 {
        (0..2000).for_each(|_| changes.delivered(Lane { queue: 0, priority: 0 }, 1));
        store.wait_synced(store.append(&mut changes).ticket).unwrap();
    }
    assert!(cost_of_reading(&store, 0..QUEUES) < 1.2);
}

#[test]
fn a_page_that_two_threads_read_is_whole_whatever_fits_in_the_cache() {
    const COUNT: u64 = 12_000;
    let payload = |id: u64| format!("{id:1000}");
    for cache_bytes in [0, 3 << 20, 64 << 20] {
        let dir = TempDir::new().unwrap();
        let (store, _) = Store::open(&dir, Options { cache_bytes, ..options(32 << 20) }).unwrap();
        let mut changes = Changes::default();
        (0..8).for_each(|queue| changes.create_queue(queue));
        for id in 1..=COUNT {
            changes.message(&[Lane { queue: id % 8, priority: 0 }], 1, false, &[payload(id).as_bytes()]);
        }
        store.wait_synced(store.append(&mut changes).ticket).unwrap();
        for queue in 0..8 {
            let (ids, mut found) = (Vec::from_iter((1..=COUNT).filter(|id| id % 8 == queue)), Vec::new());
            store.read_page(&ids, &mut |id, bytes| found.push((id, bytes == payload(id).as_bytes()))).unwrap();
            found.sort_unstable();
            assert!(found.into_iter().eq(ids.iter().map(|&id| (id, true))), "with a cache of {cache_bytes}");
        }
    }
}

#[test]
fn a_backlog_that_outgrows_the_cache_is_regrouped_though_it_never_settles() {
    let dir = TempDir::new().unwrap();
    let (store, mut changes) = (filled(&dir, options(1 << 20)), Changes::default());
    // Each segment loses over a tenth of its messages in any two seconds, and stays too full to be compacted.
    for queue in 0..QUEUES / 4 {
        cost_of_reading(&store, queue..queue + 1);
        changes.remove(Lane { queue, priority: 0 }, (1..=MESSAGES).filter(|id| id % QUEUES == queue), 200);
        store.wait_synced(store.append(&mut changes).ticket).unwrap();
        if store.stats().compactions > 0 {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(60));
    }
    panic!("it was drained as it is");
}
