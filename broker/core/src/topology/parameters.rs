//! Parameters that belong to a vhost, such as push subscriptions. The broker only keeps them: the daemon acts on them.

use pillarbox_message::{Error, Name, refusal};
use serde_json::Value as Json;

use super::draft::check_name;
use super::{Draft, Topology};

const MAX_PARAMETERS: usize = 10_000;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ParameterKey {
    /// The kind of thing that it sets up. It holds no slash.
    pub component: Name,
    pub vhost: Name,
    pub name: Name,
}

impl ParameterKey {
    /// Part of the stored format. The length keeps a slash in the vhost's name from being ambiguous.
    fn stored(&self) -> String {
        format!("{}/{}/{}/{}", self.component, self.vhost.len(), self.vhost, self.name)
    }

    fn from_stored(stored: &str) -> Option<Self> {
        let (component, rest) = stored.split_once('/')?;
        let (vhost, name) = super::definition::split_vhost(rest)?;
        Some(Self { component: component.into(), vhost: vhost.into(), name: name.into() })
    }
}

impl Topology {
    pub fn vhost_parameter(&self, key: &ParameterKey) -> Option<&Json> {
        self.parameter(&key.stored())
    }

    pub fn vhost_parameters(&self) -> impl Iterator<Item = (ParameterKey, &Json)> {
        self.parameters.iter().filter_map(|(name, value)| Some((ParameterKey::from_stored(name)?, &**value)))
    }
}

impl Draft<'_> {
    /// Adds or replaces one.
    pub fn put_vhost_parameter(&mut self, key: &ParameterKey, value: Json) -> Result<(), Error> {
        check_name(&format!("{} parameter", key.component), &key.name)?;
        self.topology().vhost(&key.vhost)?;
        match self.topology().parameter(&key.stored()) {
            Some(old) if *old == value => return Ok(()),
            Some(_) => {}
            None if self.topology().parameters.len() < MAX_PARAMETERS => {}
            // The broker's own, such as the records of certificates, do not count.
            None => self.check_room("parameters", self.topology().vhost_parameters().count(), MAX_PARAMETERS)?,
        }
        self.set_parameter(&key.stored(), Some(value));
        Ok(())
    }

    pub fn delete_vhost_parameter(&mut self, key: &ParameterKey) -> Result<(), Error> {
        let ParameterKey { component, vhost, name } = key;
        let missing = || refusal!(NotFound, "no {component} parameter '{name}' in vhost '{vhost}'");
        self.topology().parameter(&key.stored()).ok_or_else(missing)?;
        self.set_parameter(&key.stored(), None);
        Ok(())
    }

    pub(super) fn delete_parameters_of(&mut self, vhost: &str) {
        let keys = self.topology().vhost_parameters().map(|(key, _)| key).filter(|key| &*key.vhost == vhost);
        keys.collect::<Vec<_>>().iter().for_each(|key| self.set_parameter(&key.stored(), None));
    }
}
