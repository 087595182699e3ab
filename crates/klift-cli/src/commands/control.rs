//! `klift control`.

use std::io;
use std::path::PathBuf;

use klift_core::{Fallback, Initial, InputTask, Interval, StateTask};
use klift_workflow::{Autosave, DEFAULT_SAVE_INTERVAL, Error, PipeOptions, Setup, TaskFile, serve};

use crate::print::{self, figure};

const EXAMPLES: &str = "\
Write a header and then one row per sample time to standard input; each is answered at once:
  in:  episode,x,y,yaw        out: left,right,status
  in:  0,1.5,0.2,3.0          out: 4.13,-0.52,ok
Optional columns: episode, t, target.NAME, applied.NAME.

A task file:
  controller = \"mppi\"
  model = \"robot.json\"
  state.x = { target = 2.0, weight = 10.0 }
  input.left = { limits = [-10.0, 10.0] }
  input.right = { limits = [-10.0, 10.0] }

With controller = \"adaptive\", watch it learn, and keep what it learns across restarts:
  klift control task.toml --diagnostics --checkpoint learned.json";

/// Run a controller over a pipe: measurements in, inputs out, as CSV
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Arguments {
    /// The task file
    #[arg(value_name = "TASK.toml")]
    task: PathBuf,
    /// Add the controller's diagnostics to each answer, as columns after the status
    #[arg(long)]
    diagnostics: bool,
    /// Keep what the adaptive controller learns in this file, and resume from it if it exists
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// The machine's time between saves; the end of input always saves
    #[arg(long, value_name = "SECONDS", requires = "checkpoint", default_value_t = DEFAULT_SAVE_INTERVAL)]
    save_every: f64,
}

pub(crate) fn run(arguments: Arguments) -> Result<(), Error> {
    let Arguments { task, diagnostics, checkpoint, save_every } = arguments;
    let task = TaskFile::load(&task)?;
    let mut setup = task.set_up()?;
    let open = |path| Autosave::open(&mut setup.supervisor, path, save_every, &task.files());
    let autosave = checkpoint.as_deref().map(open).transpose()?;
    setup.warnings.iter().for_each(print::warning);
    print::note(describe(&setup));
    if let Some((path, autosave)) = checkpoint.as_ref().zip(autosave.as_ref()) {
        let start =
            if autosave.is_resumed() { "Resuming from" } else { "Starting afresh, and saving to" };
        print::note(format!("{start} {}.", path.display()));
    }
    let (rows, answers) = (io::stdin().lock(), io::stdout().lock());
    let summary = serve(
        &mut setup.supervisor,
        rows,
        answers,
        PipeOptions { diagnostics, autosave: autosave.as_ref() },
        &mut print::warning,
    )?;
    print::note(print::ticks(&summary));
    Ok(())
}

/// The task as it will run, with every default filled in.
fn describe(setup: &Setup) -> String {
    let task = setup.supervisor.task();
    let states = task.signals.state_names().zip(&task.states).map(state_row);
    let inputs = task.signals.drive_names().zip(&task.inputs).map(input_row);
    format!(
        "Controller {}, sample time {} s: send one row per sample time.\n{}\n{}",
        setup.controller,
        task.signals.dt,
        print::table(["state", "target", "weight", "limits"], 1, states),
        print::table(
            ["input", "limits", "rate", "weight", "change weight", "initial", "fallback"],
            1,
            inputs
        ),
    )
}

fn state_row((name, state): (&str, &StateTask)) -> [String; 4] {
    let target = match (state.weight > 0.0, state.reference.is_empty()) {
        (false, _) => "free".to_owned(),
        (true, false) => "reference".to_owned(),
        (true, true) => state.target.to_string(),
    };
    [name.to_owned(), target, figure(state.weight), limits(state.limits)]
}

fn input_row((name, input): (&str, &InputTask)) -> [String; 7] {
    let within = |value| input.limits.clamp(value).to_string();
    let initial = match input.initial {
        Initial::Value(value) => within(value),
        Initial::Steady => "steady".to_owned(),
    };
    let fallback = match input.fallback {
        Fallback::Value(value) => within(value),
        Fallback::Hold => "hold".to_owned(),
    };
    let [weight, change_weight] = [input.weight, input.change_weight].map(figure);
    [
        name.to_owned(),
        limits(input.limits),
        limits(input.rate),
        weight,
        change_weight,
        initial,
        fallback,
    ]
}

fn limits(interval: Interval) -> String {
    if interval == Interval::ALL { "none".to_owned() } else { interval.to_string() }
}
