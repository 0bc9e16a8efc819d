//! Sampled GEMMs, each run once by `hipblaslt-bench` with the library's own choice of kernel.

use std::path::Path;
use std::time::Duration;

use eval_model::Details;
use eval_model::limits::CONFIG_FILE_BYTES;
use gemm_sampler::{Problem, Profile, case_id};
use serde_json::{Value, json};

use super::check::{Check, Plan, Workload};
use crate::converter::{self, needs};
use crate::detector::{no_diagnostic, no_dispatch, saw_dispatch};
use crate::evidence::Evidence;
use crate::launch::Commands;
use crate::outcome::Finding;
use crate::row::Row;
use crate::tools::Tools;
use crate::{Error, Options, Replay, Result};

pub(super) const WORKLOAD: Workload = Workload { name: "random-gemms", plan, needs };

fn plan(options: &Options) -> Result<Plan> {
    if let Some(number) = options.case.filter(|&number| number > options.count) {
        return Err(Error::Usage(format!(
            "--case {number} is past the --count of {}; raise the count",
            options.count
        )));
    }
    let profile = profile(options).map_err(Error::Usage)?;
    let (skipped, taken) = options.case.map_or((0, options.count), |number| (number - 1, 1));
    let cases = profile.stream(&options.seed).skip(skipped as usize).take(taken as usize);
    let fresh = cases.map(|case| Gemm {
        place: Replay { seed: options.seed.clone(), number: case.number },
        problem: case.problem,
        role: if options.search.is_some() { Role::Fresh } else { Role::Fixed },
    });
    let is_fresh = |place: &Replay| {
        place.seed == options.seed && (skipped + 1..=skipped + taken).contains(&place.number)
    };
    let carried =
        options.search.iter().flat_map(|search| &search.carried).filter(|place| !is_fresh(place));
    let carried = carried.filter_map(|place| {
        let problem = profile.case(&place.seed, place.number)?.problem;
        Some(Gemm { place: place.clone(), problem, role: Role::Carried })
    });
    Ok(Plan {
        checks: carried.chain(fresh).map(|gemm| Box::new(gemm) as _).collect(),
        gfx_target_version: profile.gfx_target_version(),
        sampler: Some(profile.version().to_owned()),
    })
}

fn profile(options: &Options) -> Result<Profile, String> {
    let Some(path) = &options.profile else {
        return Profile::built_in(&options.target)
            .map_err(|error| format!("{error}; give one with --profile"));
    };
    let text = decode::text::read(path, CONFIG_FILE_BYTES).map_err(|error| error.to_string())?;
    let profile = Profile::from_json(&text)
        .map_err(|error| format!("{} is no sampling profile: {error}", path.display()))?;
    if profile.target() != options.target {
        let (path, own, target) = (path.display(), profile.target(), &options.target);
        return Err(format!(
            "{path} is a profile for {own}, not for {target}; give --target {own}"
        ));
    }
    Ok(profile)
}

struct Gemm {
    place: Replay,
    problem: Problem,
    role: Role,
}

#[derive(PartialEq)]
enum Role {
    /// Of a seed that stays the same.
    Fixed,
    /// Of tonight's seed, in a search.
    Fresh,
    /// It failed on an earlier night of the search.
    Carried,
}

impl Gemm {
    fn input_fields(&self) -> Details {
        let fields =
            |value| if let Value::Object(fields) = value { fields } else { Details::new() };
        let mut input = fields(json!(self.problem));
        input.shift_remove("family");
        input.extend(fields(json!({
            "function": "matmul",
            "algo_method": 0,
            "requested_solution_num": 1,
            "scale_type": "f32_r",
            "compute_input_typeA": self.problem.a_type,
            "compute_input_typeB": self.problem.b_type,
            "initialization": "rand_int",
            "norm_check": 1,
            "norm_check_assert": true,
            "allclose_check": 1,
            "iters": 1,
            "cold_iters": 0,
            "adaptive": false,
            "use_gpu_timer": false,
            "print_kernel_info": true,
        })));
        input
    }

    /// The client must have run the problem that it was given.
    fn is_echoed_by(&self, row: &Row) -> Result<(), Finding> {
        let problem = &self.problem;
        let &Problem { m, n, k, batch_count, .. } = problem;
        let sizes = [("m", m), ("n", n), ("k", k), ("batch_count", batch_count)];
        row.echoes("bench result dimensions differ from input", sizes)?;
        let layout = [
            ("a_type", problem.a_type.clone()),
            ("b_type", problem.b_type.clone()),
            ("c_type", problem.c_type.clone()),
            ("d_type", problem.d_type.clone()),
            ("transA", problem.trans_a.to_string()),
            ("transB", problem.trans_b.to_string()),
        ];
        row.echoes("bench result types or transposes differ from input", layout)?;
        let compute_type =
            ("compute_type", problem.compute_type.trim_start_matches("c_").to_owned());
        row.echoes("bench result compute type differs from input", [compute_type])?;
        let scalars = [
            ("alpha", problem.alpha.0),
            ("beta", problem.beta.0),
            ("scaleA", problem.scale_a.into()),
            ("scaleB", problem.scale_b.into()),
            ("bias_vector", problem.bias_vector.into()),
        ];
        row.echoes("bench result scalars, scaling or epilogue differ from input", scalars)?;
        let bias = problem.bias_vector.then(|| ("bias_type", problem.bias_type.clone()));
        let epilogue =
            [("activation_type", problem.activation_type.to_string())].into_iter().chain(bias);
        row.echoes("bench result epilogue differs from input", epilogue)
    }
}

impl Check for Gemm {
    fn id(&self) -> String {
        if self.role == Role::Carried { self.place.name() } else { case_id(self.place.number) }
    }

    fn cell_name(&self) -> String {
        if self.role == Role::Fixed { self.id() } else { self.place.name() }
    }

    fn describe(&self) -> String {
        self.problem.to_string()
    }

    fn problem(&self) -> Option<&Problem> {
        Some(&self.problem)
    }

    fn bench_input(&self) -> Option<Details> {
        Some(self.input_fields())
    }

    fn selection(&self) -> Vec<String> {
        let Replay { seed, number } = &self.place;
        let flags = format!("--seed {seed} --count {number} --case {number}");
        flags.split(' ').map(str::to_owned).collect()
    }

    fn timeout(&self) -> Duration {
        Duration::from_secs(180)
    }

    fn inputs(&self) -> Vec<(&'static str, String)> {
        vec![
            ("input.yaml", converter::record(&self.input_fields())),
            ("problem.json", format!("{:#}\n", json!(self.problem))),
        ]
    }

    fn commands(&self, tools: &Tools, folder: &Path) -> Commands {
        converter::commands(tools, folder)
    }

    fn judge(&self, output: &Evidence, race_log: &Evidence) -> Result<(), Finding> {
        no_diagnostic(output)?;
        let row = Row::only(output)?;
        self.is_echoed_by(&row)?;
        row.verified_norm()?;
        match &output.kernel_names[..] {
            [kernel] => saw_dispatch(kernel, race_log),
            names => Err(no_dispatch(format!("the client named {} kernels, not one", names.len()))),
        }
    }
}
