//! `klift simulate`.

use std::path::PathBuf;

use klift_plants::{PLANTS, by_name};
use klift_workflow::{
    Error, LoopSummary, Output, Schedule, SimulationSummary, TaskFile, close_loop, excite,
};

use crate::print::{self, Format, counted, figure};
use crate::progress::with_bar;

const EXAMPLES: &str = "\
In the task, model = \"oracle\" stands for the plant's own equations.

Examples:
  klift simulate unicycle -o log.csv
  klift simulate unicycle --task park.toml --episodes 20 -o closed-loop.csv";

/// Log a built-in plant under random inputs, or run it under a task's controller
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Arguments {
    #[arg(help = plant_help())]
    plant: String,
    /// Close the loop with this task's controller
    #[arg(long, value_name = "TASK.toml")]
    task: Option<PathBuf>,
    /// How many episodes [default: enough to learn the plant from, or 1 with a task]
    #[arg(long, value_name = "N")]
    episodes: Option<usize>,
    /// Steps in each episode [default: the plant's own]
    #[arg(long, value_name = "N")]
    steps: Option<usize>,
    /// Seeds the starts and the random inputs
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// The log to write [default: standard output, or none with a task]
    #[arg(short, long, value_name = "LOG.csv")]
    output: Option<PathBuf>,
    /// Write a page with the errors, the statuses and figures of the run
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

fn plant_help() -> String {
    format!("One of {}", PLANTS.iter().map(|&(name, _)| name).collect::<Vec<_>>().join(", "))
}

pub(crate) fn run(arguments: Arguments) -> Result<(), Error> {
    let Arguments { plant: name, task, episodes, steps, seed, output, report, format } = arguments;
    let (plant, schedule) = (by_name(&name)?, Schedule { episodes, steps, seed });
    let task = task.map(|path| TaskFile::load(&path)).transpose()?;
    let inputs = task.as_ref().map(TaskFile::files).unwrap_or_default();
    let open = |path: Option<PathBuf>| path.map(|path| Output::new(&path, &inputs)).transpose();
    let (output, report) = (open(output)?, open(report)?);
    let output = output.or_else(|| task.is_none().then(Output::standard));
    if let Some((output, report)) = output.as_ref().zip(report.as_ref()) {
        report.check_apart_from(output)?;
    }
    let mut setup = task.map(|task| task.set_up_for(plant.as_ref())).transpose()?;
    let simulation = match &mut setup {
        Some(setup) => with_bar(|hook| close_loop(plant.as_ref(), setup, schedule, hook))?,
        None => excite(plant.as_ref(), schedule)?,
    };
    output.iter().try_for_each(|output| output.write(|writer| simulation.write(writer)))?;
    if let Some(report) = &report {
        let page = simulation.page(&name, setup.as_ref().map(|setup| setup.supervisor.task()));
        report.write(|writer| writer.write_all(page.as_bytes()))?;
    }
    simulation.summary.warnings.iter().for_each(print::warning);
    format.print(
        &simulation.summary,
        describe,
        report.filter(Output::is_standard).or(output).as_ref(),
    )
}

fn describe(summary: &SimulationSummary) -> String {
    let (rows, episodes) = (counted(summary.rows, "row"), counted(summary.episodes, "episode"));
    let length = format!("Simulated {rows} in {episodes}, {} s apart", summary.dt);
    match &summary.closed_loop {
        None => format!("{length}, under random inputs."),
        Some(closed) => {
            format!("{length}, under {}.\n{}", closed.controller, describe_loop(closed))
        }
    }
}

fn describe_loop(summary: &LoopSummary) -> String {
    let errors = summary.errors.iter().map(|error| {
        [error.state.clone(), figure(error.rms), figure(error.final_rms), figure(error.final_max)]
    });
    format!(
        "Mean cost {}; {} fell or ran away.\n\n{}\n\n{}",
        figure(summary.cost),
        counted(summary.failures, "episode"),
        print::table(["state", "RMS error", "final RMS", "final worst"], 1, errors),
        print::ticks(&summary.ticks)
    )
}
