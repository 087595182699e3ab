//! What holds for every registered plant.

use klift_core::{LANES, Lanes};
use klift_plants::{PLANTS, by_name};

use crate::{assert_close, hold};

#[test]
fn the_steady_input_holds_the_standard_target() {
    for (name, construct) in PLANTS {
        let plant = construct();
        let (task, steady) = (plant.task(), plant.steady_input());
        task.validate(&plant.describe()).unwrap();
        let target: Vec<f64> = task.states.iter().map(|state| state.target).collect();
        assert_close(&hold(&*plant, &target, &steady, 5), &target, 1e-9);
        assert!(task.inputs.iter().zip(&steady).all(|(input, &u)| input.limits.contains(u)));
        assert_eq!(plant.scales().len(), target.len(), "{name}");
        assert!(plant.start().samples(0).take(20).all(|start| !plant.has_failed(&start)), "{name}");
    }
}

#[test]
fn lanes_agree_with_the_simulator() {
    const STEPS: usize = 8;
    for (name, construct) in PLANTS {
        let plant = construct();
        let log = plant.excitation().episodes(LANES).steps(1).record(&*plant, 3).unwrap();
        let start = log[0].states().row(0);
        let drive: Vec<Lanes> = (0..log[0].drives().cols())
            .map(|input| Lanes::from_fn(|lane| log[lane].drives()[(0, input)] as f32))
            .collect();
        let mut rollout = plant.rollout();
        let (mut origin, mut state) = (start.to_vec(), vec![Lanes::ZERO; start.len()]);
        let mut scratch = vec![Lanes::ZERO; rollout.scratch_len()];
        rollout.prepare(start, &mut origin);
        rollout.start(&mut state, &mut scratch);
        (0..STEPS).for_each(|step| rollout.advance(step, &drive, &mut state, &mut scratch));
        let scales = plant.scales();
        for (lane, episode) in log.iter().enumerate() {
            let exact = hold(&*plant, start, episode.drives().row(0), STEPS);
            for (index, exact) in exact.iter().enumerate() {
                let error = f64::from(state[index][lane]) + origin[index] - exact;
                assert!(error.abs() < 1e-4 * scales[index], "{name}, state {index}: {error}");
            }
        }
    }
}

#[test]
fn declared_angles_and_invariant_states_are_true() {
    for (_, construct) in PLANTS {
        let plant = construct();
        let episode = &plant.excitation().episodes(1).steps(1).record(&*plant, 5).unwrap()[0];
        let shifted = |row| -> Vec<f64> {
            let states = plant.describe().states.into_iter().zip(episode.states().row(row));
            let turn = std::f64::consts::TAU;
            states.map(|(s, x)| x + f64::from(s.angle) * turn + f64::from(s.invariant)).collect()
        };
        assert_close(&hold(&*plant, &shifted(0), episode.drives().row(0), 1), &shifted(1), 1e-12);
    }
}

#[test]
fn an_unknown_name_lists_the_valid_ones() {
    let message = by_name("cartpole").err().unwrap().to_string();
    assert!(message.contains("did you mean `cart-pole`"));
    assert!(PLANTS.iter().all(|(name, _)| message.contains(name) && by_name(name).is_ok()));
}
