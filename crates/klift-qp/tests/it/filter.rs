//! The one-step filter.

use klift_core::{Interval, Matrix};
use klift_qp::{Ellipsoid, Filter, Safety, Verdict, Violation};

use crate::{assert_near, at_most};

const UNIT: Interval = Interval::symmetric(1.0);

/// Filters one request on `x⁺ = x + gain·u` with `|u| ≤ 1`.
fn scalar(x: f64, gain: f64, limit: f64, request: f64) -> (f64, Verdict) {
    let safety = Safety {
        drift: &[x],
        gain: &Matrix::diagonal(&[gain]),
        input_bounds: &[UNIT],
        state_limits: &[at_most(limit)],
        ellipsoid: None,
    };
    let mut input = [request];
    let verdict = Filter::new(&[1.0], &[1.0]).unwrap().apply(&safety, &mut input);
    (input[0], verdict)
}

#[test]
fn only_unsafe_requests_change() {
    let (input, verdict) = scalar(0.9, 1.0, 1.0, 0.5);
    assert_near(input, 0.1, 1e-15);
    assert_near(verdict.change, 0.4, 1e-15);
    assert_eq!(scalar(0.9, 1.0, 1.0, 0.05), (0.05, Verdict::default()));
    assert_eq!(scalar(0.9, 1.0, 1.0, -7.0).0, -1.0);
}

#[test]
fn what_cannot_be_met_is_named() {
    let violation =
        |excess, controllable| Some(Violation { state: 0, step: 1, excess, controllable });
    let (input, verdict) = scalar(2.0, 1.0, 0.5, 0.3);
    assert_near(input, -1.0, 1e-12);
    assert_near(verdict.violation.unwrap().excess, 0.5, 1e-12);
    assert!(input >= -1.0 && verdict.violation.unwrap().controllable);
    let (input, verdict) = scalar(2.0, 0.0, 0.5, 0.3);
    assert_eq!((input, verdict.violation), (0.3, violation(1.5, false)));
    let (input, verdict) = scalar(f64::NAN, 1.0, 0.5, 3.0);
    assert_eq!((input, verdict.failed), (1.0, true));
}

#[test]
fn two_inputs_are_projected_onto_the_ellipsoid_without_allocating() {
    let identity = Matrix::identity(2);
    let mut filter = Filter::new(&[1.0; 2], &[1.0; 2]).unwrap();
    let mut apply = |drift: &[f64], state_limits: &[Interval]| {
        let ellipsoid = Some(Ellipsoid { shape: &identity, radius: 0.5 });
        let safety =
            Safety { drift, gain: &identity, input_bounds: &[UNIT; 2], state_limits, ellipsoid };
        let mut input = [0.6, 0.8];
        let verdict = filter.apply(&safety, &mut input);
        (input, verdict.outside_ellipsoid)
    };
    let allocations = allocation_counter::measure(|| {
        for (drift, limits, expected, outside) in [
            ([0.0, 0.0], [Interval::ALL; 2], [0.3, 0.4], false),
            ([0.0, 0.0], [Interval::ALL, at_most(0.3)], [0.4, 0.3], false),
            ([3.0, 0.5], [Interval::ALL; 2], [-1.0, -0.5], true),
            ([0.0, 0.0], [Interval::new(2.0, 3.0), Interval::ALL], [1.0, 0.0], true),
        ] {
            let (input, is_outside) = apply(&drift, &limits);
            assert_near(input[0], expected[0], 1e-8);
            assert_near(input[1], expected[1], 1e-8);
            assert_eq!(is_outside, outside);
        }
    });
    assert_eq!(allocations.count_total, 0);
}
