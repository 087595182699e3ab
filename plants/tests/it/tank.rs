//! A plant and a controller from outside the crate.

use klift_core::{
    Controller, Dynamics, Interval, Real, Signals, Status, Supervisor, System, Task, Tick,
};
use klift_plants::{Excitation, Plant, Region};

/// `level⁺ = level + gain·flow − leak`, where the leak is measured. `age` counts the steps.
#[derive(Clone)]
pub(crate) struct Tank {
    pub(crate) gain: f64,
}

pub(crate) const TANK: Tank = Tank { gain: 1.0 };

impl Dynamics for Tank {
    fn signals(&self) -> Signals {
        Signals::new(["level", "age"], ["flow"], 0.1).with_disturbances(["leak"])
    }

    fn step<R: Real>(&self, state: &[R], drive: &[R], next: &mut [R]) {
        next[0] = state[0] + drive[0] * self.gain - drive[1];
        next[1] = state[1] + 1.0;
    }
}

impl Plant for Tank {
    fn task(&self) -> Task {
        task(self.signals())
    }

    fn start(&self) -> Region {
        Region::symmetric(&[2.0, 0.0])
    }

    fn excitation(&self) -> Excitation {
        let mut excitation = Excitation::new(&self.task(), self.start());
        excitation.drives.push(Interval::new(0.0, 0.5));
        excitation
    }

    fn has_failed(&self, state: &[f64]) -> bool {
        state[0].abs() > 20.0
    }
}

/// The cost `level² + 0.1 flow²`.
fn task(signals: Signals) -> Task {
    let mut task = Task::new(signals);
    task.track("level", 0.0, 1.0).unwrap().limit_input("flow", -10.0, 10.0).unwrap();
    task.inputs[0].weight = 0.1;
    task
}

/// Halves the level on each tick, and makes up for the leak.
struct Halver {
    level: usize,
    seen: f64,
}

impl Controller for Halver {
    fn control(&mut self, tick: &Tick, input: &mut [f64]) -> Status {
        self.seen = tick.state[self.level];
        input[0] = tick.disturbance.iter().sum::<f64>() - self.seen / 2.0;
        Status::Ok
    }

    fn diagnostics(&self, report: &mut dyn FnMut(&str, f64)) {
        report("seen", self.seen);
    }
}

pub(crate) fn halver(system: &dyn System) -> Supervisor {
    let signals = system.describe();
    let controller = Halver { level: signals.state_index("level").unwrap(), seen: 0.0 };
    Supervisor::new(system, &task(signals), Box::new(controller)).unwrap()
}
