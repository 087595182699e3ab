//! Models that were fitted to logs.

use klift_core::{Supervisor, System};
use klift_fit::{Structure, least_squares};
use klift_model::{Form, Model};
use klift_mpc::{Lifted, Settings};
use klift_plants::{
    CartPole, ClosedLoop, Excitation, Noise, Plant, Quadrotor, SlowManifold, Unicycle, VanDerPol,
};

use crate::fixtures::*;
use crate::refusals::assert_refused;

fn fit(plant: &dyn Plant, form: Form, lift: &str, delays: usize) -> Model {
    let excitation = Excitation { noise: Noise::SENSOR, ..plant.excitation() };
    let log = excitation.episodes(150).record(plant, 3).unwrap();
    let settings = klift_fit::Settings {
        form: Some(form),
        lift: Some(lift.parse().unwrap()),
        delays: Some(delays),
        ..Default::default()
    };
    klift_fit::fit(&plant.describe(), &log, &settings).unwrap().model
}

#[test]
fn every_form_balances_the_cart_pole_under_every_law() {
    let (plant, task) = (CartPole::default(), CartPole::default().task());
    let cost = |supervisor: &mut Supervisor| {
        let run = ClosedLoop::new(&plant).seed(5).noise(Noise::LOW).run(supervisor).unwrap();
        assert!(!run.failed());
        run.cost()
    };
    let baseline =
        cost(&mut supervise(&plant, &task, &Settings { remainder: false, ..Settings::lqr() }));
    for (form, lift, delays) in [
        (Form::Linear, "none", 0),
        (Form::Linear, "poly:2", 0),
        (Form::Bilinear, "none", 1),
        (Form::Relifted, "poly:2", 0),
    ] {
        let model = fit(&plant, form, lift, delays);
        for law in LAWS {
            let ratio = cost(&mut supervise(&model, &task, &Settings::new(law))) / baseline;
            assert!(ratio < 1.1, "{form} {lift} {law:?} costs {ratio}");
        }
    }
}

#[test]
fn tube_mpc_recovers_from_outside_its_tube_at_a_long_horizon() {
    let (plant, task) = (VanDerPol::default(), VanDerPol::default().task());
    let log = plant.excitation().record(&plant, 0).unwrap();
    let coarse = Structure { lift: "poly:3".parse().unwrap(), ..Structure::new(Form::Relifted) };
    let model = least_squares(&plant.describe(), &log, &coarse).unwrap().model;
    let start = [0.27, 3.12];
    let [mut plain, mut tube] = [Settings::mpc(), Settings::tube_mpc()]
        .map(|settings| supervise(&model, &task, &settings.horizon(230)));
    tube.step(&start);
    assert_eq!(diagnostic(&tube, "exact"), 0.0);
    let cost = |supervisor: &mut _| {
        ClosedLoop::new(&plant).start(&start).steps(100).run(supervisor).unwrap().cost()
    };
    assert_near(cost(&mut tube) / cost(&mut plain), 1.0, 0.05);
}

#[test]
fn flaws_of_a_fit_do_not_make_a_unicycle_seem_stabilisable() {
    let plant = Unicycle;
    for (form, delays) in [(Form::Bilinear, 0), (Form::Bilinear, 2), (Form::Relifted, 0)] {
        assert_refused(
            &fit(&plant, form, "none", delays),
            &plant.task(),
            &Settings::lqr(),
            "not stabilisable",
        );
    }
}

#[test]
fn a_quadrotor_flies_once_its_redundant_states_have_no_weight() {
    let (plant, mut task) = (Quadrotor::default(), Quadrotor::default().task());
    let log = plant.excitation().record(&plant, 0).unwrap();
    let lift = "poly:2(r11,r12,r13,r21,r22,r23,r31,r32,r33,wx,wy,wz)".parse().unwrap();
    let settings = klift_fit::Settings {
        form: Some(Form::Relifted),
        lift: Some(lift),
        delays: Some(0),
        one_step: true,
        ..Default::default()
    };
    let model = klift_fit::fit(&task.signals, &log, &settings).unwrap().model;
    assert_refused(&model, &task, &Settings::mpc(), "give it no weight");
    for name in ["r11", "r21", "r22", "r31", "r32", "r33"] {
        task.states[task.signals.state_index(name).unwrap()].weight = 0.0;
    }
    let mut supervisor = supervise(&model, &task, &Settings::mpc());
    let run = ClosedLoop::new(&plant).run(&mut supervisor).unwrap();
    (0..3).for_each(|axis| assert_near(run.final_state()[axis], task.states[axis].target, 0.01));
}

#[test]
fn the_lifted_matrices_and_the_remainder_both_follow_the_slow_manifold() {
    // With x₁² in the dictionary the lifted model is exact, and so its LQR is the optimum.
    let plant = SlowManifold::default();
    let (model, task) = (fit(&plant, Form::Linear, "poly:2(x1)", 0), plant.task());
    let lifted = Lifted::new(&model, &task, &Settings::mpc().horizon(5).offset_free()).unwrap();
    let mut lifted = Supervisor::new(&model, &task, Box::new(lifted)).unwrap();
    let cost = |supervisor: &mut _| {
        ClosedLoop::new(&plant).start(&[3.0, 0.0]).run(supervisor).unwrap().cost()
    };
    let best = cost(&mut lifted);
    assert_near(cost(&mut supervise(&model, &task, &Settings::lqr())) / best, 1.0, 0.01);
    assert!(
        cost(&mut supervise(&model, &task, &Settings { remainder: false, ..Settings::lqr() }))
            > 2.0 * best
    );
    let allocations = allocation_counter::measure(|| {
        for state in [[3.0, 0.0], [-40.0, 90.0], [1e200, 0.0], [0.1, 0.2]] {
            assert!(lifted.step(&state).input[0].is_finite());
        }
    });
    assert_eq!(allocations.count_total, 0);
    let relifted = fit(&plant, Form::Relifted, "none", 0);
    assert!(Lifted::new(&relifted, &task, &Settings::mpc()).is_err());
}
