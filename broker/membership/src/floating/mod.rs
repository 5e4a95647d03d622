//! `pillarbox hold-address`: keeps the floating address on this machine for as long as the broker says that it serves.
//!
//! It is a process of its own, so that the broker needs no capability, and so that it can act when the broker cannot.

mod announce;
mod netlink;

use std::net::{IpAddr, SocketAddr};
use std::path::Path;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use nix::sys::signal::{SigSet, Signal};
use nix::sys::socket::LinkAddr;
use pillarbox_control::api::{FloatingAddress, GetFloatingAddress};
use pillarbox_control::{CallError, Client};
use tracing::{info, warn};

use crate::interfaces::Interfaces;

const PERIOD: Duration = Duration::from_millis(20);
/// While the broker has no floating address, or is not running.
const IDLE_PERIOD: Duration = Duration::from_secs(1);
/// A broker that is silent for its failover timeout is frozen. This stands in until it has named that.
const PATIENCE: Duration = Duration::from_secs(1);
/// The address stays this long after the broker has stopped serving, or its clients would not hear of that.
const GOODBYE_TIME: Duration = Duration::from_millis(100);
const RENEWAL_PERIOD: Duration = Duration::from_millis(500);
/// The pause between announcements doubles from the first to the second.
const ANNOUNCEMENT_PAUSES: [Duration; 2] = [Duration::from_millis(150), Duration::from_secs(10)];
/// The former clients are prodded with this many of the first announcements.
const PRODS: u32 = 4;

/// Runs until SIGTERM or SIGINT. With no `interface`, it takes the one whose network holds the address.
pub fn hold(socket: &Path, interface: Option<&str>) -> Result<()> {
    let (signals, (stop, stopped)) = (SigSet::from_iter([Signal::SIGTERM, Signal::SIGINT]), mpsc::channel());
    signals.thread_block()?;
    std::thread::Builder::new().spawn(move || stop.send(signals.wait()))?;
    let (mut client, mut held, mut last_trouble, mut pause) = (None, None::<HeldAddress>, None, Duration::ZERO);
    let mut patience = PATIENCE;
    while stopped.recv_timeout(pause).is_err() {
        let answer = ask(&mut client, socket, patience, held.is_none());
        if let Ok(Some(FloatingAddress { failover_timeout_ms: Some(millis), .. })) = answer
            && patience != Duration::from_millis(millis)
        {
            (patience, client) = (Duration::from_millis(millis), None);
        }
        // The kernel takes the address away after this, should this process die or freeze as well.
        let lifetime = (patience + RENEWAL_PERIOD).as_secs().max(1) as u32 + 1;
        pause = if matches!(answer, Ok(Some(_)) | Err(CallError::TimedOut)) { PERIOD } else { IDLE_PERIOD };
        let denial =
            answer.as_ref().err().filter(|error| matches!(error, CallError::Refused(_))).map(ToString::to_string);
        let is_frozen = matches!(answer, Err(CallError::TimedOut));
        let wanted = answer.ok().flatten().filter(|floating| floating.hold);
        if held.as_ref().is_some_and(|held| wanted.as_ref().is_none_or(|wanted| wanted.address != held.address)) {
            std::thread::sleep(if is_frozen { Duration::ZERO } else { GOODBYE_TIME });
            held = None;
        }
        let kept = wanted.map_or(Ok(()), |wanted| match &mut held {
            Some(held) => held.keep(lifetime),
            None => held.insert(HeldAddress::take(wanted, interface, lifetime)?).keep(lifetime),
        });
        let trouble = kept.err().map(|error| format!("{error:#}")).or(denial);
        if trouble != last_trouble {
            trouble.iter().for_each(|trouble| warn!("{trouble}"));
            last_trouble = trouble;
        }
    }
    Ok(())
}

fn ask(
    client: &mut Option<Client>,
    socket: &Path,
    patience: Duration,
    taking: bool,
) -> Result<Option<FloatingAddress>, CallError> {
    let mut connected = client.take().map_or_else(|| Client::connect(socket, patience), Ok)?;
    let mut answer = connected.call(&GetFloatingAddress { with_former_clients: false })?;
    if taking && answer.as_ref().is_some_and(|floating| floating.hold) {
        answer = connected.call(&GetFloatingAddress { with_former_clients: true })?;
    }
    *client = Some(connected);
    Ok(answer)
}

/// Dropping it gives the address up.
struct HeldAddress {
    address: IpAddr,
    link: LinkAddr,
    former_clients: Vec<(SocketAddr, u16)>,
    next_renewal: Instant,
    next_announcement: Instant,
    announcements: u32,
}

impl HeldAddress {
    fn take(
        FloatingAddress { address, former_clients, .. }: FloatingAddress,
        interface: Option<&str>,
        lifetime: u32,
    ) -> Result<Self> {
        let (name, link) = find_interface(address, interface)?;
        netlink::add(link.ifindex(), address, lifetime).with_context(|| format!("cannot add {address} to {name}"))?;
        info!("holding {address} on {name}");
        let now = Instant::now();
        Ok(Self { address, link, former_clients, next_renewal: now, next_announcement: now, announcements: 0 })
    }

    fn keep(&mut self, lifetime: u32) -> Result<()> {
        let (now, address) = (Instant::now(), self.address);
        if now >= self.next_renewal {
            netlink::add(self.link.ifindex(), address, lifetime).with_context(|| format!("cannot keep {address}"))?;
            self.next_renewal = now + RENEWAL_PERIOD;
        }
        if now >= self.next_announcement {
            let [first, longest] = ANNOUNCEMENT_PAUSES;
            self.next_announcement = now + (first * (1 << self.announcements.min(10))).min(longest);
            self.announcements = self.announcements.saturating_add(1);
            announce::to_neighbours(&self.link, address).with_context(|| format!("cannot announce {address}"))?;
            if self.announcements <= PRODS {
                announce::prod(address, &self.former_clients).context("cannot reach the former clients")?;
            }
        }
        Ok(())
    }
}

impl Drop for HeldAddress {
    fn drop(&mut self) {
        match netlink::remove(self.link.ifindex(), self.address) {
            Ok(()) | Err(nix::Error::EADDRNOTAVAIL) => info!("gave up {}", self.address),
            Err(error) => warn!("cannot give up {}, which will lapse by itself: {error}", self.address),
        }
    }
}

fn find_interface(address: IpAddr, interface: Option<&str>) -> Result<(String, LinkAddr)> {
    let all = Interfaces::read()?;
    let found = all.on_network_of(address).map(|(name, _)| name);
    let name = interface.or(found).with_context(|| format!("no interface is on the network of {address}"))?;
    Ok((name.to_owned(), all.link(name).with_context(|| format!("there is no interface named {name}"))?))
}
