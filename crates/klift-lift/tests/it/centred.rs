//! Centring on a goal.

use klift_core::{Matrix, Signals};
use klift_lift::{Basis, Centred, Dictionary};

#[test]
fn a_square_leaves_the_squared_deviation_about_any_goal() {
    let basis = Basis::unscaled(Signals::new(["x"], ["u"], 1.0)).unwrap();
    let dictionary = Dictionary::new(basis, &"poly:2".parse().unwrap(), &Matrix::default(), 0);
    let mut centred = Centred::new(dictionary.unwrap(), &[3.0], &[2.0]).unwrap();
    assert_eq!(centred.size(), 1);
    let (mut deviation, mut remainder) = ([0.0], [0.0]);
    for goal in [3.0, -40.0] {
        assert_eq!(allocation_counter::measure(|| centred.recentre(&[goal])).count_total, 0);
        centred.lift_into(&[goal + 1.0], &mut deviation, &mut remainder);
        // The root mean square of d² over |d| ≤ 1 is 1/√5.
        assert_eq!(deviation, [0.5]);
        assert!((remainder[0] / (0.25 * 5_f64.sqrt()) - 1.0).abs() < 0.05, "{remainder:?}");
    }
}
