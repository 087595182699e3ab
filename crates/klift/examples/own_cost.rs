//! A cost of one's own: a wheeled robot circles its target, and does not park on it.

use klift::mppi::{Cost, Step};
use klift::prelude::*;

struct Orbit {
    radius: f64,
    speed: f64,
}

impl Cost for Orbit {
    #[inline(always)]
    fn stage<R: Real>(&self, step: &Step<R>) -> R {
        let distance = (step.error(0).square() + step.error(1).square()).sqrt();
        (distance - self.radius).square() * 10.0 + (step.input(0) - self.speed).square()
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (robot, task) = (plants::Unicycle, plants::Unicycle.task());
    let orbit = Orbit { radius: 1.5, speed: 1.0 };
    let mppi = Mppi::new(&robot, &task, mppi::Settings::default())?.with_state_cost("orbit", orbit);
    let mut supervisor = Supervisor::new(&robot, &task, Box::new(mppi))?;

    let run = ClosedLoop::new(&robot).steps(400).run(&mut supervisor)?;
    let distance = run.final_state()[0].hypot(run.final_state()[1]);
    println!("the robot circles {distance:.2} m from its target");
    assert!((distance - 1.5).abs() < 0.05);
    Ok(())
}
