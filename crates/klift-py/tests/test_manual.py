"""The manual's snippets run, and the examples do what they say."""

import doctest
import re
from pathlib import Path

import pytest

import klift

PACKAGE = Path(__file__).parents[1]
MANUAL = PACKAGE.parents[1] / "docs" / "python.md"


def snippets(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [MANUAL, PACKAGE / "README.md"])
def test_snippets_run_in_order(page):
    names = {}
    for snippet in snippets(page):
        exec(snippet, names)
    assert "klift" in names


def test_log_to_closed_loop_takes_at_most_ten_lines():
    assert len(snippets(MANUAL)[0].splitlines()) <= 10


def test_the_packages_docstring_is_true():
    assert doctest.testmod(klift) == (0, 5)


def test_gymnasiums_pendulum_swings_up():
    example = pytest.importorskip("gym_pendulum", exc_type=ModuleNotFoundError)
    assert abs(example.swing_up(example.learn(), seed=100)["theta"][-20:]).max() < 0.2


def test_gymnasiums_cart_pole_reaches_its_goal():
    example = pytest.importorskip("gym_cart_pole", exc_type=ModuleNotFoundError)
    log = example.balance(example.learn(), seed=100)
    assert len(log["force"]) == 1000 and log["x"][-1] == pytest.approx(example.GOAL, abs=0.05)


def test_mujocos_quadrotor_reaches_its_goal():
    example = pytest.importorskip("mujoco_quadrotor", exc_type=ModuleNotFoundError)
    assert example.fly(example.learn("bilinear"), example.GOALS[0]) < 0.12


def test_pykoop_finds_the_same_model():
    benchmark = pytest.importorskip("against_pykoop", exc_type=ModuleNotFoundError)
    case = benchmark.Case(states=2, degree=3, episodes=20, rows=50)
    assert case.difference(case.fit_klift(), case.fit_pykoop()) < 1e-6
