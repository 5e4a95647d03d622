//! Where a message would go, for a picture of the routing.

use crate::routing::route;
use crate::{Broker, Error, Message, Name};

impl Broker {
    /// The queues that `message` would reach. Nothing is sent or counted.
    pub fn destinations(&self, vhost: &str, message: &Message) -> Result<Vec<Name>, Error> {
        let topology = self.topology();
        let vhost = topology.vhost(vhost)?;
        let exchange = vhost.exchange(&String::from_utf8_lossy(message.exchange()))?;
        let found = route(self, vhost, exchange, message);
        Ok(found.queues.iter().filter(|queue| !queue.is_hidden()).map(|queue| queue.name().clone()).collect())
    }
}
