//! What an administrator may see and do, beyond changing definitions.

mod messages;
mod status;

pub use self::messages::{MovedBatch, Obstacle, Peeked};
pub use self::status::{Alarms, Totals};
use crate::queue::Settings;
use crate::{Broker, Error, Policy, QueueSpec};

impl Broker {
    /// Whether any broker would take these arguments, so that a file can be checked without one.
    pub fn check_queue(vhost: &str, spec: &QueueSpec) -> Result<(), Error> {
        Settings::check_arguments(spec, vhost)
    }

    /// The same for a policy's definition.
    pub fn check_policy(policy: &Policy) -> Result<(), Error> {
        policy.check()
    }
}
