//! The page that `klift simulate --report` writes.

mod traces;

use klift_core::{Status, Task};
use klift_plants::Run;
use klift_report::{Axis, Cell, Colour, Figure, Page, Series, Table, Tone, number};

use super::{LoopSummary, Simulation};
use traces::{Traces, time_panel};

const MILLISECONDS: f64 = 1e3;

impl Simulation {
    /// One self-contained HTML page about this simulation of the named plant. The controller's
    /// `task`, if there was one, supplies the limits that the figures show.
    ///
    /// ```
    /// use klift_plants::CartPole;
    /// use klift_workflow::{Schedule, TaskFile, close_loop, no_progress};
    ///
    /// let task: TaskFile = r#"
    ///     controller = "lqr"
    ///     model = "oracle"
    ///     state = { x.weight = 1, theta.weight = 10 }
    ///     input.force = { limits = [-10, 10], weight = 0.1 }
    /// "#
    /// .parse()?;
    /// let plant = CartPole::default();
    /// let mut setup = task.set_up_for(&plant)?;
    /// let simulation = close_loop(&plant, &mut setup, Schedule::default(), &mut no_progress)?;
    /// let page = simulation.page("<cart>", Some(setup.supervisor.task()));
    /// assert!(page.contains("&lt;cart&gt; under lqr") && page.contains("0 of 1"));
    /// assert!(page.contains("theta (rad)") && page.contains("limit"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn page(&self, plant: &str, task: Option<&Task>) -> String {
        let summary = &self.summary;
        let drive = summary.closed_loop.as_ref().map_or("random inputs", |run| run.controller);
        let mut page = Page::new(&format!("{plant} under {drive}"));
        let (episodes, rows, dt) = (summary.episodes, summary.rows, summary.dt);
        page.paragraph(&format!("Episodes: {episodes}. Rows: {rows}, one every {dt} s."));
        for warning in &summary.warnings {
            page.notice(Tone::Warning, warning);
        }
        if let Some(closed_loop) = &summary.closed_loop {
            page.facts(headlines(closed_loop, episodes)).table(&errors(closed_loop));
        }
        let traces = Traces::of(self, task);
        page.heading("States");
        if let Some(path) = traces.path() {
            page.figure(&path);
        }
        page.figure(&traces.states()).heading("Inputs").figure(&traces.inputs());
        if let (Some(closed_loop), Some(last)) = (&summary.closed_loop, self.runs.last()) {
            page.heading("Controller").table(&statuses(closed_loop)).figure(&ticks(last));
        }
        page.to_html()
    }
}

fn headlines(summary: &LoopSummary, episodes: usize) -> [(&'static str, Cell); 5] {
    let latency = summary.ticks.latency;
    let time = |seconds: f64| format!("{} ms", number(seconds * MILLISECONDS));
    let trouble = |count: u64, of: u64| {
        Cell::new(format!("{count} of {of}"), if count == 0 { Tone::Good } else { Tone::Bad })
    };
    [
        ("mean cost", number(summary.cost).into()),
        ("fell or ran away", trouble(summary.failures as u64, episodes as u64)),
        ("median tick", time(latency.median).into()),
        ("longest tick", time(latency.max).into()),
        ("ticks too slow", trouble(latency.overruns, summary.ticks.ticks)),
    ]
}

fn errors(summary: &LoopSummary) -> Table {
    let columns = ["state", "RMS throughout", "RMS at the end", "worst at the end"];
    let mut table = Table::new("Distance from the target, in each state's unit", columns);
    for error in &summary.errors {
        let values = [error.rms, error.final_rms, error.final_max].map(number);
        table.row([error.state.clone()].into_iter().chain(values));
    }
    table
}

fn statuses(summary: &LoopSummary) -> Table {
    let mut table = Table::new("Statuses", ["status", "ticks", "share"]);
    for (&status, &count) in &summary.ticks.statuses {
        let tone = if status == Status::Ok.as_str() { Tone::Good } else { Tone::Warning };
        let share = format!("{:.1}%", 100.0 * count as f64 / summary.ticks.ticks as f64);
        table.row([Cell::new(status, tone), count.to_string().into(), share.into()]);
    }
    table
}

/// The cost, latency and diagnostics of each tick of one episode.
fn ticks(run: &Run) -> Figure {
    let panel = |title: &str, axis: Axis, values: Vec<f64>| {
        let line = Series::sampled("", run.signals.dt, values).colour(Colour::Blue);
        time_panel(axis).title(title).with(line)
    };
    let latencies = run.latencies.iter().map(|time| time.as_secs_f64() * MILLISECONDS).collect();
    let diagnostics = run.diagnostics.iter();
    Figure::new("Each tick of the last episode")
        .with(panel("stage cost", Axis::new("", "").log(), run.costs.clone()))
        .with(panel("latency (ms)", Axis::new("", "").log(), latencies))
        .with_all(diagnostics.map(|(name, values)| panel(name, Axis::new("", ""), values.clone())))
}
