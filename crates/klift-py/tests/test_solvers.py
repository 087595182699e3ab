import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose

import klift


def test_riccati_agrees_with_scipy():
    rng = np.random.default_rng(0)
    a, b, s = rng.normal(size=(4, 4)).T, rng.normal(size=(4, 2)), 0.1 * rng.normal(size=(4, 2))
    expected = scipy.linalg.solve_discrete_are(a, b, np.eye(4), np.eye(2), s=s)
    for solve in (klift.riccati, klift.lqr):
        solution = solve(a, b, np.eye(4, dtype=int), np.eye(2), s)
        assert_allclose(solution.p, expected, rtol=1e-8)
        assert_allclose(solution.closed_loop, a - b @ solution.k, atol=1e-10)
    fast = klift.lqr(a, b, np.eye(4), np.eye(2), decay=0.3)
    assert abs(np.linalg.eigvals(fast.closed_loop)).max() < 0.3


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        ((2, 0, 1, 1), "not stabilisable"),
        ((1, 1, -1, 1), "state weight"),
        ((np.nan, 1, 1, 1), "not finite"),
        ((np.ones((2, 3)), 1, 1, 1), r"`a`: expected shape \(n, n\)"),
        ((np.eye(2), [0, 1], 1, 1), r"`q`: expected shape \(2, 2\), found \(\)"),
        ((np.eye(2), [[0, 1]], np.eye(2), 1), r"`b`: expected shape \(2, columns\)"),
    ],
)
def test_lqr_names_what_is_wrong(problem, message):
    with pytest.raises(ValueError, match=message):
        klift.lqr(*problem)


def test_a_qp_solution_meets_the_optimality_conditions():
    rng = np.random.default_rng(1)
    root, rows, linear = rng.normal(size=(5, 5)), rng.normal(size=(8, 5)), 9 * rng.normal(size=5)
    hessian, skew = root @ root.T + np.eye(5), root - root.T
    solution = klift.QpSolver(hessian + skew, rows).solve(linear, -np.ones(8), np.ones(8))
    values, active = rows @ solution.x, solution.multipliers != 0
    assert solution.status == "solved" and active.any() and abs(values).max() < 1 + 1e-9
    assert_allclose(hessian @ solution.x + linear + rows.T @ solution.multipliers, 0, atol=1e-9)
    assert_allclose(values[active], np.sign(solution.multipliers[active]))


def test_an_infeasible_qp_has_no_answer_unless_a_row_is_soft():
    clash = {"linear": 0, "lower": [2, -np.inf], "upper": [np.inf, 1]}
    hard = klift.QpSolver(1, [1, 1]).solve(**clash)
    assert hard.status == "infeasible" and np.isnan(hard.x).all()
    soft = klift.QpSolver(1, [1, 1], soft=[1, 0]).solve(**clash)
    assert soft.status == "softened" and soft.x == pytest.approx([1])
    with pytest.raises(ValueError, match=r"`upper`: expected shape \(2,\)"):
        klift.QpSolver(1, [1, 1]).solve(0, upper=[1, 2, 3])
    with pytest.raises(ValueError, match="positive definite"):
        klift.QpSolver(-1, [1])


def test_the_streaming_learner_equals_batch_ridge_regression():
    rng = np.random.default_rng(2)
    x, y = rng.normal(size=(50, 3)), rng.normal(size=(50, 2))
    learner = klift.StreamingLearner(3, 2, ridge=0.5)
    assert all(learner.update(*sample) for sample in zip(x, y, strict=True))
    assert not learner.update([np.nan, 0, 0], [0, 0])
    batch = np.linalg.solve(x.T @ x + 0.5 * np.eye(3), x.T @ y).T
    assert_allclose(learner.coefficients, batch, atol=1e-10)
    assert_allclose(learner.predict(x[0]), batch @ x[0], atol=1e-10)


def test_the_streaming_learner_finds_a_rotation_hidden_in_many_features():
    mixing = np.random.default_rng(3).normal(size=(40, 2))
    features = [mixing @ [np.cos(0.3 * k), np.sin(0.3 * k)] for k in range(401)]
    learner = klift.StreamingLearner(0, 1, features=40, rank=2, forgetting=0.95)
    for k in range(400):
        learner.update([], np.cos(0.3 * k), features=features[k], next_features=features[k + 1])
    assert_allclose(learner.basis @ learner.basis.T @ mixing, mixing, atol=1e-5)
    assert_allclose(abs(np.angle(np.linalg.eigvals(learner.transition))), 0.3, atol=1e-4)
    assert learner.predict([], features=features[0]) == pytest.approx([1], abs=1e-4)


def test_the_streaming_learner_refuses_what_it_cannot_hold():
    with pytest.raises(ValueError, match="entries"):
        klift.StreamingLearner(10**12, 1)
    with pytest.raises(ValueError, match="does not fit 3 features"):
        klift.StreamingLearner(1, 1, features=3, rank=4)
    with pytest.raises(ValueError, match=r"`features` is required, of shape \(3,\)"):
        klift.StreamingLearner(1, 1, features=3).predict([1])
