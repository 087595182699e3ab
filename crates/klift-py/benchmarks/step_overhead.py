"""Times a whole `step` of the cheapest controller, which bounds what Python adds to any."""

import timeit

import numpy as np

import klift

CALLS, REPEATS = 2000, 50


def microseconds(statement: str, **names: object) -> float:
    return 1e6 * min(timeit.repeat(statement, number=CALLS, repeat=REPEATS, globals=names)) / CALLS


if __name__ == "__main__":
    print("| States | State given as | `step(state)`, µs | With `.input` and `.status` read |")
    print("|---|---|---|---|")
    for size in (1, 12):
        names = [f"x{index}" for index in range(size)]
        model = klift.Model.from_matrices(
            0.9 * np.eye(size), np.ones(size), state=names, input="u", dt=0.01
        )
        task = {
            "controller": "lqr",
            "state": {name: {"weight": 1} for name in names},
            "input": {"u": {"limits": [-1, 1]}},
        }
        step, values = klift.Controller(model, task).step, np.full(size, 0.1)
        kinds = {"list": values.tolist(), "float64": values, "float32": values.astype(np.float32)}
        for kind, state in kinds.items():
            alone = microseconds("step(state)", step=step, state=state)
            read = microseconds("c = step(state); c.input; c.status", step=step, state=state)
            print(f"| {size} | {kind} | {alone:.2f} | {read:.2f} |")
