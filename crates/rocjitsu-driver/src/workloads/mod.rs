//! What can be run under the emulator. A further workload is one more module, listed in
//! [`Workload::ALL`].

mod check;
mod random_gemms;
mod smoke;

pub use check::Workload;
pub(crate) use check::{Check, Plan};

impl Workload {
    /// The first is the default.
    pub const ALL: &[Self] = &[random_gemms::WORKLOAD, smoke::WORKLOAD];

    pub fn named(name: &str) -> Option<&'static Self> {
        Self::ALL.iter().find(|workload| workload.name == name)
    }
}
