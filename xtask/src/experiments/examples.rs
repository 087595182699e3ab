//! Every plant's example tasks, from a simulated log to a closed loop, as the commands run them.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use klift_data::Layout;
use klift_plants::{PLANTS, Plant, by_name};
use klift_workflow::{Fit, Schedule, TaskFile, close_loop, excite, fit_logs, no_progress};

use crate::Result;
use crate::experiment::{Cell, Context, Experiment, Outcome, Table};

pub(super) const EXPERIMENT: Experiment =
    Experiment::new("examples", "Simulate, fit and control every plant with no tuning", run);

const TASKS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../plants/tasks");
/// Their fits take seconds, so `--quick` leaves them out.
const SLOW_TO_FIT: [&str; 3] = ["pneumatic-arm", "quadrotor", "torque-arm"];

type Row = (String, [Cell; 5]);

fn run(context: &Context) -> Result<Outcome> {
    let names = PLANTS.iter().map(|&(name, _)| name);
    let names: Vec<_> =
        names.filter(|name| context.size(true, !SLOW_TO_FIT.contains(name))).collect();
    let rows = context.each("plants", &names, |name| try_examples(name, context.size(20, 2)))?;
    let columns = ["task file", "controller", "chosen form", "N", "mean cost", "succeeded"];
    let mut table = Table::new("The example tasks", columns);
    for (file, cells) in rows.into_iter().flatten() {
        table.row(file, cells);
    }
    table.note(
        "Each plant's standard log is written as CSV and fitted with nothing but the columns' roles. \
         An episode succeeds if the plant never fails, and every weighted state stays within the \
         plant's tolerance of its target over the last tenth. The obstacle example plans on the \
         plant's own equations.",
    );
    Ok(Outcome::default().table(table))
}

fn try_examples(name: &str, episodes: usize) -> Result<Vec<Row>> {
    let (plant, folder) = (by_name(name)?, tempfile::tempdir()?);
    let fit = learn(&*plant, &folder.path().join(name))?;
    let try_example = |source: &PathBuf| {
        let file = source.file_name().ok_or("a task has no name")?;
        fs::copy(source, folder.path().join(file))?;
        let mut setup = TaskFile::load(&folder.path().join(file))?.set_up_for(&*plant)?;
        let schedule = Schedule { episodes: Some(episodes), ..Schedule::default() };
        let runs = close_loop(&*plant, &mut setup, schedule, &no_progress)?.runs;
        let costs: Vec<f64> = runs.iter().map(|run| run.cost()).collect();
        let succeeded = runs.iter().filter(|run| run.succeeded(&*plant)).count();
        let cells = [
            Cell::text(setup.controller),
            Cell::text(fit.model.form().to_string()),
            Cell::count(fit.model.lifted_size()),
            Cell::mean(&costs),
            Cell::share(succeeded, episodes).at_least(100.0),
        ];
        Ok((file.display().to_string(), cells))
    };
    examples(name)?.iter().map(try_example).collect()
}

/// `klift simulate` to `STEM.csv`, and `klift fit` to `STEM.json`.
fn learn(plant: &dyn Plant, stem: &Path) -> Result<Fit> {
    let log = stem.with_extension("csv");
    let mut writer = BufWriter::new(File::create(&log)?);
    excite(plant, Schedule::default())?.write(&mut writer)?;
    writer.flush()?;
    let (time, episode) = (Some("t".to_owned()), Some("episode".to_owned()));
    let layout = Layout { time, episode, dt: None, ..Layout::of(&plant.describe()) };
    let fit = fit_logs(&[log], &layout, &Default::default(), &no_progress)?;
    fit.model.write(File::create(stem.with_extension("json"))?)?;
    Ok(fit)
}

/// The task files whose heading runs them on this plant.
fn examples(name: &str) -> Result<Vec<PathBuf>> {
    let (command, mut paths) = (format!("klift simulate {name} --task"), Vec::new());
    for entry in fs::read_dir(TASKS)? {
        let path = entry?.path();
        let is_task = path.extension().is_some_and(|extension| extension == "toml");
        if is_task && fs::read_to_string(&path)?.contains(&command) {
            paths.push(path);
        }
    }
    paths.sort_by_key(|path| path.with_extension(""));
    if paths.is_empty() {
        return Err(format!("no file in plants/tasks has a heading with `{command}`").into());
    }
    Ok(paths)
}
