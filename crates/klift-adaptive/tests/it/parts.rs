//! The exchangeable parts.

use std::assert_matches;

use klift_adaptive::{
    Adaptive, ContractionTarget, Dither, Error, GainUpdate, Learner, OjaSettings, Rank, Safeguard,
    Settings,
};
use klift_core::{Matrix, Signals, Supervisor, Task};
use klift_model::Model;
use klift_plants::{CartPole, Noise, Plant};

use crate::{blank, diagnostic, drift, episode, saved, supervise, true_gain};

fn exact(settings: Settings) -> Supervisor {
    let plant = CartPole::default();
    let (model, task) = (blank(&plant, "none", Noise::LOW), plant.task());
    let controller = Adaptive::with_prior(&model, &plant, &task, settings).unwrap();
    Supervisor::new(&model, &task, Box::new(controller)).unwrap()
}

#[test]
fn both_gain_updates_end_at_the_true_regulator() {
    let plant = CartPole::default();
    let truth: Vec<f64> = true_gain(&plant)
        .as_slice()
        .iter()
        .zip(plant.scales())
        .map(|(k, scale)| k * scale / 10.0)
        .collect();
    for gain in [GainUpdate::Riccati(5), GainUpdate::Kleinman] {
        let mut supervisor = supervise(
            &blank(&plant, "poly:3", Noise::LOW),
            &plant.task(),
            Settings { gain, ..Settings::default() },
        );
        (0..5).for_each(|seed| _ = episode(&plant, seed, &mut supervisor));
        let error = drift(&saved(&mut supervisor, "gain"), &truth);
        assert!(error < 0.05, "{gain:?}: {error}");
    }
}

#[test]
fn a_decay_rate_is_met_and_reported() {
    let mut supervisor =
        exact(Settings { contraction: ContractionTarget::Rate(1.0), ..Settings::default() });
    supervisor.step(&[0.0; 4]);
    assert!(diagnostic(&supervisor, "gamma") <= (-0.02_f64).exp());
    assert!(diagnostic(&supervisor, "tube").is_finite());
}

/// `x⁺ = x + u` with `Q = R = 1`, whose best closed loop is 0.382.
fn integrator(settings: Settings) -> Supervisor {
    let one = Matrix::identity(1);
    let model = Model::from_matrices(Signals::new(["x"], ["u"], 0.1), &one, &one, &[]).unwrap();
    let mut task = Task::new(model.signals().clone());
    task.track("x", 0.0, 1.0).unwrap().limit_input("u", -5.0, 5.0).unwrap().inputs[0].weight = 1.0;
    supervise(&model, &task, settings)
}

#[test]
fn projection_moves_the_gain_just_far_enough() {
    let input = |contraction| {
        integrator(Settings { contraction, safeguard: Safeguard::Project, ..Settings::default() })
            .step(&[1.0])
            .input[0]
    };
    assert!((input(ContractionTarget::Factor(0.5)) + 0.618_033_989).abs() < 1e-5);
    assert!((-0.803..=-0.8).contains(&input(ContractionTarget::Factor(0.2))));
}

#[test]
fn the_filter_keeps_dither_from_spoiling_the_contraction() {
    let dither = Dither::Fading { amplitude: 0.1, halving: 1e9 };
    let worst = |filter| {
        let mut supervisor = integrator(Settings { filter, dither, ..Settings::default() });
        let mut next = || {
            supervisor.reset();
            1.0 + supervisor.step(&[1.0]).input[0]
        };
        (0..50).map(|_| next().abs()).fold(0.0, f64::max)
    };
    assert!(worst(true) < 0.3821 && worst(false) > 0.5);
}

#[test]
fn only_the_published_learner_accepts_a_rank_below_the_state() {
    let plant = CartPole::default();
    let (model, task) = (blank(&plant, "poly:2", Noise::LOW), plant.task());
    let pinned = Settings { rank: Some(Rank::Fixed(3)), ..Settings::default() };
    assert_matches!(
        Adaptive::new(&model, &task, pinned).err(),
        Some(Error::RankBelowState { rank: 3, pinned: 4 })
    );
    let run =
        episode(&plant, 0, &mut supervise(&model, &task, Settings::published(Rank::Fixed(3))));
    assert!(run.diagnostic("rank").unwrap().iter().all(|&rank| rank == 3.0));
    assert!(run.drives.as_slice().iter().all(|input| input.abs() <= 10.0));
}

#[test]
fn the_published_learner_finds_a_reversed_actuator_on_an_easy_machine() {
    let learner = Learner::Oja {
        steps: OjaSettings { step: 0.1, ..OjaSettings::default() },
        normalization: None,
    };
    let (mut supervisor, mut x) =
        (integrator(Settings { learner, ..Settings::published(Rank::Fixed(1)) }), 1.0);
    for _ in 0..2000 {
        x -= supervisor.step(&[x]).input[0];
    }
    assert!(x.abs() < 0.1, "{x}");
}
