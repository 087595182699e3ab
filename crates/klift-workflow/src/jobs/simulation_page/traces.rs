//! Figures of a simulation's states and inputs.

use klift_core::{Interval, Matrix, Signals, Task};
use klift_report::{Axis, Colour, Figure, Panel, Series};

use crate::Simulation;

/// Figures show the first episodes, and tables all of them.
const EPISODES_SHOWN: usize = 12;

/// The episodes that the figures show.
pub(super) struct Traces<'a> {
    signals: &'a Signals,
    task: Option<&'a Task>,
    /// The states and the drives of each episode.
    episodes: Vec<[&'a Matrix; 2]>,
    /// The targets of the longest.
    targets: Option<&'a Matrix>,
}

impl<'a> Traces<'a> {
    pub(super) fn of(simulation: &'a Simulation, task: Option<&'a Task>) -> Self {
        let shown = simulation.episodes.iter().take(EPISODES_SHOWN);
        let targets = simulation.runs.iter().take(EPISODES_SHOWN).map(|run| &run.targets);
        Self {
            signals: &simulation.signals,
            task,
            episodes: shown.map(|episode| [episode.states(), episode.drives()]).collect(),
            targets: targets.max_by_key(|targets| targets.rows()),
        }
    }

    /// One line per episode, with the first on top and in bold.
    fn lines(&self, points: impl Fn([&Matrix; 2]) -> Vec<(f64, f64)>) -> Vec<Series> {
        let lines = self.episodes.iter().enumerate().rev().map(|(index, &episode)| match index {
            0 => Series::line("first episode", points(episode)).colour(Colour::Blue),
            _ => Series::line("later episodes", points(episode)).colour(Colour::Sky).faint(),
        });
        lines.collect()
    }

    fn over_time(&self, values: impl Iterator<Item = f64>) -> Vec<(f64, f64)> {
        values.enumerate().map(|(row, value)| (row as f64 * self.signals.dt, value)).collect()
    }

    /// The target of a state, if it has one.
    fn target(&self, index: usize) -> Option<Vec<f64>> {
        let targets = self.targets.filter(|targets| !targets[(0, index)].is_nan())?;
        Some(targets.column(index).collect())
    }

    /// The view from above, for a plant with two positions.
    pub(super) fn path(&self) -> Option<Figure> {
        let states = &self.signals.states;
        let mut positions = (0..states.len()).filter(|&index| states[index].invariant);
        let (x, y) = (positions.next()?, positions.next()?);
        let [x_axis, y_axis] = [x, y].map(|index| Axis::new(&states[index].name, ""));
        let target = self.target(x).zip(self.target(y)).map(|(xs, ys)| {
            let points: Vec<_> = xs.into_iter().zip(ys).collect();
            let moves = points.iter().any(|point| *point != points[0]);
            if moves {
                Series::line("target", points).dashed()
            } else {
                Series::points("target", points)
            }
        });
        let panel = Panel::new(x_axis, y_axis)
            .equal_aspect()
            .with_all(self.lines(|[states, _]| states.column(x).zip(states.column(y)).collect()))
            .with_all(target.map(|target| target.colour(Colour::Black)));
        Some(Figure::new("Path").with(panel))
    }

    pub(super) fn states(&self) -> Figure {
        let panels = self.signals.states.iter().enumerate().map(|(index, state)| {
            // An angle is drawn within half a turn of its target, as the cost sees it.
            let target = self.target(index);
            let shown = |(row, value): (usize, f64)| match &target {
                Some(target) => target[row] + state.difference(value, target[row]),
                None => value,
            };
            let lines = self
                .lines(|[states, _]| self.over_time(states.column(index).enumerate().map(shown)));
            let target = target.map(|target| Series::sampled("target", self.signals.dt, target));
            let asked = self
                .task
                .and_then(|task| Some(&task.states[task.signals.state_index(&state.name).ok()?]));
            time_panel(Axis::new(&state.name, if state.angle { "rad" } else { "" }))
                .with_all(lines)
                .with_all(target.map(|target| target.colour(Colour::Black).dashed()))
                .with_all(limits(asked.map(|asked| asked.limits)))
        });
        Figure::new("States over time").with_all(panels)
    }

    pub(super) fn inputs(&self) -> Figure {
        let panels = self.signals.drive_names().enumerate().map(|(index, name)| {
            let asked =
                self.task.and_then(|task| Some(&task.inputs[task.signals.input_index(name).ok()?]));
            time_panel(Axis::new(name, ""))
                .with_all(self.lines(|[_, drives]| self.over_time(drives.column(index))))
                .with_all(limits(asked.map(|asked| asked.limits)))
        });
        Figure::new("Inputs over time").with_all(panels)
    }
}

fn limits(limits: Option<Interval>) -> impl Iterator<Item = Series> {
    let ends = limits.into_iter().flat_map(|limits| [limits.low, limits.high]);
    ends.filter(|end| end.is_finite())
        .map(|end| Series::horizontal("limit", end).colour(Colour::Red))
}

pub(super) fn time_panel(quantity: Axis) -> Panel {
    Panel::new(Axis::new("time", "s"), quantity)
}
