//! A plant of one's own: Duffing's oscillator, controlled from its equations and from a fitted model.

use klift::plants::{Excitation, Region, runge_kutta};
use klift::prelude::*;

const DT: f64 = 0.05;

#[derive(Clone)]
struct Duffing {
    damping: f64,
}

impl Dynamics for Duffing {
    fn signals(&self) -> Signals {
        Signals::new(["x", "v"], ["force"], DT)
    }

    #[inline(always)]
    fn step<R: Real>(&self, state: &[R], drive: &[R], next: &mut [R]) {
        let rate = |&[x, v]: &[R; 2]| [v, x - x * x * x - v * self.damping + drive[0]];
        runge_kutta(rate, DT, 1, state, next);
    }
}

impl Plant for Duffing {
    fn task(&self) -> Task {
        let mut task = Task::new(self.signals());
        task.states[0].weight = 1.0;
        task.inputs[0].weight = 0.01;
        task.inputs[0].limits = Interval::symmetric(2.0);
        task
    }

    fn start(&self) -> Region {
        Region::symmetric(&[1.5, 1.0])
    }

    fn excitation(&self) -> Excitation {
        Excitation::new(&self.task(), self.start())
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let plant = Duffing { damping: 0.2 };
    let log = plant.excitation().record(&plant, 0)?;
    let model = fit(&plant.signals(), &log, &fit::Settings::default())?.model;

    for (name, system) in [("equations", &plant as &dyn System), ("fitted model", &model)] {
        let mppi = Mppi::new(system, &plant.task(), mppi::Settings::default())?;
        let mut supervisor = Supervisor::new(system, &plant.task(), Box::new(mppi))?;
        let run = ClosedLoop::new(&plant).run(&mut supervisor)?;
        println!("MPPI on the {name}: cost {:.2}", run.cost());
        assert!(run.final_state()[0].abs() < 0.02);
    }
    Ok(())
}
