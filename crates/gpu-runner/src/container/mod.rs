//! The shell text that runs a launch in a container and cleans up after it. It is the same here and
//! on a Slurm node.

use std::path::{Path, PathBuf};
use std::time::Duration;

use eval_model::plan::{Attempt, Container, ContainerTarget, Ending};
use eval_model::shell::{join, quote, quote_path};

use crate::devices::Visibility;
use crate::launch::{Gpus, Launch, last_line, with_last_line};
use crate::shell::assignments;

/// Marks a launch's processes inside a running container.
const MARK: &str = "OWLET_LAUNCH";
/// How docker and podman say that they failed, and not the command.
const ENGINE_FAILED: i32 = 125;
const AMD_DEVICES: &str = "--device /dev/kfd --device /dev/dri";
const DIGEST: &str = "{{if .RepoDigests}}{{index .RepoDigests 0}}{{else}}{{.Id}}{{end}}";

/// Becomes the engine's client, and so has the command's output and status.
pub(crate) fn start(container: &Container, launch: &Launch) -> String {
    let (engine, options) = (quote(&container.engine), options(container, launch));
    let is_decided = |name: &&str| launch.env.contains_key(*name) || launch.unset.contains(name);
    let inherited = Visibility::VARIABLES.into_iter().filter(|name| !is_decided(name));
    let inherited: String = inherited.map(|name| format!(" ${{{name}+-e {name}}}")).collect();
    let (name, command) = (&launch.name, join(&launch.command));
    match &container.target {
        ContainerTarget::Image(image) => format!(
            "{}\nexec {engine} run --rm --init --name {name} $devices{inherited} {options} {} {command}",
            choose_devices(container, launch),
            quote(image),
        ),
        ContainerTarget::Running(running) => format!(
            "exec {engine} exec -e {MARK}={name}{inherited} {options} {} sh -c {} sh {command}",
            quote(running),
            quote(&enter(container, launch)),
        ),
    }
}

/// Stops whatever is left of the launch and prints the image's digest. It fails if the engine or
/// container is gone.
pub(crate) fn finish(container: &Container, launch: &Launch, grace: Duration) -> String {
    let (engine, name) = (quote(&container.engine), &launch.name);
    let digest = format!("{engine} image inspect --format {}", quote(DIGEST));
    match &container.target {
        ContainerTarget::Image(image) => {
            format!("{engine} rm -f {name} >/dev/null 2>&1; {digest} {}", quote(image))
        }
        ContainerTarget::Running(running) => {
            let (running, stop) = (quote(running), quote(include_str!("stop.sh")));
            // As the launch's user, because no other may read its processes' environment.
            let (args, grace) = (join(&container.args), grace.as_secs());
            format!(
                "{engine} exec {args} {running} sh -c {stop} sh {MARK}={name} {grace} &&\n\
                 image=$({engine} inspect --format '{{{{.Image}}}}' {running}) &&\n\
                 {{ {digest} \"$image\" || echo \"$image\"; }}"
            )
        }
    }
}

/// Tells a failure of the engine from one of the command, given what [`finish`] printed or
/// complained of.
pub(crate) fn conclude(
    container: &Container,
    attempt: &mut Attempt,
    report: Result<String, String>,
) {
    // These describe the client.
    (attempt.cpu, attempt.peak_memory_bytes) = (None, None);
    attempt.image_digest =
        report.as_deref().ok().map(last_line).filter(|it| !it.is_empty()).map(str::to_owned);
    let (ContainerTarget::Image(target) | ContainerTarget::Running(target)) = &container.target;
    let complaint = match (&attempt.ending, &report) {
        (Ending::Exited(ENGINE_FAILED), _) => {
            // docker ends with a pointer to its help.
            let lines = attempt.log_tail.lines().filter(|line| !line.contains("--help'"));
            lines.collect::<Vec<_>>().join("\n")
        }
        (Ending::Exited(1..) | Ending::Signalled(_) | Ending::TimedOut, Err(complaint)) => {
            complaint.clone()
        }
        _ => return,
    };
    let what = format!("{} could not run it in {target}", container.engine);
    attempt.ending = Ending::MachineFailed(with_last_line(what, &complaint));
}

