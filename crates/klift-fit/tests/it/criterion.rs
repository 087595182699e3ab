//! The gain criterion, on plants whose gains are known.

use klift_core::{Episode, Matrix, Signals};
use klift_fit::{gain_criterion, gain_variation};
use klift_model::{GainCriterion, GainVariation, Verdict};
use klift_plants::{Noise, Pendulum, Plant, Unicycle, VanDerPol};

fn of_simulator(plant: &dyn Plant, output: &dyn Fn(&[f64]) -> Vec<f64>) -> GainVariation {
    let excitation = plant.excitation();
    let anchors: Vec<Vec<f64>> = excitation.start.samples(0).take(200).collect();
    gain_variation(plant, &excitation.drives, &anchors, "output", output).unwrap()
}

fn of_log(plant: &dyn Plant, noise: Noise) -> GainCriterion {
    let excitation = klift_plants::Excitation { noise, ..plant.excitation().episodes(300) };
    gain_criterion(&plant.describe(), &excitation.record(plant, 0).unwrap()).unwrap()
}

#[test]
fn a_heading_sweeps_the_gain_through_its_whole_range() {
    let gain = of_simulator(&Unicycle, &|state| state[..2].to_vec());
    assert!((gain.variation() - 2.0).abs() < 0.01 && (gain.growth - 2.0).abs() < 0.01, "{gain:?}");
    // At full speed the robot moves 1.5 × 0.05 m a step, in a direction that no constant can know.
    assert!((gain.linear_error_bound - 0.075).abs() < 1e-3);
    let criterion = of_log(&Unicycle, Noise::NONE);
    let logged = criterion.deciding_output().unwrap();
    assert_eq!((criterion.verdict(), logged.output.as_str()), (Verdict::BilinearNeeded, "x, y"));
    assert!((logged.variation() - 2.0).abs() < 0.05, "{logged:?}");
}

#[test]
fn a_second_order_output_reads_zero_however_its_raw_gain_turns() {
    let gain = of_simulator(&Pendulum::default(), &|state| vec![state[0].sin(), state[0].cos()]);
    assert!(gain.raw_ratio > 1.9 && (gain.growth - 3.0).abs() < 0.1, "{gain:?}");
    assert_eq!((gain.variation(), gain.verdict()), (0.0, Verdict::LinearNotRuledOut));
    assert_eq!(of_log(&Pendulum::default(), Noise::NONE).verdict(), Verdict::LinearNotRuledOut);
}

#[test]
fn noise_makes_a_constant_gain_inconclusive_and_never_bilinear() {
    let noisy = |sensor| of_log(&VanDerPol::default(), Noise { sensor, ..Noise::NONE }).verdict();
    assert_eq!(noisy(0.3), Verdict::Inconclusive);
    assert!(
        [1e-4, 1e-3, 1e-2, 3e-2, 0.1]
            .into_iter()
            .all(|level| noisy(level) <= Verdict::Inconclusive)
    );
}

#[test]
fn feedback_and_short_logs_are_inconclusive_with_the_reason() {
    let states = Matrix::from_fn(2000, 1, |row, _| ((row * row) as f64).sin());
    let episode = Episode::new(states.clone(), &states * -0.5).unwrap();
    let reason =
        |episode| gain_criterion(&Signals::new(["x"], ["u"], 1.0), &[episode]).unwrap().to_string();
    assert!(reason(episode.slice(0..20)).starts_with("inconclusive: the log has too few"));
    assert!(reason(episode).contains("`u` is constant, or nearly a function of the state"));
}
