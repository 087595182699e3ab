//! Ticks of a controller that a task file describes, in this process or through `klift control`.

use std::fmt::Write as _;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use klift_core::{Matrix, Supervisor, Task};
use klift_fit::{Settings, fit};
use klift_model::Model;
use klift_plants::{ClosedLoop, Plant};
use klift_workflow::TaskFile;

use crate::{Job, Result};

/// A model, and the text of a task file.
pub(crate) struct Control {
    pub(crate) model: Model,
    text: String,
}

impl Control {
    /// `keys` name the controller and its settings.
    pub(crate) fn new(model: Model, task: &Task, keys: &str) -> Result<Self> {
        let mut text = format!("model = 'model.json'\n{keys}\n");
        for (state, asked) in task.signals.states.iter().zip(&task.states) {
            let (name, target, weight) = (&state.name, asked.target, asked.weight);
            let limits = [asked.limits.low, asked.limits.high];
            writeln!(
                text,
                "[state.{name}]\ntarget = {target:?}\nweight = {weight:?}\nlimits = {limits:?}"
            )?;
        }
        for (name, asked) in task.signals.inputs.iter().zip(&task.inputs) {
            let (weight, limits) = (asked.weight, [asked.limits.low, asked.limits.high]);
            writeln!(text, "[input.{name}]\nweight = {weight:?}\nlimits = {limits:?}")?;
        }
        Ok(Self { model, text })
    }

    /// The standard task of `plant`, on a model fitted to its random excitation.
    pub(crate) fn fitted(plant: &dyn Plant, settings: &Settings, keys: &str) -> Result<Self> {
        let mut excitation = plant.excitation();
        excitation.steps += settings.delays.unwrap_or(0);
        let log = excitation.record(plant, 0)?;
        Self::new(fit(&plant.describe(), &log, settings)?.model, &plant.task(), keys)
    }

    pub(crate) fn supervisor(&self) -> Result<Supervisor> {
        Ok(self.text.parse::<TaskFile>()?.set_up_with(&self.model)?.supervisor)
    }

    /// Ticks that all measure `value` in every state.
    pub(crate) fn ticks_at(&self, value: f64) -> Result<Job> {
        let (mut supervisor, state) =
            (self.supervisor()?, vec![value; self.model.signals().states.len()]);
        Ok(Box::new(move || _ = supervisor.step(&state)))
    }

    /// The ticks of an episode on `plant`, over and over.
    pub(crate) fn ticks_on(&self, plant: &dyn Plant, steps: usize) -> Result<Job> {
        let mut supervisor = self.supervisor()?;
        let run = ClosedLoop::new(plant).steps(steps).run(&mut supervisor)?;
        Ok(replay(supervisor, run.measured, |_, _| {}))
    }

    /// The same ticks as [`ticks_at`](Self::ticks_at), each a round trip to `program`.
    pub(crate) fn piped_ticks_at(&self, program: &Path, value: f64) -> Result<Job> {
        let folder = tempfile::tempdir()?;
        let task = folder.path().join("task.toml");
        std::fs::write(&task, &self.text)?;
        self.model.write(std::fs::File::create(folder.path().join("model.json"))?)?;
        let mut command = Command::new(program);
        command.arg("control").arg(task).stdin(Stdio::piped()).stdout(Stdio::piped());
        let child = command.stderr(Stdio::null()).spawn();
        let child = child.map_err(|error| format!("{}: {error}", program.display()))?;
        let (mut rows, answers) = child.stdin.zip(child.stdout).ok_or("there is no pipe")?;
        let (mut answers, mut answer) = (BufReader::new(answers), String::new());
        let mut exchange = move |line: &str| -> Result {
            answer.clear();
            rows.write_all(line.as_bytes())?;
            let answered = answers.read_line(&mut answer)? > 0 && !answer.contains("bad-row");
            if answered { Ok(()) } else { Err("`klift control` gave no good answer".into()) }
        };
        let names = self.model.signals().states.iter().map(|state| state.name.as_str());
        exchange(&(names.clone().collect::<Vec<_>>().join(",") + "\n"))?;
        let row = vec![value.to_string(); names.len()].join(",") + "\n";
        Ok(Box::new(move || exchange(&row).expect("it answered the header")))
    }
}

/// Ticks through recorded `states`, which leaves the plant's own step out. `aim` precedes each.
pub(crate) fn replay(
    mut supervisor: Supervisor,
    states: Matrix,
    aim: fn(&mut Supervisor, usize),
) -> Job {
    let mut tick = 0;
    Box::new(move || {
        if tick == 0 {
            supervisor.reset();
        }
        aim(&mut supervisor, tick);
        supervisor.step(states.row(tick));
        tick = (tick + 1) % states.rows();
    })
}
