//! Notices work that should have ended long ago. A disk that hangs gives no error, so only time can tell.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;
#[cfg(not(feature = "simulation"))]
use std::time::Instant;

use parking_lot::Mutex;
#[cfg(feature = "simulation")]
use tokio::time::Instant;

/// How long one call on a disk may take, beside the time for its bytes.
const DISK_PATIENCE: Duration = Duration::from_secs(5);
const SLOWEST_DISK_BYTES_PER_SECOND: u64 = 16 << 20;

/// Knows the work that is under way. Its clones share that.
#[derive(Clone, Default)]
pub struct StallWatch(Arc<Mutex<Vec<Option<Operation>>>>);

/// Marks work as under way until it is dropped.
pub struct Watched {
    watch: StallWatch,
    slot: usize,
}

/// Work that is overdue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stall {
    what: &'static str,
    waited: Duration,
}

struct Operation {
    what: &'static str,
    began: Instant,
    patience: Duration,
}

impl StallWatch {
    /// `what` is the subject of a sentence, such as "a sync of the disk".
    pub fn begin(&self, what: &'static str, patience: Duration) -> Watched {
        let (mut slots, work) = (self.0.lock(), Operation { what, began: Instant::now(), patience });
        let slot = slots.iter().position(Option::is_none).unwrap_or_else(|| {
            slots.push(None);
            slots.len() - 1
        });
        slots[slot] = Some(work);
        Watched { watch: self.clone(), slot }
    }

    /// For a call on a disk that moves this many bytes.
    pub fn begin_io(&self, what: &'static str, bytes: u64) -> Watched {
        self.begin(what, DISK_PATIENCE + Duration::from_secs(bytes / SLOWEST_DISK_BYTES_PER_SECOND))
    }

    /// The oldest work that is overdue.
    pub fn stall(&self) -> Option<Stall> {
        #[cfg(feature = "simulation")]
        if crate::fake::Bug::IgnoreStalls.is_injected() {
            return None;
        }
        let slots = self.0.lock();
        let overdue = slots.iter().flatten().filter(|work| work.began.elapsed() >= work.patience);
        overdue.min_by_key(|work| work.began).map(|work| Stall { what: work.what, waited: work.began.elapsed() })
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        self.watch.0.lock()[self.slot] = None;
    }
}

impl fmt::Display for Stall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} has not finished in {} seconds", self.what, self.waited.as_secs())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_work_that_is_overdue_and_unfinished_is_a_stall() {
        let watch = StallWatch::default();
        let _in_time = watch.begin_io("a write", 0);
        assert_eq!(watch.stall(), None);
        let late = watch.begin("a sync", Duration::ZERO);
        assert!(watch.stall().unwrap().to_string().starts_with("a sync has not finished"));
        drop(late);
        assert_eq!(watch.stall(), None);
    }
}
