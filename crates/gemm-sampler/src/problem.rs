//! One GEMM, with hipBLASLt's names for its parts.

use std::fmt;

use serde::{Deserialize, Serialize, Serializer};

/// `D = activation(alpha * op(A) * op(B) + beta * C + bias)`, where D has M rows and N columns.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub family: String,
    pub a_type: String,
    pub b_type: String,
    pub c_type: String,
    pub d_type: String,
    pub compute_type: String,
    #[serde(rename = "scaleA")]
    pub scale_a: u32,
    #[serde(rename = "scaleB")]
    pub scale_b: u32,
    #[serde(rename = "M")]
    pub m: u32,
    #[serde(rename = "N")]
    pub n: u32,
    #[serde(rename = "K")]
    pub k: u32,
    #[serde(rename = "transA")]
    pub trans_a: Transpose,
    #[serde(rename = "transB")]
    pub trans_b: Transpose,
    pub batch_count: u32,
    pub alpha: Scalar,
    pub beta: Scalar,
    pub bias_vector: bool,
    pub bias_type: String,
    pub activation_type: Activation,
}

impl Problem {
    /// `NN`, `NT`, `TN` or `TT`.
    pub fn transposes(&self) -> String {
        format!("{}{}", self.trans_a, self.trans_b)
    }

    /// Such as `none`, `relu` or `bias+gelu`.
    pub fn epilogue(&self) -> String {
        format!("{}{}", if self.bias_vector { "bias+" } else { "" }, self.activation_type)
    }
}

/// `fp32 32x416x224 TT, f32_r out, alpha 0.5, beta -1, epilogue bias+relu`.
impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { family, m, n, k, d_type, alpha, beta, .. } = self;
        write!(f, "{family} {m}x{n}x{k} {}, {d_type} out, ", self.transposes())?;
        write!(f, "alpha {}, beta {}, epilogue {}", alpha.0, beta.0, self.epilogue())
    }
}

/// A problem and its place in a stream, counted from 1.
#[derive(Debug, Clone, PartialEq)]
pub struct Case {
    pub number: u32,
    pub problem: Problem,
}

impl Case {
    pub fn id(&self) -> String {
        case_id(self.number)
    }
}

/// `case-0072`.
pub fn case_id(number: u32) -> String {
    format!("case-{number:04}")
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Transpose {
    N,
    T,
}

impl fmt::Display for Transpose {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Activation {
    None,
    Relu,
    Gelu,
}

impl fmt::Display for Activation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Alpha or beta. A whole one is written without `.0`.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(transparent)]
pub struct Scalar(pub f64);

impl Serialize for Scalar {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let whole = self.0 as i64;
        if whole as f64 == self.0 {
            serializer.serialize_i64(whole)
        } else {
            serializer.serialize_f64(self.0)
        }
    }
}
