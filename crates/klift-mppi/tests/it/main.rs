//! Tests of the public interface, on machines written here.

mod horizon;
mod inputs;
mod machines;
mod safety;
mod ticks;
mod tube;
mod untuned;

use klift_core::{Dynamics, Status, Supervisor, Task};
use klift_mppi::{Mppi, Settings};

/// One tick of a closed loop: the input, and the state that it led to.
struct Row {
    input: Vec<f64>,
    status: Status,
    state: Vec<f64>,
}

fn supervise(machine: &impl Dynamics, task: &Task, settings: Settings) -> Supervisor {
    let mppi = Mppi::new(machine, task, settings).unwrap();
    Supervisor::new(machine, task, Box::new(mppi)).unwrap()
}

/// The closed loop from `start`, without end.
fn close<'a>(
    machine: &'a impl Dynamics,
    supervisor: &'a mut Supervisor,
    start: &[f64],
) -> impl Iterator<Item = Row> + 'a {
    let mut state = start.to_vec();
    std::iter::repeat_with(move || {
        let command = supervisor.step(&state);
        machine.step(&state.clone(), command.input, &mut state);
        Row { input: command.input.to_vec(), status: command.status, state: state.clone() }
    })
}

/// `ticks` ticks of the closed loop under the default settings.
fn run(machine: &impl Dynamics, task: &Task, start: &[f64], ticks: usize) -> Vec<Row> {
    close(machine, &mut supervise(machine, task, Settings::default()), start).take(ticks).collect()
}

fn diagnostic(supervisor: &Supervisor, wanted: &str) -> f64 {
    let mut found = None;
    supervisor
        .controller()
        .diagnostics(&mut |name, value| found = found.or((name == wanted).then_some(value)));
    found.unwrap()
}
