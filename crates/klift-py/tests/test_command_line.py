"""Python and the command line give the same bits from the same seed."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import klift

TASK = """
controller = "{}"
model = "model.json"
seed = 7
samples = 128
state.theta = {{ target = 0.0, weight = 1.0 }}
state.omega = {{ weight = 0.1 }}
input.torque = {{ limits = [-2, 2] }}
"""


def table(text):
    return pd.read_csv(io.StringIO(text))


@pytest.fixture
def model(pendulum_log):
    shape = {"form": "relifted", "lift": "none", "delays": 0, "one_step": True}
    return klift.fit(pendulum_log, **klift.Plant("pendulum").columns, **shape, output="model.json")


def test_simulate_fit_predict_validate_and_inspect(command_line):
    command_line("simulate pendulum --episodes 40 --steps 12 --seed 5 -o log.csv")
    log = klift.simulate("pendulum", episodes=40, steps=12, seed=5, output="ours.csv").log
    assert Path("ours.csv").read_text() == Path("log.csv").read_text()
    assert_array_equal(pd.DataFrame(log), table(Path("log.csv").read_text()))

    summary = command_line(
        "fit log.csv --state theta,omega --input torque --angle theta --time t --episode episode "
        "--lift rff:6 --max-delays 1 --seed 3 -o model.json --json"
    )
    columns = klift.Plant("pendulum").columns
    model = klift.fit(log, **columns, lift="rff:6", max_delays=1, seed=3)
    assert model.to_json() == Path("model.json").read_text()
    assert model.report["validation"] == json.loads(summary)["validation"]
    assert model != klift.fit(log, **columns, lift="rff:6", max_delays=1, seed=4)

    assert_array_equal(model.predict(log), table(command_line("predict model.json log.csv")))
    validation = command_line("validate model.json log.csv --horizon 5 --json")
    assert model.validate("log.csv", horizon=5).summary == json.loads(validation)
    assert model.inspect() == json.loads(command_line("inspect model.json --json"))


@pytest.mark.parametrize("kind", ["lqr", "mpc", "tube-mpc", "mppi", "adaptive"])
def test_control(command_line, model, kind):
    Path("task.toml").write_text(TASK.format(kind))
    states = np.random.default_rng(0).normal(scale=0.05, size=(12, 2))
    states[5] = np.nan
    rows = pd.DataFrame(states, columns=model.state).to_csv(index=False)
    answers = table(command_line("control task.toml", rows))
    controller = klift.Controller(None, "task.toml")
    commands = [controller.step(state) for state in states]
    assert [command.input[0] for command in commands] == answers["torque"].tolist()
    assert [command.status for command in commands] == answers["status"].tolist()
    assert answers["torque"].nunique() > 5


def test_closed_loop(command_line, model):
    Path("task.toml").write_text(TASK.format("mppi"))
    theirs = command_line("simulate pendulum --task task.toml --steps 20 --seed 2 --json")
    ours = klift.simulate("pendulum", "task.toml", steps=20, seed=2)
    assert ours.report["costs"] == json.loads(theirs)["costs"]
