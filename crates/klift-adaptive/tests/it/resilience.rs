//! Rest, wild measurements, restarts, and the promises of every tick.

use klift_adaptive::{Adaptive, ContractionTarget, Rank, Safeguard, Settings};
use klift_core::{Measurement, Supervisor};
use klift_model::Form;
use klift_plants::{CartPole, ClosedLoop, Disturbance, Noise, Plant, Site};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::SplitMix64;

use crate::fitted::{Rig, fit, task};
use crate::{blank, diagnostic, drift, episode, median, saved, supervise, true_lqr};

#[test]
fn a_long_noisy_rest_teaches_nothing_and_the_radius_covers_it() {
    let plant = CartPole::default();
    let mut supervisor =
        supervise(&blank(&plant, "poly:3", Noise::SENSOR), &plant.task(), Settings::default());
    let noisy = |seed| ClosedLoop::new(&plant).seed(seed).noise(Noise::SENSOR);
    (0..3).for_each(|seed| _ = noisy(seed).steps(500).run(&mut supervisor).unwrap());
    let before = saved(&mut supervisor, "gain");
    let rest = noisy(3).start(&[0.0; 4]).steps(30_000).run(&mut supervisor).unwrap();
    assert!(!rest.failed() && drift(&saved(&mut supervisor, "gain"), &before) < 0.01);
    let coverage = rest.diagnostic("covered").unwrap().iter().sum::<f64>() / 30_000.0;
    assert!((0.985..0.995).contains(&coverage), "{coverage}");
}

#[test]
fn a_random_force_far_above_the_stated_noise_erases_nothing() {
    let plant = CartPole::default();
    let (model, task) = (blank(&plant, "poly:3", Noise::LOW), plant.task());
    for (has_prior, force) in [(false, 0.2), (false, 2.0), (true, 0.2), (true, 2.0)] {
        let ratio = median((1000..1015).map(|seed| {
            let settings = Settings { seed, ..Settings::default() };
            let controller = if has_prior {
                Adaptive::with_prior(&model, &plant, &task, settings)
            } else {
                Adaptive::new(&model, &task, settings)
            };
            let mut supervisor =
                Supervisor::new(&model, &task, Box::new(controller.unwrap())).unwrap();
            (1..3).for_each(|number| _ = episode(&plant, 10 * seed + number, &mut supervisor));
            let mut random = SplitMix64::seed_from_u64(seed);
            let pushes: Vec<f64> = (0..250).map(|_| random.random_range(-force..force)).collect();
            let [own, reference] = [supervisor, true_lqr(&plant)].map(|mut supervisor| {
                let push = Disturbance::custom(|tick, _, input| input[0] += pushes[tick]);
                let pushed = ClosedLoop::new(&plant).seed(seed).noise(Noise::LOW);
                pushed.steps(pushes.len()).disturb(Site::Input, push).run(&mut supervisor).unwrap()
            });
            assert!(!own.failed(), "prior {has_prior}, {force} N, seed {seed}");
            own.cost() / reference.cost()
        }));
        assert!(ratio < 1.08, "prior {has_prior}, {force} N: {ratio}");
    }
}

#[test]
fn one_wild_measurement_poisons_nothing() {
    for delays in [0, 4] {
        let model = fit(Form::Relifted, delays, 0.002);
        for wild in [0.1, -3.0, 1e4, 1e150, f64::MAX, f64::NAN] {
            let mut supervisor =
                supervise(&model, &task(&model, "speed", 1.0), Settings::default());
            let mut rig = Rig::new(0.002);
            rig.run(&mut supervisor, 300);
            let before = saved(&mut supervisor, "gain");
            let input = rig.serve(&mut supervisor, [rig.state[0], rig.state[1] + wild]);
            assert!(input.abs() <= 5.0);
            rig.run(&mut supervisor, 200);
            let moved = drift(&saved(&mut supervisor, "gain"), &before);
            assert!(moved < 0.02 && diagnostic(&supervisor, "alarms") == 0.0, "{wild}: {moved}");
            assert!((rig.state[1] - 1.0).abs() < 0.01, "{wild}: {:?}", rig.state);
        }
    }
}

#[test]
fn nor_does_one_wild_disturbance_or_target() {
    let model = fit(Form::Relifted, 0, 0.002);
    for (wild, is_target) in
        [50.0, -1e9, 1e150].into_iter().flat_map(|it| [(it, false), (it, true)])
    {
        let mut supervisor = supervise(&model, &task(&model, "speed", 1.0), Settings::default());
        let mut rig = Rig::new(0.002);
        rig.run(&mut supervisor, 300);
        let before = saved(&mut supervisor, "coefficients");
        supervisor.set_target(1, if is_target { wild } else { 1.0 });
        let disturbance = &[if is_target { 1.0 } else { wild }];
        let row = Measurement { state: &rig.measure(), disturbance, ..Measurement::default() };
        rig.advance(supervisor.step_with(&row).input[0]);
        supervisor.set_target(1, 1.0);
        rig.run(&mut supervisor, 200);
        let moved = drift(&saved(&mut supervisor, "coefficients"), &before);
        assert!(
            moved < 0.1 && (rig.state[1] - 1.0).abs() < 0.01,
            "{wild}: {moved}, {:?}",
            rig.state
        );
    }
}

