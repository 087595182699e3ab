//! Small versions of the paper's experiments.

use klift_adaptive::{Adaptive, Rank, Settings};
use klift_core::Supervisor;
use klift_core::dense::norm;
use klift_plants::{CartPole, ClosedLoop, Noise, Plant, PneumaticArm, SlowManifold, VanDerPol};

use crate::{blank, episode, median, supervise, true_lqr};

fn cold(plant: &dyn Plant, lift: &str, rank: usize, seed: u64) -> Supervisor {
    let settings = Settings { rank: Some(Rank::Fixed(rank)), seed, ..Settings::default() };
    supervise(&blank(plant, lift, Noise::LOW), &plant.task(), settings)
}

/// The cost of two episodes after `practice` ones, over that of LQR on the true linearisation.
fn cost_ratio(plant: &dyn Plant, supervisor: &mut Supervisor, seed: u64, practice: u64) -> f64 {
    let (mut own, mut reference) = (0.0, 0.0);
    for number in 0..practice + 2 {
        let run = episode(plant, 10 * seed + number, supervisor);
        assert!(!run.failed(), "seed {seed}, episode {number}");
        if number >= practice {
            own += run.cost();
            reference += episode(plant, 10 * seed + number, &mut true_lqr(plant)).cost();
        }
    }
    own / reference
}

#[test]
fn the_cart_pole_is_balanced_from_cold() {
    let plant = CartPole::default();
    let ratio = median(
        (0..9).map(|seed| cost_ratio(&plant, &mut cold(&plant, "poly:3", 8, seed), seed, 1)),
    );
    assert!(ratio < 1.02, "{ratio}");
}

#[test]
fn a_wrong_prior_is_corrected_and_so_is_a_change() {
    let plant = CartPole::default();
    let wrong = CartPole { cart_mass: 1.5, pole_mass: 0.15, length: 0.75, ..plant };
    let (model, task) = (blank(&plant, "poly:3", Noise::LOW), plant.task());
    for changed in [CartPole { cart_mass: 3.0, ..plant }, CartPole { actuator_gain: -1.0, ..plant }]
    {
        let ratios = (0..5).map(|seed| {
            let controller = Adaptive::with_prior(
                &model,
                &wrong,
                &task,
                Settings { seed, ..Settings::default() },
            );
            let mut supervisor =
                Supervisor::new(&model, &task, Box::new(controller.unwrap())).unwrap();
            let before = cost_ratio(&plant, &mut supervisor, seed, 1);
            let change = ClosedLoop::new(&plant).start(&[0.1, 0.0, 0.05, 0.0]).change(25, &changed);
            assert!(!change.noise(Noise::LOW).run(&mut supervisor).unwrap().failed());
            let gentle = ClosedLoop::new(&changed).start(&[-0.2, 0.1, 0.1, 0.0]).noise(Noise::LOW);
            let cost = |supervisor: &mut Supervisor| gentle.run(supervisor).unwrap().cost();
            before.max(cost(&mut supervisor) / cost(&mut true_lqr(&changed)))
        });
        let ratio = median(ratios);
        assert!(ratio < 1.05, "{ratio} on {changed:?}");
    }
}

#[test]
fn the_lift_beats_the_linearisation_on_the_slow_manifold() {
    let plant = SlowManifold::default();
    let ratio = |rank| {
        median(
            (0..9).map(|seed| cost_ratio(&plant, &mut cold(&plant, "poly:4", rank, seed), seed, 3)),
        )
    };
    let (lifted, plain) = (ratio(12), ratio(2));
    assert!(lifted < 0.5 && lifted < 0.9 * plain, "{lifted} against {plain}");
}

#[test]
fn van_der_pol_is_brought_to_rest() {
    let plant = VanDerPol::default();
    let time = median((0..9).map(|seed| {
        let run = episode(&plant, seed, &mut cold(&plant, "poly:4", 12, seed));
        run.settling_time(|state| norm(state) < 0.1).unwrap()
    }));
    assert!(time < 4.3, "{time}");
}

#[test]
fn the_stiff_arm_needs_no_constants_of_its_own() {
    let plant = PneumaticArm::default();
    let ratio = median(
        (0..5).map(|seed| cost_ratio(&plant, &mut cold(&plant, "poly:2", 22, seed), seed, 1)),
    );
    assert!(ratio < 1.05, "{ratio}");
}
