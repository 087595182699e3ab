"""Learns Gymnasium's pendulum from random actions, and swings it up with MPPI."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

import klift

EPISODES, DT = 20, 0.05
# The weights of the environment's own reward.
TASK = {
    "controller": "mppi",
    "state": {"theta": {"weight": 1.0}, "omega": {"weight": 0.1}},
    "input": {"torque": {"limits": [-2, 2], "weight": 0.001}},
}

env = gymnasium.make("Pendulum-v1")


def run(policy: Callable[[list[float]], Any], seed: int) -> dict[str, Any]:
    """One episode, as a log."""
    (cos, sin, omega), _ = env.reset(seed=seed)
    rows, over = [], False
    while not over:
        state = [np.arctan2(sin, cos), omega]
        action = policy(state)
        (cos, sin, omega), reward, _, over, _ = env.step(action)
        rows.append([*state, *action, float(reward)])
    return dict(zip(["theta", "omega", "torque", "reward"], np.transpose(rows), strict=True))


def learn() -> klift.Model:
    env.action_space.seed(0)
    logs = [run(lambda _: env.action_space.sample(), seed) for seed in range(EPISODES)]
    return klift.fit(logs, ["theta", "omega"], ["torque"], angle=["theta"], dt=DT)


def swing_up(model: klift.Model, seed: int) -> dict[str, Any]:
    controller = klift.Controller(model, TASK)
    return run(lambda state: controller.step(state).input, seed)


if __name__ == "__main__":
    log = swing_up(learn(), seed=EPISODES)
    print(f"return {log['reward'].sum():.0f}, final angle {log['theta'][-1]:.3f} rad")
