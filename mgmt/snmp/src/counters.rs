use std::sync::atomic::{AtomicU32, Ordering};

use crate::{Oid, Value};

/// The engine's statistics, from SNMPv2-MIB, SNMP-MPD-MIB, SNMP-TARGET-MIB and SNMP-USER-BASED-SM-MIB.
#[derive(Debug, Default)]
pub struct Counters([AtomicU32; OBJECTS.len()]);

impl Counters {
    pub fn get(&self, counter: Counter) -> Value {
        Value::Counter32(self.0[counter as usize].load(Ordering::Relaxed))
    }

    pub(crate) fn add(&self, counter: Counter) {
        self.0[counter as usize].fetch_add(1, Ordering::Relaxed);
    }
}

macro_rules! counters {
    ($($name:ident = $($arc:literal),+;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Counter { $($name),+ }

        const OBJECTS: &[(Counter, &[u32])] = &[$((Counter::$name, &[1, 3, 6, 1, $($arc),+])),+];
    };
}

counters! {
    InPackets = 2, 1, 11, 1;
    OutPackets = 2, 1, 11, 2;
    BadVersions = 2, 1, 11, 3;
    BadCommunityNames = 2, 1, 11, 4;
    BadCommunityUses = 2, 1, 11, 5;
    ParseErrors = 2, 1, 11, 6;
    GetRequests = 2, 1, 11, 15;
    GetNexts = 2, 1, 11, 16;
    SetRequests = 2, 1, 11, 17;
    OutResponses = 2, 1, 11, 28;
    OutTraps = 2, 1, 11, 29;
    SilentDrops = 2, 1, 11, 31;
    ProxyDrops = 2, 1, 11, 32;
    UnknownSecurityModels = 6, 3, 11, 2, 1, 1;
    InvalidMessages = 6, 3, 11, 2, 1, 2;
    UnknownPduHandlers = 6, 3, 11, 2, 1, 3;
    UnknownContexts = 6, 3, 12, 1, 5;
    UnsupportedSecurityLevels = 6, 3, 15, 1, 1, 1;
    NotInTimeWindows = 6, 3, 15, 1, 1, 2;
    UnknownUserNames = 6, 3, 15, 1, 1, 3;
    UnknownEngineIds = 6, 3, 15, 1, 1, 4;
    WrongDigests = 6, 3, 15, 1, 1, 5;
    DecryptionErrors = 6, 3, 15, 1, 1, 6;
}

impl Counter {
    pub fn all() -> impl Iterator<Item = Self> {
        OBJECTS.iter().map(|(counter, _)| *counter)
    }

    /// The object's identifier, without the `.0` of its instance.
    pub fn object(self) -> &'static [u32] {
        OBJECTS[self as usize].1
    }

    pub fn instance(self) -> Oid {
        [self.object(), &[0]].concat()
    }
}
