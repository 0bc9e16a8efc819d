//! Which devices a solution is for.

use std::fmt;

use crate::predicate::Predicate;

/// The library gives these chips the solutions of `FALLBACK_CHIP` too.
const CHIPS_WITH_FALLBACK: [i64; 7] = [0x75a2, 0x75a3, 0x75a8, 0x75b0, 0x75b2, 0x75b3, 0x75b8];
const FALLBACK_CHIP: i64 = 0x75a0;

/// What is not known of it is left to the client, which refuses another device's solution.
#[derive(Debug, Clone, Default)]
pub struct Device {
    pub target: String,
    pub compute_units: Option<i64>,
    pub chip: Option<i64>,
}

/// In one form, however a build nests and orders it, since it is part of a solution's key.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Hardware {
    Processor(String),
    ComputeUnits(i64),
    Chip(i64),
    All(Vec<Self>),
    Any(Vec<Self>),
    Unknown(String),
}

impl Hardware {
    pub(crate) fn of(predicate: &Predicate<'_>) -> Self {
        let mut all = Vec::new();
        predicate.each_conjunct(&mut |one| all.push(Self::of_one(one)));
        all.sort();
        Self::All(all)
    }

    fn of_one(predicate: &Predicate<'_>) -> Self {
        let children = || {
            let mut children: Vec<_> = predicate.children.iter().map(Self::of).collect();
            children.sort();
            children
        };
        match (predicate.kind, predicate.numbers[0]) {
            ("Processor", _) => Self::Processor(predicate.text.to_owned()),
            ("CUCount", Some(count)) => Self::ComputeUnits(count),
            ("PciChipId", Some(chip)) => Self::Chip(chip),
            ("Or", _) => Self::Any(children()),
            (kind, number) => {
                let number = number.map(|number| number.to_string()).unwrap_or_default();
                Self::Unknown(format!(
                    "{kind}({}{number}{})",
                    predicate.text,
                    Self::All(children())
                ))
            }
        }
    }

    pub(crate) fn may_suit(&self, device: &Device) -> bool {
        match self {
            Self::Processor(name) => *name == device.target,
            Self::ComputeUnits(count) => device.compute_units.is_none_or(|own| own == *count),
            Self::Chip(chip) => device.chip.is_none_or(|own| {
                own == *chip || (*chip == FALLBACK_CHIP && CHIPS_WITH_FALLBACK.contains(&own))
            }),
            Self::All(all) => all.iter().all(|one| one.may_suit(device)),
            Self::Any(any) => any.iter().any(|one| one.may_suit(device)),
            Self::Unknown(_) => true,
        }
    }
}

/// Such as `gfx90a, 104 CUs`. Any change here changes every key.
impl fmt::Display for Hardware {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (list, gap) = match self {
            Self::Processor(text) | Self::Unknown(text) => return f.write_str(text),
            Self::ComputeUnits(count) => return write!(f, "{count} CUs"),
            Self::Chip(chip) => return write!(f, "chip {chip:#06x}"),
            Self::All(all) => (all, ", "),
            Self::Any(any) => (any, " or "),
        };
        let gaps = std::iter::once("").chain(std::iter::repeat(gap));
        gaps.zip(list).try_for_each(|(gap, one)| write!(f, "{gap}{one}"))
    }
}
