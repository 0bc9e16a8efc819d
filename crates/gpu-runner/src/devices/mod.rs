//! Which GPUs there are. One script gathers the evidence wherever the jobs run, and is read here.

pub(crate) mod amd;
mod device;
mod evidence;
pub(crate) mod nvidia;
#[cfg(test)]
mod tests;
mod visibility;

use std::time::Duration;

use eval_model::Device;
use eval_model::plan::Probe;

pub(crate) use self::device::{Fact, device};
pub(crate) use self::evidence::{Evidence, SYSTEM_FOLDERS, gathering};
use self::visibility::{CUDA, HIP, ORDINAL, ROCR};
pub(crate) use self::visibility::{Vendor, Visibility};
use crate::Error;

/// `nvidia-smi` can take many seconds on a large machine whose driver is not kept loaded.
const PROBE_TIMEOUT: Duration = Duration::from_secs(60);

/// The GPUs that a run may use.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Inventory {
    pub(crate) host: Option<String>,
    pub(crate) vendor: Vendor,
    pub(crate) gpus: Vec<Device>,
    /// Why none of the GPUs that are present can be used.
    pub(crate) unusable: Option<String>,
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
    probe_of(SYSTEM_FOLDERS)
}

fn probe_of(folders: [&str; 3]) -> Probe {
    Probe {
        name: "gpus".to_owned(),
        command: gathering(include_str!("probe.sh"), &folders),
        expect: Some("@end".to_owned()),
        timeout: PROBE_TIMEOUT,
        ..Probe::default()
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
        Ok(Self { vendor: Vendor::Trusted, gpus, ..Self::default() })
    }

    /// From the output of [`probe`].
    pub(crate) fn read(output: &str) -> Result<Self, Error> {
        let evidence = Evidence::new(output);
        let inherited = evidence.inherited();
        let host = Some(evidence.section("host").trim().to_owned()).filter(|host| !host.is_empty());

        // NVIDIA first, because beside its cards an AMD GPU is usually the processor's own.
        if let Some(table) = evidence.get("nvidia-smi") {
            let gpus = nvidia::narrow(nvidia::read(table).map_err(Error::Discovery)?, &inherited);
            return Ok(Self { host, vendor: Vendor::Nvidia, gpus, unusable: None });
        }
        let all = evidence.amd_gpus();
        if !all.is_empty() {
            let gpus = amd::narrow(all, &inherited);
            return Ok(Self { host, vendor: Vendor::Amd, gpus, unusable: None });
        }
        let hides = |name: &&str| inherited.get(*name).is_some_and(|it| matches!(&**it, "" | "-1"));
        let unusable = why_unusable(&evidence).filter(|_| ![CUDA, ROCR, HIP].iter().any(hides));
        Ok(Self { host, unusable, ..Self::default() })
    }
}

/// For a place where no GPU was found that works.
fn why_unusable(evidence: &Evidence) -> Option<String> {
    let nvidia = evidence.section("nvidia-cards").lines().count();
    let (count, kind, why) = match (nvidia, amd::count_listed(&evidence.kfd_nodes())) {
        (0, 0) => return None,
        (0, amd) => (
            amd,
            "AMD GPU",
            "none can be opened; give this user or container /dev/kfd and /dev/dri, and the groups that own them",
        ),
        _ => (
            nvidia,
            "NVIDIA GPU",
            "there is no `nvidia-smi` on PATH; install it, or give this container the GPUs",
        ),
    };
    Some(format!(
        "the machine has {}, but {why}. An entry that needs no GPU says `min_gpus: 0`",
        eval_model::numbers::count(count, kind)
    ))
}
