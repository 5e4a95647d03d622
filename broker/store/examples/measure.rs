//! Measures the store, beside what the bare disk does in the same run. DIR must be new, and is removed afterwards.
//!
//! `cargo run --release -p pillarbox-store --example measure -- DIR`

use std::error::Error;
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::{Duration, Instant};

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use pillarbox_store::{Changes, Lane, Options, Recovered, Store};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const LANE: Lane = Lane { queue: 1, priority: 0 };
const PAYLOAD: [u8; 130] = [7; 130];
/// About 150 kB.
const BATCH: u64 = 1120;
const BACKLOG_BATCHES: u64 = 10_000_000 / BATCH + 1;

fn main() -> Outcome {
    let dir = std::env::args().nth(1).ok_or("give a new directory")?;
    let dir = Path::new(&dir);
    fs::create_dir(dir)?;
    bare_disk(dir)?;
    round_trips(&dir.join("kept"), false)?;
    round_trips(&dir.join("consumed"), true)?;
    backlog(&dir.join("backlog"))?;
    interleaved(&dir.join("interleaved"))?;
    Ok(fs::remove_dir_all(dir)?)
}

fn bare_disk(dir: &Path) -> Outcome {
    let (rounds, bytes) = (400, vec![7; 150_000]);
    let size = rounds * bytes.len();
    let files = [File::create(dir.join("a"))?, File::create(dir.join("b"))?, File::create(dir.join("c"))?];
    nix::fcntl::posix_fallocate(&files[1], 0, size as i64)?;
    (0..rounds).try_for_each(|round| files[2].write_all_at(&bytes, (round * bytes.len()) as u64))?;
    files.iter().try_for_each(File::sync_all)?;
    for (file, name) in files.iter().zip(["appended", "preallocated", "overwritten"]) {
        let mut times = Vec::new();
        for round in 0..rounds {
            let started = Instant::now();
            file.write_all_at(&bytes, (round * bytes.len()) as u64)?;
            file.sync_data()?;
            times.push(started.elapsed());
        }
        print_latency(&format!("bare disk, 150 kB {name}"), times);
    }
    Ok(())
}

/// One batch at a time. Consuming them lets segments be recycled.
fn round_trips(dir: &Path, consume: bool) -> Outcome {
    let (store, mut changes) = open(dir)?;
    let mut times = Vec::new();
    for _ in 0..2500 {
        fill(&mut changes);
        let started = Instant::now();
        let appended = store.append(&mut changes);
        store.wait_synced(appended.ticket)?;
        times.push(started.elapsed());
        if consume {
            changes.remove(LANE, appended.first_message..appended.first_message + BATCH, BATCH * 130);
        }
    }
    print_latency(if consume { "store, 150 kB consumed" } else { "store, 150 kB kept" }, times);
    Ok(store.close()?)
}

fn backlog(dir: &Path) -> Outcome {
    let (store, mut changes) = open(dir)?;
    let messages = BACKLOG_BATCHES * BATCH;
    timed("append", messages, || {
        for _ in 0..BACKLOG_BATCHES {
            fill(&mut changes);
            store.wait_synced(store.append(&mut changes).ticket.saturating_sub(32))?;
        }
        Ok(store.wait_synced(store.append(&mut changes).ticket)?)
    })?;
    // Without a close, the files are as after a kill.
    drop(store);
    let (store, recovered) = reopen(dir)?;
    timed("read and remove", messages, || {
        let (mut ids, mut seen) = (recovered.lanes[0].1.ids.iter(), 0);
        while let page = Vec::from_iter(ids.by_ref().take(512))
            && !page.is_empty()
        {
            store.read(&page, &mut |_, _| seen += 1)?;
            changes.remove(LANE, page, 512 * 130);
            store.append(&mut changes);
        }
        if seen == messages { Ok(()) } else { Err("messages are missing".into()) }
    })?;
    Ok(store.close()?)
}

/// The worst case for the sets of ids: each message goes to another queue.
fn interleaved(dir: &Path) -> Outcome {
    let (store, mut changes) = open(dir)?;
    (0..BATCH).for_each(|queue| changes.create_queue(queue));
    timed("append to 1,120 queues in turn", BACKLOG_BATCHES * BATCH, || {
        for _ in 0..BACKLOG_BATCHES {
            (0..BATCH).for_each(|queue| changes.message(&[Lane { queue, priority: 0 }], 130, false, &[&PAYLOAD]));
            store.wait_synced(store.append(&mut changes).ticket.saturating_sub(32))?;
        }
        Ok(())
    })?;
    drop(store);
    reopen(dir).map(drop)
}

fn reopen(dir: &Path) -> Outcome<(Store, Recovered)> {
    let started = Instant::now();
    let (store, recovered) = Store::open(dir, Options::default())?;
    let held: u64 = recovered.lanes.iter().map(|(_, lane)| lane.ids.len()).sum();
    let (checkpoint, memory) =
        (fs::metadata(dir.join("checkpoint"))?.len(), getrusage(UsageWho::RUSAGE_SELF)?.max_rss());
    println!(
        "reopen with {held} messages: {:.0?}, checkpoint {checkpoint} bytes, peak memory {memory} kB",
        started.elapsed()
    );
    Ok((store, recovered))
}

fn open(dir: &Path) -> Outcome<(Store, Changes)> {
    let mut changes = Changes::default();
    changes.create_queue(LANE.queue);
    Ok((Store::open(dir, Options::default())?.0, changes))
}

fn fill(changes: &mut Changes) {
    (0..BATCH).for_each(|_| changes.message(&[LANE], 130, false, &[&PAYLOAD]));
}

fn timed(name: &str, messages: u64, work: impl FnOnce() -> Outcome) -> Outcome {
    let cpu = || getrusage(UsageWho::RUSAGE_SELF).map(|used| (used.user_time() + used.system_time()).num_nanoseconds());
    let (started, cpu_before) = (Instant::now(), cpu()?);
    work()?;
    let rate = messages as f64 / started.elapsed().as_secs_f64() / 1e6;
    println!("{name}: {rate:.2} million a second, {} ns of CPU each", (cpu()? - cpu_before) / messages as i64);
    Ok(())
}

fn print_latency(name: &str, mut times: Vec<Duration>) {
    times.sort();
    let mean = times.iter().sum::<Duration>() / times.len() as u32;
    let (median, high) = (times[times.len() / 2], times[times.len() * 99 / 100]);
    println!("{name}: median {median:.0?}, mean {mean:.0?}, 99th percentile {high:.1?}");
}
