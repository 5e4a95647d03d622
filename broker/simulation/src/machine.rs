//! A machine: its disk and its clocks, which outlast the broker's process, and what an operator can see of that.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use pillarbox_cluster::fake::{Probe, Process};
use pillarbox_core::{Shard, Timestamp};
use pillarbox_persistence::MachineTime;
use pillarbox_store::Options;
use pillarbox_store::fake::FakeDisk;
use tokio::sync::Notify;
use tokio::time::Instant;

use crate::plan::{Fault, Plan};

pub const MIN_FREE_BYTES: u64 = 256 << 10;
pub const RESERVE_BYTES: u64 = 64 << 10;
const TRUE_DATE_AT_START: u64 = 1_800_000_000_000_000;

pub struct Machine {
    pub index: usize,
    pub disk: FakeDisk,
    pub state: Mutex<MachineState>,
    /// Has the broker look at its state.
    pub wake: Arc<Notify>,
    began: Instant,
}

#[derive(Default)]
pub struct MachineState {
    pub process: Option<Process>,
    /// Set once the process has ended by itself.
    pub exit: Option<anyhow::Result<()>>,
    pub request: Option<Request>,
    /// Something has been done to its disk that may stop its store.
    pub may_fail: bool,
    /// As its process last was.
    pub probe: Probe,
    pub shard: Option<Arc<Shard>>,
    /// Its clients are to take some steps in quick succession.
    pub wants_burst: bool,
    /// The number of this boot, and its time.
    pub boot: (u64, Duration),
    /// By how many microseconds its date is wrong.
    pub skew: i64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Request {
    SwitchOver,
    Stop,
}

impl Machine {
    pub fn new(index: usize, seed: u64) -> Self {
        Self { index, disk: FakeDisk::new(seed), state: Mutex::default(), wake: Arc::default(), began: Instant::now() }
    }

    pub fn process(&self) -> Option<Process> {
        self.state.lock().process.clone()
    }

    pub fn reboot(&self) {
        let mut state = self.state.lock();
        state.boot = (state.boot.0 + 1, self.began.elapsed());
    }

    /// A request to stop stays.
    pub fn take_request(&self) -> Option<Request> {
        let request = &mut self.state.lock().request;
        request.take_if(|request| *request == Request::SwitchOver).or(*request)
    }

    pub fn request(&self, request: Request) {
        self.state.lock().request = Some(request);
        self.wake.notify_one();
    }
}

impl MachineTime for Machine {
    fn date(&self) -> Timestamp {
        Timestamp::from_micros(TRUE_DATE_AT_START.saturating_add_signed(self.state.lock().skew)) + self.began.elapsed()
    }

    fn boot(&self) -> Option<(String, u64)> {
        let (number, at) = self.state.lock().boot;
        Some((format!("{}-{number}", self.index), (self.began.elapsed() - at).as_micros() as u64))
    }

    fn is_synchronized(&self, _: Duration) -> bool {
        self.state.lock().skew == 0
    }
}

pub fn store_options(plan: &Plan, disk: FakeDisk) -> Options {
    Options {
        min_free_bytes: MIN_FREE_BYTES,
        reserve_bytes: if plan.fills_disks { RESERVE_BYTES } else { 0 },
        segment_bytes: plan.segment_bytes,
        checkpoint_bytes: 2 * plan.segment_bytes,
        cache_bytes: plan.largest_body as u64 * 20,
        scrub_pause: Duration::from_secs(if plan.has(Fault::Damage) { 1 } else { 3600 }),
        file_system: Arc::new(disk),
        ..Options::default()
    }
}
