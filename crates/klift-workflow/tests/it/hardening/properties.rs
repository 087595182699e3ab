//! Every controller on every form of model of random machines, under wild measurements.

use std::cell::Cell;

use klift_core::{Measurement, Status};
use klift_model::Form;
use klift_workflow::TaskFile;
use rand::{RngExt, SeedableRng};

use super::machine::Machine;
use super::{CONTROLLERS, Random, WILD, Watched, each_seed, pick};

const TICKS: usize = 150;
const FORMS: [Form; 3] = [Form::Linear, Form::Bilinear, Form::Relifted];

#[test]
fn every_input_is_finite_and_within_its_limits() {
    let accepted = CONTROLLERS.map(|_| FORMS.map(|_| Cell::new(0)));
    each_seed(12, |random| {
        for (controller, accepted) in CONTROLLERS.into_iter().zip(&accepted) {
            for (form, accepted) in FORMS.into_iter().zip(accepted) {
                accepted.update(|count| {
                    count + usize::from(runs(controller, form, &mut random.clone()))
                });
            }
        }
        true
    });
    assert!(accepted.iter().flatten().all(|count| count.get() >= 4), "{accepted:?}");
}

/// Whether the controller accepts a random machine and task. If so, it must survive them.
fn runs(controller: &str, form: Form, random: &mut Random) -> bool {
    let machine = Machine::new(random);
    let text = machine.task(controller, random);
    let task: TaskFile = text.parse().unwrap();
    let model = machine.model(form, random);
    let build = || task.set_up_with(&model).map(|setup| Watched::new(setup.supervisor));
    let (Ok(mut abused), Ok(mut fresh)) = (build(), build()) else { return false };
    println!("{controller} on a {form} model: {}", text.replace('\n', "; "));
    abuse(&machine, &mut abused, random);
    let [after, before] =
        [&mut abused, &mut fresh].map(|watched| answer_at_rest(&machine, watched));
    // What learns or samples may answer otherwise.
    if !["adaptive", "mppi", "offset_free"].iter().any(|word| text.contains(word)) {
        for ((after, before), input) in
            after.iter().zip(&before).zip(&fresh.supervisor.task().inputs)
        {
            assert!(
                (after - before).abs() < 0.1 * input.limits.half_range(),
                "{after} for {before}"
            );
        }
    }
    true
}

/// Runs the machine, and spoils one thing on a fifth of the rows.
fn abuse(machine: &Machine, watched: &mut Watched, random: &mut Random) {
    let (signals, mut time) = (&machine.signals, 0.0);
    let (states, inputs) = (signals.states.len(), signals.inputs.len());
    let disturbances = states + inputs..states + signals.drive_len();
    let mut state = machine.draw(0..states, random);
    for _ in 0..TICKS {
        let real = machine.draw(disturbances.clone(), random);
        let (mut measured, mut disturbance, mut applied) = (state.clone(), real.clone(), vec![]);
        let (wild, index) = (pick(random, &WILD), random.random_range(0..states));
        time += signals.dt;
        let mut stamp = time;
        match random.random_range(0..50) {
            0..=2 => measured[index] = wild,
            3 => measured.fill(wild),
            4 => measured.clear(),
            5 => disturbance.fill(wild),
            6 => applied = vec![wild; inputs],
            7 => stamp = wild,
            8 => _ = watched.supervisor.set_target(index, wild),
            9 => _ = watched.supervisor.set_target(index, machine.draw(0..states, random)[index]),
            10 => state = machine.draw(0..states, random),
            11 => watched.reset(),
            _ => {}
        }
        let row = Measurement {
            state: &measured,
            disturbance: &disturbance,
            time: Some(stamp),
            applied: &applied,
        };
        let allocations = allocation_counter::measure(|| _ = watched.step(&row));
        assert_eq!(allocations.count_total, 0);
        machine.step(&mut state, &[&watched.input[..], &real].concat());
    }
}

/// The first answer of a new episode, in the middle of every range. It must not be a failure.
fn answer_at_rest(machine: &Machine, watched: &mut Watched) -> Vec<f64> {
    let (signals, states) = (&machine.signals, machine.signals.states.len());
    let disturbances = states + signals.inputs.len()..states + signals.drive_len();
    let rest: Vec<f64> = (0..disturbances.end).map(|signal| machine.shown(signal, 0.0)).collect();
    let row = Measurement {
        state: &rest[..states],
        disturbance: &rest[disturbances],
        ..Measurement::default()
    };
    // A regulator keeps its design for a goal nearby, so the goal comes from further off.
    let [_, status] = [0.6, 0.2].map(|target| {
        (0..states).for_each(|state| {
            _ = watched.supervisor.set_target(state, machine.shown(state, target));
        });
        watched.reset();
        watched.step(&row)
    });
    let mut excess = 0.0;
    watched.supervisor.controller().diagnostics(&mut |name, value| {
        excess = if name == "excess" { value } else { excess };
    });
    // Under hard limits, a plan that must exceed one is a failure.
    assert!(status < Status::Failed || excess > 0.0, "{status} at rest");
    watched.input.clone()
}

/// These seeds once left a regulator wrong for good, after a wild position, target or disturbance.
#[test]
fn a_wild_value_leaves_no_trace() {
    for seed in [193, 246, 270, 342, 351, 414, 435] {
        assert!(
            FORMS.map(|form| runs("lqr", form, &mut Random::seed_from_u64(seed))).contains(&true)
        );
    }
}
