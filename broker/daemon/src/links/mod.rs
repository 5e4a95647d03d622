//! Links between brokers: shovels and federation. `docs/operate/links.md` describes them.
//!
//! A link is a [`pump`] between two [`end`]s, each of which is this broker or a connection to another.

pub(crate) mod compression;
mod end;
mod federation;
mod here;
mod pump;
mod registry;
mod remote;
mod settings;
mod shovel;
mod tap;
mod unrouted;
mod uri;

use pillarbox_control::api::{FEDERATION_UPSTREAM, FEDERATION_UPSTREAM_SET, SHOVEL};

pub use self::registry::Links;
use self::settings::{Shovel, Upstream, without_secrets};
use crate::workers::Component;

pub const SHOVELS: Component = Component {
    name: SHOVEL,
    known_to_rabbitmq: true,
    check: |value| Shovel::read(value).map(drop),
    check_here: |_, _, _| Ok(()),
    complete: |_, _| (),
    without_secrets,
    run: |job| Box::pin(shovel::run(job)),
};

pub const UPSTREAMS: Component = Component {
    name: FEDERATION_UPSTREAM,
    check: |value| Upstream::read(value).map(drop),
    complete: settings::name_upstream_vhosts,
    run: |job| Box::pin(federation::run(job)),
    ..SHOVELS
};

/// A set has no work of its own: each upstream looks for itself in the sets.
pub const UPSTREAM_SETS: Component = Component {
    name: FEDERATION_UPSTREAM_SET,
    check: settings::check_set,
    run: |_| Box::pin(async { Ok(()) }),
    ..UPSTREAMS
};
