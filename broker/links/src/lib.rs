//! What a leading shard does by itself, as its parameters ask: shovels, federation and push subscriptions.
//!
//! `docs/operate/links.md` and `docs/protocols/http.md` describe them. Each reaches queues through a
//! [`local::LocalClient`].

mod component;
mod federation;
mod link;
pub mod local;
mod push;
mod shovel;
mod supervisor;
mod worker;

pub use self::component::Component;
pub use self::push::{PushConfig, PushHosts};
pub use self::supervisor::Links;
