"""Compares linear and bilinear predictions of a three-link torque arm's tip, in MuJoCo."""

import mujoco
import numpy as np
from engine import Array, Log, Machine

import klift

TIP, ANGLES = ["x", "y"], ["q1", "q2", "q3"]
STATE = [*TIP, *ANGLES, "w1", "w2", "w3"]
EPISODES, TEST_EPISODES, STEPS = 2000, 1000, 20
MAX_SPEED = 2.0
WEAK_SHARE = 0.2


def measure(data: mujoco.MjData) -> Array:
    return np.concatenate([data.site("tip").xpos[:2], data.qpos, data.qvel])


arm = Machine("arm.xml", STATE, measure)


def random_swing(rng: np.random.Generator, torque_share: float) -> Log:
    start = arm.reset(rng.uniform(-np.pi, np.pi, 3), rng.uniform(-MAX_SPEED, MAX_SPEED, 3))
    return arm.excite(start, STEPS, rng, torque_share)


def tip_errors(torque_share: float, seed: int = 0) -> dict[str, float]:
    """Per form, the mean distance of the tip from its prediction at the end of fresh episodes."""
    rng = np.random.default_rng(seed)
    logs = [random_swing(rng, torque_share) for _ in range(EPISODES + TEST_EPISODES)]
    errors = {}
    for form in ("linear", "bilinear"):
        model = klift.fit(
            logs[:EPISODES], STATE, arm.input, dt=arm.dt, angle=ANGLES,
            form=form, lift="deep:13", input_lift="none", delays=0, seed=seed,
        )  # fmt: skip
        misses = [model.predict(log)[-1, :2] - [log[n][-1] for n in TIP] for log in logs[EPISODES:]]
        errors[form] = float(np.linalg.norm(misses, axis=1).mean())
    return errors


if __name__ == "__main__":
    for share in (WEAK_SHARE, 1.0):
        linear, bilinear = tip_errors(share).values()
        print(f"{share:.0%} torque: linear {linear:.3f} m, bilinear {bilinear:.3f} m")
