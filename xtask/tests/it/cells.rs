use serde_json::{Value, json};
use xtask::experiment::statistics::{deviation, exponent, median, quantile};
use xtask::experiment::{Cell, Context, Judge, Published};

fn field(cell: Cell, pointer: &str) -> Value {
    json!(cell).pointer(pointer).unwrap().clone()
}

#[test]
fn summaries_match_hand_calculation_and_hide_no_failure() {
    assert_eq!(deviation(&[1.0, 3.0, 5.0]), 2.0);
    assert_eq!(quantile(&[4.0, 0.0, 2.0], 0.75), 3.0);
    assert_eq!(median(&[1.0, f64::INFINITY, 2.0]), 2.0);
    assert_eq!(median(&[1.0, f64::INFINITY]), f64::INFINITY);
    assert!((exponent(&[(1.0, 3.0), (2.0, 12.0), (5.0, 75.0)]) - 2.0).abs() < 1e-12);
    assert!(median(&[1.0, f64::NAN, 2.0]).is_nan() && median(&[]).is_nan());
    assert_eq!(field(Cell::mean(&[1.0, 3.0, 5.0]).unit("m"), "/text"), "3.00 ± 2.00 m");
}

#[test]
fn verdicts_follow_from_the_numbers() {
    let verdict = |cell: Cell, judge| field(cell.paper(42.0..=48.0, judge), "/paper/verdict");
    assert_eq!(verdict(Cell::value(52.0), Judge::Lower), "matched");
    assert_eq!(verdict(Cell::value(60.0), Judge::Lower), "worse");
    assert_eq!(verdict(Cell::value(60.0), Judge::Higher), "better");
    assert_eq!(verdict(Cell::value(f64::NAN), Judge::Lower), "worse");
    assert_eq!(verdict(Cell::value(60.0), Judge::Same("why")), "not-reproducible");
    assert_eq!(verdict(Cell::value(45.0), Judge::NotComparable("why")), "not-comparable");
    assert_eq!(verdict(Cell::share(6, 10), Judge::Higher), "matched");
    assert_eq!(verdict(Cell::mean(&[45.0, 45.0, 900.0]), Judge::Lower), "worse");
    assert_eq!(verdict(Cell::share(600, 1000), Judge::Higher), "better");
    assert_eq!(verdict(Cell::mean(&[45.0, 45.0, 900.0]), Judge::Same("why")), "not-reproducible");
}

#[test]
fn words_match_only_within_what_they_mean() {
    let paper =
        |safe| Cell::share(safe, 20).paper(Published::meaning("yes", 100.0..=100.0), Judge::Higher);
    assert_eq!(field(paper(20), "/paper"), json!({"text": "yes", "verdict": "matched"}));
    assert_eq!(field(paper(19), "/paper/verdict"), "worse");
}

#[test]
fn a_target_is_met_at_its_bound_and_never_by_nan() {
    let met = |cell| field(cell, "/target/met") == true;
    assert!(
        met(Cell::share(196, 200).at_least(98.0)) && !met(Cell::share(195, 200).at_least(98.0))
    );
    assert!(met(Cell::value(1.0).between(1.0, 2.0)) && !met(Cell::value(1.0201).at_most(1.02)));
    assert!(!met(Cell::value(f64::NAN).at_most(1.0)) && !met(Cell::blank().at_least(0.0)));
}

#[test]
fn seeds_keep_their_order_and_their_first_error_on_any_number_of_threads() {
    let context = Context::new("test", false);
    for threads in [1, 4] {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            assert_eq!(context.seeds("a", 100, Ok).unwrap(), Vec::from_iter(0..100));
            let failed = context.seeds("a", 100, |seed| Ok(i8::try_from(seed * 3)?));
            assert!(failed.unwrap_err().to_string().starts_with("a, case 43:"));
        });
    }
}
