use std::collections::HashMap;

/// The kernel's protocol counters, by names such as `IpInReceives`, `Ip6InReceives` and `TcpActiveOpens`.
///
/// The `procfs` crate refuses these files whole when one counter is missing, as UDP-Lite's are in newer kernels.
#[derive(Debug, Default)]
pub struct NetStat(HashMap<String, u64>);

impl NetStat {
    pub fn read() -> Self {
        let text = |name| std::fs::read_to_string(format!("/proc/net/{name}")).unwrap_or_default();
        Self::parse(&(text("snmp") + &text("netstat")), &text("snmp6"))
    }

    /// `tables` has a line of names and a line of values for each protocol. `pairs` has a name and a value to a line.
    pub fn parse(tables: &str, pairs: &str) -> Self {
        let mut counters = HashMap::new();
        let mut lines = tables.lines().filter_map(|line| line.split_once(':'));
        while let (Some((protocol, names)), Some((_, values))) = (lines.next(), lines.next()) {
            for (name, value) in names.split_whitespace().zip(values.split_whitespace()) {
                counters.extend(value.parse().ok().map(|value| (format!("{protocol}{name}"), value)));
            }
        }
        for (name, value) in pairs.lines().filter_map(|line| line.split_once(char::is_whitespace)) {
            counters.extend(value.trim().parse().ok().map(|value| (name.to_owned(), value)));
        }
        Self(counters)
    }

    pub fn get(&self, name: &str) -> Option<u64> {
        self.0.get(name).copied()
    }
}
