import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import klift

GOLDEN_GAIN = (np.sqrt(5) - 1) / 2


def task(controller="lqr", **more):
    return {
        "controller": controller,
        "state": {"x": {"weight": 1}},
        "input": {"u": {"limits": (-1, 1), "weight": 1}},
        **more,
    }


def run(controller, ticks, x=0.0, gain=1.0):
    states = []
    for _ in range(ticks):
        x += gain * controller.step([x]).input[0]
        states.append(x)
    return np.array(states)


@pytest.mark.parametrize(
    "state",
    [1, [1], (1.0,), np.ones(1), np.ones((1, 1)), np.float32([1]), np.int8([1]), {"x": 1, "y": 2}],
)
def test_lqr_gives_the_known_gain_from_any_kind_of_state(integrator, state):
    command = klift.Controller(integrator, task()).step(state)
    assert_allclose(command.input, [-GOLDEN_GAIN], atol=1e-9)
    assert command.status == "ok"


@pytest.mark.parametrize("kind", ["lqr", "mpc", "tube-mpc", "mppi", "adaptive"])
def test_every_controller_moves_before_its_reference_does(kind):
    rng = np.random.default_rng(0)
    inputs = rng.uniform(-1, 1, 200)
    log = {"x": np.r_[0, np.cumsum(inputs)] + 1e-4 * rng.normal(size=201), "u": inputs}
    model = klift.fit(log, "x", "u", dt=0.1, form="linear", lift="none", delays=0)
    reference = pd.DataFrame({"x": np.repeat([0, 1], 20)})
    states = run(klift.Controller(model, task(kind, reference=reference)), 60)
    assert abs(states[:10]).max() < 0.1 and states[19] > 0.3
    assert states[-1] == pytest.approx(1, abs=0.1)


def test_targets_stay_and_bad_rows_get_an_answer(integrator):
    controller = klift.Controller(integrator, task())
    held = controller.step([0], target={"x": 1}).input
    assert_allclose(held, [GOLDEN_GAIN], atol=1e-9)
    answers = [controller.step(state) for state in ([np.nan], None, [None])]
    assert [answer.status for answer in answers] == ["bad-row"] * 3
    assert [answer.input[0] for answer in answers] == [held[0], held[0], 0]
    assert run(controller, 30)[-1] == pytest.approx(1)
    assert [controller.step([1], t=t).status for t in (0, 0.1, 0.5)] == ["ok", "ok", "late"]


def test_rate_limits_count_from_the_applied_input(integrator):
    limited = task(input={"u": {"limits": np.array([-1, 1]), "max_rate": np.float32(1)}})
    controller = klift.Controller(integrator, limited)
    assert_allclose(controller.step([5]).input, [-0.1])
    assert_allclose(controller.step([5], applied={"u": 0.5}).input, [0.4])
    controller.reset()
    assert_allclose(controller.step([5]).input, [-0.1])


def test_a_row_of_a_data_frame_is_read_by_name():
    model = klift.Model.from_matrices(np.eye(2) / 2, [1, 1], state="x,y", input="u", dt=1)
    rows = [[1, 0], pd.Series({"y": 0, "x": 1}), pd.Series([1, 0]), [0, 1]]
    *same, other = (klift.Controller(model, task()).step(row).input[0] for row in rows)
    assert len(set(same)) == 1 and other != same[0]


def test_a_disturbance_is_required_and_cancelled():
    model = klift.Model.from_matrices(1, [1, 1], state="x", input="u", disturbance="d", dt=1)
    controller = klift.Controller(model, task())
    assert_allclose(controller.step([0], disturbance=[0.3]).input, [-0.3], atol=1e-9)
    assert_allclose(controller.step({"x": 0, "d": 0.2}).input, [-0.2], atol=1e-9)
    with pytest.raises(ValueError, match="`disturbance` is required"):
        controller.step([0])


