//! Prints what the harvester reads in result files: `cargo run -p owlet-harvester --example cells -- FILE...`.

use std::io::{self, Write};

fn main() -> io::Result<()> {
    let paths: Vec<_> = std::env::args_os().skip(1).map(Into::into).collect();
    let harvest = owlet_harvester::read_files(&paths, None);
    let mut out = io::BufWriter::new(io::stdout().lock());
    for cell in &harvest.cells {
        writeln!(out, "{:?} {} {:?}", cell.outcome, cell.name, cell.reason.as_deref().unwrap_or_default())?;
        for (name, metric) in &cell.metrics {
            let spread = metric.spread.map(|spread| format!(" ± {spread}")).unwrap_or_default();
            writeln!(out, "    {name} = {}{spread} {}", metric.value, metric.unit.as_deref().unwrap_or_default())?;
        }
    }
    out.flush()?;
    let problems: Vec<_> = harvest.faults.into_iter().map(|fault| fault.message).chain(harvest.setup_error).collect();
    if problems.is_empty() { Ok(()) } else { Err(io::Error::other(problems.join("; "))) }
}
