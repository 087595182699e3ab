//! A small network that imitates another controller.

use klift_core::dense::{axpy, dot};
use klift_core::{Controller, Interval, Status, Supervisor, Tick};
use klift_plants::{ClosedLoop, Disturbance, Plant, Site};
use optimization_engine::Problem;
use optimization_engine::constraints::NoConstraints;
use optimization_engine::panoc::{PANOCCache, PANOCOptimizer};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::SplitMix64;

use super::{goal, input_limits};
use crate::Result;

const UNITS: usize = 16;
const LESSON_STEPS: usize = 60;
/// The teacher is pushed about by this share of each input's half-range, to show how it recovers.
const PUSH: f64 = 0.3;
/// Keeps the starts of the lessons apart from those on which a controller is judged.
const FIRST_SEED: u64 = 1 << 48;
/// Errors count in proportion to the distance from the goal, down to this many ranges.
const NEAR: f64 = 0.1;
const WEIGHT_DECAY: f64 = 1e-6;
const TOLERANCE: f64 = 1e-7;
const REMEMBERED_STEPS: usize = 20;

/// One hidden layer of 16 sigmoid units, from the scaled deviation to the scaled input. Each unit's
/// value at the goal is taken off, so that the goal is a point of rest.
#[derive(Clone)]
pub struct Neural {
    /// Per unit: its bias, its weight on each state, and its weight in each input.
    weights: Vec<f64>,
    goal: Vec<f64>,
    scales: Vec<f64>,
    steady_input: Vec<f64>,
    limits: Vec<Interval>,
    deviation: Vec<f64>,
}

/// A scaled deviation, the teacher's scaled answer to it, and how much it counts.
struct Lesson {
    deviation: Vec<f64>,
    answer: Vec<f64>,
    weight: f64,
}

/// `x / √(1 + x²)`: shaped like tanh, and much cheaper.
fn squash(x: f64) -> f64 {
    x / (1.0 + x * x).sqrt()
}

fn squash_slope(x: f64) -> f64 {
    (1.0 + x * x).sqrt().recip().powi(3)
}

fn evaluate(weights: &[f64], deviation: &[f64], output: &mut [f64]) {
    output.fill(0.0);
    for unit in weights.chunks(weights.len() / UNITS) {
        let (bias, (inward, outward)) = (unit[0], unit[1..].split_at(deviation.len()));
        axpy(output, squash(bias + dot(inward, deviation)) - squash(bias), outward);
    }
}

impl Neural {
    /// Watches `teacher` for some `episodes`, and fits its answers by L-BFGS.
    pub fn imitate(
        plant: &dyn Plant,
        teacher: &mut Supervisor,
        episodes: u64,
        iterations: usize,
    ) -> Result<Self> {
        let (task, mut random) = (plant.task(), SplitMix64::seed_from_u64(0));
        let size = UNITS * (1 + task.states.len() + task.inputs.len());
        let mut weights: Vec<f64> = (0..size).map(|_| random.random_range(-1.0..1.0)).collect();
        let network = Self {
            weights: Vec::new(),
            goal: goal(&task),
            scales: plant.scales(),
            steady_input: plant.steady_input(),
            limits: input_limits(&task),
            deviation: vec![0.0; task.states.len()],
        };
        let lessons = network.watch(plant, teacher, episodes)?;
        let gradient = |weights: &[f64], gradient: &mut [f64]| {
            loss(weights, &lessons, Some(gradient));
            Ok(())
        };
        let cost = |weights: &[f64], cost: &mut f64| {
            *cost = loss(weights, &lessons, None);
            Ok(())
        };
        let (free, mut cache) =
            (NoConstraints::new(), PANOCCache::new(size, TOLERANCE, REMEMBERED_STEPS));
        PANOCOptimizer::new(Problem::new(&free, gradient, cost), &mut cache)
            .with_max_iter(iterations)
            .solve(&mut weights)
            .map_err(|error| format!("the network's training failed: {error:?}"))?;
        Ok(Self { weights, ..network })
    }

