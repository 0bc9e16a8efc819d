//! A bound: the one place where YAML, and not the key, decides between a number and a text.

use std::fmt;

use decode::yaml::{Document, Spanned};
use eval_model::{Policy, Value};
use serde::de::{Error, Visitor};
use serde::{Deserialize, Deserializer};

/// Those of YAML 1.2. Here `no` is a text.
const BOOLEANS: [&str; 6] = ["true", "True", "TRUE", "false", "False", "FALSE"];

#[derive(Debug, Deserialize)]
#[serde(transparent)]
pub(super) struct Bound(Spanned<Guess>);

impl Bound {
    /// Its value, with a fault if that cannot serve `policy`.
    pub(super) fn checked(&self, policy: Policy, document: &Document) -> Value {
        let (line, spelling) = (self.0.defined.line() as usize, document.spelling(self.0.defined));
        let fault = |message: String| document.fault(line, message);
        let value = match &self.0.value {
            Guess::Float(float) if !is_digest(*float, spelling) => Value::Float(*float),
            Guess::Exact(value) => value.clone(),
            Guess::Boolean if BOOLEANS.contains(&spelling) => {
                fault(format!("a bound must be a number or a text; put `{spelling}` in quotes"));
                return spelling.into();
            }
            Guess::Float(_) | Guess::Boolean | Guess::LongInteger => spelling.into(),
        };
        if value.is_non_finite() {
            fault(format!("the bound is {value}, which gates nothing; give a finite number"));
        } else if policy != Policy::Equal && value.as_f64().is_none() {
            let policy = policy.as_str();
            fault(format!("a `{policy}` bound must be a number, but is the text \"{value}\""));
        }
        value
    }
}

/// Whether no float holds it: an integer beyond 128 bits, or a hash such as `1234e567`.
fn is_digest(float: f64, spelling: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let is_integer = spelling.trim_start_matches(['-', '+']).chars().all(is_digit);
    (is_integer && float.abs() > 1e38) || (float.is_infinite() && spelling.contains(is_digit))
}

/// What YAML takes a scalar for.
#[derive(Debug)]
enum Guess {
    Exact(Value),
    Float(f64),
    /// Such as `no`.
    Boolean,
    /// Beyond 64 bits.
    LongInteger,
}

impl<'de> Deserialize<'de> for Guess {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(GuessVisitor)
    }
}

struct GuessVisitor;

impl Visitor<'_> for GuessVisitor {
    type Value = Guess;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number or a text")
    }
    fn visit_bool<E: Error>(self, _: bool) -> Result<Guess, E> {
        Ok(Guess::Boolean)
    }
    fn visit_i64<E: Error>(self, int: i64) -> Result<Guess, E> {
        Ok(Guess::Exact(int.into()))
    }
    fn visit_u64<E: Error>(self, int: u64) -> Result<Guess, E> {
        Ok(Guess::Exact(int.into()))
    }
    fn visit_i128<E: Error>(self, _: i128) -> Result<Guess, E> {
        Ok(Guess::LongInteger)
    }
    fn visit_u128<E: Error>(self, _: u128) -> Result<Guess, E> {
        Ok(Guess::LongInteger)
    }
    fn visit_f64<E: Error>(self, float: f64) -> Result<Guess, E> {
        Ok(Guess::Float(float))
    }
    fn visit_str<E: Error>(self, text: &str) -> Result<Guess, E> {
        Ok(Guess::Exact(text.into()))
    }
}
