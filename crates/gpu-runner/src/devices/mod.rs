//! Which GPUs there are. One script gathers the evidence wherever the jobs run, and is read here.

mod amd;
mod device;
mod nvidia;
#[cfg(test)]
mod tests;
mod visibility;

use std::collections::HashMap;
use std::time::Duration;

use eval_model::plan::Probe;
use eval_model::{Device, Labels};

use self::device::device;
pub(crate) use self::visibility::Visibility;
use self::visibility::{CUDA, HIP, ORDINAL, Vendor};
use crate::Error;
use crate::shell::SH;

/// `nvidia-smi` can take many seconds on a large machine whose driver is not kept loaded.
const PROBE_TIMEOUT: Duration = Duration::from_secs(60);

/// The GPUs that a run may use.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Inventory {
    pub(crate) host: Option<String>,
    pub(crate) vendor: Vendor,
    pub(crate) gpus: Vec<Device>,
}

/// Reads the value of `--gpus`.
pub fn parse_gpus(text: &str) -> Result<Vec<String>, Error> {
    let mut ids: Vec<String> = Vec::new();
    if matches!(text.trim(), "" | "none") {
        return Ok(ids);
    }
    for id in text.split(',').map(str::trim) {
        let id = match id.parse::<u32>() {
            Ok(index) => index.to_string(),
            Err(_) if is_uuid(id) => id.to_owned(),
            Err(_) => return Err(Error::GpuList(format!("holds {id:?}, which names no device"))),
        };
        if ids.contains(&id) {
            return Err(Error::GpuList(format!("names {id} twice")));
        }
        ids.push(id);
    }
    Ok(ids)
}

fn is_uuid(id: &str) -> bool {
    (id.starts_with("GPU-") || id.starts_with("MIG-"))
        && id.len() > 4
        && !id.contains(char::is_whitespace)
}

pub(crate) fn probe() -> Probe {
    probe_of("/sys/class/kfd/kfd/topology/nodes", "/dev/dri")
}

fn probe_of(kfd_nodes: &str, render_devices: &str) -> Probe {
    let command = [SH, "-c", include_str!("probe.sh"), "sh", kfd_nodes, render_devices];
    Probe {
        name: "gpus".to_owned(),
        command: command.map(str::to_owned).to_vec(),
        expect: Some("@end".to_owned()),
        timeout: PROBE_TIMEOUT,
    }
}

impl Inventory {
    /// The devices of `--gpus`, which must lie within the list that `inherited` gives.
    pub(crate) fn trusted(
        ids: &[String],
        inherited: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, Error> {
        // ROCR's list filters below these, so a job stays within it whatever we set.
        let list = [HIP, CUDA, ORDINAL]
            .into_iter()
            .find_map(|variable| Some((variable, inherited(variable)?)));
        if let Some((variable, list)) = list
            && let Some(id) =
                ids.iter().find(|id| !visibility::entries(&list).any(|entry| entry == *id))
        {
            return Err(Error::GpuNotInherited { id: id.clone(), variable, list });
        }
        let gpus = ids.iter().map(|id| device(id, None)).collect();
        Ok(Self { host: None, vendor: Vendor::Trusted, gpus })
    }

    /// From the output of [`probe`].
    pub(crate) fn read(output: &str) -> Result<Self, Error> {
        let sections = sections(output);
        let section = |name: &str| sections.get(name).copied().unwrap_or_default();
        let pairs = section("inherited").lines().filter_map(|line| line.split_once('='));
        let inherited: Labels =
            pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        let host = Some(section("host").trim().to_owned()).filter(|host| !host.is_empty());

        // NVIDIA first, because beside its cards an AMD GPU is usually the processor's own.
        if let Some(table) = sections.get("nvidia-smi") {
            let gpus = nvidia::narrow(nvidia::read(table).map_err(Error::Discovery)?, &inherited);
            return Ok(Self { host, vendor: Vendor::Nvidia, gpus });
        }
        let nodes = sections
            .iter()
            .filter_map(|(name, text)| Some((name.strip_prefix("kfd ")?.parse().ok()?, *text)));
        let (listed, described) = (section("amd-smi-list"), section("amd-smi-static"));
        let all = amd::read(nodes.collect(), section("render"), listed, described);
        let vendor = if all.is_empty() { Vendor::NoneFound } else { Vendor::Amd };
        Ok(Self { host, vendor, gpus: amd::narrow(all, &inherited) })
    }
}

/// Whatever an image's entry point prints before the first section is dropped.
fn sections(output: &str) -> HashMap<&str, &str> {
    let from_first = output.find("@host\n").map_or("", |start| &output[start + 1..]);
    let sections = from_first.split("\n@");
    sections.map(|section| section.split_once('\n').unwrap_or((section, ""))).collect()
}
