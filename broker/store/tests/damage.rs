//! What a start cuts off, what it refuses, and what salvage makes of the rest.

mod support;

use std::collections::BTreeMap;
use std::time::Duration;

use pillarbox_store::{Changes, Error, Loss, Options, Store, salvage, verify};
use support::*;
use tempfile::TempDir;

const FRAME_HEADER: usize = 56;

/// The files that a crash leaves of ten batches with one message each, and where each batch's payload is.
fn crashed() -> (BTreeMap<String, Vec<u8>>, Vec<usize>) {
    let dir = TempDir::new().unwrap();
    let (store, _) = Store::open(&dir, Options::default()).unwrap();
    (1..=10).for_each(|id| _ = publish(&store, [vec![id; 100]]));
    let find = |journal: &[u8], id| journal.windows(100).position(|window| window == [id; 100]).unwrap();
    wait_until("a mark followed the last sync", || {
        let journal = &files(&dir)[FIRST_SEGMENT];
        journal.len() == find(journal, 10) + 100 + FRAME_HEADER
    });
    let files = files(&dir);
    let places = (1..=10).map(|id| find(&files[FIRST_SEGMENT], id)).collect();
    (files, places)
}

fn ids_after_open(dir: &TempDir) -> Vec<u64> {
    Store::open(dir, Options::default()).unwrap().1.lanes[0].1.ids.iter().collect()
}

#[test]
fn a_torn_tail_is_cut() {
    let (mut files, places) = crashed();
    files.get_mut(FIRST_SEGMENT).unwrap().truncate(places[9] + 50);
    let dir = directory_of(&files);
    let report = verify(&dir).unwrap();
    assert!(report.is_ok() && report.torn_tail.is_some(), "{report}");
    assert_eq!(ids_after_open(&dir), Vec::from_iter(1..=9));
    assert_eq!(verify(&dir).unwrap().torn_tail, None);
}

#[test]
fn damage_to_anything_synced_is_not_taken_for_a_tail() {
    let (files, places) = crashed();
    for place in [places[0], places[4], places[9]] {
        let mut files = files.clone();
        files.get_mut(FIRST_SEGMENT).unwrap()[place] ^= 1;
        let dir = directory_of(&files);
        let Err(Error::Damaged(damage)) = Store::open(&dir, Options::default()) else { panic!("not refused") };
        assert_eq!(damage.path, dir.path().join(FIRST_SEGMENT));
        assert!((place - 80..place).contains(&(damage.offset as usize)), "{damage}");
        assert!(damage.to_string().contains(&format!("{FIRST_SEGMENT} is damaged at offset {}", damage.offset)));
        assert_eq!(verify(&dir).unwrap().damage, [damage]);
        assert_eq!(support::files(&dir), files);
    }
}

#[test]
fn salvage_goes_on_after_damage_and_names_what_is_lost() {
    let (mut files, places) = crashed();
    files.get_mut(FIRST_SEGMENT).unwrap()[places[4]] ^= 1;
    let (from, to) = (directory_of(&files), TempDir::new().unwrap());
    let report = salvage(&from, &to).unwrap();
    assert!(report.changes_lost && report.to_string().contains("any messages with ids 5\n"), "{report}");
    assert_eq!(ids_after_open(&to), [1, 2, 3, 4, 6, 7, 8, 9, 10]);
    assert_eq!(support::files(&from), files);
    assert!(matches!(salvage(&from, &to), Err(Error::NotEmpty(_))));
    assert!(matches!(salvage(&from, &from), Err(Error::NotEmpty(_))));
}

#[test]
fn salvage_does_without_checkpoints_and_a_file_header() {
    let (mut files, _) = crashed();
    files.retain(|name, _| name == FIRST_SEGMENT);
    files.get_mut(FIRST_SEGMENT).unwrap()[..60].fill(0);
    let (from, to) = (directory_of(&files), TempDir::new().unwrap());
    assert!(matches!(Store::open(&from, Options::default()), Err(Error::Damaged(_))));
    assert!(salvage(&from, &to).unwrap().changes_lost);
    assert_eq!(ids_after_open(&to), Vec::from_iter(1..=10));
}

/// Three segments with one message each, the first of them damaged.
fn with_a_damaged_message() -> TempDir {
    let dir = TempDir::new().unwrap();
    let (store, _) = Store::open(&dir, options(4096)).unwrap();
    (1..=3).for_each(|id| _ = publish(&store, [vec![id; 5000]]));
    store.close().unwrap();
    let mut files = files(&dir);
    files.get_mut(FIRST_SEGMENT).unwrap()[1000] ^= 1;
    directory_of(&files)
}

