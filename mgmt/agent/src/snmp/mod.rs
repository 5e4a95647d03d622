//! The sockets, settings and identity around [`pillarbox_snmp::Engine`].

mod notifier;
mod settings;
mod socket;

use std::sync::Arc;

use pillarbox_snmp::Engine;
use serde::{Deserialize, Serialize};
pub use settings::Settings;
pub use socket::Socket;
use tracing::{debug, info, warn};

use crate::mib::{self, Agent};
use crate::state::StateDir;
use crate::worker::Heartbeat;

/// Answers requests, for ever.
pub fn respond(socket: &Socket, agent: &Arc<Agent>, heartbeat: &Heartbeat) {
    let tree = mib::build(agent);
    let mut buffer = vec![0; usize::from(u16::MAX)];
    loop {
        heartbeat.beat();
        let Some((length, route)) = socket.receive(&mut buffer) else { continue };
        let reply = agent.engine.answer(&buffer[..length], &agent.active_settings().access, agent.uptime(), &tree);
        if let Some(Err(error)) = reply.map(|reply| socket.reply(&reply, &route)) {
            // Anyone can cause this with a forged address, so it must not fill the log.
            debug!("cannot send an SNMP reply: {error}");
        }
    }
}

#[derive(Serialize, Deserialize)]
struct EngineRecord {
    /// The random part of the engine ID, in hexadecimal.
    id: String,
    boots: u32,
}

/// Counts this boot on disk before anything is signed with it, so that no message of an earlier run can be replayed.
pub fn start_engine(state: &StateDir) -> Engine {
    const FILE: &str = "engine.json";
    // RFC 3411: an enterprise number with the top bit set, and format 5, which is any octets.
    const PREFIX: [u8; 5] = [0x80, 0x00, 0x1f, 0x88, 5];

    let known = state.load(FILE).and_then(|record: EngineRecord| {
        let boots = record.boots.checked_add(1).filter(|boots| *boots < i32::MAX as u32)?;
        Some((u64::from_str_radix(&record.id, 16).ok()?, boots))
    });
    let (mut id, mut boots) = known.unwrap_or_else(|| (rand::random(), 1));
    if let Err(error) = state.save(FILE, &EngineRecord { id: format!("{id:016x}"), boots }) {
        warn!("{error:#}; using a temporary SNMP engine ID, which managers must discover again");
        (id, boots) = (rand::random(), 1);
    }
    let id = [&PREFIX[..], &id.to_be_bytes()].concat();
    info!(
        "the SNMP engine ID is 0x{}, at boot {boots}",
        id.iter().map(|byte| format!("{byte:02x}")).collect::<String>()
    );
    Engine::new(id, boots, rand::random())
}
