//! A million ticks of each controller, with a fault every few hundred.

use klift_core::{Episode, Matrix, Measurement, Signals, Status};
use klift_fit::{Structure, least_squares};
use klift_model::{Form, Model};
use klift_workflow::TaskFile;
use rand::{RngExt, SeedableRng};

use super::{Random, WILD, Watched, pick};

const FAULTS: usize = 2500;
const TICKS_PER_FAULT: usize = 400;
/// The last of them are judged by their mean error, since MPPI never quite rests.
const JUDGED_TICKS: usize = 100;
const DT: f64 = 0.1;
const TARGET: f64 = 0.3;
const SENSOR_NOISE: f64 = 1e-3;

/// An unstable machine that stiffens.
fn advance(x: f64, input: f64) -> f64 {
    1.03 * x - 0.01 * x.powi(3) + 0.2 * input
}

fn model(lift: &str, random: &mut Random) -> Model {
    let episode = |_| {
        let drives = Matrix::from_fn(10, 1, |_, _| random.random_range(-1.0..1.0));
        let mut states = Matrix::from_rows(&[[random.random_range(-2.0..2.0)]]);
        (0..10).for_each(|row| states.push_row(&[advance(states[(row, 0)], drives[(row, 0)])]));
        states
            .as_mut_slice()
            .iter_mut()
            .for_each(|x| *x += SENSOR_NOISE * random.random_range(-1.0..1.0));
        Episode::new(states, drives).unwrap()
    };
    let episodes: Vec<_> = (0..100).map(episode).collect();
    let structure = Structure {
        lift: lift.parse().unwrap(),
        delays: 1,
        coupled: false,
        ..Structure::new(Form::Relifted)
    };
    least_squares(&Signals::new(["x"], ["u"], DT), &episodes, &structure).unwrap().model
}

struct Rig {
    watched: Watched,
    x: f64,
    time: f64,
    random: Random,
}

impl Rig {
    /// One tick, on which the sensor gives `reading` if there is one.
    fn tick(&mut self, reading: Option<f64>) -> Status {
        let noisy = self.x + SENSOR_NOISE * self.random.random_range(-1.0..1.0);
        let row = Measurement {
            state: &[reading.unwrap_or(noisy)],
            time: Some(self.time),
            ..Measurement::default()
        };
        let status = self.watched.step(&row);
        self.pass();
        status
    }

    fn pass(&mut self) {
        (self.x, self.time) = (advance(self.x, self.watched.input[0]), self.time + DT);
    }

    /// Brings on a fault, and returns its name.
    fn fault(&mut self) -> &'static str {
        let (ticks, wild, stuck) =
            (self.random.random_range(1..60), pick(&mut self.random, &WILD), self.x);
        let fault = pick(
            &mut self.random,
            &["dropout", "NaNs", "wild value", "wild run", "stuck sensor", "jump"],
        );
        match fault {
            "dropout" => (0..ticks).for_each(|_| self.pass()),
            "NaNs" => {
                (0..ticks).for_each(|_| assert_eq!(self.tick(Some(f64::NAN)), Status::BadRow));
            }
            "wild value" => _ = self.tick(Some(wild)),
            "wild run" => (0..ticks / 10).for_each(|_| _ = self.tick(Some(wild))),
            "stuck sensor" => (0..ticks).for_each(|_| _ = self.tick(Some(stuck))),
            _ => self.x = self.random.random_range(-2.0..2.0),
        }
        fault
    }
}

fn endure(keys: &str, lift: &str) {
    let mut random = Random::seed_from_u64(0);
    let task = format!(
        "{keys}\nhorizon = 3\nstate.x.target = {TARGET}\ninput.u = {{ limits = [-1, 1], max_rate = 10 }}"
    );
    let setup = task.parse::<TaskFile>().unwrap().set_up_with(&model(lift, &mut random)).unwrap();
    let mut rig = Rig { watched: Watched::new(setup.supervisor), x: 0.0, time: 0.0, random };
    rig.tick(None);
    let allocations = allocation_counter::measure(|| {
        for number in 0..FAULTS {
            let fault = rig.fault();
            (0..TICKS_PER_FAULT - JUDGED_TICKS).for_each(|_| _ = rig.tick(None));
            let error = |_| {
                assert_eq!(rig.tick(None), Status::Ok, "{fault} {number}");
                (rig.x - TARGET).abs()
            };
            let error = (0..JUDGED_TICKS).map(error).sum::<f64>() / JUDGED_TICKS as f64;
            assert!(error < 0.02, "{fault} {number}: {error}");
        }
    });
    assert_eq!(allocations.count_total, 0);
}

#[test]
fn lqr_recovers_every_time() {
    endure("controller = 'lqr'\noffset_free = true", "none");
}

#[test]
fn mpc_recovers_every_time() {
    endure("controller = 'mpc'\nstate.x.limits = [-1, 1]", "poly:3@0");
}

#[test]
fn tube_mpc_recovers_every_time() {
    endure("controller = 'tube-mpc'\nstate.x.limits = [-1, 1]", "none");
}

#[test]
fn mppi_recovers_every_time() {
    endure("controller = 'mppi'\nsamples = 64", "none");
}

#[test]
fn the_adaptive_loop_recovers_every_time() {
    endure("controller = 'adaptive'", "poly:3@0");
}
