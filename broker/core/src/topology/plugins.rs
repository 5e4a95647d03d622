//! Adding and removing the plug-ins that define exchange types. They serve every vhost.

use std::sync::Arc;

use pillarbox_message::{Error, Name, refusal};

use super::definition::{self, Definition};
use super::{Draft, Topology};
use crate::exchange::{Exchange, Plugin};

const MAX_PLUGINS: usize = 64;

impl Topology {
    pub fn plugins(&self) -> impl Iterator<Item = &Arc<Plugin>> {
        self.plugins.values()
    }

    /// The exchanges that route as this type, each with its vhost's name.
    pub fn exchanges_routing_as(&self, kind: &str) -> impl Iterator<Item = (&Name, &Arc<Exchange>)> {
        let all = self.vhosts().flat_map(|vhost| vhost.exchanges().map(|exchange| (vhost.name(), exchange)));
        all.filter(move |(_, exchange)| exchange.spec().routing_type() == kind)
    }
}

impl Draft<'_> {
    /// Adds a plug-in, or replaces one. Its exchanges keep their bindings, and use the new module at once.
    pub fn put_plugin(&mut self, plugin: Arc<Plugin>) -> Result<(), Error> {
        let name = plugin.name().clone();
        match self.topology().plugins.get(&name) {
            Some(old) if old.source() == plugin.source() => {
                self.saw_durable = true;
                return Ok(());
            }
            Some(_) => {}
            None => self.check_room("plug-ins", self.topology().plugins.len(), MAX_PLUGINS)?,
        }
        self.store(&Definition::Plugin { name: name.clone(), module: plugin.to_base64() });
        self.topology_mut().plugins.insert(name.clone(), plugin);
        let topology = self.topology().clone();
        for (vhost, exchange) in topology.exchanges_routing_as(&name) {
            let rebuilt = Arc::new(exchange.with_new_matcher(&topology.plugins)?);
            self.vhost_mut(vhost)?.exchanges.insert(exchange.name().clone(), rebuilt);
        }
        Ok(())
    }

    pub fn delete_plugin(&mut self, name: &str) -> Result<(), Error> {
        self.topology_mut().plugins.remove(name).ok_or_else(|| refusal!(NotFound, "no plug-in '{name}'"))?;
        if let Some((vhost, exchange)) = self.topology().exchanges_routing_as(name).next() {
            let exchange = exchange.name();
            return Err(refusal!(Locked, "plug-in '{name}' is in use by exchange '{exchange}' in vhost '{vhost}'"));
        }
        self.forget(definition::key("plugin", name));
        Ok(())
    }
}
