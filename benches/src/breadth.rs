//! Every controller on every kind of model, at odd sizes and at ten times those, on Van der Pol's
//! oscillator. A tick that grows faster than it must shows here.

use klift_fit::Settings;
use klift_model::{Form, InputLift};
use klift_plants::VanDerPol;

use crate::control::Control;
use crate::{Job, Result, Workload};

/// Form, dictionary and delays.
type Kind = (Form, &'static str, usize);

const USUAL: Kind = (Form::Relifted, "poly:3", 0);
const KINDS: [Kind; 11] = [
    USUAL,
    (Form::Relifted, "rbf:37", 0),
    (Form::Relifted, "rbf:370", 0),
    (Form::Relifted, "rff:37", 0),
    (Form::Relifted, "deep:7", 0),
    (Form::Relifted, "poly:3@0", 3),
    (Form::Relifted, "poly:3@0", 30),
    (Form::Linear, "rbf:37", 0),
    (Form::Linear, "rbf:370", 0),
    (Form::Bilinear, "rbf:37", 0),
    (Form::Bilinear, "rbf:370", 0),
];
const CONTROLLERS: [&str; 5] = ["lqr", "mpc", "tube-mpc", "mppi", "adaptive"];
const HORIZON: usize = 23;
const STEPS: usize = 100;
/// A controller, and what is asked of it besides.
const EXTRAS: [(&str, &str, &str); 8] = [
    ("mpc", "horizon-230", "horizon = 230"),
    ("tube-mpc", "horizon-230", "horizon = 230"),
    ("mppi", "horizon-230", "horizon = 230\nterminal_weight = 10"),
    ("mppi", "samples-10007", "horizon = 23\nsamples = 10007"),
    ("mppi", "tube", "horizon = 23\ntube_weight = 1"),
    (
        "mppi",
        "obstacle",
        "horizon = 23\nplane = ['x1', 'x2']\n[[obstacle]]\ncentre = [3, 3]\nradius = 1",
    ),
    ("mpc", "offset-free", "horizon = 23\noffset_free = true"),
    ("lqr", "filtered", "safety_filter = true"),
];

pub(crate) fn workloads() -> Vec<Workload> {
    let mut all = Vec::new();
    for controller in CONTROLLERS {
        for kind @ (form, lift, delays) in KINDS {
            let name = format!("breadth/{controller}/{form}-{lift}-delays-{delays}");
            all.push(Workload::new(name, move || {
                ticks(controller, kind, &format!("horizon = {HORIZON}"))
            }));
        }
        for (_, label, keys) in EXTRAS.into_iter().filter(|extra| extra.0 == controller) {
            let name = format!("breadth/{controller}/{label}");
            all.push(Workload::new(name, move || ticks(controller, USUAL, keys)));
        }
    }
    all
}

fn ticks(controller: &str, (form, lift, delays): Kind, keys: &str) -> Result<Job> {
    let plant = VanDerPol::default();
    let settings = Settings {
        form: Some(form),
        lift: Some(lift.parse()?),
        input_lift: Some(InputLift::None),
        delays: Some(delays),
        one_step: true,
        ..Settings::default()
    };
    Control::fitted(&plant, &settings, &format!("controller = '{controller}'\n{keys}"))?
        .ticks_on(&plant, STEPS)
}
