//! From a solution's problem type to the arguments that make the client ask for it.

use eval_model::Details;
use eval_model::words::clip;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use crate::predicate::Predicate;

const TYPES: [(&str, &str); 10] = [
    ("Float", "f32_r"),
    ("Double", "f64_r"),
    ("Half", "f16_r"),
    ("BFloat16", "bf16_r"),
    ("Int8", "i8_r"),
    ("Int32", "i32_r"),
    ("Float8", "f8_r"),
    ("BFloat8", "bf8_r"),
    ("Float8_fnuz", "f8_fnuz_r"),
    ("BFloat8_fnuz", "bf8_fnuz_r"),
];

/// What the solutions of one problem type share.
#[derive(Debug)]
pub struct Kind {
    /// Such as `bf16*bf16>f32 NT grouped`.
    pub label: String,
    /// Keys of the converter's input, or why there are none.
    pub arguments: Result<Details, String>,
}

/// Builds write these as booleans or as numbers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Flag(bool);

impl<'de> Deserialize<'de> for Flag {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Predicate::deserialize(deserializer).map(|it| Self(it.numbers[0].is_some_and(|n| n != 0)))
    }
}

#[derive(Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ProblemType<'a> {
    operation_identifier: &'a str,
    trans_a: Option<Flag>,
    trans_b: Option<Flag>,
    a_type: &'a str,
    b_type: &'a str,
    c_type: &'a str,
    d_type: &'a str,
    e_type: &'a str,
    compute_type: Option<&'a str>,
    compute_input_type: &'a str,
    compute_input_type_a: &'a str,
    compute_input_type_b: &'a str,
    f32_xdl_math_op: &'a str,
    use_beta: Flag,
    grouped_gemm: Flag,
    use_e: Flag,
    use_gradient: Flag,
    bias_src_white_list: First<i64>,
    #[serde(borrow)]
    bias_data_type_white_list: First<&'a str>,
    mx_block_a: Flag,
    mx_block_b: Flag,
    swizzle_tensor_a: Flag,
    swizzle_tensor_b: Flag,
    sparse: Flag,
    output_amax_d: Flag,
}

/// Of a list, which is not held in memory.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
struct First<T>(Option<T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for First<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self(None))
    }
}

impl<'de, T: Deserialize<'de>> serde::de::Visitor<'de> for First<T> {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: serde::de::SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        let first = items.next_element()?;
        while items.next_element::<serde::de::IgnoredAny>()?.is_some() {}
        Ok(Self(first))
    }
}

fn argument(name: &str) -> Result<&'static str, String> {
    let known = TYPES.iter().find(|(own, _)| *own == name);
    known.map(|(_, argument)| *argument).ok_or_else(|| format!("the type `{}`", clip(name, 40)))
}

