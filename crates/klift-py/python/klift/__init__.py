"""Koopman modelling and real-time control: from a machine's log to a running controller.

>>> import klift
>>> log = {"x": [0, 1, -0.5, 1.75, 0.875], "u": [1, -1, 2, 0]}
>>> model = klift.fit(log, state=["x"], input=["u"], dt=0.1)
>>> task = {"controller": "lqr", "state": {"x": {"target": 1}}, "input": {"u": {"limits": [-2, 2]}}}
>>> klift.Controller(model, task).step([1.0]).input.round(3)
array([0.5])
"""

from klift._native import (
    Command,
    Controller,
    KliftWarning,
    Matrices,
    Model,
    Plant,
    QpSolution,
    QpSolver,
    Report,
    RiccatiSolution,
    SafetyFilter,
    Simulation,
    StreamingLearner,
    __version__,
    fit,
    load,
    lqr,
    plants,
    riccati,
    simulate,
)

__all__ = [
    "Command",
    "Controller",
    "KliftWarning",
    "Matrices",
    "Model",
    "Plant",
    "QpSolution",
    "QpSolver",
    "Report",
    "RiccatiSolution",
    "SafetyFilter",
    "Simulation",
    "StreamingLearner",
    "__version__",
    "fit",
    "load",
    "lqr",
    "plants",
    "riccati",
    "simulate",
]
