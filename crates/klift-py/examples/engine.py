"""What the MuJoCo examples share: loading a model, and logging it under random inputs."""

from collections.abc import Callable
from pathlib import Path

import mujoco
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Log = dict[str, Array]

HOLD_CHANCE = 0.5


class Machine:
    """A MuJoCo model of this folder, and the names of the states that `measure` reads from it."""

    def __init__(self, file: str, state: list[str], measure: Callable[[mujoco.MjData], Array]):
        self.model = mujoco.MjModel.from_xml_path(str(Path(__file__).with_name(file)))
        self.data = mujoco.MjData(self.model)
        self.state, self.measure = state, measure
        self.input = [self.model.actuator(index).name for index in range(self.model.nu)]
        self.limits: Array = self.model.actuator_ctrlrange
        self.dt: float = self.model.opt.timestep

    def reset(self, position: Array, velocity: Array) -> Array:
        mujoco.mj_resetData(self.model, self.data)
        self.data.qpos, self.data.qvel = position, velocity
        return self._measured()

    def step(self, input: Array) -> Array:
        self.data.ctrl = input
        mujoco.mj_step(self.model, self.data)
        return self._measured()

    def excite(self, start: Array, steps: int, rng: np.random.Generator, share: float = 1) -> Log:
        """One episode from the measured `start`, with inputs within a share of their limits."""
        low, high = share * self.limits.T
        inputs = rng.uniform(low, high, size=(steps, len(self.input)))
        for step in range(1, steps):
            held = rng.random(len(self.input)) < HOLD_CHANCE
            inputs[step, held] = inputs[step - 1, held]
        states = np.array([start, *map(self.step, inputs)])
        return dict(zip(self.state + self.input, [*states.T, *inputs.T], strict=True))

    def _measured(self) -> Array:
        # A step leaves the positions of sites as they were before it.
        mujoco.mj_kinematics(self.model, self.data)
        return self.measure(self.data)