#[test]
fn a_resumed_run_continues_bit_for_bit() {
    let model = fit(Form::Relifted, 2, 0.002);
    let settings =
        Settings { rank: Some(Rank::between(10, 12)), filter: true, ..Settings::default() };
    let build = || supervise(&model, &task(&model, "speed", 1.0), settings);
    let run = |restart_every: usize| -> Vec<u64> {
        let (mut supervisor, mut rig) = (build(), Rig::new(0.002));
        let tick = |tick: usize| {
            if tick % restart_every == 1 {
                let checkpoint = supervisor.checkpoint().unwrap();
                supervisor = build();
                supervisor.resume(&checkpoint).unwrap();
            }
            match tick {
                100 => rig.reverse(),
                250 => _ = supervisor.set_target(1, -0.5),
                400 => supervisor.reset(),
                _ => {}
            }
            let measured = if tick == 300 { [f64::NAN; 2] } else { rig.measure() };
            rig.serve(&mut supervisor, measured).to_bits()
        };
        (0..600).map(tick).collect()
    };
    assert_eq!(run(1), run(7));
}

#[test]
fn the_published_loop_resumes_too_and_a_foreign_checkpoint_is_refused() {
    let plant = CartPole::default();
    let build =
        |lift, settings| supervise(&blank(&plant, lift, Noise::LOW), &plant.task(), settings);
    let published = Settings::published(Rank::Fixed(6));
    let (mut first, mut second) = (build("poly:2", published), build("poly:2", published));
    episode(&plant, 0, &mut first);
    second.resume(&first.checkpoint().unwrap()).unwrap();
    assert_eq!(episode(&plant, 1, &mut first).costs, episode(&plant, 1, &mut second).costs);

    let mut other = build("poly:3", published);
    let before = other.checkpoint().unwrap();
    assert!(other.resume(&first.checkpoint().unwrap()).is_err());
    assert_eq!(other.checkpoint().unwrap(), before);
}

#[test]
fn memory_is_linear_in_the_dictionary_and_no_tick_adds_to_it() {
    let plant = CartPole::default();
    let peak = |lift| {
        let (model, mut supervisor) = (blank(&plant, lift, Noise::LOW), None);
        let build = || supervisor = Some(supervise(&model, &plant.task(), Settings::default()));
        let bytes = allocation_counter::measure(build).bytes_max;
        let mut supervisor = supervisor.unwrap();
        let run =
            || (0..40).for_each(|tick| _ = supervisor.step(&[0.1 * f64::from(tick).sin(); 4]));
        assert_eq!(allocation_counter::measure(run).count_total, 0);
        assert_eq!(diagnostic(&supervisor, "learning"), 1.0);
        bytes as f64 / model.dictionary().size() as f64
    };
    let (small, large) = (peak("poly:12"), peak("poly:30"));
    assert!(large < 1.1 * small && large < 500.0, "{small} and {large} bytes per function");
}

#[test]
fn no_tick_allocates() {
    let count = |supervisor: &mut Supervisor, run: &mut dyn FnMut(&mut Supervisor)| {
        let counted = allocation_counter::measure(|| {
            run(supervisor);
            diagnostic(supervisor, "gamma");
        });
        assert_eq!(counted.count_total, 0);
    };
    let model = fit(Form::Relifted, 2, 0.002);
    let mut moving = task(&model, "speed", 0.0);
    moving.states[1].reference = (0..300).map(|tick| (0.05 * f64::from(tick)).sin()).collect();
    let contraction = ContractionTarget::Rate(0.5);
    let busy = Settings {
        filter: true,
        contraction,
        safeguard: Safeguard::Project,
        timed: true,
        ..Settings::default()
    };
    for settings in [Settings::default(), busy] {
        let mut rig = Rig::new(0.002);
        count(&mut supervise(&model, &moving, settings), &mut |supervisor| {
            rig.run(supervisor, 100);
            rig.reverse();
            rig.run(supervisor, 500);
        });
    }
    let plant = CartPole::default();
    let rank = Rank::between(4, 10);
    for settings in
        [Settings::published(rank), Settings { rank: Some(rank), ..Settings::default() }]
    {
        count(
            &mut supervise(&blank(&plant, "poly:3", Noise::LOW), &plant.task(), settings),
            &mut |supervisor| {
                (0..1000).for_each(|tick| {
                    supervisor
                        .step(&[0.1, 0.2, 0.3, 0.7].map(|rate| (rate * f64::from(tick)).sin()));
                });
            },
        );
    }
}
