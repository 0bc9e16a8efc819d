//! What a launch asks of Slurm.

use std::path::Path;
use std::time::Duration;

use eval_model::plan::SlurmRequest;

use super::tools::{ask, tool};
use crate::launch::Launch;

/// Between the script's own deadline and Slurm's, so that it can stop the job and report.
const BACKSTOP: Duration = Duration::from_secs(60);

pub(super) fn sbatch_words(
    request: &SlurmRequest,
    launch: &Launch,
    gpus: u32,
    log: &Path,
) -> Vec<String> {
    let shares = gpus.max(1);
    let minutes = launch.timeout.saturating_add(BACKSTOP).as_secs().div_ceil(60);
    let memory = request.memory_mb_per_gpu.map(|each| each.saturating_mul(shares.into()));
    let resources = [
        Some(format!("--time={minutes}")),
        request.partition.as_ref().map(|partition| format!("--partition={partition}")),
        request.nodelist.as_ref().map(|nodes| format!("--nodelist={nodes}")),
        (gpus > 0).then(|| format!("--gres=gpu:{gpus}")),
        request.cpus_per_gpu.map(|cpus| format!("--cpus-per-task={}", cpus.saturating_mul(shares))),
        memory.map(|megabytes| format!("--mem={megabytes}M")),
        launch.exclusive.then(|| "--exclusive".to_owned()),
    ];
    // The last of a repeated option wins: the user's over the resources, and these over the user's.
    let ours = [
        "--parsable".to_owned(),
        "--no-requeue".to_owned(),
        format!("--job-name={}", launch.name),
        format!("--output={}", log.to_string_lossy().replace('%', "%%")),
    ];
    let start = ["sbatch", "--nodes=1", "--ntasks=1"].map(str::to_owned).to_vec();
    let resources = resources.into_iter().flatten().collect();
    [start, resources, request.args.clone(), ours.to_vec()].concat()
}

/// The most GPUs that every eligible node with GPUs can give.
pub(super) async fn gpus_of_a_node(request: &SlurmRequest) -> Result<u32, String> {
    let mut sinfo = tool(["sinfo", "-h", "-o", "%P|%G"]);
    for (flag, value) in [("-p", &request.partition), ("-n", &request.nodelist)] {
        sinfo = sinfo.args(value.iter().flat_map(|value| [flag, value]));
    }
    let table =
        ask(&sinfo).await.map_err(|complaint| format!("sinfo failed: {}", complaint.text))?;
    Ok(fewest_gpus(&table, request.partition.is_some()))
}

/// Lines are like `main*|gpu:a100:4(S:0-1),shard:16`, where the star marks the default partition.
fn fewest_gpus(table: &str, partition_is_named: bool) -> u32 {
    let count = |resource: &str| {
        resource.strip_prefix("gpu:")?.split('(').next()?.rsplit(':').next()?.parse::<u32>().ok()
    };
    let rows = table.lines().filter_map(|line| line.split_once('|'));
    let eligible = rows.filter(|(partition, _)| partition_is_named || partition.ends_with('*'));
    let counts = eligible.map(|(_, all)| all.trim().split(',').filter_map(count).sum());
    counts.filter(|gpus| *gpus > 0).min().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use eval_model::plan::Job;

    use super::*;

    #[test]
    fn cpus_and_memory_grow_with_the_gpus() {
        let request = SlurmRequest {
            nodelist: Some("n7".into()),
            cpus_per_gpu: Some(24),
            memory_mb_per_gpu: Some(242_144),
            ..SlurmRequest::default()
        };
        let mut launch =
            Launch::of_job(&Job { timeout: Duration::from_secs(90), ..Job::default() });
        launch.name = "x".into();
        assert_eq!(
            sbatch_words(&request, &launch, 2, Path::new("/w/50%j.log")).join(" "),
            "sbatch --nodes=1 --ntasks=1 --time=3 --nodelist=n7 --gres=gpu:2 --cpus-per-task=48 --mem=484288M \
             --parsable --no-requeue --job-name=x --output=/w/50%%j.log"
        );
    }

    #[test]
    fn a_nodes_gpus_are_counted_in_the_partition_that_jobs_go_to() {
        let table = "main*|gpu:a100:8(S:0-1),shard:16\nmain*|gpu:a:2(S:0,2),gpu:b:2\nmain*|(null)\nsmall|gpu:1\n";
        assert_eq!(
            [
                fewest_gpus(table, false),
                fewest_gpus(table, true),
                fewest_gpus("cpu*|(null)", false)
            ],
            [4, 1, 0]
        );
    }
}