#[test]
fn a_damaged_message_fails_its_reads_and_backups_until_it_is_given_up() {
    let dir = with_a_damaged_message();
    let report = salvage(&dir, TempDir::new().unwrap()).unwrap();
    assert!(report.to_string().contains("Missing from queue 1: 1 of its messages, with ids 1\n"), "{report}");

    let ((store, _), mut changes) = (Store::open(&dir, Options::default()).unwrap(), Changes::default());
    let [file] = &store.checks().damaged_files()[..] else { panic!("one file is damaged") };
    assert_eq!(file.losses, [Loss { lane: LANE, ids: [1].into(), weight: 1 }]);
    assert!(matches!(store.read(&[1], &mut |_, _| panic!("damage was passed on")), Err(Error::Damaged(_))));
    assert!(matches!(store.backup(&mut Vec::new(), |_, _| {}), Err(Error::Damaged(_))));
    assert_eq!(read(&store, [2, 3]).len(), 2);

    changes.remove(LANE, [1], 1);
    store.wait_synced(store.append(&mut changes).ticket).unwrap();
    store.checks().give_up(&file.missing);
    assert_eq!(read(&store, [1, 2, 3]).len(), 2);
    wait_until("the damage was gone", || !store.checks().is_damaged());
    store.close().unwrap();
    assert_eq!(verify(&dir).map(|report| (report.is_ok(), report.contents.messages)).unwrap(), (true, 2));
}

#[test]
fn damage_that_a_start_did_not_check_is_found_by_a_read_a_backup_or_a_scrub() {
    let unchecked = Options { check_at_open_bytes: 0, ..Options::default() };
    type Finder = fn(&Store);
    let finders: [(Duration, Finder); 4] = [
        (unchecked.scrub_pause, |store| assert!(store.read(&[1], &mut |_, _| {}).is_err())),
        (unchecked.scrub_pause, |store| assert!(store.backup(&mut Vec::new(), |_, _| {}).is_err())),
        (unchecked.scrub_pause, |store| assert_eq!(store.checks().scrub(), 1)),
        (Duration::ZERO, |_| {}),
    ];
    for (scrub_pause, find) in finders {
        let (dir, scrub_pause) = (with_a_damaged_message(), scrub_pause * 10);
        let (store, _) = Store::open(&dir, Options { scrub_pause, ..unchecked.clone() }).unwrap();
        find(&store);
        wait_until("the damage was known", || store.checks().is_damaged());
    }
}

#[test]
fn checkpoints_that_are_deleted_under_a_running_store_are_written_anew() {
    let (dir, options) = (TempDir::new().unwrap(), Options::default());
    let (store, _) = Store::open(&dir, options.clone()).unwrap();
    publish(&store, [vec![1]]);
    ["checkpoint", "checkpoint-copy"].iter().for_each(|name| std::fs::remove_file(dir.path().join(name)).unwrap());
    wait_until("they were back", || options.damage_log.counts().mended == 1);
    drop(store);
    assert_eq!(ids_after_open(&dir), [1]);
}

#[test]
fn a_deleted_newest_segment_is_noticed() {
    let dir = TempDir::new().unwrap();
    let (store, _) = Store::open(&dir, Options { segment_bytes: 4096, ..Options::default() }).unwrap();
    (1..=2).for_each(|id| _ = publish(&store, [vec![id; 5000]]));
    drop(store);
    std::fs::remove_file(dir.path().join("journal-000000000002")).unwrap();
    let error = Store::open(&dir, Options::default()).unwrap_err().to_string();
    assert!(error.ends_with("journal-000000000002 is damaged at offset 0: the file is missing"), "{error}");
}

#[test]
fn a_second_opener_is_refused() {
    let dir = TempDir::new().unwrap();
    let (store, _) = Store::open(&dir, Options::default()).unwrap();
    assert!(matches!(Store::open(&dir, Options::default()), Err(Error::Locked(_))));
    assert!(matches!(verify(&dir), Err(Error::Locked(_))));
    store.close().unwrap();
    assert!(verify(&dir).unwrap().clean);
}

#[test]
fn a_newer_format_in_any_file_is_refused_untouched() {
    for name in files(fixture("v1")).keys() {
        let mut newer = files(fixture("v1"));
        newer.get_mut(name).unwrap()[8] = 4;
        let dir = directory_of(&newer);
        let refusal = Store::open(&dir, Options::default());
        assert!(matches!(refusal, Err(Error::NewerFormat { version: 4, .. })), "{name}: {refusal:?}");
        assert_eq!(files(&dir), newer);
    }
}

#[test]
fn the_tools_refuse_a_directory_without_a_store() {
    let dir = TempDir::new().unwrap();
    assert!(matches!(verify(&dir), Err(Error::NoStore(_))));
    assert!(matches!(salvage(&dir, dir.path().join("new")), Err(Error::NoStore(_))));
    assert!(files(&dir).is_empty());
}
