//! Numbers as people read them.

use std::time::{SystemTime, UNIX_EPOCH};

/// `1,234,567`
pub fn count(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// `1 message`, `2 messages`
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// `1.50 MiB`
pub fn bytes(number: u64) -> String {
    indicatif::HumanBytes(number).to_string()
}

/// `0.5`, `1,200`
pub fn rate(per_second: f64) -> String {
    if per_second > 0.0 && per_second < 9.95 { format!("{per_second:.1}") } else { count(per_second.round() as u64) }
}

/// `42s`, `3m 5s`, `2d 4h`
pub fn span(seconds: u64) -> String {
    match seconds {
        0..60 => format!("{seconds}s"),
        60..3600 => format!("{}m {}s", seconds / 60, seconds % 60),
        3600..86_400 => format!("{}h {}m", seconds / 3600, seconds % 3600 / 60),
        _ => format!("{}d {}h", seconds / 86_400, seconds % 86_400 / 3600),
    }
}

/// Nothing if there is no age.
pub fn age(milliseconds: Option<u64>) -> String {
    milliseconds.map(|age| span(age / 1000)).unwrap_or_default()
}

/// Seconds since the Unix epoch.
pub fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs())
}

/// Reads "700ms" or "1.5s". A bare number is of seconds, as in the config.
pub fn parse_millis(text: &str) -> Result<u64, String> {
    let (number, factor) = text.strip_suffix("ms").map_or((text.trim_end_matches('s'), 1000.0), |number| (number, 1.0));
    let number = number.parse::<f64>().ok().filter(|number| *number >= 0.0);
    number.map(|number| (number * factor).round() as u64).ok_or_else(|| "give a duration such as 700ms or 2s".into())
}
