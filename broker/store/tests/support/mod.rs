//! What the test files share.
#![allow(dead_code, reason = "each test file uses a part")]

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use pillarbox_store::{Changes, Lane, Options, Store};
use tempfile::TempDir;

pub const LANE: Lane = Lane { queue: 1, priority: 0 };
pub const FIRST_SEGMENT: &str = "journal-000000000001";

pub fn options(segment_bytes: u64) -> Options {
    Options { segment_bytes, checkpoint_bytes: 2 * segment_bytes, min_free_bytes: 0, ..Options::default() }
}

/// Appends one synced batch to [`LANE`], and returns the ids.
pub fn publish(store: &Store, payloads: impl IntoIterator<Item = Vec<u8>>) -> Vec<u64> {
    let mut changes = Changes::default();
    changes.create_queue(LANE.queue);
    payloads.into_iter().for_each(|payload| changes.message(&[LANE], 1, false, &[&payload]));
    let count = changes.messages();
    let appended = store.append(&mut changes);
    store.wait_synced(appended.ticket).unwrap();
    (appended.first_message..appended.first_message + count).collect()
}

pub fn read(store: &Store, ids: impl IntoIterator<Item = u64>) -> BTreeMap<u64, Vec<u8>> {
    let mut found = BTreeMap::new();
    store.read(&Vec::from_iter(ids), &mut |id, payload| assert!(found.insert(id, payload.to_vec()).is_none())).unwrap();
    found
}

pub fn files(dir: impl AsRef<Path>) -> BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(dir).unwrap().map(Result::unwrap);
    entries.map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap())).collect()
}

pub fn directory_of(files: &BTreeMap<String, Vec<u8>>) -> TempDir {
    let dir = TempDir::new().unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(dir.path().join(name), bytes).unwrap());
    dir
}

pub fn disk_use(dir: impl AsRef<Path>) -> u64 {
    fs::read_dir(dir).unwrap().filter_map(|entry| entry.ok()?.metadata().ok()).map(|file| file.len()).sum()
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

pub fn wait_until(what: &str, condition: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "timed out before {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
