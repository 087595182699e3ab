//! Models that were fitted to logs.

use klift_core::Supervisor;
use klift_model::{Form, Model};
use klift_mpc::Settings;
use klift_plants::{CartPole, ClosedLoop, Excitation, Noise, Plant, Unicycle};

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
