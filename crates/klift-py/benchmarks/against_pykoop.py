"""Fits the same dictionary to the same data with klift and with pykoop, and times both.

klift's monomials are of centred and scaled states, and pykoop's of raw ones. With a constant they
span the same space, so least squares gives the same model: every prediction must agree.

pykoop's fit is least squares alone, which is klift's `validate=False`. The default fit also
validates on held-out rows, diagnoses the log and calibrates a tube, and is timed beside it.
"""

import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pykoop

import klift

DT, PREDICTED_STEPS, REPEATS = 0.05, 40, 5
# States, degree, episodes, and rows in each.
CASES = [(2, 3, 20, 50), (2, 3, 2000, 50), (2, 3, 1, 100_000), (4, 3, 100, 1000), (8, 3, 100, 1000)]


class Case:
    """Random runs of a ring of damped nonlinear states, the first of which has an input."""

    def __init__(self, states: int, degree: int, episodes: int, rows: int):
        rng = np.random.default_rng(0)
        self.degree, self.names = degree, [f"x{index}" for index in range(states)]
        self.u = rng.uniform(-1, 1, (episodes, rows, 1))
        self.x = rng.uniform(-1, 1, (episodes, rows, states))
        for row in range(rows - 1):
            x = self.x[:, row]
            rates = np.sin(np.roll(x, 1, axis=1)) * (-1) ** np.arange(states) - 0.2 * x - x**3
            self.x[:, row + 1] = x + DT * rates + 0.05 * rng.normal(size=x.shape)
            self.x[:, row + 1, 0] += DT * self.u[:, row, 0]
        labels = np.repeat(np.arange(episodes), rows)
        self.table = np.column_stack([labels, self.x.reshape(-1, states), self.u.reshape(-1, 1)])

    def fit_klift(self, validate: bool = False) -> klift.Model:
        log = dict(zip(["episode", *self.names, "u"], self.table.T, strict=True))
        return klift.fit(
            log, self.names, ["u"], dt=DT, episode="episode", validate=validate,
            form="linear", lift=f"poly:{self.degree}", delays=0, ridge=0, one_step=True,
        )  # fmt: skip

    def fit_pykoop(self) -> Any:
        lift = [
            ("monomials", pykoop.PolynomialLiftingFn(order=self.degree)),
            ("constant", pykoop.ConstantLiftingFn()),
        ]
        pipeline = pykoop.KoopmanPipeline(
            lifting_functions=[("states", pykoop.SplitPipeline(lifting_functions_state=lift))],
            regressor=pykoop.Edmd(),
        )
        return pipeline.fit(self.table, n_inputs=1, episode_feature=True)

    def predict_klift(self, model: klift.Model) -> Any:
        return model.rollout(self.x[0, 0], self.u[0, :PREDICTED_STEPS])

    def predict_pykoop(self, pipeline: Any) -> Any:
        rows = self.table[: PREDICTED_STEPS + 1]
        return pipeline.predict_trajectory(rows, relift_state=False)[:, 1:]

    def difference(self, model: klift.Model, pipeline: Any) -> float:
        """The largest gap between the two models' predictions, and between their eigenvalues."""
        ours = np.r_[np.linalg.eigvals(model.matrices().a), 1]
        theirs = np.linalg.eigvals(pipeline.regressor_.coef_[:-1])
        spectra = abs(ours[:, None] - theirs).min(axis=0).max()
        return float(
            max(spectra, abs(self.predict_klift(model) - self.predict_pykoop(pipeline)).max())
        )


def milliseconds(call: Callable[..., Any], *arguments: Any) -> float:
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        call(*arguments)
        times.append(time.perf_counter() - start)
    return 1e3 * min(times)


def row(case: Case) -> list[str]:
    model, pipeline = case.fit_klift(), case.fit_pykoop()
    cells = [str(len(model.features)), "{} x {}".format(*case.x.shape)]
    cells.append(f"{case.difference(model, pipeline):.0e}")
    for ours, theirs in [
        (milliseconds(case.fit_klift), milliseconds(case.fit_pykoop)),
        (milliseconds(case.predict_klift, model), milliseconds(case.predict_pykoop, pipeline)),
    ]:
        cells += [f"{ours:.3g}", f"{theirs:.0f}", f"{theirs / ours:.1f}"]
    return [*cells, f"{milliseconds(case.fit_klift, True):.0f}"]


if __name__ == "__main__":
    warnings.simplefilter("ignore", klift.KliftWarning)
    header = ["Features", "Episodes x rows", "Difference", "Fit, ms", "pykoop", "Ratio"]
    header += ["Predict, ms", "pykoop", "Ratio", "Validated fit, ms"]
    for cells in (header, ["---"] * len(header), *(row(Case(*case)) for case in CASES)):
        print("|", " | ".join(cells), "|")
