//! Every build must open what each format wrote. Never rewrite these files: add a directory for a new version.
//!
//! `cargo run -p pillarbox-store --example fixture -- VERSION DIR` shows how they were made.

mod support;

use std::collections::BTreeMap;
use std::path::Path;

use pillarbox_store::{Changes, Lane, LaneIndex, Options, Store, restore, salvage, verify};
use support::*;

fn assert_contents(dir: &Path) {
    assert!(verify(dir).unwrap().is_ok());
    let (store, recovered) = Store::open(dir, Options::default()).unwrap();
    assert!(!recovered.clean);
    let definitions = [("new".to_owned(), b"after".to_vec()), ("old/ü".to_owned(), b"before".to_vec())];
    assert_eq!(recovered.definitions, BTreeMap::from(definitions));
    assert_eq!(recovered.queues, [1, 2]);
    let first = LaneIndex {
        ids: [20, 30, 40, 41, 42].into_iter().collect(),
        bytes: 50,
        may_expire: false,
        delivered_up_to: 30,
        delivery_counts: [(20, 2)].into(),
    };
    let second = LaneIndex {
        ids: [41, 42].into_iter().collect(),
        bytes: 20,
        may_expire: false,
        delivered_up_to: 41,
        delivery_counts: [(41, 5)].into(),
    };
    let third = LaneIndex {
        ids: [43].into_iter().collect(),
        bytes: 7,
        may_expire: true,
        delivered_up_to: 0,
        delivery_counts: [].into(),
    };
    let lane = |priority| Lane { queue: 2, priority };
    assert_eq!(recovered.lanes, [(LANE, first), (lane(9), second), (lane(10), third)]);
    let ids = [20, 30, 40, 41, 42, 43];
    assert_eq!(read(&store, ids), ids.map(|id| (id, format!("message {id:<92}").into_bytes())).into());
}

#[test]
fn a_version_1_directory_opens() {
    let files = files(fixture("v1"));
    assert!(files.keys().any(|name| name.starts_with("pack-")));
    assert_contents(directory_of(&files).path());
}

#[test]
fn a_version_1_backup_restores() {
    let dir = tempfile::tempdir().unwrap();
    restore(std::fs::File::open(fixture("v1.backup")).unwrap(), &dir).unwrap();
    assert_contents(dir.path());
}

#[test]
fn a_version_2_directory_opens_and_its_backup_restores() {
    let restored = tempfile::tempdir().unwrap();
    restore(std::fs::File::open(fixture("v2.backup")).unwrap(), &restored).unwrap();
    for dir in [directory_of(&files(fixture("v2"))), restored] {
        assert_eq!(verify(&dir).unwrap().contents.messages, 2);
        let (store, recovered) = Store::open(&dir, Options::default()).unwrap();
        assert_eq!(Vec::from_iter(recovered.lanes.iter().flat_map(|(_, lane)| &lane.ids)), [2, 4]);
        let ids = [1, 2, 3, 4];
        assert_eq!(read(&store, ids), ids.map(|id| (id, format!("message {id:<92}").into_bytes())).into());
    }
}

#[test]
fn a_version_3_directory_opens_and_restores_and_salvage_takes_it_back_to_version_1() {
    let [restored, salvaged] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    restore(std::fs::File::open(fixture("v3.backup")).unwrap(), &restored).unwrap();
    salvage(&restored, &salvaged).unwrap();
    for (dir, version) in [(directory_of(&files(fixture("v3"))), 3), (restored, 3), (salvaged, 1)] {
        assert_eq!(files(&dir).values().map(|file| file[8]).max(), Some(version));
        assert_eq!(verify(&dir).unwrap().contents.messages, 89);
        let (store, recovered) = Store::open(&dir, Options::default()).unwrap();
        for (lane, index) in recovered.lanes {
            let ids = (1..=90).filter(|id| id % 3 == lane.queue && *id != 30);
            assert_eq!(
                read(&store, &index.ids),
                ids.map(|id| (id, format!("message {id:<92}").into_bytes())).collect()
            );
        }
    }
}

#[test]
fn only_a_store_with_references_is_closed_to_a_build_that_reads_version_1() {
    let newest = |dir: &Path| files(dir).values().map(|file| file[8]).max().unwrap();
    let (dir, mut changes) = (directory_of(&files(fixture("v1"))), Changes::default());
    let mut change = |fill: &dyn Fn(&mut Changes)| {
        let ((store, _), mut backup) = (Store::open(&dir, Options::default()).unwrap(), Vec::new());
        fill(&mut changes);
        let appended = store.append(&mut changes);
        store.wait_synced(appended.ticket).unwrap();
        store.backup(&mut backup, |_, _| {}).unwrap();
        let versions = [newest(dir.path()), backup[8]];
        store.close().unwrap();
        (appended.first_message, versions)
    };
    assert_eq!(change(&|changes| changes.message(&[LANE], 1, false, &[b"plain"])).1, [1, 1]);
    let (id, versions) = change(&|changes| changes.message(&[LANE, Lane::referring_to(20)], 1, false, &[b"refers"]));
    assert_eq!(versions, [2, 2]);

    let salvaged_version = || {
        let to = tempfile::tempdir().unwrap();
        salvage(&dir, &to).unwrap();
        newest(to.path())
    };
    assert_eq!(salvaged_version(), 2);
    change(&|changes| changes.remove(LANE, [id], 1));
    assert_eq!(salvaged_version(), 1);
}
