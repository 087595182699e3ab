import os
import subprocess
from pathlib import Path

import pytest

import klift

CHECKOUT = Path(__file__).parents[3]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def command_line():
    """Runs the `klift` that `cargo build` made, and returns its standard output."""
    program = Path(os.environ.get("CARGO_TARGET_DIR", CHECKOUT / "target"), "debug", "klift")

    def run(words, text=None):
        result = subprocess.run(
            [program, *words.split()], input=text, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


@pytest.fixture
def halving():
    """A log of x⁺ = 0.5 x + u."""
    return {"x": [0, 1, -0.5, 1.75, 0.875], "u": [1, -1, 2, 0]}


@pytest.fixture
def integrator():
    return klift.Model.from_matrices(1, 1, state="x", input="u", dt=0.1)


@pytest.fixture(scope="session")
def pendulum_log():
    return klift.simulate("pendulum", episodes=60, steps=12).log
