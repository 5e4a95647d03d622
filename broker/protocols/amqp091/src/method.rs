//! The numbers of the methods. Each handler reads its own fields.

/// The class in the high half, and the method in the low one, as on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MethodId(pub u32);

macro_rules! methods {
    ($($class:literal { $($name:ident = $method:literal),* $(,)? })*) => {
        impl MethodId {
            $($(pub const $name: Self = Self($class << 16 | $method);)*)*

            fn constant_name(self) -> Option<&'static str> {
                match self {
                    $($(Self::$name => Some(stringify!($name)),)*)*
                    _ => None,
                }
            }
        }
    };
}

methods! {
    10 {
        CONNECTION_START = 10, CONNECTION_START_OK = 11, CONNECTION_SECURE = 20, CONNECTION_SECURE_OK = 21,
        CONNECTION_TUNE = 30, CONNECTION_TUNE_OK = 31, CONNECTION_OPEN = 40, CONNECTION_OPEN_OK = 41,
        CONNECTION_CLOSE = 50, CONNECTION_CLOSE_OK = 51, CONNECTION_BLOCKED = 60, CONNECTION_UNBLOCKED = 61,
        CONNECTION_UPDATE_SECRET = 70, CONNECTION_UPDATE_SECRET_OK = 71,
    }
    20 {
        CHANNEL_OPEN = 10, CHANNEL_OPEN_OK = 11, CHANNEL_FLOW = 20, CHANNEL_FLOW_OK = 21,
        CHANNEL_CLOSE = 40, CHANNEL_CLOSE_OK = 41,
    }
    30 { ACCESS_REQUEST = 10, ACCESS_REQUEST_OK = 11 }
    40 {
        EXCHANGE_DECLARE = 10, EXCHANGE_DECLARE_OK = 11, EXCHANGE_DELETE = 20, EXCHANGE_DELETE_OK = 21,
        EXCHANGE_BIND = 30, EXCHANGE_BIND_OK = 31, EXCHANGE_UNBIND = 40, EXCHANGE_UNBIND_OK = 51,
    }
    50 {
        QUEUE_DECLARE = 10, QUEUE_DECLARE_OK = 11, QUEUE_BIND = 20, QUEUE_BIND_OK = 21, QUEUE_PURGE = 30,
        QUEUE_PURGE_OK = 31, QUEUE_DELETE = 40, QUEUE_DELETE_OK = 41, QUEUE_UNBIND = 50, QUEUE_UNBIND_OK = 51,
    }
    60 {
        BASIC_QOS = 10, BASIC_QOS_OK = 11, BASIC_CONSUME = 20, BASIC_CONSUME_OK = 21, BASIC_CANCEL = 30,
        BASIC_CANCEL_OK = 31, BASIC_PUBLISH = 40, BASIC_RETURN = 50, BASIC_DELIVER = 60, BASIC_GET = 70,
        BASIC_GET_OK = 71, BASIC_GET_EMPTY = 72, BASIC_ACK = 80, BASIC_REJECT = 90, BASIC_RECOVER_ASYNC = 100,
        BASIC_RECOVER = 110, BASIC_RECOVER_OK = 111, BASIC_NACK = 120,
    }
    85 { CONFIRM_SELECT = 10, CONFIRM_SELECT_OK = 11 }
    90 { TX_SELECT = 10, TX_SELECT_OK = 11, TX_COMMIT = 20, TX_COMMIT_OK = 21, TX_ROLLBACK = 30, TX_ROLLBACK_OK = 31 }
}

impl MethodId {
    pub fn is_known(self) -> bool {
        self.constant_name().is_some()
    }
}

impl std::fmt::Display for MethodId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.constant_name() {
            Some(name) => write!(f, "'{}'", name.to_lowercase().replacen('_', ".", 1).replace('_', "-")),
            None => write!(f, "method {} of class {}", self.0 & 0xffff, self.0 >> 16),
        }
    }
}
