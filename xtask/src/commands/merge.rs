//! `owlet merge`.

use std::path::PathBuf;

use eval_model::names;
use eval_model::suite::Suite;
use evaluator::files;
use planner::Config;

use crate::conclude::conclude;
use crate::exit::Exit;
use crate::origin::Kind;
use crate::surroundings;

/// Join the records of a run's shards
///
/// A missing, doubled or foreign shard gives exit status 2, and a record that names it.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  owlet merge shard-*/record.json --out .owlet/records/nightly.json"
)]
pub(crate) struct Args {
    /// The shards' records, each with its kept files beside it
    #[arg(required = true, value_name = "RECORD")]
    records: Vec<PathBuf>,
    /// Where to write the whole run's record; kept files go to files/ beside it
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The configuration file [default: config/owlet.yaml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Exit> {
    files::check_writable(&args.out)?;
    let secrets = surroundings::secrets();
    let (mut shards, mut unreadable) = (Vec::new(), Vec::new());
    for file in &args.records {
        match surroundings::read_record(file) {
            Ok(mut record) => {
                evaluator::locate_files(&mut record, files::folder_of(file));
                shards.push((file.display().to_string(), record));
            }
            Err(error) => unreadable.push(evaluator::misconfigured(&error, &secrets)),
        }
    }
    let mut record = match evaluator::merge(shards) {
        Some(record) => record,
        None => Kind::default().origin().await?.record(names::DEFAULT_SUITE, Vec::new()),
    };
    record.rows.extend(unreadable);
    evaluator::store(&mut record, &std::env::current_dir()?, &args.out, &secrets)?;
    // The suite only words the advice, so a fault in it must not cost the night.
    let config = Config::load(args.config.as_deref()).inspect_err(|error| caution!("{error}"));
    let name = &record.suite;
    let suite =
        config.map_or_else(|_| Suite::named(name), |config| config.suite_of_records(name).0);
    Ok(conclude(&record, &args.out, &suite, None))
}
