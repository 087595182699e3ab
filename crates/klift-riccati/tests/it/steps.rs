//! The steps that a real-time loop takes.

use klift_riccati::{Contraction, Error, Iteration, Lyapunov, Matrix, lqr};

use crate::{Random, assert_close, one, scalar};

#[test]
fn value_iteration_and_kleinman_reach_the_solution_without_allocating() {
    let mut random = Random::new(6);
    let (mut iteration, mut contraction) = (Iteration::new(30, 4), Contraction::new(30));
    for (states, inputs) in [(2, 4), (30, 3), (8, 1)] {
        let problem = random.problem(states, inputs);
        let expected = lqr(&problem).unwrap();
        let (mut p, mut k) = (Matrix::identity(states), Matrix::zeros(inputs, states));
        let (mut quick_p, mut quick_k) = (p.clone(), k.clone());
        let counted = allocation_counter::measure(|| {
            for step in 0..1000 {
                iteration.value_step(&problem, &mut p, &mut k).unwrap();
                if step == 30 {
                    quick_k.copy_from(&k);
                }
            }
            for _ in 0..5 {
                iteration.kleinman_step(&problem, &mut quick_p, &mut quick_k).unwrap();
            }
            assert!(contraction.factor(iteration.closed_loop(), &p).unwrap() < 1.0);
            assert!(contraction.stretch(&p).unwrap() > 0.0);
        });
        assert_eq!(counted.count_total, 0);
        for (p, k) in [(p, k), (quick_p, quick_k)] {
            assert_close(&p, &expected.p, 1e-11);
            assert_close(&k, &expected.k, 1e-11);
        }
    }
}

#[test]
fn a_failed_step_changes_nothing() {
    let (mut iteration, mut p, mut k) = (Iteration::new(1, 1), one(1.0), one(0.1));
    let unstable = scalar(2.0, 1.0, 1.0, 1.0);
    assert_eq!(iteration.kleinman_step(&unstable, &mut p, &mut k), Err(Error::Unstable));
    for broken in [scalar(f64::NAN, 1.0, 1.0, 1.0), scalar(1e200, 0.0, 1.0, 1.0)] {
        assert!(iteration.value_step(&broken, &mut p, &mut k).is_err());
    }
    assert_eq!((p, k), (one(1.0), one(0.1)));
}

#[test]
fn the_lyapunov_equation_is_solved_exactly_when_the_system_is_stable() {
    let (problem, mut lyapunov) = (Random::new(7).problem(9, 1), Lyapunov::new(9));
    let a = &problem.a * 0.95;
    let p = lyapunov.solve(&a, &problem.q).unwrap();
    assert_close(&(a.t() * p * &a + &problem.q), p, 1e-13);
    assert_close(lyapunov.solve(&one(0.5), &one(3.0)).unwrap(), &one(4.0), 1e-15);
    assert_eq!(lyapunov.solve(&problem.a, &problem.q), Err(Error::Unstable));
    assert_eq!(lyapunov.solve(&one(1.0), &one(0.0)), Err(Error::Unstable));
}
