//! `cargo xtask reproduce`: runs experiments, and writes what they found.

mod archive;
mod record;
mod summary;

use std::io::Write;
use std::path::{Path, PathBuf};

use klift_core::Error;
use klift_workflow::Output;

use crate::Result;
use crate::experiment::Experiment;
use archive::Archive;
use record::Record;

/// The command's arguments.
#[derive(Clone, Debug, clap::Parser)]
pub struct Options {
    /// The experiments to run [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Use few seeds and short episodes
    #[arg(long)]
    quick: bool,
    /// Name the experiments, and run none
    #[arg(long)]
    list: bool,
    /// Fail if a figure other than a timing has drifted from the recorded results
    #[arg(long)]
    check: bool,
    /// Record this run as the results, and write results.md again
    #[arg(long, conflicts_with = "check")]
    update: bool,
    /// Where to write NAME.json, NAME.md, the figures and index.html
    #[arg(long, value_name = "DIR", default_value_os_t = in_checkout("target/reproduce"))]
    out: PathBuf,
    /// Where results.md and its records are
    #[arg(long, value_name = "DIR", default_value_os_t = in_checkout("docs"))]
    docs: PathBuf,
}

fn in_checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(path)
}

/// Runs the chosen `experiments` to the end. It fails if any of them did, or if `--check` does.
pub fn run(options: &Options, experiments: &[Experiment], terminal: &mut dyn Write) -> Result {
    let chosen = choose(&options.names, experiments)?;
    if options.list {
        let width = chosen.iter().map(|experiment| experiment.name.len()).max().unwrap_or(0);
        for Experiment { name, title, .. } in chosen {
            writeln!(terminal, "{name:width$}  {title}")?;
        }
        return Ok(());
    }
    create_folder(&options.out)?;
    let (mut records, index) = (Vec::new(), options.out.join("index.html"));
    for experiment in chosen {
        let record = Record::measure(experiment, options.quick);
        record.write_json(&options.out)?;
        record.write_figures(&options.out)?;
        write(&options.out.join(format!("{}.md", record.name)), &record.to_markdown(""))?;
        write!(terminal, "{}", record.to_terminal())?;
        records.push(record);
    }
    write(&index, &summary::index_page(&records))?;
    write!(terminal, "{}", summary::scoreboard(&records).to_terminal())?;
    writeln!(terminal, "\nThe report, with its figures: {}", index.display())?;
    conclude(options, &Archive { docs: &options.docs, experiments }, &records)
}

/// The named experiments, once each and in the order of the registry. No name means all.
fn choose<'a>(names: &[String], experiments: &'a [Experiment]) -> Result<Vec<&'a Experiment>> {
    let known: Vec<String> = experiments.iter().map(|known| known.name.to_owned()).collect();
    if let Some(name) = names.iter().find(|name| !known.contains(name)) {
        return Err(Error::UnknownSignal { role: "experiment", name: name.clone(), known }.into());
    }
    let is_chosen = |known: &str| names.is_empty() || names.iter().any(|name| name == known);
    Ok(experiments.iter().filter(|experiment| is_chosen(experiment.name)).collect())
}

/// Updates or checks the recorded results, and gathers everything that went wrong into one error.
fn conclude(options: &Options, archive: &Archive, records: &[Record]) -> Result {
    let (mut problems, mut drift) = (Vec::new(), Vec::new());
    for record in records {
        match &record.failure {
            Some(failure) => problems.push(format!("{} failed: {failure}", record.name)),
            None if options.update => archive.update(record)?,
            None if options.check => drift.extend(archive.drift(record)?),
            None => {}
        }
    }
    if options.check {
        drift.extend(archive.staleness()?);
    }
    if !drift.is_empty() {
        problems.extend(drift);
        problems.push(
            "if that is as it should be, run again with --update in place of --check".to_owned(),
        );
    }
    if problems.is_empty() { Ok(()) } else { Err(problems.join("\n").into()) }
}

fn create_folder(path: &Path) -> Result {
    let failure = |error| format!("cannot create the folder {}: {error}", path.display()).into();
    std::fs::create_dir_all(path).map_err(failure)
}

fn write(path: &Path, text: &str) -> Result {
    path.parent().map_or(Ok(()), create_folder)?;
    let output = Output::new(path, &[] as &[&Path])?;
    Ok(output.write(|writer| writer.write_all(text.as_bytes()))?)
}
