//! Controllers that know the true equations, by which the adaptive one is judged.

use klift_core::local::LocalModel;
use klift_core::{Controller, Matrix, Status, Supervisor, Task, Tick};
use klift_plants::{Plant, SlowManifold};
use klift_riccati::{Problem, lqr};

use crate::Result;

/// `u = steady − K·lift(x − goal)`, which the supervisor saturates.
struct Feedback {
    gain: Matrix,
    goal: Vec<f64>,
    steady: Vec<f64>,
    /// Whether the square of the first state follows the state.
    is_lifted: bool,
    lifted: Vec<f64>,
}

impl Controller for Feedback {
    fn control(&mut self, tick: &Tick, input: &mut [f64]) -> Status {
        self.lifted.clear();
        self.lifted.extend(tick.state.iter().zip(&self.goal).map(|(state, goal)| state - goal));
        self.lifted.extend(self.is_lifted.then(|| tick.state[0].powi(2)));
        input.copy_from_slice(&self.steady);
        self.gain.add_applied(-1.0, &self.lifted, input);
        Status::Ok
    }
}

/// `A` and `B` of the plant at its standard goal.
pub fn linearised(plant: &dyn Plant) -> Result<[Matrix; 2]> {
    let task = plant.task();
    let mut local = LocalModel::new(plant, &task)?;
    if !local.linearise(&goal(&task), &plant.steady_input()) {
        return Err("the plant is not finite at its goal".into());
    }
    Ok([local.a().clone(), local.b().clone()])
}

/// Saturated LQR on the plant's true linearisation.
pub fn linearised_lqr(plant: &dyn Plant) -> Result<Supervisor> {
    feedback(plant, linearised(plant)?)
}

/// LQR on `(x₁, x₂, x₁²)`, in which the slow manifold is exactly linear.
pub fn exact_lift_lqr(plant: &SlowManifold) -> Result<Supervisor> {
    let [a, b] = linearised(plant)?;
    let mut pushed = [0.0; 2];
    klift_core::Dynamics::step(plant, &[1.0, 0.0], &[0.0], &mut pushed);
    let slow = a[(0, 0)];
    let a = [[slow, 0.0, 0.0], [0.0, a[(1, 1)], pushed[1]], [0.0, 0.0, slow * slow]];
    feedback(plant, [Matrix::from_rows(&a), Matrix::from_rows(&[[0.0], [b[(1, 0)]], [0.0]])])
}

fn goal(task: &Task) -> Vec<f64> {
    task.states.iter().map(|state| state.target).collect()
}

fn feedback(plant: &dyn Plant, [a, b]: [Matrix; 2]) -> Result<Supervisor> {
    let (task, size) = (plant.task(), a.rows());
    let mut q: Vec<f64> = task.states.iter().map(|state| state.weight).collect();
    let r: Vec<f64> = task.inputs.iter().map(|input| input.weight).collect();
    q.resize(size, 0.0);
    let controller = Feedback {
        gain: lqr(&Problem::new(a, b, Matrix::diagonal(&q), Matrix::diagonal(&r)))?.k,
        goal: goal(&task),
        steady: plant.steady_input(),
        is_lifted: size > task.states.len(),
        lifted: Vec::with_capacity(size),
    };
    Ok(Supervisor::new(plant, &task, Box::new(controller))?)
}
