//! Values and properties as a codec shows them to selectors and header rules.

use pillarbox_collections::same;

use crate::Value;

/// A value as matching sees it: borrowed, and of no particular width.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar<'a> {
    Null,
    Bool(bool),
    Integer(i64),
    Float(f64),
    /// Text or binary.
    Bytes(&'a [u8]),
    /// An array or a table.
    Compound,
}

/// What a selector can ask of a message besides its headers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Property {
    ContentType,
    ContentEncoding,
    Priority,
    CorrelationId,
    ReplyTo,
    MessageId,
    /// In milliseconds.
    Timestamp,
    Kind,
    UserId,
    AppId,
    /// The view knows this and the rest without a codec.
    DeliveryMode,
    Expiration,
    Exchange,
    RoutingKey,
}

impl Scalar<'_> {
    pub fn unsigned(number: u64) -> Self {
        i64::try_from(number).map_or(Self::Float(number as f64), Self::Integer)
    }

    pub fn decimal(scale: u8, digits: u32) -> Self {
        Self::Float(f64::from(digits) / 10f64.powi(scale.into()))
    }

    pub fn millis_of(seconds: u64) -> Self {
        Self::unsigned(seconds.saturating_mul(1000))
    }

    /// Numbers are equal by value. Nothing equals a null or a compound.
    #[inline]
    pub fn equals(self, other: Scalar<'_>) -> bool {
        match (self, other) {
            (Self::Bytes(a), Scalar::Bytes(b)) => same(a, b),
            (Self::Bool(a), Scalar::Bool(b)) => a == b,
            (Self::Integer(a), Scalar::Integer(b)) => a == b,
            _ => self.as_float().is_some_and(|number| other.as_float() == Some(number)),
        }
    }

    #[inline]
    pub fn as_float(self) -> Option<f64> {
        match self {
            Self::Integer(number) => Some(number as f64),
            Self::Float(number) => Some(number),
            _ => None,
        }
    }
}

impl<'a> From<&'a Value> for Scalar<'a> {
    fn from(value: &'a Value) -> Self {
        match value {
            Value::Bool(flag) => Self::Bool(*flag),
            Value::F32Bits(bits) => Self::Float(f32::from_bits(*bits).into()),
            Value::F64Bits(bits) => Self::Float(f64::from_bits(*bits)),
            Value::Decimal { scale, digits } => Self::decimal(*scale, *digits),
            Value::Text(text) => Self::Bytes(text),
            Value::Binary(bytes) => Self::Bytes(bytes),
            Value::Timestamp(seconds) => Self::unsigned(*seconds),
            Value::Array(_) | Value::Table(_) => Self::Compound,
            other => other.as_integer().map_or(Self::Null, Self::Integer),
        }
    }
}
