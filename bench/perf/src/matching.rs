//! The workloads that route by headers: many bindings, of which each message matches one.

#[derive(clap::Args, Clone, Copy)]
pub struct Matching {
    /// Route by a headers exchange, with this many bindings like symbol=X17, kind=trade for each queue
    #[arg(long, value_name = "N", conflicts_with_all = ["patterns", "selectors"])]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=10_000_000))]
    pub headers: Option<u32>,
    /// Route by selectors, with this many like `symbol = 'X17' AND price > 10` bound to each queue
    #[arg(long, value_name = "N", conflicts_with = "patterns")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=10_000_000))]
    pub selectors: Option<u32>,
}

impl Matching {
    /// `None` unless one of these workloads was asked for.
    pub fn exchange_type(self) -> Option<&'static str> {
        self.headers.map(|_| "headers").or(self.selectors.map(|_| "fanout"))
    }

    /// One for each binding. They stand in for both the bindings' patterns and the routing keys.
    pub fn symbols(self) -> Option<Vec<String>> {
        Some((0..self.headers.or(self.selectors)?).map(|number| format!("X{number}")).collect())
    }
}
