//! Every build must open what the first format wrote. Never rewrite these files: add a directory for a new version.
//!
//! `cargo run -p pillarbox-store --example fixture -- DIR` shows how they were made.

mod support;

use std::collections::BTreeMap;
use std::path::Path;

use pillarbox_store::{Lane, Options, RecoveredLane, Store, restore, verify};
use support::*;

fn assert_contents(dir: &Path) {
    assert!(verify(dir).unwrap().is_ok());
    let (store, recovered) = Store::open(dir, Options::default()).unwrap();
    assert!(!recovered.clean);
    let definitions = [("new".to_owned(), b"after".to_vec()), ("old/ü".to_owned(), b"before".to_vec())];
    assert_eq!(recovered.definitions, BTreeMap::from(definitions));
    assert_eq!(recovered.queues, [1, 2]);
    let first = RecoveredLane {
        lane: LANE,
        ids: [20, 30, 40, 41, 42].into_iter().collect(),
        weight: 50,
        expires: false,
        delivered: 30,
        delivery_counts: [(20, 2)].into(),
    };
    let second = RecoveredLane {
        lane: Lane { queue: 2, priority: 9 },
        ids: [41, 42].into_iter().collect(),
        weight: 20,
        expires: false,
        delivered: 41,
        delivery_counts: [(41, 5)].into(),
    };
    let third = RecoveredLane {
        lane: Lane { queue: 2, priority: 10 },
        ids: [43].into_iter().collect(),
        weight: 7,
        expires: true,
        delivered: 0,
        delivery_counts: [].into(),
    };
    assert_eq!(recovered.lanes, [first, second, third]);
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
