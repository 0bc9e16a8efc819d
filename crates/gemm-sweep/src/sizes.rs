//! The sizes that a solution accepts, and the three at which it is checked.

use serde::de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use workloads::sweep::Size;

use crate::predicate::Predicate;

/// In multiply-adds. An emulator would take hours over more, which would look like a hang.
const MOST_WORK: u128 = 1 << 36;

/// What the predicates demand of one dimension.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Range {
    least: u32,
    most: u32,
    multiple: u32,
}

impl Range {
    /// The nearest allowed value from `wanted` up, or else the largest.
    fn fit(self, wanted: u64) -> Option<u32> {
        let multiple = u64::from(self.multiple);
        let raised = wanted.max(self.least.into()).checked_next_multiple_of(multiple)?;
        let fitted = raised.min(u64::from(self.most) / multiple * multiple) as u32;
        (fitted >= self.least).then_some(fitted)
    }

    fn demand(&mut self, kind: Demand, value: i64) {
        let clamped = |value: i64| value.clamp(0, u32::MAX.into()) as u32;
        match kind {
            Demand::AtLeast => self.least = self.least.max(clamped(value)),
            Demand::AtMost => self.most = self.most.min(clamped(value)),
            Demand::Equal => {
                self.demand(Demand::AtLeast, value);
                self.demand(Demand::AtMost, value);
            }
            Demand::Multiple => {
                let value = clamped(value).max(1);
                self.multiple = (self.multiple / gcd(self.multiple, value)).saturating_mul(value);
            }
        }
    }
}

fn gcd(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { gcd(b, a % b) }
}

#[derive(Clone, Copy)]
enum Demand {
    AtLeast,
    AtMost,
    Equal,
    Multiple,
}

/// A solution's size predicates. Those of other kinds are left to the client.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bounds {
    /// M, N and K.
    sides: [Range; 3],
    batch: Range,
}

impl Bounds {
    /// The allowed size nearest to this one. None if the predicates contradict each other.
    pub fn fit(&self, wanted: [u64; 3]) -> Option<Size> {
        let [m, n, k] = std::array::from_fn(|side| self.sides[side].fit(wanted[side]));
        self.batch.fit(1).and(Some(Size([m?, n?, k?])))
    }

    /// The steps between the allowed values of M, N and K.
    pub fn multiples(&self) -> [u32; 3] {
        self.sides.map(|side| side.multiple)
    }

    pub fn batch_count(&self) -> u32 {
        self.batch.fit(1).unwrap_or(1)
    }
}

impl<'de> Deserialize<'de> for Bounds {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut ranges = [Range { least: 1, most: u32::MAX, multiple: 1 }; 4];
        Demands(&mut ranges).deserialize(deserializer)?;
        let [m, n, batch, k] = ranges;
        Ok(Self { sides: [m, n, k], batch })
    }
}

/// Applies a predicate, or a list of them, to M, N, the batch and K, which is Tensile's order.
/// Predicates are half of a library's bytes and few bind a size, so the others are passed over.
struct Demands<'a>(&'a mut [Range; 4]);

impl Demands<'_> {
    fn may_bind(kind: &[u8]) -> bool {
        kind.is_empty() || kind.ends_with(b"MinK") || kind.windows(4).any(|word| word == b"Size")
    }

    fn apply(&mut self, kind: &[u8], index: i64, value: &Predicate<'_>) {
        if kind == b"And" {
            return value
                .children
                .iter()
                .for_each(|it| self.apply(it.kind.as_bytes(), it.index, it));
        }
        let [Some(value), second] = value.numbers else { return };
        let (dimension, demand, value) = match (kind, second) {
            (b"LeadingFree0SizesGreaterOrEqual", _) => (0, Demand::AtLeast, value),
            (b"LeadingFree1SizesGreaterOrEqual", _) => (1, Demand::AtLeast, value),
            (b"Free0SizeMultiple", _) => (0, Demand::Multiple, value),
            (b"Free1SizeMultiple", _) => (1, Demand::Multiple, value),
            (b"BatchSizeMultiple", _) => (2, Demand::Multiple, value),
            (b"BatchSizeEqual", _) => (2, Demand::Equal, value),
            (b"BoundSizeMultiple", _) => (3, Demand::Multiple, value),
            (b"GlobalSplitUCheckMinK", Some(split @ 2..)) => {
                (3, Demand::AtLeast, value.saturating_mul(split))
            }
            (b"SizeEqual", _) => (index, Demand::Equal, value),
            (b"SizeMultiple", _) => (index, Demand::Multiple, value),
            (b"SizeGreaterThan", _) => (index, Demand::AtLeast, value.saturating_add(1)),
            (b"SizeLessThan", _) => (index, Demand::AtMost, value.saturating_sub(1)),
            _ => return,
        };
        if let Some(range) = self.0.get_mut(dimension as usize) {
            range.demand(demand, value);
        }
    }
}

impl<'de> DeserializeSeed<'de> for Demands<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Demands<'_> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a predicate")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(Demands(self.0))?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut fields: A) -> Result<(), A::Error> {
        let (mut kind, mut index, mut value): (&[u8], _, _) = (b"", 0, None);
        while let Some(name) = fields.next_key::<&[u8]>()? {
            match name {
                b"type" => kind = fields.next_value()?,
                b"index" => index = fields.next_value()?,
                b"value" if kind == b"And" => fields.next_value_seed(Demands(self.0))?,
                b"value" if Self::may_bind(kind) => value = Some(fields.next_value()?),
                _ => drop(fields.next_value::<IgnoredAny>()?),
            }
        }
        value.inspect(|value| self.apply(kind, index, value));
        Ok(())
    }
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Tiling<'a> {
    #[serde(borrow)]
    macro_tile: Predicate<'a>,
    depth_u: i64,
    /// -1 is automatic, and 0 is Stream-K.
    #[serde(default)]
    global_split_u: i64,
}

impl Tiling<'_> {
    /// The tile's M and N, and its depth.
    pub(crate) fn tile(&self) -> Option<[u32; 3]> {
        let [m, n] = self.macro_tile.numbers;
        let positive = |side: i64| u32::try_from(side).ok().filter(|&side| side > 0);
        Some([positive(m?)?, positive(n?)?, positive(self.depth_u)?])
    }

    /// By shape. One is left out if it repeats an earlier one, or is too large.
    pub(crate) fn sizes(&self, bounds: &Bounds) -> Result<[Option<Size>; 3], &'static str> {
        let [m, n, depth] = self.tile().ok_or("it states no tile")?.map(u64::from);
        let split = self.global_split_u.clamp(1, 1 << 24) as u64;
        let wanted = [[m + 1, n + 1, 3 * depth * split + 1], [m, n, 8 * depth * split], [1, 1, 1]];
        let mut sizes = [None; 3];
        for (shape, wanted) in wanted.into_iter().enumerate() {
            let size = bounds.fit(wanted).ok_or("its size predicates contradict each other")?;
            let work = size.volume() * u128::from(bounds.batch_count());
            sizes[shape] = Some(size).filter(|_| work <= MOST_WORK && !sizes.contains(&Some(size)));
        }
        if sizes[0].is_some() { Ok(sizes) } else { Err("its problems are too large to emulate") }
    }
}
