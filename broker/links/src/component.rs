//! The kinds of a vhost's parameters.

use pillarbox_control::api::{FEDERATION_UPSTREAM, FEDERATION_UPSTREAM_SET, PUSH, SHOVEL};
use serde_json::Value as Json;

use crate::link::settings::{self, Shovel, Upstream};
use crate::push;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Component {
    Push,
    Shovel,
    Upstream,
    UpstreamSet,
}

impl Component {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            PUSH => Some(Self::Push),
            SHOVEL => Some(Self::Shovel),
            FEDERATION_UPSTREAM => Some(Self::Upstream),
            FEDERATION_UPSTREAM_SET => Some(Self::UpstreamSet),
            _ => None,
        }
    }

    /// RabbitMQ refuses a file with a component that it does not know, so the others are exported in a section apart.
    pub fn is_known_to_rabbitmq(self) -> bool {
        self != Self::Push
    }

    /// Checks a value before it is stored, and writes into it what it leaves to its vhost. No error quotes a secret.
    pub fn prepare(self, value: &mut Json, vhost: &str) -> Result<(), String> {
        match self {
            Self::Push => push::read(value).map(drop),
            Self::Shovel => Shovel::read(value).map(drop),
            Self::Upstream => Upstream::read(value).map(|_| settings::name_upstream_vhosts(value, vhost)),
            Self::UpstreamSet => settings::check_set(value).map(|()| settings::name_upstream_vhosts(value, vhost)),
        }
    }

    pub fn without_secrets(self, value: &Json) -> Json {
        if self == Self::Push { push::without_secrets(value) } else { settings::without_secrets(value) }
    }
}
