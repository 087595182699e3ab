"""Learns Gymnasium's MuJoCo cart-pole from falls under random actions, and balances it with MPC."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

import klift

STATE = ["x", "theta", "v", "omega"]
EPISODES, MAX_STEPS, DT = 100, 1000, 0.04
GOAL = 0.5
TASK = {
    "controller": "mpc",
    "state": {"x": {"target": GOAL, "weight": 1.0}, "theta": {"weight": 1, "limits": [-0.1, 0.1]}},
    "input": {"force": {"limits": [-3, 3]}},
}

env = gymnasium.make("InvertedPendulum-v5", max_episode_steps=MAX_STEPS)


def run(policy: Callable[[Any], Any], seed: int) -> dict[str, Any]:
    """One episode, as a log. It ends when the pole falls, or the steps run out."""
    states, actions = [env.reset(seed=seed)[0]], []
    fell = over = False
    while not (fell or over):
        actions.append(policy(states[-1]))
        state, _, fell, over, _ = env.step(actions[-1])
        states.append(state)
    return dict(zip(STATE, np.transpose(states), strict=True), force=actions)


def learn() -> klift.Model:
    env.action_space.seed(0)
    logs = [run(lambda _: env.action_space.sample(), seed) for seed in range(EPISODES)]
    return klift.fit(logs, STATE, ["force"], invariant=["x"], dt=DT)


def balance(model: klift.Model, seed: int) -> dict[str, Any]:
    controller = klift.Controller(model, TASK)
    return run(lambda state: controller.step(state).input, seed)


if __name__ == "__main__":
    log = balance(learn(), seed=EPISODES)
    print(f"upright for {len(log['force'])} steps, and ended at x = {log['x'][-1]:.3f} m")
