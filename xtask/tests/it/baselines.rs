use klift_core::{Controller, Matrix, Supervisor};
use klift_model::Model;
use klift_mpc::{Regulator, Settings};
use klift_plants::{CartPole, ClosedLoop, Plant, Run, VanDerPol};
use xtask::baselines::{LiftedLqr, Linear, Neural, NonlinearMpc, Snapshots};
use xtask::streaming::{linearised, linearised_lqr};

fn supervise(plant: &dyn Plant, controller: impl Controller + 'static) -> Supervisor {
    Supervisor::new(plant, &plant.task(), Box::new(controller)).unwrap()
}

fn episode(plant: &dyn Plant, start: &[f64], mut supervisor: Supervisor) -> Run {
    ClosedLoop::new(plant).start(start).run(&mut supervisor).unwrap()
}

#[test]
fn near_the_goal_every_planning_baseline_costs_what_lqr_does() {
    let (plant, start) = (VanDerPol::default(), [0.05, -0.05]);
    let (task, [a, b]) = (plant.task(), linearised(&plant).unwrap());
    let model = Model::from_matrices(task.signals.clone(), &a, &b, &[]).unwrap();
    let linear = Linear::new(&plant, task.signals.clone()).unwrap();
    let optimum = episode(&plant, &start, linearised_lqr(&plant).unwrap()).cost();
    for supervisor in [
        supervise(&plant, LiftedLqr::new(model, &task, vec![0.0]).unwrap()),
        supervise(&plant, Regulator::new(&linear, &task, &Settings::mpc()).unwrap()),
        supervise(&plant, NonlinearMpc::new(&plant, 10).unwrap()),
    ] {
        let ratio = episode(&plant, &start, supervisor).cost() / optimum;
        assert!((ratio - 1.0).abs() < 1e-3, "{ratio}");
    }
}

#[test]
fn nonlinear_mpc_leaves_a_limit_cycle_that_lqr_cannot() {
    let (plant, start) = (VanDerPol { input_limit: 1.0, ..VanDerPol::default() }, [2.0, 0.0]);
    let settles = |supervisor| {
        let run = episode(&plant, &start, supervisor);
        run.final_state().iter().all(|state| state.abs() < 0.01)
    };
    assert!(!settles(linearised_lqr(&plant).unwrap()));
    assert!(settles(supervise(&plant, NonlinearMpc::new(&plant, 80).unwrap())));
}

#[test]
fn the_network_does_as_well_as_its_teacher_from_a_new_start() {
    let (plant, start) = (CartPole::default(), [0.3, -0.2, 0.2, 0.1]);
    let mut teacher = linearised_lqr(&plant).unwrap();
    let network = Neural::imitate(&plant, &mut teacher, 10, 100).unwrap();
    let pupil = episode(&plant, &start, supervise(&plant, network));
    assert!(!pupil.failed() && pupil.cost() < 1.02 * episode(&plant, &start, teacher).cost());
}

#[test]
fn snapshots_recover_a_linear_map_across_blocks() {
    let (map, count) = (Matrix::from_rows(&[[0.5, -1.0, 2.0], [0.0, 0.9, 0.1]]), 150);
    let mut snapshots = Snapshots::zeros(count, 2, 1);
    for row in 0..count {
        let (regressor, mut next) = ([1.0, 2.0, 3.0].map(|it| (it * row as f64).sin()), [0.0; 2]);
        map.apply(&regressor, &mut next);
        snapshots.set(row, &regressor[..2], &regressor[2..], &next);
    }
    assert!((&snapshots.solve(0.0).unwrap() - &map).max_abs() < 1e-12);
}
