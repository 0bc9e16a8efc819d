//! The variables that decide which GPUs a process sees.

use eval_model::Device;

pub(super) const CUDA: &str = "CUDA_VISIBLE_DEVICES";
pub(super) const ROCR: &str = "ROCR_VISIBLE_DEVICES";
pub(super) const HIP: &str = "HIP_VISIBLE_DEVICES";
pub(super) const ORDINAL: &str = "GPU_DEVICE_ORDINAL";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Vendor {
    Nvidia,
    Amd,
    /// The user named the devices.
    Trusted,
    /// There may still be an accelerator that we do not know.
    #[default]
    NoneFound,
}

/// Changes to a job's environment.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Visibility {
    pub(crate) set: Vec<(&'static str, String)>,
    pub(crate) unset: Vec<&'static str>,
}

impl Visibility {
    pub(crate) const VARIABLES: [&'static str; 4] = [CUDA, ROCR, HIP, ORDINAL];

    pub(crate) fn hidden() -> Self {
        Self { set: vec![(CUDA, String::new()), (ROCR, String::new())], unset: vec![HIP, ORDINAL] }
    }

    pub(crate) fn of(vendor: Vendor, ids: &[String]) -> Self {
        match vendor {
            Vendor::NoneFound => Self::default(),
            _ if ids.is_empty() => Self::hidden(),
            // The filters stack on AMD: a second one would index what the first has left.
            Vendor::Amd => {
                Self { set: vec![(ROCR, ids.join(","))], unset: vec![CUDA, HIP, ORDINAL] }
            }
            // HIP reads CUDA's variable too, unless one of its own is set.
            Vendor::Nvidia | Vendor::Trusted => {
                Self { set: vec![(CUDA, ids.join(","))], unset: vec![HIP, ORDINAL] }
            }
        }
    }
}

pub(super) fn entries(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim)
}

/// The devices that `list` selects, in its order. As in the runtimes, it ends at its first invalid
/// or repeated entry.
pub(super) fn select(list: &str, find: impl Fn(&str) -> Option<Device>) -> Vec<(&str, Device)> {
    let mut selected: Vec<(&str, Device)> = Vec::new();
    for entry in entries(list) {
        match find(entry) {
            Some(device) if selected.iter().all(|(_, taken)| taken.id != device.id) => {
                selected.push((entry, device))
            }
            _ => break,
        }
    }
    selected
}

/// Workers are handed the inherited entries as they were written, so they stay within the list
/// however it is numbered.
pub(super) fn named_by_entry(selected: Vec<(&str, Device)>) -> Vec<Device> {
    let rename = |(entry, mut device): (&str, Device)| {
        entry.clone_into(&mut device.id);
        device
    };
    selected.into_iter().map(rename).collect()
}
