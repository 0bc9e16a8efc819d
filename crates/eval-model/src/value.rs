//! One observed or blessed value.

use std::cmp::Ordering;
use std::fmt;

use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A number or a text. Integers never pass through a float, so 64-bit checksums stay exact.
///
/// A float may be NaN or infinite. It is then stored as `null`, and read back as NaN.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A whole number. One that does not fit 64 bits is stored as text.
    Int(i128),
    /// Any other number.
    Float(f64),
    /// A digest or a label.
    Text(String),
}

impl Value {
    /// The nearest float, if this is a finite number.
    #[inline]
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Int(int) => Some(int as f64),
            Self::Float(float) if float.is_finite() => Some(float),
            Self::Float(_) | Self::Text(_) => None,
        }
    }

    /// Whether this is NaN or an infinity.
    #[doc(hidden)]
    #[inline]
    pub fn is_non_finite(&self) -> bool {
        matches!(self, Self::Float(float) if !float.is_finite())
    }

    /// Whether this is a float so large that neighbouring integers round to it.
    #[doc(hidden)]
    pub fn is_rounded(&self) -> bool {
        matches!(self, Self::Float(float) if float.is_finite() && float.abs() >= 2f64.powi(53))
    }

    /// Exact equality: 1 matches 1.0, and a text never matches a number.
    #[inline]
    pub fn matches(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Text(ours), Self::Text(theirs)) => ours == theirs,
            _ => self.order(other) == Some(Ordering::Equal),
        }
    }

    /// The exact order of two finite numbers.
    #[doc(hidden)]
    #[inline]
    pub fn order(&self, other: &Self) -> Option<Ordering> {
        let rough = self.as_f64()?.partial_cmp(&other.as_f64()?)?;
        // An integer that rounds to the float may still differ from it.
        Some(rough.then(match (self, other) {
            (Self::Int(ours), Self::Int(theirs)) => ours.cmp(theirs),
            (Self::Int(ours), Self::Float(theirs)) => ours.cmp(&(*theirs as i128)),
            (Self::Float(ours), Self::Int(theirs)) => (*ours as i128).cmp(theirs),
            _ => Ordering::Equal,
        }))
    }
}

/// Every digit, spelt as Python spells it, so that reasons read as aorta's do.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(int) => write!(f, "{int}"),
            Self::Text(text) => f.write_str(text),
            Self::Float(float) => {
                let text = format!("{float:?}");
                match text.split_once('e').map(|(digits, power)| (digits, power.parse::<i32>())) {
                    Some((digits, Ok(power))) => write!(f, "{digits}e{power:+03}"),
                    _ => f.write_str(&text),
                }
            }
        }
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}
value_from!(i32 => Int, i64 => Int, u32 => Int, u64 => Int, f64 => Float, &str => Text, String => Text);

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Int(int) => match (u64::try_from(*int), i64::try_from(*int)) {
                (Ok(int), _) => serializer.serialize_u64(int),
                (_, Ok(int)) => serializer.serialize_i64(int),
                _ => serializer.collect_str(int),
            },
            Self::Float(float) if float.is_finite() => serializer.serialize_f64(*float),
            Self::Float(_) => serializer.serialize_none(),
            Self::Text(text) => serializer.serialize_str(text),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor)
    }
}

struct ValueVisitor;

impl Visitor<'_> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number or a text")
    }
    fn visit_i64<E: de::Error>(self, int: i64) -> Result<Value, E> {
        Ok(int.into())
    }
    fn visit_u64<E: de::Error>(self, int: u64) -> Result<Value, E> {
        Ok(int.into())
    }
    fn visit_i128<E: de::Error>(self, int: i128) -> Result<Value, E> {
        Ok(int.to_string().into())
    }
    fn visit_u128<E: de::Error>(self, int: u128) -> Result<Value, E> {
        Ok(int.to_string().into())
    }
    fn visit_f64<E: de::Error>(self, float: f64) -> Result<Value, E> {
        Ok(float.into())
    }
    fn visit_str<E: de::Error>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }
    fn visit_unit<E: de::Error>(self) -> Result<Value, E> {
        Ok(f64::NAN.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_are_compared_exactly_with_floats() {
        let float = Value::from(2f64.powi(63));
        assert!(Value::from(1u64 << 63).matches(&float));
        assert!(!Value::from((1u64 << 63) + 1).matches(&float));
        assert!(!Value::from("42.0").matches(&42.0.into()));
        assert!(!Value::from(f64::NAN).matches(&f64::NAN.into()));
    }

    #[test]
    fn floats_print_as_in_python() {
        let printed =
            [7.0, 1e16, 1e-5, 9007199254740992.0].map(|float| Value::from(float).to_string());
        assert_eq!(printed, ["7.0", "1e+16", "1e-05", "9007199254740992.0"]);
    }
}
