//! How many live bytes a segment holds, worked out without keeping the size of each message.

/// About what a pack spends on a message beside its payload.
const MESSAGE_OVERHEAD: u64 = 4;

/// A census of messages in one segment, among which are all its live ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Usage {
    pub count: u64,
    pub bytes: u64,
    pub smallest: u64,
    pub largest: u64,
    /// How many messages a pack was written with; zero for a journal segment.
    pub packed: u64,
}

impl Usage {
    #[inline]
    pub fn add(&mut self, payload: &[u8]) {
        let size = payload.len() as u64 + MESSAGE_OVERHEAD;
        self.smallest = if self.count == 0 { size } else { self.smallest.min(size) };
        self.largest = self.largest.max(size);
        self.count += 1;
        self.bytes += size;
    }

    /// The fewest bytes that `live` of these messages can take.
    pub fn at_least(&self, live: u64) -> u64 {
        self.sum(live, self.smallest).max(self.all_but(live, self.largest))
    }

    /// The most bytes that `live` of these messages can take.
    pub fn at_most(&self, live: u64) -> u64 {
        self.sum(live, self.largest).min(self.all_but(live, self.smallest))
    }

    pub fn estimate(&self, live: u64) -> u64 {
        (u128::from(self.bytes) * u128::from(live) / u128::from(self.count.max(1))) as u64
    }

    fn sum(&self, messages: u64, size: u64) -> u64 {
        messages.saturating_mul(size).min(self.bytes)
    }

    fn all_but(&self, live: u64, size: u64) -> u64 {
        self.bytes - self.sum(self.count.saturating_sub(live), size)
    }
}