impl ProblemType<'_> {
    pub(crate) fn kind(&self) -> Kind {
        Kind { label: self.label(), arguments: self.arguments() }
    }

    fn transposes(&self) -> [&'static str; 2] {
        [(self.trans_a, "_Alik"), (self.trans_b, "_Bjlk")].map(|(flag, layout)| {
            let stated = flag.map(|Flag(flag)| flag);
            if stated.unwrap_or_else(|| self.operation_identifier.contains(layout)) {
                "T"
            } else {
                "N"
            }
        })
    }

    /// The features that no problem here can ask for.
    fn unplannable(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let features = [
            (self.mx_block_a.0 || self.mx_block_b.0, "mx", "MX block scaling"),
            (self.swizzle_tensor_a.0 || self.swizzle_tensor_b.0, "swizzled", "a swizzled tensor"),
            (self.sparse.0, "sparse", "a sparse tensor"),
            (self.output_amax_d.0, "amax", "an amax output"),
        ];
        features.into_iter().filter_map(|(has, word, reason)| has.then_some((word, reason)))
    }

    fn label(&self) -> String {
        let short = |name| match argument(name) {
            Ok(argument) => argument.trim_end_matches("_r").to_owned(),
            Err(_) => clip(name, 20),
        };
        let [a, b, d] = [self.a_type, self.b_type, self.d_type].map(short);
        let mut label = format!("{a}*{b}>{d} {}", self.transposes().concat());
        if let Ok(inputs) = self.compute_inputs()
            && inputs.map(Ok) != [self.a_type, self.b_type].map(argument)
        {
            label += &format!(" as {}", inputs.map(|it| it.trim_end_matches("_r")).join("*"));
        }
        let features = [
            (self.is_xf32(), "xf32"),
            (self.grouped_gemm.0, "grouped"),
            (self.use_e.0, "aux"),
            (self.use_gradient.0, "gradient"),
        ];
        let features = features.into_iter().filter_map(|(has, word)| has.then_some(word));
        for word in features.chain(self.unplannable().map(|(word, _)| word)) {
            label.extend([" ", word]);
        }
        label
    }

    fn is_xf32(&self) -> bool {
        self.f32_xdl_math_op == "XFloat32"
    }

    /// `Float8BFloat8` is A's and then B's, and a `_fnuz` after it is meant for both.
    fn compute_inputs(&self) -> Result<[&'static str; 2], String> {
        let both = self.compute_input_type;
        let (pair, suffix) = both.strip_suffix("_fnuz").map_or((both, ""), |pair| (pair, "_fnuz"));
        let [a, b] = match pair {
            _ if !self.compute_input_type_a.is_empty() => {
                [self.compute_input_type_a, self.compute_input_type_b].map(str::to_owned)
            }
            "" | "XFloat32" => [self.a_type, self.b_type].map(str::to_owned),
            "Float8BFloat8" => ["Float8", "BFloat8"].map(|one| format!("{one}{suffix}")),
            "BFloat8Float8" => ["BFloat8", "Float8"].map(|one| format!("{one}{suffix}")),
            _ => [both, both].map(str::to_owned),
        };
        Ok([argument(&a)?, argument(&b)?])
    }

    fn arguments(&self) -> Result<Details, String> {
        if let Some((_, reason)) = self.unplannable().next() {
            return Err(reason.to_owned());
        }
        let [trans_a, trans_b] = self.transposes();
        let compute = argument(self.compute_type.unwrap_or("Float"))?;
        let mut keys = vec![
            ("transA", json!(trans_a)),
            ("transB", json!(trans_b)),
            ("a_type", argument(self.a_type)?.into()),
            ("b_type", argument(self.b_type)?.into()),
            ("c_type", argument(self.c_type)?.into()),
            ("d_type", argument(self.d_type)?.into()),
            (
                "compute_type",
                format!("c_{}", if self.is_xf32() { "xf32_r" } else { compute }).into(),
            ),
            ("scale_type", compute.into()),
            ("alpha", 1.into()),
            // So that the kernel reads C too.
            ("beta", u8::from(self.use_beta.0).into()),
        ];
        if compute == "f32_r" {
            let inputs = self.compute_inputs()?;
            // The client takes no integer there, and then goes by A and B.
            if inputs != ["i8_r"; 2] {
                let names = ["compute_input_typeA", "compute_input_typeB"];
                keys.extend(names.into_iter().zip(inputs.map(Value::from)));
            }
        }
        keys.extend(self.required_features()?);
        Ok(keys.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
    }

    fn required_features(&self) -> Result<Vec<(&'static str, Value)>, String> {
        let mut keys = Vec::new();
        if self.grouped_gemm.0 {
            keys.push(("grouped_gemm", 1.into()));
        }
        if self.use_e.0 {
            keys.extend([("use_e", true.into()), ("activation_type", "gelu".into())]);
            if !self.e_type.is_empty() && self.e_type != self.d_type {
                keys.push(("aux_type", argument(self.e_type)?.into()));
            }
        }
        if self.use_gradient.0 {
            keys.push(("gradient", true.into()));
        }
        if self.use_gradient.0 && !self.use_e.0 {
            let source = match self.bias_src_white_list.0 {
                Some(0) => "a",
                Some(1) => "b",
                Some(3) => "d",
                _ => return Err("a gradient with no known source of its bias".to_owned()),
            };
            keys.extend([("bias_vector", true.into()), ("bias_source", source.into())]);
            if let Some(name) = self.bias_data_type_white_list.0 {
                keys.push(("bias_type", argument(name)?.into()));
            }
        }
        Ok(keys)
    }
}
