//! What links between brokers need to know of the definitions. The daemon runs the links.

use std::sync::Arc;

use super::{Draft, Topology, Vhost};
use crate::policy::Policy;
use crate::queue::Queue;

const SITE: &str = "site";

impl Topology {
    /// A random name that a broker keeps across restarts, and that the members of a cluster share.
    pub fn site(&self) -> Option<&str> {
        self.parameter(SITE)?.as_str()
    }
}

impl Draft<'_> {
    /// Unless it has a name already.
    pub fn name_site(&mut self, name: String) {
        if self.topology().site().is_none() {
            self.set_parameter(SITE, Some(name.into()));
        }
    }
}

impl Vhost {
    /// As of this snapshot, which the queue itself may not have caught up with.
    pub fn policy_of(&self, queue: &Queue) -> Option<Arc<Policy>> {
        self.policy_for(queue.spec().policy_target(), queue.name())
    }
}
