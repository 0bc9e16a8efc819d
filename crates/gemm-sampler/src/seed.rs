//! A seed of any size.

use std::fmt;
use std::str::FromStr;

use serde::ser::Error as _;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

/// CPython refuses to read a longer number.
const MOST_DIGITS: usize = 4300;

/// A whole number of any size. As in Python, `-7` gives the same stream as `7`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Seed {
    /// Decimal, with no leading zero.
    text: String,
}

#[derive(Debug, thiserror::Error)]
#[error("a seed is a whole decimal number of up to {MOST_DIGITS} digits, such as 0 or 20260131")]
pub struct SeedError;

impl Seed {
    /// The absolute value in 32-bit words, low word first.
    pub(crate) fn key(&self) -> Vec<u32> {
        let mut words = vec![0];
        for digit in self.text.chars().filter_map(|c| c.to_digit(10)) {
            let mut carry = digit;
            for word in &mut words {
                (*word, carry) = u32::carrying_mul(*word, 10, carry);
            }
            if carry > 0 {
                words.push(carry);
            }
        }
        words
    }
}

impl FromStr for Seed {
    type Err = SeedError;

    fn from_str(text: &str) -> Result<Self, SeedError> {
        let text = text.trim();
        let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
        if !(1..=MOST_DIGITS).contains(&digits.len())
            || !digits.bytes().all(|byte| byte.is_ascii_digit())
        {
            return Err(SeedError);
        }
        let text = match digits.trim_start_matches('0') {
            "" => "0".to_owned(),
            digits if text.starts_with('-') => format!("-{digits}"),
            digits => digits.to_owned(),
        };
        Ok(Self { text })
    }
}

impl From<u64> for Seed {
    fn from(seed: u64) -> Self {
        Self { text: seed.to_string() }
    }
}

impl fmt::Display for Seed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// A JSON number with every digit.
impl Serialize for Seed {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        RawValue::from_string(self.text.clone()).map_err(S::Error::custom)?.serialize(serializer)
    }
}
