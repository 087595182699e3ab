//! `cargo xtask bench`: times the workloads of `klift-benches`, beside the peers' times if given.

mod peak;
mod timing;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use klift_benches::{Sources, Workload, workloads};
use klift_core::lanes::{forgo_avx512, instruction_set};
use klift_report::Table;

use crate::Result;
use timing::Timing;

/// Each workload's peers, with their median milliseconds.
type Peers = BTreeMap<String, BTreeMap<String, f64>>;

/// The group that runs only when it is named, since it takes minutes.
const SLOW_GROUP: &str = "breadth";

/// The command's arguments.
#[derive(Clone, Debug, clap::Parser)]
pub struct Options {
    /// Groups or workloads, such as mppi or riccati/35 [default: all but breadth]
    names: Vec<String>,
    /// Print the workloads' names
    #[arg(long)]
    list: bool,
    /// The peers' median milliseconds, as {"WORKLOAD": {"PEER": 1.2}}; may be given many times
    #[arg(long, value_name = "FILE.json")]
    peers: Vec<PathBuf>,
    /// The folder with the matrices that the peers were timed on, as WORKLOAD.json
    #[arg(long, value_name = "DIR")]
    problems: Option<PathBuf>,
    /// A klift program, to time MPPI through `klift control` too
    #[arg(long, value_name = "FILE")]
    program: Option<PathBuf>,
    /// Use AVX2 in the vector lanes, even if the processor has AVX-512
    #[arg(long)]
    avx2: bool,
    /// Print Markdown
    #[arg(long)]
    markdown: bool,
}

/// Runs the command.
pub fn run(options: &Options, terminal: &mut dyn Write) -> Result {
    if options.avx2 {
        forgo_avx512();
    }
    let sources = Sources { problems: options.problems.clone(), program: options.program.clone() };
    let chosen = choose(workloads(sources), &options.names, options.list)?;
    if options.list {
        return Ok(chosen
            .iter()
            .try_for_each(|workload| writeln!(terminal, "{}", workload.name))?);
    }
    let mut peers = Peers::new();
    for path in &options.peers {
        peers.extend(read_peers(path).map_err(|error| format!("{}: {error}", path.display()))?);
    }
    let peak = peak::operations_per_second();
    let title = format!("{}, with a peak of {:.0} GFLOP/s in f32", instruction_set(), peak / 1e9);
    let header =
        ["workload", "median", "99th percentile", "worst", "share of peak", "times faster than"];
    let mut table = Table::new(title, header);
    let progress = ProgressBar::new(chosen.len() as u64);
    let mut failures = Vec::new();
    for workload in progress.wrap_iter(chosen.iter()) {
        match workload.prepare() {
            Ok(mut job) => _ = table.row(row(workload, &Timing::of(&mut job), peak, &peers)),
            Err(error) => failures.push(format!("{} could not be set up: {error}", workload.name)),
        }
    }
    progress.finish_and_clear();
    writeln!(
        terminal,
        "{}",
        if options.markdown { table.to_markdown() } else { table.to_terminal() }
    )?;
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n").into()) }
}

fn choose(all: Vec<Workload>, names: &[String], with_slow: bool) -> Result<Vec<Workload>> {
    let is_under = |workload: &Workload, name: &str| Path::new(&workload.name).starts_with(name);
    if let Some(unknown) = names.iter().find(|name| !all.iter().any(|it| is_under(it, name))) {
        let mut groups: Vec<_> = all.iter().filter_map(|it| it.name.split('/').next()).collect();
        groups.sort_unstable();
        groups.dedup();
        return Err(format!(
            "there is no workload `{unknown}`; the groups are {}",
            groups.join(", ")
        )
        .into());
    }
    let is_chosen = |workload: &Workload| match names {
        [] => with_slow || !is_under(workload, SLOW_GROUP),
        _ => names.iter().any(|name| is_under(workload, name)),
    };
    Ok(all.into_iter().filter(is_chosen).collect())
}

fn read_peers(path: &Path) -> Result<Peers> {
    Ok(serde_json::from_str(&std::fs::read_to_string(path)?)?)
}

fn row(workload: &Workload, timing: &Timing, peak: f64, peers: &Peers) -> Vec<String> {
    let share = |operations| format!("{:.0}%", 100.0 * operations as f64 / timing.median / peak);
    let rivals = workload.peers.iter().filter_map(|name| peers.get(name)).flatten();
    let ratio = |(peer, milliseconds): (&String, &f64)| {
        format!("{peer} {:.1}×", milliseconds / 1e3 / timing.median)
    };
    let mut row = vec![workload.name.clone()];
    row.extend([timing.median, timing.high, timing.worst].map(timing::show));
    row.push(workload.operations.map(share).unwrap_or_default());
    row.push(rivals.map(ratio).collect::<Vec<_>>().join(", "));
    row
}
