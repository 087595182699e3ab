"""Measures the examples, and writes docs/results/simulators.md."""

import platform
import sys
import time
import warnings
from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path

import mujoco
import mujoco.rollout
import numpy as np

import klift

sys.path.append(str(Path(__file__).parents[1] / "examples"))
import gym_cart_pole
import gym_pendulum
import mujoco_arm
import mujoco_quadrotor

PAGE = Path(__file__).parents[3] / "docs" / "results" / "simulators.md"
COMMAND = "python crates/klift-py/benchmarks/simulators.py"
FLIGHT_SEEDS, ARM_SEEDS = range(5), range(3)
# No episode that a model learns from has one of these seeds.
GYM_SEEDS = range(1000, 1020)
UPRIGHT_RADIANS, HELD_STEPS = 0.2, 40
TIMED_SAMPLES, TIMED_HORIZON, TIMED_TICKS = 1024, 30, 9


def table(title: str, note: str, header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in [header, ["---"] * len(header), *rows]]
    return "\n".join([f"### {title}", "", note, "", *lines, ""])


def quadrotor(models: dict[str, klift.Model]) -> str:
    rows = []
    for (form, model), paper in zip(models.items(), ["0.44", "0.45"], strict=True):
        goals = mujoco_quadrotor.GOALS
        misses = [
            mujoco_quadrotor.fly(model, goal, seed) for goal in goals for seed in FLIGHT_SEEDS
        ]
        lift = f"`{model.inspect()['lift']}`"
        rows.append([form, lift, paper, f"{np.median(misses):.3f}", f"{max(misses):.3f}"])
    note = (
        f"`mujoco_quadrotor.py`. Metres from the goal after 4 s, over {len(misses)} flights of "
        "MPPI to four goals, with exact measurements. The paper's oracle has a median of 0.12."
    )
    header = ["Form", "Chosen dictionary", "Paper's median", "Median", "Worst"]
    return table("Quadrotor in MuJoCo", note, header, rows)


def arm() -> str:
    rows = []
    for share in (mujoco_arm.WEAK_SHARE, 1.0):
        errors = np.array([list(mujoco_arm.tip_errors(share, seed).values()) for seed in ARM_SEEDS])
        ratios = errors[:, 0] / errors[:, 1]
        means = [f"{mean:.3f}" for mean in errors.mean(axis=0)]
        rows.append([f"{share:.0%}", *means, f"{ratios.min():.2f} to {ratios.max():.2f}"])
    note = (
        f"`mujoco_arm.py`. Mean error of the tip in metres, {mujoco_arm.STEPS} steps ahead on "
        f"{mujoco_arm.TEST_EPISODES} fresh episodes, over {len(ARM_SEEDS)} seeds of data and "
        "training. Both forms have a deep dictionary of one size. The paper has 0.88 to 0.98."
    )
    header = ["Torque, of its limit", "Linear", "Bilinear", "Linear ÷ bilinear"]
    return table("Three-link torque arm in MuJoCo", note, header, rows)


def milliseconds(call: Callable[..., object], *arguments: object) -> float:
    times = []
    for _ in range(TIMED_TICKS):
        start = time.process_time()
        call(*arguments)
        times.append(time.process_time() - start)
    return 1e3 * float(np.median(times))


def timing(models: dict[str, klift.Model]) -> str:
    machine, sizes = (
        mujoco_quadrotor.quadrotor,
        {"samples": TIMED_SAMPLES, "horizon": TIMED_HORIZON},
    )
    state = machine.reset(machine.model.qpos0, np.zeros(6))
    start = np.r_[0, machine.data.qpos, machine.data.qvel]
    shape = TIMED_SAMPLES, TIMED_HORIZON, len(machine.input)
    low, high = machine.limits.T
    inputs = np.random.default_rng(0).uniform(low, high, size=shape)
    engine = milliseconds(mujoco.rollout.rollout, machine.model, machine.data, start, inputs)
    rows = [["`mujoco.rollout`, the rollouts alone", "76", f"{engine:.1f}", "1"]]
    for (form, model), paper in zip(models.items(), ["", "3.9"], strict=True):
        task = mujoco_quadrotor.task(mujoco_quadrotor.GOALS[0], seed=0) | sizes
        ours = milliseconds(klift.Controller(model, task).step, state)
        label = f"klift, the whole `step`: {form}, {len(model.features)} features"
        rows.append([label, paper, f"{ours:.2f}", f"{engine / ours:.0f}"])
    note = (
        f"The quadrotor, with {TIMED_SAMPLES} samples of {TIMED_HORIZON} steps. The median CPU "
        f"time in ms, on one thread ({platform.machine()}). The paper used four on its machine."
    )
    header = ["What is timed", "Paper", "Measured", "Times faster"]
    return table("A physics engine's rollouts beside ours", note, header, rows)


def gymnasium() -> str:
    model = gym_pendulum.learn()
    swings = [gym_pendulum.swing_up(model, seed) for seed in GYM_SEEDS]
    held = sum(abs(log["theta"][-HELD_STEPS:]).max() < UPRIGHT_RADIANS for log in swings)
    mean_return = np.mean([log["reward"].sum() for log in swings])
    model = gym_cart_pole.learn()
    runs = [gym_cart_pole.balance(model, seed) for seed in GYM_SEEDS]
    upright = sum(len(log["force"]) == gym_cart_pole.MAX_STEPS for log in runs)
    miss = max(abs(log["x"][-1] - gym_cart_pole.GOAL) for log in runs)
    rows = [
        ["`gym_pendulum.py`", "`Pendulum-v1`", str(held), f"mean return {mean_return:.0f}"],
        ["`gym_cart_pole.py`", "`InvertedPendulum-v5`", str(upright), f"worst miss {miss:.3f} m"],
    ]
    note = "Models are learned from random actions, and then control episodes with fresh seeds."
    header = ["Example", "Environment", f"Upright at the end, of {len(GYM_SEEDS)}", "Also"]
    return table("Gymnasium", note, header, rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore", klift.KliftWarning)
    opening = (
        f"## Simulators from Python\n\n`{COMMAND}` writes this section, from the scripts in "
        f"`crates/klift-py/examples`, with MuJoCo {version('mujoco')} and Gymnasium "
        f"{version('gymnasium')}. The paper is Lee and Kim's. It does not publish its models "
        "or costs, so those here are ours, and the figures are not like for like.\n"
    )
    models = {form: mujoco_quadrotor.learn(form) for form in ("linear", "bilinear")}
    page = "\n".join([opening, quadrotor(models), arm(), timing(models), gymnasium()])
    PAGE.write_text(page, encoding="utf-8")
    print(page)
