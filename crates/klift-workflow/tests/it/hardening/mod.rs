//! Whatever the plant, the measurements or the bytes: a clear refusal, or inputs within their limits.
//!
//! Every case is seeded. `KLIFT_FUZZ=100` tries a hundred times as many.

mod endurance;
mod fuzz;
mod machine;
mod properties;

use std::panic::{AssertUnwindSafe, catch_unwind};

use klift_core::{Measurement, Status, Supervisor};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::SplitMix64 as Random;

const CONTROLLERS: [&str; 5] = ["lqr", "mpc", "tube-mpc", "mppi", "adaptive"];
const WILD: [f64; 10] =
    [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, f64::MAX, -1e300, 1e150, -1e39, 1e12, 5e-324, 0.0];

/// Runs `case` on so many seeds, names those that fail, and returns the share that returned true.
fn each_seed(count: u64, case: impl Fn(&mut Random) -> bool) -> f64 {
    let factor = std::env::var("KLIFT_FUZZ").map_or(1, |factor| factor.parse().unwrap());
    let outcome = |seed| catch_unwind(AssertUnwindSafe(|| case(&mut Random::seed_from_u64(seed))));
    let outcomes: Vec<_> = (0..count * factor).map(|seed| outcome(seed).ok()).collect();
    let failed: Vec<_> = (0..outcomes.len()).filter(|&seed| outcomes[seed].is_none()).collect();
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
    outcomes.iter().filter(|&&outcome| outcome == Some(true)).count() as f64 / outcomes.len() as f64
}

fn pick<T: Copy>(random: &mut Random, choices: &[T]) -> T {
    choices[random.random_range(0..choices.len())]
}

/// Holds a supervisor to the promises of every tick.
struct Watched {
    supervisor: Supervisor,
    /// The latest input; NaN at the start of an episode, when any is within the rate limits.
    input: Vec<f64>,
    answer: Vec<f64>,
}

impl Watched {
    fn new(supervisor: Supervisor) -> Self {
        let input = vec![f64::NAN; supervisor.task().inputs.len()];
        Self { supervisor, answer: input.clone(), input }
    }

    fn reset(&mut self) {
        self.supervisor.reset();
        self.input.fill(f64::NAN);
    }

    fn step(&mut self, row: &Measurement) -> Status {
        let command = self.supervisor.step_with(row);
        let status = command.status;
        self.answer.copy_from_slice(command.input);
        let task = self.supervisor.task();
        for (index, (input, &value)) in task.inputs.iter().zip(&self.answer).enumerate() {
            assert!(input.limits.contains(value), "{value} is outside {}", input.limits);
            let applied = row.applied.get(index).copied().filter(|applied| applied.is_finite());
            let previous = applied.unwrap_or(self.input[index]);
            let (fall, rise) =
                (input.rate.low * task.signals.dt, input.rate.high * task.signals.dt);
            let is_slow = (fall..=rise).contains(&(value - previous));
            assert!(is_slow || !input.limits.contains(previous), "from {previous} to {value}");
        }
        self.input.copy_from_slice(&self.answer);
        status
    }
}
