//! Clients of different queues take no common lock, and none writes a cache line that another touches.
//!
//! Valgrind lists every load and store. Taking a lock is a store, so the list shows locks too.

#[allow(dead_code, reason = "this test uses a part")]
mod common;

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Barrier, mpsc};

use common::{broker, connect, method, publish, short};
use pillarbox_core::testing::TestBroker;

const LINE: u64 = 64;
const BATCH: usize = 4;
/// Each is a thread with a producer and a consumer. The last uses the first's queue, to show that sharing is seen.
const QUEUES: [&[u8]; 3] = [b"one", b"two", b"one"];
const TRACED: &str = "PILLARBOX_TEST_TRACED";

/// A thread stores here as it begins what counts, and as it ends.
static MARK: AtomicBool = AtomicBool::new(false);

#[derive(Default)]
struct Lines {
    touched: BTreeSet<u64>,
    written: BTreeSet<u64>,
}

impl Lines {
    fn shared_with(&self, other: &Self) -> BTreeSet<u64> {
        &(&self.written & &other.touched) | &(&other.written & &self.touched)
    }
}

#[test]
fn independent_queues_share_no_written_cache_line() {
    if std::env::var_os(TRACED).is_some() {
        return run_the_clients();
    }
    let [first, second, intruder] = &trace()[..] else { panic!("the trace lacks a thread") };
    assert!(first.written.len() > 20 && second.written.len() > 20, "the trace is empty");
    assert_eq!(first.shared_with(second), BTreeSet::new());
    assert!(!first.shared_with(intruder).is_empty());
}

fn trace() -> Vec<Lines> {
    let mut valgrind = Command::new("valgrind")
        .args(["--quiet", "--tool=lackey", "--trace-mem=yes", "--basic-counts=no", "--trace-sched=yes"])
        .arg(std::env::current_exe().unwrap())
        .env(TRACED, "1")
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .expect("valgrind is installed");
    let number = |hex: &str| u64::from_str_radix(hex, 16).unwrap();
    let (mut all, mut mark, mut fake_disk) = (Vec::<Lines>::new(), 0, 0..0);
    let (mut running, mut counted) = (String::new(), None);
    for line in BufReader::new(valgrind.stderr.take().unwrap()).lines() {
        match line.unwrap().split([' ', ',']).filter(|word| !word.is_empty()).collect::<Vec<_>>()[..] {
            ["addresses", own, start, end] => (mark, fake_disk) = (number(own), number(start)..number(end)),
            [_, thread, "acquired", ..] => running = thread.into(),
            ["S" | "M", address, _] if number(address) == mark => {
                counted = counted.xor(Some(running.clone()));
                all.extend(counted.is_some().then(Lines::default));
            }
            [access @ ("L" | "S" | "M"), address, _]
                if counted.as_ref() == Some(&running) && !fake_disk.contains(&number(address)) =>
            {
                let own = all.last_mut().unwrap();
                own.touched.insert(number(address) / LINE);
                own.written.extend((access != "L").then(|| number(address) / LINE));
            }
            _ => {}
        }
    }
    assert!(valgrind.wait().unwrap().success());
    all
}

/// One after another, but no thread ends before the last, or the next would get its stack and its heap.
fn run_the_clients() {
    let (test, all_done) = (broker(), Barrier::new(QUEUES.len() + 1));
    // It takes a lock to say whether the disk is full, which the real store does not.
    let disk = Arc::as_ptr(&test.storage).addr();
    let addresses = format!("addresses {:x} {disk:x} {:x}\n", MARK.as_ptr().addr(), disk + size_of_val(&*test.storage));
    // In one piece, so that it stays one line of valgrind's list.
    std::io::stderr().write_all(addresses.as_bytes()).unwrap();
    std::thread::scope(|scope| {
        for queue in QUEUES {
            let (done, is_done) = mpsc::channel();
            let (test, all_done) = (&test, &all_done);
            scope.spawn(move || {
                let kept = pass_messages(test, queue);
                done.send(()).unwrap();
                all_done.wait();
                drop(kept);
            });
            is_done.recv().unwrap();
        }
        all_done.wait();
    });
}

/// Confirmed and acknowledged, through the exchange that all share.
fn pass_messages(test: &TestBroker, queue: &[u8]) -> impl Sized {
    let (mut producer, mut consumer) = (connect(test), connect(test));
    let declare = method(1, 50, 10, &[&[0, 0], &short(queue), &[0; 5]]);
    let consume = method(1, 60, 20, &[&[0, 0], &short(queue), &short(b"tag"), &[0; 5]]);
    consumer.exchange(&[declare, consume].concat(), test.now);
    producer.exchange(&method(1, 85, 10, &[&[0]]), test.now);
    let (batch, ack_all) =
        (publish(1, b"", queue, &[0, 0], b"body").repeat(BATCH), method(1, 60, 80, &[&[0; 8], &[1]]));
    let mut round = || {
        assert!(!producer.exchange(&batch, test.now).is_empty(), "nothing was confirmed");
        assert!(consumer.exchange(&[], test.now).ends_with(b"body\xce"));
        consumer.exchange(&ack_all, test.now);
    };
    round();
    MARK.store(true, Ordering::SeqCst);
    (0..2).for_each(|_| round());
    MARK.store(false, Ordering::SeqCst);
    (producer, consumer)
}