/// Like [`start`], for a person: nothing is marked, and the devices are those of this host.
pub(crate) fn by_hand(container: &Container, launch: &Launch) -> String {
    let (verb, extra, target) = match &container.target {
        ContainerTarget::Image(image) => {
            let known = [("/dev/nvidiactl", nvidia_devices(container)), ("/dev/kfd", AMD_DEVICES)];
            let is_wanted = wants_devices(container, launch);
            let found = known.into_iter().find(|(node, _)| is_wanted && Path::new(node).exists());
            ("run --rm", found.map(|(_, flags)| flags.to_owned()), image)
        }
        ContainerTarget::Running(running) => {
            let cwd = workdir(container, launch);
            ("exec", cwd.map(|cwd| format!("-w {}", quote_path(&cwd))), running)
        }
    };
    let (engine, options) = (quote(&container.engine), options(container, launch));
    let (extra, command) = (extra.unwrap_or_default(), join(&launch.command));
    let parts = [engine, verb.to_owned(), extra, options, quote(target), command];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
}

/// Mounts, variables, and last the user's own arguments.
fn options(container: &Container, launch: &Launch) -> String {
    let mut words = Vec::new();
    if matches!(container.target, ContainerTarget::Image(_)) {
        let mut mounted: Vec<&PathBuf> = Vec::new();
        let cwd = workdir(container, launch);
        // A `cwd` that this host lacks is one of the image's own.
        let on_host = cwd.as_ref().filter(|cwd| cwd.is_dir());
        for folder in [&launch.root].into_iter().chain(on_host).chain(&launch.out_dir) {
            if !mounted.iter().any(|outer| folder.starts_with(outer)) {
                words.extend(["-v".to_owned(), format!("{0}:{0}", folder.display())]);
                mounted.push(folder);
            }
        }
        words.extend(cwd.into_iter().flat_map(|cwd| ["-w".to_owned(), cwd.display().to_string()]));
    }
    words.extend(assignments(&launch.env).flat_map(|assignment| ["-e".to_owned(), assignment]));
    join(words.iter().chain(&container.args))
}

/// What runs inside a running container, before the command.
fn enter(container: &Container, launch: &Launch) -> String {
    let cwd = workdir(container, launch);
    let must_see = |folder: &PathBuf| {
        let complaint =
            format!("the container does not see {}; mount it at the same path", folder.display());
        let (folder, complaint) = (quote_path(folder), quote(&complaint));
        format!("[ -d {folder} ] || {{ echo {complaint}; exit {ENGINE_FAILED}; }}")
    };
    let mut lines: Vec<String> = launch.out_dir.iter().chain(&cwd).map(must_see).collect();
    lines.extend(cwd.map(|cwd| format!("cd {} || exit {ENGINE_FAILED}", quote_path(&cwd))));
    lines.extend(launch.unset.iter().map(|name| format!("unset {name}")));
    lines.push(r#"exec "$@""#.to_owned());
    lines.join("\n")
}

/// Sets `$devices`. The container gets every device of the host, and the visibility variables
/// narrow them.
fn choose_devices(container: &Container, launch: &Launch) -> String {
    if !wants_devices(container, launch) {
        return "devices=".to_owned();
    }
    format!(
        "if [ -e /dev/nvidiactl ] || command -v nvidia-smi >/dev/null; then devices='{}'\n\
         elif [ -e /dev/kfd ]; then devices='{AMD_DEVICES}'\n\
         else devices=; fi",
        nvidia_devices(container)
    )
}

fn wants_devices(container: &Container, launch: &Launch) -> bool {
    launch.gpus != Gpus::Exactly(0) && !has_option(container, &["--gpus", "--runtime"])
}

fn nvidia_devices(container: &Container) -> &'static str {
    if container.engine.ends_with("podman") { "--device nvidia.com/gpu=all" } else { "--gpus all" }
}

/// None where the user's arguments choose it.
fn workdir(container: &Container, launch: &Launch) -> Option<PathBuf> {
    let is_ours = launch.cwd.is_some() || !has_option(container, &["-w", "--workdir"]);
    is_ours.then(|| launch.folder())
}

fn has_option(container: &Container, names: &[&str]) -> bool {
    let mut given = container.args.iter().filter_map(|word| word.split('=').next());
    given.any(|name| names.contains(&name))
}
