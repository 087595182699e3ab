"""Learns a quadrotor from short random flights in MuJoCo, and flies it to goals with MPPI."""

from typing import Any

import mujoco
import numpy as np
from engine import Array, Log, Machine

import klift

POSITION = ["x", "y", "z"]
STATE = [*POSITION, "rx", "ry", "rz", "vx", "vy", "vz", "wx", "wy", "wz"]
WEIGHTS = np.repeat([4.0, 2.0, 0.6, 0.05], 3)
GOALS = np.array([[1, 1, 0.5], [-1.5, 0.5, 1], [0.5, -1.5, -0.5], [-1, -1, 1]])
FLIGHTS, FLIGHT_STEPS = 1500, 20
MAX_TILT, MAX_SPEED, MAX_RATE = 0.5, 2.0, 1.5
SAMPLES, HORIZON, TICKS = 1500, 20, 200


def measure(data: mujoco.MjData) -> Array:
    # Twice the quaternion's vector is near the angles, and has no singularity at a steep pitch.
    return np.concatenate([data.qpos[:3], 2 * data.qpos[4:], data.qvel])


quadrotor = Machine("quadrotor.xml", STATE, measure)


def random_flight(rng: np.random.Generator) -> Log:
    position = quadrotor.model.qpos0.copy()
    mujoco.mju_euler2Quat(position[3:], rng.uniform(-MAX_TILT, MAX_TILT, 3), "XYZ")
    velocity = rng.uniform(-1, 1, 6) * np.repeat([MAX_SPEED, MAX_RATE], 3)
    return quadrotor.excite(quadrotor.reset(position, velocity), FLIGHT_STEPS, rng)


def learn(form: str) -> klift.Model:
    rng = np.random.default_rng(0)
    logs = [random_flight(rng) for _ in range(FLIGHTS)]
    return klift.fit(
        logs, STATE, quadrotor.input, dt=quadrotor.dt, invariant=POSITION, form=form, delays=0
    )


def task(goal: Array, seed: int) -> dict[str, Any]:
    states = {name: {"weight": weight} for name, weight in zip(STATE, WEIGHTS, strict=True)}
    for name, target in zip(POSITION, goal, strict=True):
        states[name]["target"] = target
    limits = zip(quadrotor.input, quadrotor.limits, strict=True)
    inputs = {name: {"limits": pair} for name, pair in limits}
    sampling = {"samples": SAMPLES, "horizon": HORIZON, "seed": seed}
    return {"controller": "mppi", "state": states, "input": inputs, **sampling}


def fly(model: klift.Model, goal: Array, seed: int = 0) -> float:
    """The distance from the goal at the end of a flight that starts at rest."""
    controller = klift.Controller(model, task(goal, seed))
    state = quadrotor.reset(quadrotor.model.qpos0, np.zeros(6))
    for _ in range(TICKS):
        state = quadrotor.step(controller.step(state).input)
    return float(np.linalg.norm(state[:3] - goal))


if __name__ == "__main__":
    model = learn("bilinear")
    print(model)
    for goal in GOALS:
        print(f"goal {goal}: ended {fly(model, goal):.3f} m away")
