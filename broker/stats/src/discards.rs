//! The reasons for which the broker forgets a message.

use crate::statistics;

/// Each reason has a variant, a field, and its columns in the MIB: for a queue, and for the whole broker.
macro_rules! discards {
    ($(#[doc = $meaning:literal] $reason:ident $field:ident $column:literal $total_column:literal,)*) => {
        /// Why a message left a queue, or never entered it, without being acknowledged.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Discard {
            $(#[doc = $meaning] $reason,)*
        }

        impl Discard {
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$reason => stringify!($field),)*
                }
            }
        }

        statistics! {
            #[derive(Eq)]
            pub struct Discards {}
            fields {
                $(#[doc = $meaning] $field: Counter Messages { snmp: $column } total { snmp: $total_column })*
            }
            derived {
                /// Messages discarded for any reason.
                discarded: Counter Messages { snmp: 17 } total { snmp: 15 } = Discards::total,
            }
        }

        impl Discards {
            pub fn of(&self, reason: Discard) -> u64 {
                match reason {
                    $(Discard::$reason => self.$field,)*
                }
            }

            #[inline]
            pub fn count(&mut self, reason: Discard, count: u64) {
                match reason {
                    $(Discard::$reason => self.$field += count,)*
                }
            }

            pub fn by_reason(&self) -> impl Iterator<Item = (&'static str, u64)> + use<> {
                [$((stringify!($field), self.$field)),*].into_iter()
            }
        }
    };
}

discards! {
    /// Its time to live ran out.
    Expired expired 18 16,
    /// Dropped from the head to keep the queue within its length.
    MaxLength max_length 19 17,
    /// Given up by a consumer.
    Rejected rejected 20 18,
    /// Given back more often than its queue allows.
    DeliveryLimit delivery_limit 21 19,
    /// Not let into a full queue.
    Refused refused 22 20,
    /// Removed on request.
    Purged purged 23 21,
    /// Gone with its queue.
    QueueDeleted queue_deleted 24 22,
    /// Dead-lettered to a queue that it had died in before.
    DeadLetterCycle dead_letter_cycle 25 23,
    /// Dead-lettered to an exchange that is missing, or that routes it nowhere.
    DeadLetterUnroutable dead_letter_unroutable 26 24,
    /// Replaced by a newer message with the same key.
    Conflated conflated 27 25,
    /// Lost on purpose, by a policy that injects faults.
    Injected injected 28 26,
    /// Damaged on disk with no good copy, and given up on request.
    Damaged damaged 29 27,
}

impl Discards {
    pub fn total(&self) -> u64 {
        self.by_reason().fold(0, |sum, (_, count)| sum.wrapping_add(count))
    }

    /// The messages that no consumer will get, and none chose to give up.
    pub fn lost(&self) -> u64 {
        self.expired + self.max_length + self.refused + self.purged + self.conflated + self.injected + self.damaged
    }
}
