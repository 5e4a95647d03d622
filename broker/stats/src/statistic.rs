//! What is known of a statistic.

/// A struct that [`statistics!`](crate::statistics) has declared.
pub trait Statistics: Sized + 'static {
    /// Those of its parts too.
    fn statistics() -> &'static [Statistic<Self>];

    /// Adds each statistic of `other` to its own.
    fn add(&mut self, other: &Self);
}

/// One number of a `T`.
pub struct Statistic<T> {
    /// That of its field, also in JSON.
    pub name: &'static str,
    pub meaning: &'static str,
    pub kind: Kind,
    pub unit: Unit,
    pub names: Names,
    /// For its sum over the whole broker.
    pub total_names: Names,
    pub read: Box<dyn Fn(&T) -> u64 + Send + Sync>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It only rises, until the broker starts again.
    Counter,
    Gauge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Messages,
    Bytes,
    Seconds,
    /// Of anything else.
    Count,
    /// 0 or 1.
    Flag,
}

/// It is shown wherever it has a name. A name that has been released never changes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Names {
    /// In Prometheus. One that starts with `rabbitmq_` means what it does in RabbitMQ, so that dashboards carry over.
    pub metric: Option<&'static str>,
    /// A second name that RabbitMQ has for it there.
    pub second_metric: Option<&'static str>,
    /// In the management API, which also gives its rate.
    pub api: Option<&'static [&'static str]>,
    /// In the history that the console draws.
    pub chart: Option<&'static str>,
    /// Its column in `PILLARBOX-MIB`.
    pub snmp: Option<u32>,
}

impl<T> Statistic<T> {
    pub fn of(&self, holder: &T) -> u64 {
        (self.read)(holder)
    }

    /// As a statistic of a struct that has a `T` as a part.
    pub fn within<W: 'static>(&'static self, part: fn(&W) -> &T, names: Names) -> Statistic<W> {
        let Self { name, meaning, kind, unit, total_names, .. } = *self;
        Statistic { name, meaning, kind, unit, names, total_names, read: Box::new(move |whole| self.of(part(whole))) }
    }
}
