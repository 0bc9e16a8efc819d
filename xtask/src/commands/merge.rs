//! `owlet merge`.

use std::path::PathBuf;

use eval_model::names;
use eval_model::suite::Suite;
use evaluator::files;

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
    Ok(conclude(&record, &args.out, &Suite::named(&record.suite), None))
}