    fn watch(
        &self,
        plant: &dyn Plant,
        teacher: &mut Supervisor,
        episodes: u64,
    ) -> Result<Vec<Lesson>> {
        let half_ranges: Vec<f64> = self.limits.iter().map(|limits| limits.half_range()).collect();
        let pushes: Vec<f64> = half_ranges.iter().map(|half_range| PUSH * half_range).collect();
        let mut lessons = Vec::new();
        for episode in 0..episodes {
            let closed_loop = ClosedLoop::new(plant).seed(FIRST_SEED + episode).steps(LESSON_STEPS);
            let pushed = closed_loop.disturb(Site::Input, Disturbance::Uniform(pushes.clone()));
            let run = pushed.run(teacher)?;
            for (state, input) in run.states.iter_rows().zip(run.drives.iter_rows()) {
                let deviation: Vec<f64> = scaled(state, &self.goal, &self.scales).collect();
                let weight = (dot(&deviation, &deviation) + NEAR * NEAR).recip();
                let answer = scaled(input, &self.steady_input, &half_ranges).collect();
                lessons.push(Lesson { deviation, answer, weight });
            }
        }
        Ok(lessons)
    }
}

fn scaled(values: &[f64], centres: &[f64], scales: &[f64]) -> impl Iterator<Item = f64> {
    values.iter().zip(centres).zip(scales).map(|((value, centre), scale)| (value - centre) / scale)
}

/// The mean weighted square of the error. To overshoot an answer that is at its limit is no error.
fn loss(weights: &[f64], lessons: &[Lesson], mut gradient: Option<&mut [f64]>) -> f64 {
    /// A scaled input beyond this is at its limit, but for rounding.
    const SATURATED: f64 = 1.0 - 1e-9;
    let (mut loss, mut errors) = (0.0, lessons[0].answer.clone());
    if let Some(gradient) = &mut gradient {
        gradient.fill(0.0);
        axpy(gradient, 2.0 * WEIGHT_DECAY, weights);
    }
    for Lesson { deviation, answer, weight } in lessons {
        evaluate(weights, deviation, &mut errors);
        for (error, &answer) in errors.iter_mut().zip(answer) {
            let overshoots = answer.abs() > SATURATED && *error / answer > 1.0;
            *error = if overshoots { 0.0 } else { *error - answer };
        }
        let share = weight / lessons.len() as f64;
        loss += share * dot(&errors, &errors);
        if let Some(gradient) = &mut gradient {
            pull_back(weights, deviation, (2.0 * share, &errors), gradient);
        }
    }
    loss + WEIGHT_DECAY * dot(weights, weights)
}

/// Adds the slopes of `scale·errors·output` by the weights.
fn pull_back(
    weights: &[f64],
    deviation: &[f64],
    (scale, errors): (f64, &[f64]),
    gradient: &mut [f64],
) {
    let width = weights.len() / UNITS;
    for (unit, slopes) in weights.chunks(width).zip(gradient.chunks_mut(width)) {
        let (bias, (inward, outward)) = (unit[0], unit[1..].split_at(deviation.len()));
        let (sum, pull) = (bias + dot(inward, deviation), scale * dot(outward, errors));
        slopes[0] += pull * (squash_slope(sum) - squash_slope(bias));
        let (by_inward, by_outward) = slopes[1..].split_at_mut(deviation.len());
        axpy(by_inward, pull * squash_slope(sum), deviation);
        axpy(by_outward, scale * (squash(sum) - squash(bias)), errors);
    }
}

impl Controller for Neural {
    fn control(&mut self, tick: &Tick, input: &mut [f64]) -> Status {
        let deviations = scaled(tick.state, &self.goal, &self.scales);
        self.deviation.iter_mut().zip(deviations).for_each(|(entry, value)| *entry = value);
        evaluate(&self.weights, &self.deviation, input);
        for ((input, steady), limits) in input.iter_mut().zip(&self.steady_input).zip(&self.limits)
        {
            *input = steady + limits.half_range() * *input;
        }
        Status::Ok
    }
}
