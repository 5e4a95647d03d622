use std::net::Ipv4Addr;

/// An object identifier. The order of vectors is the order of a walk.
pub type Oid = Vec<u32>;

pub type VarBind = (Oid, Value);

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Integer(i32),
    Octets(Vec<u8>),
    Oid(Oid),
    IpAddress(Ipv4Addr),
    Counter32(u32),
    Gauge32(u32),
    TimeTicks(u32),
    Counter64(u64),
    /// Net-SNMP's `Float`, which travels inside an `Opaque`.
    Float(f32),
    NoSuchObject,
    NoSuchInstance,
    EndOfMibView,
}

impl Value {
    /// An `Integer32` that sticks at its maximum.
    pub fn integer(number: u64) -> Self {
        Self::Integer(number.try_into().unwrap_or(i32::MAX))
    }

    /// A `Gauge32`, which sticks at its maximum.
    pub fn gauge(number: u64) -> Self {
        Self::Gauge32(number.try_into().unwrap_or(u32::MAX))
    }

    /// A `Counter32`, which wraps.
    pub fn counter32(count: u64) -> Self {
        Self::Counter32(count as u32)
    }

    /// `TimeTicks`, which wrap after 497 days.
    pub fn ticks(time: std::time::Duration) -> Self {
        Self::TimeTicks((time.as_millis() / 10) as u32)
    }

    /// A `TruthValue`.
    pub fn truth(truth: bool) -> Self {
        Self::Integer(if truth { 1 } else { 2 })
    }

    pub(crate) fn is_exception(&self) -> bool {
        matches!(self, Self::NoSuchObject | Self::NoSuchInstance | Self::EndOfMibView)
    }
}
