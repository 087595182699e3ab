//! Set-ups that must be refused, each by name.

use klift_core::{Interval, System, Task};
use klift_mpc::{Regulator, Settings};
use klift_plants::{Plant, Unicycle};

use crate::fixtures::*;

#[track_caller]
pub(crate) fn assert_refused(
    system: &dyn System,
    task: &Task,
    settings: &Settings,
    complaint: &str,
) {
    let message = Regulator::new(system, task, settings).err().expect("a refusal").to_string();
    assert!(message.contains(complaint), "{message}");
}

#[test]
fn an_unstabilisable_model_is_refused() {
    for pole in [2.0, 1.0] {
        let model = linear([[0.5, 0.0], [0.0, pole]], [[1.0], [0.0]]);
        for (law, weights) in LAWS.into_iter().zip([[1.0, 1.0], [0.0, 1.0], [1.0, 1e-6]]) {
            assert_refused(
                &model,
                &task(&model, &weights, 1.0, 1.0),
                &exact(law, &model),
                "not stabilisable at the target: `x1`",
            );
        }
    }
    let unicycle = Unicycle;
    assert_refused(&unicycle, &unicycle.task(), &Settings::lqr(), "not stabilisable");
}

#[test]
fn bad_weights_limits_and_horizons_are_refused() {
    let (model, mpc) = (linear([[1.0]], [[1.0]]), Settings::mpc());
    assert_refused(&model, &task(&model, &[-1.0], 1.0, 1.0), &mpc, "weight of state `x0`");
    assert_refused(&model, &task(&model, &[1.0], -1.0, 1.0), &mpc, "weight of input `u0`");
    assert_refused(&model, &task(&model, &[0.0], 1.0, 1.0), &mpc, "no state a weight");
    let mut good = task(&model, &[1.0], 1.0, 1.0);
    for horizon in [0, usize::MAX] {
        assert_refused(&model, &good, &Settings::mpc().horizon(horizon), "horizon must be from 1");
    }
    good.states[0].limits = Interval::new(1.0, -1.0);
    assert_refused(&model, &good, &mpc, "limits of state `x0` are crossed");
    let twins = linear([[1.0]], [[1.0, 1.0]]);
    assert_refused(&twins, &task(&twins, &[1.0], 0.0, 1.0), &mpc, "give every input a weight");
}
