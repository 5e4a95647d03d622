//! `fixture VERSION DIR` writes a small store to DIR and its backup to DIR.backup, as the fixture of a format version.

use std::error::Error;
use std::fs::File;
use std::time::Duration;

use pillarbox_store::{Changes, Lane, Options, Store};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let (store, dir) = match &arguments[..] {
        [version, dir] if version == "1" => (version_1(dir)?, dir),
        [version, dir] if version == "2" => (version_2(dir)?, dir),
        [version, dir] if version == "3" => (version_3(dir)?, dir),
        _ => return Err("give a version and a new directory".into()),
    };
    store.backup(&mut File::create(format!("{dir}.backup"))?, |_, _| {})?;
    Ok(())
}

fn payload(id: u64) -> Vec<u8> {
    format!("message {id:<92}").into_bytes()
}

/// A pack, a checkpoint, and every kind of record after that.
fn version_1(dir: &str) -> Result<Store, Box<dyn Error>> {
    let [first, second, third] = [(1, 0), (2, 9), (2, 10)].map(|(queue, priority)| Lane { queue, priority });
    let mut changes = Changes::default();

    let (store, _) = Store::open(dir, Options { segment_bytes: 1000, ..Options::default() })?;
    changes.put("old/ü", b"before");
    changes.put("deleted", b"soon");
    changes.create_queue(1);
    changes.create_queue(3);
    for id in 1..=40 {
        changes.message(&[first], 10, false, &[&payload(id)]);
        store.wait_synced(store.append(&mut changes).ticket)?;
    }
    changes.remove(first, (1..=40).filter(|id| id % 10 != 0), 360);
    changes.delivered(first, 30);
    changes.delivery_count(first, 20, 2);
    store.append(&mut changes);
    while store.stats().compactions == 0 {
        std::thread::sleep(Duration::from_millis(10));
    }
    store.close()?;

    let (store, _) = Store::open(dir, Options::default())?;
    changes.put("new", b"after");
    changes.delete("deleted");
    changes.create_queue(2);
    changes.drop_queue(3);
    changes.message(&[first, second], 10, false, &[&payload(41)]);
    changes.message(&[first, second], 10, false, &[&payload(42)]);
    changes.message(&[third], 7, true, &[&payload(43)]);
    changes.remove(first, [10], 10);
    changes.delivered(second, 41);
    changes.delivery_count(second, 41, 5);
    store.append(&mut changes);
    Ok(store)
}

/// Message 2 refers to 1 in the checkpoint, and 4 to 3 after it.
fn version_2(dir: &str) -> Result<Store, Box<dyn Error>> {
    let lane = Lane { queue: 1, priority: 0 };
    let add = |id| -> Result<Store, Box<dyn Error>> {
        let ((store, _), mut changes) = (Store::open(dir, Options::default())?, Changes::default());
        changes.create_queue(1);
        changes.message(&[lane], 10, false, &[&payload(id)]);
        store.wait_synced(store.append(&mut changes).ticket)?;
        changes.remove(lane, [id], 10);
        changes.message(&[lane, Lane::referring_to(id)], 10, false, &[&payload(id + 1)]);
        store.append(&mut changes);
        Ok(store)
    };
    add(1)?.close()?;
    add(3)
}

/// A grouped pack of three queues that were filled in turn.
fn version_3(dir: &str) -> Result<Store, Box<dyn Error>> {
    let (store, _) = Store::open(dir, Options { segment_bytes: 8000, ..Options::default() })?;
    let mut changes = Changes::default();
    (0..3).for_each(|queue| changes.create_queue(queue));
    (1..=90).for_each(|id| changes.message(&[Lane { queue: id % 3, priority: 0 }], 10, false, &[&payload(id)]));
    changes.remove(Lane { queue: 0, priority: 0 }, [30], 10);
    store.append(&mut changes);
    while store.stats().compactions == 0 {
        std::thread::sleep(Duration::from_millis(10));
    }
    Ok(store)
}
