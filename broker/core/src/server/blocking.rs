//! While memory is short, the producers that sent much wait, and those that send a trickle go on.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use parking_lot::Mutex;
use pillarbox_message::Timestamp;

use super::Client;
use crate::blocked::Blocked;
use crate::connection::ConnectionId;

/// A trickle is this fraction of the memory limit in each period: 64 KiB a second under 256 MiB.
const TRICKLE_DIVISOR: u64 = 4096;
const PERIOD: Duration = Duration::from_secs(1);
/// Past this percentage of the limit, every producer waits.
const EVERYONE_FROM: u64 = 80;
/// A client that stops in the middle of a message holds up the others for this long.
const FINISHING_PATIENCE: Duration = Duration::from_millis(200);

/// Which connection may go on with a half-received message, and until when.
#[derive(Default)]
pub(crate) struct Finishing(Mutex<(ConnectionId, Timestamp)>);

impl Client {
    /// Why this client's messages must wait, if they must. Ask once a turn.
    #[inline]
    pub fn blocked(&self, now: Timestamp) -> Option<Blocked> {
        let (blocked, heavy) = (self.shard.blocked(), &self.connection.pace.heavy);
        match (blocked == Some(Blocked::Memory), heavy.load(Relaxed)) {
            (true, false) if self.sends_a_trickle(now) => return None,
            (true, false) => heavy.store(true, Relaxed),
            (false, true) => heavy.store(false, Relaxed),
            _ => {}
        }
        blocked
    }

    /// Whether more of a half-received message may be taken while [`Self::blocked`] gives `why`. Such a message cannot
    /// spill, so it must be finished; but if all were at once, they would pass the limit. So they take turns.
    #[cold]
    pub fn may_finish(&self, why: Blocked, now: Timestamp) -> bool {
        match why {
            Blocked::Memory => {}
            // Half of the room that is left is for dead letters.
            Blocked::Disk => {
                return self.shard.backing.storage.pressure().room / 2 >= self.server.limits().message_size;
            }
            _ => return true,
        }
        let (own, mut turn) = (self.connection.id(), self.server.finishing.0.lock());
        if turn.0 == own || now >= turn.1 {
            *turn = (own, now + FINISHING_PATIENCE);
        }
        turn.0 == own
    }

    #[cold]
    fn sends_a_trickle(&self, now: Timestamp) -> bool {
        let (connection, limit) = (&self.connection, self.server.limits().memory);
        let received = connection.details().counters.socket.bytes_in;
        let mut since = connection.pace.since.lock();
        let (began, before) = since.unwrap_or((connection.opened, 0));
        let periods = (now - began).as_secs() / PERIOD.as_secs();
        if periods > 0 {
            *since = Some((now, received));
        }
        received - before <= (limit / TRICKLE_DIVISOR).saturating_mul(periods + 1)
            && self.server.budget.used() < limit / 100 * EVERYONE_FROM
    }
}