def test_an_adaptive_controller_resumes_bit_for_bit(integrator):
    first, second = (klift.Controller(integrator, task("adaptive")) for _ in range(2))
    run(first, 30, x=3.0, gain=0.5)
    first.save("learned.json")
    second.resume("learned.json")
    assert run(first, 10, x=1.0, gain=0.5).tolist() == run(second, 10, x=1.0, gain=0.5).tolist()
    assert first.diagnostics.keys() == second.diagnostics.keys() != set()
    with pytest.raises(FileNotFoundError):
        second.resume("absent.json")


def test_the_safety_filter_changes_only_what_is_unsafe(integrator):
    limits = {"state": {"x": {"limits": [-np.inf, 1]}}, "input": {"u": {"limits": [-1, 1]}}}
    guard = klift.SafetyFilter(integrator, limits)
    assert_allclose(guard.step([0.9], [0.5]).input, [0.1], atol=1e-6)
    assert guard.diagnostics["filter_change"] == pytest.approx(0.4, abs=1e-6)
    assert guard.step([0.9], {"u": 0.05}).input.tolist() == [0.05]
    assert guard.step([0.9], [np.nan]).status == "failed"
    with pytest.raises(ValueError, match="`obstacle` is an unknown key"):
        klift.SafetyFilter(integrator, {**limits, "obstacle": {"radius": 1}})


def test_a_plant_is_its_own_oracle():
    plant = klift.Plant("cart-pole")
    balance = {
        "controller": "lqr",
        "state": {name: {"weight": 1} for name in plant.state},
        "input": {"force": {"limits": [-10, 10]}},
    }
    controller, state = klift.Controller(plant, balance), plant.start(seed=3)
    for _ in range(100):
        state = plant.step(state, controller.step(state).input)
    log = klift.simulate(plant, balance, model=plant, steps=100, seed=3).log
    assert state.tolist() == [log[name][-1] for name in plant.state]
    assert abs(log["theta"][-1]) < 0.05


def test_a_target_without_a_weight_draws_a_warning():
    model = klift.Model.from_matrices(np.eye(2) / 2, [1, 1], state="x,y", input="u", dt=1)
    with pytest.warns(klift.KliftWarning, match="`y` has no effect"):
        klift.Controller(model, task()).step([0, 0], target={"y": 1})


@pytest.mark.parametrize(
    ("row", "error", "message"),
    [
        ({"state": [1, 2]}, ValueError, r"`state`: expected shape \(1,\), found \(2,\)"),
        ({"state": {"y": 1}}, ValueError, "`x` is not in the dict"),
        ({"state": "one"}, TypeError, "real numbers"),
        ({"state": [1j]}, TypeError, "real numbers"),
        ({"state": [1], "target": {"X": 1}}, ValueError, "did you mean `x`"),
        ({"state": [1], "applied": [[1, 2]]}, ValueError, r"`applied`.*found \(1, 2\)"),
    ],
)
def test_a_wrong_call_raises_and_changes_nothing(integrator, row, error, message):
    controller = klift.Controller(integrator, task())
    with pytest.raises(error, match=message):
        controller.step(**row)
    assert_allclose(controller.step([1]).input, [-GOLDEN_GAIN], atol=1e-9)


def test_a_wrong_task_names_its_fault(integrator):
    endless = task()
    endless["state"]["x"]["weight"] = endless
    for wrong, error, message in [
        (task(horizn=5), ValueError, "did you mean `horizon`"),
        (task(horizon=object()), TypeError, "`horizon` holds a object"),
        (task(reference={"x": [[1, 2]]}), ValueError, "a list of numbers"),
        (task(reference={"y": [1]}), ValueError, "no column named `x`"),
        (endless, ValueError, "nested too deeply"),
        ("absent.toml", FileNotFoundError, "absent.toml"),
        (5, TypeError, "a dict or a path"),
    ]:
        with pytest.raises(error, match=message):
            klift.Controller(integrator, wrong)
