//! Rank reduction, against singular values that are known and the rank of the result.

use klift_core::{Episode, Matrix, System};
use klift_fit::{
    RankRule, Reduction, Settings, Structure, TruncatedSvd, Warning, fit, least_squares, reduce,
    validate,
};
use klift_linalg::Svd;
use klift_model::{Form, Model};
use klift_plants::{CartPole, Excitation, Plant, SlowManifold};

fn log(plant: &dyn Plant) -> Vec<Episode> {
    Excitation { episodes: 40, ..plant.excitation() }.record(plant, 3).unwrap()
}

fn fitted(plant: &dyn Plant, form: Form, lift: &str, delays: usize) -> (Model, Vec<Episode>) {
    let structure = Structure { lift: lift.parse().unwrap(), delays, ..Structure::new(form) };
    let episodes = log(plant);
    (least_squares(&plant.describe(), &episodes, &structure).unwrap().model, episodes)
}

fn rank_of(model: &Model) -> usize {
    Svd::new(&model.lifted_matrices().unwrap().a).unwrap().rank(1e-11)
}

fn score(model: &Model, episodes: &[Episode]) -> f64 {
    validate(model, episodes, Some(10)).unwrap().score()
}

#[test]
fn each_rule_takes_the_least_rank_that_meets_it() {
    // Its singular values are 2, 0.5 and 0.05. It is stable at every rank.
    let k = Matrix::from_rows(&[[0.0, 2.0, 0.0], [0.0, 0.0, 0.5], [0.05, 0.0, 0.0]]);
    let b = Matrix::from_rows(&[[1.0, 0.0], [0.0, 0.3], [0.0, 0.0]]);
    let svd = TruncatedSvd::new(&k, &b).unwrap();
    let [low_k, low_b] = svd.truncate(1);
    assert!(((&k - &low_k).max_abs() - 0.5).abs() + ((&b - &low_b).max_abs() - 0.3).abs() < 1e-14);
    for (rule, rank) in [
        (RankRule::Fixed(9), 3),
        (RankRule::Tolerance(0.6), 1),
        (RankRule::Tolerance(0.4), 2),
        (RankRule::Stable(0.01), 3),
        (RankRule::Margin { gamma: 0.8, gain: f64::INFINITY }, 2),
        (RankRule::Margin { gamma: 0.95, gain: 1.0 }, 3),
    ] {
        assert_eq!(svd.rank(rule).unwrap(), rank, "{rule:?}");
    }
}

#[test]
fn the_stable_rule_passes_over_a_truncation_that_is_unstable() {
    let k = Matrix::from_rows(&[[1.2, 0.5], [-0.5, 0.1]]);
    let svd = TruncatedSvd::new(&k, &Matrix::zeros(2, 1)).unwrap();
    let radius = |rank| klift_linalg::spectral_radius(&svd.truncate(rank)[0]).unwrap();
    assert!(radius(1) > 1.0 && radius(2) < 1.0);
    let ranks =
        [RankRule::Tolerance(1.0), RankRule::Stable(1.0)].map(|rule| svd.rank(rule).unwrap());
    assert_eq!(ranks, [1, 2]);
    let unstable = TruncatedSvd::new(&Matrix::diagonal(&[1.1]), &Matrix::zeros(1, 0)).unwrap();
    assert!(unstable.rank(RankRule::Stable(1.0)).unwrap_err().to_string().contains("no rank"));
}

#[test]
fn a_reduced_model_has_the_rank_that_was_asked_for() {
    let (model, episodes) = fitted(&CartPole::default(), Form::Linear, "poly:2", 0);
    for (reduction, rank) in [("5", 5), ("8", 8), ("svd:3", 4), ("svd:7", 8)] {
        let (low, reduced) = reduce(&model, &episodes, reduction.parse().unwrap()).unwrap();
        assert_eq!((rank_of(&low), reduced.rank), (rank, rank), "{reduction}");
    }
    let (whole, _) = reduce(&model, &episodes, "svd:tolerance=0".parse().unwrap()).unwrap();
    assert!((&whole.parts().weights - &model.parts().weights).max_abs() < 1e-10);
}

#[test]
fn the_pinned_reduction_finds_the_one_feature_that_closes_the_slow_manifold() {
    for form in [Form::Linear, Form::Bilinear, Form::Relifted] {
        let (model, episodes) = fitted(&SlowManifold::default(), form, "poly:4", 0);
        let at =
            |rank| score(&reduce(&model, &episodes, Reduction::Pinned(rank)).unwrap().0, &episodes);
        assert!(at(3) < 1e-5 && at(2) > 1e-3, "{form}: {} and {}", at(3), at(2));
    }
}

#[test]
fn delays_are_pinned_too() {
    let (model, episodes) = fitted(&SlowManifold::default(), Form::Relifted, "poly:2@0", 1);
    let refused = reduce(&model, &episodes, Reduction::Pinned(4)).unwrap_err().to_string();
    assert!(refused.contains("below the 5 numbers"), "{refused}");
    assert!(score(&reduce(&model, &episodes, Reduction::Pinned(6)).unwrap().0, &episodes) < 1e-5);
    assert!(reduce(&model, &episodes, "svd:3".parse().unwrap()).is_err());
}

#[test]
fn a_fit_reports_the_errors_of_the_reduced_model_and_warns_of_a_loss() {
    let plant = SlowManifold::default();
    let episodes = log(&plant);
    let at = |rank: &str| {
        let (lift, rank) = ("poly:2".parse().ok(), rank.parse().ok());
        fit(&plant.describe(), &episodes, &Settings { lift, rank, ..Settings::default() })
    };
    for (rank, is_harmed) in [("3", false), ("2", true), ("svd:1", true)] {
        let fitted = at(rank).unwrap();
        let warned = fitted.report.warnings.iter().any(|it| matches!(it, Warning::LowRank { .. }));
        let score = fitted.report.choice.unwrap().validation.score();
        assert_eq!((warned, score > 1e-3, fitted.model.delays()), (is_harmed, is_harmed, 0));
    }
    assert!(at("1").unwrap_err().to_string().contains("cannot feed it back"));
    assert!("svd:small".parse::<Reduction>().unwrap_err().to_string().contains("svd:margin"));
}
