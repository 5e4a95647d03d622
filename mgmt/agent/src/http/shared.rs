//! What every handler is given.

use std::path::Path;
use std::sync::Arc;

use tokio::sync::Semaphore;

use super::figures::Figures;
use super::login::Logins;
use super::request_limits::RequestLimits;
use super::sessions::Sessions;
use crate::broker::Broker;

#[derive(Clone)]
pub struct Shared {
    pub broker: Arc<Broker>,
    pub figures: Arc<Figures>,
    pub logins: Arc<Logins>,
    pub sessions: Arc<Sessions>,
    pub request_limits: Arc<RequestLimits>,
    pub appliance_socket: Arc<Path>,
    pub reports: Arc<Semaphore>,
    /// The agent's own protocol and port.
    pub listener: (&'static str, u16),
}
