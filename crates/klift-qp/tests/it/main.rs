//! Tests of the solver and the filters.

mod against_clarabel;
mod filter;
mod solver;
mod wrapper;

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "found {found}, expected {expected}");
}

fn at_most(high: f64) -> klift_core::Interval {
    klift_core::Interval::new(f64::NEG_INFINITY, high)
}
