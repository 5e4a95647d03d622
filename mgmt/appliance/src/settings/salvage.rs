//! What can still be used of a file with a mistake in it, so that the box stays within reach.

use super::{Settings, Ssh, SshKey};

/// Keeps each top-level key that is right by itself, and each whole SSH key.
pub fn salvage(text: &str) -> Settings {
    let mut kept = toml::Table::new();
    let mut settings = Settings::default();
    for (key, value) in text.parse::<toml::Table>().unwrap_or_default() {
        let mut more = kept.clone();
        more.insert(key, value);
        if let Some(valid) = more.clone().try_into::<Settings>().ok().filter(|tried| tried.validate().is_ok()) {
            (kept, settings) = (more, valid);
        }
    }
    if settings.ssh == Ssh::default() {
        settings.ssh = scan_for_keys(text);
    }
    settings
}

/// Goes by lines, since the TOML may be broken. A key counts only under the name of its own login.
fn scan_for_keys(text: &str) -> Ssh {
    let mut ssh = Ssh::default();
    let mut heading = String::new();
    for line in text.lines() {
        let line = line.split('#').next().unwrap_or_default().trim().trim_start_matches("ssh.");
        let first_word = line.split(|character: char| !character.is_alphanumeric()).next().unwrap_or_default();
        if !matches!(first_word, "" | "ssh" | "ecdsa" | "sk") {
            heading = first_word.to_lowercase();
        }
        if heading == "admin" && line.contains("monitor_key") {
            heading.clear();
        }
        let keys = match heading.as_str() {
            "admin" => &mut ssh.admin_keys,
            "monitor" => &mut ssh.monitor_keys,
            _ => continue,
        };
        let value =
            line.split_once('=').filter(|(name, _)| name.trim().ends_with("keys")).map_or(line, |(_, value)| value);
        let pieces = value.split(['"', '\'', '“', '”', '[', ']', ',']);
        keys.extend(pieces.filter_map(|piece| SshKey::try_from(piece.to_owned()).ok()));
    }
    ssh
}
