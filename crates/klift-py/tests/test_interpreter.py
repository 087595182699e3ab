"""How the native module lives with the interpreter."""

import contextlib
import inspect
import itertools
import multiprocessing
import signal
import threading
from pathlib import Path

import numpy as np
import pytest

import klift

ODD = [None, 0, -1, np.nan, np.inf, 1e300, "", [], [[]], [[], []], {}, np.ones((0, 1)), [1, 2]]


def test_ctrl_c_stops_a_fit_while_other_threads_run():
    log, plant = klift.simulate("pendulum").log, klift.Plant("pendulum")
    # A shell starts its background jobs with this signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer can fire only if the fit has released the interpreter lock.
    timer = threading.Timer(0.1, signal.raise_signal, [signal.SIGINT])
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        klift.fit(log, **plant.columns, lift="deep:64", output="model.json")
    assert not Path("model.json").exists()


def fit_on_many_threads():
    x, u = np.random.default_rng(0).normal(size=(2, 100_000))
    return klift.fit({"x": x, "u": u}, "x", "u", dt=1, form="linear", lift="none", delays=0)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_process_can_fit_after_its_parent_has():
    model = fit_on_many_threads()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(fit_on_many_threads).get(timeout=120) == model


def test_odd_arguments_give_ordinary_exceptions_and_never_a_panic(integrator):
    task = {"controller": "mpc", "state": {"x": {"weight": 1}}, "input": {"u": {"limits": [-1, 1]}}}
    controller, plant = klift.Controller(integrator, task), klift.Plant("pendulum")
    calls = [
        lambda a, b: klift.fit({"x": a, "u": b}, "x", "u", dt=1),
        lambda a, b: klift.fit({"x": [1, 2, 4, 3], "u": [0, 1, 0]}, a, b, dt=1),
        lambda a, b: klift.Model.from_matrices(a, b, state="x", input="u", dt=1),
        lambda a, b: klift.Model.from_matrices(1, 1, state=a, input=b, dt=1),
        lambda a, b: integrator.predict({"x": a, "u": b}),
        lambda a, b: integrator.predict({"x": [1, 2], "u": [1]}, warmup=a, rows=b),
        lambda a, b: integrator.validate({"x": [1, 2], "u": a}, horizon=b),
        lambda a, b: klift.Controller(integrator, {**task, "horizon": a, "reference": {"x": b}}),
        lambda a, b: controller.step(a, target=b, applied=b),
        lambda a, b: klift.simulate(plant, episodes=a or 1, steps=b),
        lambda a, b: klift.lqr(a, b, 1, 1),
        lambda a, b: klift.riccati(1, a, 1, b),
        lambda a, b: klift.QpSolver(1, a).solve(1, b, b),
        lambda a, b: klift.QpSolver(1, 1).solve(a, b),
        lambda a, b: klift.StreamingLearner(a, b).update([], []),
        lambda a, b: klift.StreamingLearner(1, 1, features=a, rank=b).predict(1),
        integrator.rollout,
        integrator.lift,
        plant.step,
    ]
    for call, (first, second) in itertools.product(calls, itertools.product(ODD, ODD)):
        with contextlib.suppress(ValueError, TypeError):
            call(first, second)


def test_every_public_name_has_a_docstring():
    public = [getattr(klift, name) for name in klift.__all__ if not name.startswith("_")]
    classes = filter(inspect.isclass, public)
    members = [getattr(c, name) for c in classes for name in vars(c) if not name.startswith("_")]
    assert [item for item in public + members if not item.__doc__] == []
