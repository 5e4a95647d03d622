//! Whether this broker is still on the clients' network.
//!
//! A card that has lost its carrier says so. A fault beyond the card shows only as silence, and so does an idle
//! network. So an active that hears nothing knocks at a standby's closed port. If even that brings no answer, and the
//! standby's card goes on hearing others, it is the active that is cut off.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::net::{IpAddr, SocketAddr, TcpStream};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use anyhow::Result;
use pillarbox_cluster::{Attachment, MemberView};
use tracing::{debug, info, warn};

use crate::cluster::Cluster;
use crate::interfaces::Interfaces;

const PERIOD: Duration = Duration::from_millis(200);
/// The active knocks once it has heard nothing for this long, and gives each knock as long as a period.
const QUIET: Duration = Duration::from_secs(1);
/// So many knocks in a row must go unanswered.
const KNOCKS: u32 = 5;
/// The packets that those knocks and the search for a neighbour may bring the standby. An announcement of the floating
/// address adds one for each trial period.
const OWN_PACKETS: u64 = KNOCKS as u64 + 7;
/// How often it tries a standby that has never answered, as a firewall may be in the way.
const TRIAL_PERIOD: Duration = Duration::from_secs(10);

/// Watches until the member is gone.
pub(crate) fn watch(cluster: &Arc<Cluster>) -> std::io::Result<()> {
    let cluster: Weak<Cluster> = Arc::downgrade(cluster);
    let work = move || {
        let mut watcher = Watcher::new();
        while let Some(looked) = cluster.upgrade().map(|cluster| watcher.look(&cluster)) {
            looked.err().inspect(|error| debug!("cannot look at the clients' network: {error:#}"));
            std::thread::sleep(PERIOD);
        }
    };
    std::thread::Builder::new().name("attachment".into()).spawn(work).map(drop)
}

struct Watcher {
    /// It is remembered, as a card that is switched off may lose its addresses.
    interface: Option<String>,
    attachment: Attachment,
    last_heard: Instant,
    /// It was found to be cut off, and has reached no other broker since.
    is_deaf: bool,
    /// By their address on the clients' network.
    standbys: BTreeMap<IpAddr, Knocks>,
}

#[derive(Default)]
struct Knocks {
    has_ever_answered: bool,
    last: Option<Instant>,
    /// How many have gone unanswered, and what the standby had received before the first.
    unanswered: Option<(u32, u64)>,
}

impl Watcher {
    fn new() -> Self {
        let (interface, attachment, is_deaf, standbys) = Default::default();
        Self { interface, attachment, last_heard: Instant::now(), is_deaf, standbys }
    }

    fn look(&mut self, cluster: &Cluster) -> Result<()> {
        let Some(entrance) = cluster.member.entrance() else { return Ok(()) };
        let interfaces = Interfaces::read()?;
        let found = interfaces.on_network_of(entrance.ip());
        self.interface = found.map(|(name, _)| name.to_owned()).or(self.interface.take());
        let view = cluster.member.view();
        let Some(name) = self.interface.clone() else {
            // Brokers share the floating address's network. Without one, each may have a network of its own.
            let is_on_it = |it: &MemberView| it.attachment.address.is_some_and(|own| own != entrance.ip());
            let is_cut_off = view.settings.floating_address.is_some() && view.report.members.iter().any(is_on_it);
            cluster.member.set_attachment(Attachment { is_cut_off, ..Attachment::default() });
            return Ok(());
        };
        let packets_received =
            procfs::net::dev_status().ok().and_then(|all| Some(all.get(&name)?.recv_packets)).unwrap_or(0);
        let is_other = |it: &&MemberView| it.reachable && !it.spec.witness && it.name != cluster.member.setup().name;
        let others = || view.report.members.iter().filter(is_other);
        if packets_received != self.attachment.packets_received {
            // A stray packet, as from the switch itself, does not show that the network is back.
            let attached =
                Vec::from_iter(others().filter(|it| !it.attachment.is_cut_off).filter_map(|it| it.attachment.address));
            self.is_deaf =
                self.is_deaf && !attached.is_empty() && !attached.iter().any(|&at| answers(at, entrance.port()));
            self.last_heard = Instant::now();
            self.standbys.values_mut().for_each(|knocks| knocks.unanswered = None);
        }
        for standby in others().filter(|_| cluster.is_active()) {
            self.is_deaf |= self.knock(standby.attachment, entrance.port());
        }
        let is_cut_off = self.is_deaf || !interfaces.has_carrier(&name);
        match (self.attachment.is_cut_off, is_cut_off) {
            (false, true) => warn!("this member has lost the clients' network, on {name}"),
            (true, false) => info!("this member is on the clients' network again"),
            _ => {}
        }
        self.attachment = Attachment { address: found.map(|(_, own)| own), packets_received, is_cut_off };
        cluster.member.set_attachment(self.attachment);
        Ok(())
    }

    /// Returns whether that shows this member to be cut off.
    fn knock(&mut self, standby: Attachment, port: u16) -> bool {
        let Some(address) = standby.address else { return false };
        let knocks = self.standbys.entry(address).or_default();
        let own_packets = OWN_PACKETS + self.last_heard.elapsed().as_secs() / TRIAL_PERIOD.as_secs();
        let is_last = knocks.unanswered.is_some_and(|(count, _)| count >= KNOCKS);
        let is_due = match knocks.unanswered {
            _ if !knocks.has_ever_answered => knocks.last.is_none_or(|last| last.elapsed() >= TRIAL_PERIOD),
            Some((_, received_then)) if is_last => standby.packets_received > received_then + own_packets,
            _ => self.last_heard.elapsed() >= QUIET,
        };
        if !is_due {
            return false;
        }
        knocks.last = Some(Instant::now());
        if answers(address, port) {
            (knocks.has_ever_answered, knocks.unanswered) = (true, None);
            return false;
        }
        if knocks.has_ever_answered && !is_last {
            knocks.unanswered.get_or_insert((0, standby.packets_received)).0 += 1;
        }
        is_last
    }
}

fn answers(address: IpAddr, port: u16) -> bool {
    let answer = TcpStream::connect_timeout(&SocketAddr::new(address, port), PERIOD);
    answer.err().is_none_or(|error| error.kind() == ErrorKind::ConnectionRefused)
}
