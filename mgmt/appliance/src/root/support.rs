//! What someone helping with a fault needs to see: no key, password or message.

use std::process::{Command, Stdio};

use anyhow::Result;

use super::{Report, changes};
use crate::protocol::Reply;

const COMMANDS: &[(&str, &[&str])] = &[
    ("system-status.txt", &["pillarctl", "system", "status"]),
    ("broker-status.json", &["pillarctl", "--json", "status"]),
    ("doctor.txt", &["pillarctl", "doctor"]),
    ("journal.txt", &["journalctl", "--lines=20000", "--output=short-iso-precise"]),
    ("units.txt", &["systemctl", "list-units", "--all"]),
    ("addresses.txt", &["ip", "-details", "-statistics", "address"]),
    ("routes.txt", &["ip", "route", "show", "table", "all"]),
    ("firewall.txt", &["nft", "list", "ruleset"]),
    ("sockets.txt", &["ss", "--summary", "--listening", "--tcp", "--udp", "--numeric"]),
    ("processes.txt", &["ps", "-eo", "user:16,pid,pcpu,rss,etime,comm"]),
    ("memory.txt", &["cat", "/proc/meminfo"]),
    ("disks.txt", &["lsblk", "--output=NAME,SIZE,PARTLABEL,SCHED,FSAVAIL,MOUNTPOINTS,MODEL"]),
];

pub(super) fn collect(report: &Report) -> Result<()> {
    let mut settings = changes::active()?;
    settings.definitions = settings.definitions.map(|_| "(left out, since it may hold passwords)".into());
    report.send(&Reply::File { name: "settings.toml".into(), text: settings.to_text()? });

    for (name, command) in COMMANDS {
        // A command that fails is part of the picture.
        let text = match Command::new("timeout").arg("60").args(*command).stdin(Stdio::null()).output() {
            Ok(output) => String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
            Err(error) => error.to_string(),
        };
        report.send(&Reply::File { name: (*name).into(), text });
    }
    Ok(())
}
