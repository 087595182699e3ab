//! The CSV pipe protocol: one row of measurements in, one row of inputs out.

use std::io::{self, BufRead, Write};
use std::time::Instant;

use klift_core::{Measurement, Signals, Status, Supervisor, nearest_name};
use klift_data::{LiveCell, LiveTable, TableWriter};

use crate::ticks::TickCounter;
use crate::{Autosave, Error, TickSummary};

const SOURCE: &str = "the measurements";
const TARGET: &str = "target.";
const APPLIED: &str = "applied.";

/// Room for an ordinary episode label, so that a change of episode does not allocate.
const LABEL_BYTES: usize = 256;

/// Choices about the protocol.
#[derive(Clone, Copy, Debug, Default)]
pub struct PipeOptions<'a> {
    /// Whether each answer goes on with the controller's diagnostics, after the status.
    pub diagnostics: bool,
    /// Where what the controller learns is kept.
    pub autosave: Option<&'a Autosave>,
}

/// Answers the header with a header, and then every line with one flushed row, until the input ends.
///
/// A line that cannot be read is answered too, as a bad row. Only a wrong header or a broken
/// stream is an error. `warn` hears of columns that will have no effect. Rows do not allocate,
/// but a save between two of them does.
pub fn serve(
    supervisor: &mut Supervisor,
    reader: impl BufRead,
    writer: impl Write,
    options: PipeOptions,
    warn: &mut dyn FnMut(String),
) -> Result<TickSummary, Error> {
    let mut counter = TickCounter::new(supervisor.task().signals.dt);
    let Some(mut rows) = Rows::open(reader, supervisor, warn)? else {
        return Ok(counter.summary());
    };
    rows.episode.extend(options.autosave.map_or("", Autosave::episode).bytes());
    let mut saver = options.autosave.map(Autosave::start);
    let unwritable = |error| Error::writing("the answers", error);
    let unreadable = |error| Error::Io { action: "read", name: SOURCE.to_owned(), error };
    let answer_all = || {
        let answers = Answers::open(writer, supervisor, options.diagnostics);
        let mut answers = answers.map_err(unwritable)?;
        while rows.table.advance().map_err(unreadable)? {
            let received = Instant::now();
            let row = rows.read(supervisor);
            let status = answers.answer(supervisor, &row).map_err(unwritable)?;
            counter.record(status, received.elapsed());
            saver.iter_mut().try_for_each(|saver| saver.tick(supervisor, &rows.episode, warn))?;
        }
        Ok(counter.summary())
    };
    let summary = answer_all();
    // What was learned is kept when the pipe breaks, too.
    saver.map_or(Ok(()), |saver| saver.finish(supervisor, &rows.episode)).and(summary)
}

/// The rows that come in. Columns are numbered: states, disturbances, targets, applied inputs,
/// then the episode and the time.
struct Rows<R> {
    table: LiveTable<R>,
    states: usize,
    /// The states and disturbances.
    measured: Vec<f64>,
    applied: Vec<f64>,
    episode: Vec<u8>,
}

impl<R: BufRead> Rows<R> {
    fn open(
        reader: R,
        supervisor: &Supervisor,
        warn: &mut dyn FnMut(String),
    ) -> Result<Option<Self>, Error> {
        let task = supervisor.task();
        let (required, optional) = column_names(&task.signals);
        let Some(table) = LiveTable::open(SOURCE, reader, &required, &optional)? else {
            return Ok(None);
        };
        let is_special = |name: &&str| {
            [TARGET, APPLIED].iter().any(|prefix| name.to_lowercase().starts_with(prefix))
        };
        if let Some(name) = table.other_names().find(is_special) {
            let nearest =
                nearest_name(name, optional.iter().map(String::as_str)).unwrap_or_default();
            let problem = format!(
                "the column `{name}` names no signal of the model; did you mean `{nearest}`?"
            );
            return Err(Error::Content { place: SOURCE.to_owned(), problem });
        }
        let ignored: Vec<_> = table.other_names().collect();
        if !ignored.is_empty() {
            warn(format!("these columns are ignored: {}", ignored.join(", ")));
        }
        for (index, name) in task.signals.state_names().enumerate() {
            if table.has(required.len() + index) && task.states[index].weight == 0.0 {
                warn(format!(
                    "`{TARGET}{name}` has no effect, since the task gives `{name}` no weight"
                ));
            }
        }
        Ok(Some(Self {
            table,
            states: task.states.len(),
            measured: vec![0.0; required.len()],
            applied: vec![0.0; task.inputs.len()],
            episode: Vec::with_capacity(LABEL_BYTES),
        }))
    }

    /// Passes the row's episode and targets to the supervisor, and returns the rest.
    fn read(&mut self, supervisor: &mut Supervisor) -> Measurement<'_> {
        let targets = self.measured.len();
        let applied = targets + self.states;
        let episode = applied + self.applied.len();
        let label = self.table.cell(episode);
        if !label.is_empty() && !label.is_label(&self.episode) {
            if !self.episode.is_empty() {
                supervisor.reset();
            }
            label.text().clone_into(&mut self.episode);
        }
        let mut readable = self.table.is_readable();
        let mut value = |cell: LiveCell| {
            let number = cell.number();
            readable &= number.is_some() || cell.is_empty();
            number.unwrap_or(f64::NAN)
        };
        for (column, measured) in self.measured.iter_mut().enumerate() {
            *measured = value(self.table.cell(column));
        }
        for state in 0..self.states {
            supervisor.set_target(state, value(self.table.cell(targets + state)));
        }
        for (input, known) in self.applied.iter_mut().enumerate() {
            *known = value(self.table.cell(applied + input));
        }
        let time = Some(value(self.table.cell(episode + 1)));
        let (state, disturbance) = self.measured.split_at(self.states);
        Measurement {
            state: if readable { state } else { &[] },
            disturbance,
            time,
            applied: &self.applied,
        }
    }
}

/// The required columns and the optional ones.
fn column_names(signals: &Signals) -> (Vec<String>, Vec<String>) {
    let states = || signals.state_names();
    let required = states().map(str::to_owned).chain(signals.disturbances.iter().cloned());
    let targets = states().map(|name| format!("{TARGET}{name}"));
    let applied = signals.inputs.iter().map(|name| format!("{APPLIED}{name}"));
    (required.collect(), targets.chain(applied).chain(["episode", "t"].map(String::from)).collect())
}

/// The rows that go out.
struct Answers<W: Write> {
    table: TableWriter<W>,
    diagnostics: bool,
}

impl<W: Write> Answers<W> {
    fn open(writer: W, supervisor: &Supervisor, diagnostics: bool) -> io::Result<Self> {
        let mut names = supervisor.task().signals.inputs.clone();
        names.push("status".to_owned());
        if diagnostics {
            supervisor.controller().diagnostics(&mut |name, _| names.push(name.to_owned()));
        }
        let mut table = TableWriter::new(writer, names)?;
        table.flush()?;
        Ok(Self { table, diagnostics })
    }

    fn answer(&mut self, supervisor: &mut Supervisor, row: &Measurement) -> io::Result<Status> {
        let command = supervisor.step_with(row);
        let status = command.status;
        self.table.numbers(command.input)?;
        let mut written = self.table.text(status);
        if self.diagnostics {
            supervisor.controller().diagnostics(&mut |_, value| {
                if written.is_ok() {
                    written = self.table.numbers(&[value]);
                }
            });
        }
        written?;
        self.table.end_row()?;
        self.table.flush().map(|()| status)
    }
}
