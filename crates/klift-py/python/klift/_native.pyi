from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from os import PathLike
from typing import Any, ClassVar, Literal, Protocol, SupportsIndex, TypeAlias, final

import numpy as np
from numpy.typing import ArrayLike, NDArray
from typing_extensions import Self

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

class _Table(Protocol):
    def __getitem__(self, name: Any, /) -> Any: ...

_Array: TypeAlias = NDArray[np.float64]
_Path: TypeAlias = str | PathLike[str]
_Log: TypeAlias = _Path | _Table
_Logs: TypeAlias = _Log | Sequence[_Log] | Iterator[_Log]
_Task: TypeAlias = _Path | Mapping[str, Any]
_Names: TypeAlias = Iterable[str]
_Count: TypeAlias = SupportsIndex | None
_Choice: TypeAlias = SupportsIndex | Literal["auto"] | None
_Values: TypeAlias = ArrayLike | Mapping[str, Any]
_Status: TypeAlias = Literal[
    "ok", "warming", "outside-data", "limit-exceeded", "late", "failed", "bad-row"
]

__version__: str

class KliftWarning(UserWarning): ...

def fit(
    logs: _Logs,
    state: _Names,
    input: _Names | None = None,
    *,
    disturbance: _Names | None = None,
    time: str | None = None,
    dt: float | None = None,
    episode: str | None = None,
    angle: _Names | None = None,
    invariant: _Names | None = None,
    input_shift: _Count = None,
    rows: str | None = None,
    form: str | None = None,
    lift: str | None = None,
    input_lift: str | None = None,
    delays: _Choice = None,
    max_delays: _Count = None,
    horizon: _Choice = None,
    ridge: float | Literal["auto"] | None = None,
    one_step: bool = False,
    rank: SupportsIndex | str | None = None,
    seed: _Count = None,
    validate: bool = True,
    output: _Path | None = None,
    report: _Path | None = None,
) -> Model: ...
def load(path: _Path) -> Model: ...

@final
class Model:
    __hash__: ClassVar[None]  # type: ignore[assignment]
    @staticmethod
    def from_matrices(
        a: ArrayLike,
        b: ArrayLike,
        *,
        state: _Names,
        input: _Names,
        dt: float,
        disturbance: _Names | None = None,
        couplings: Sequence[ArrayLike] | _Array | None = None,
    ) -> Model: ...
    @staticmethod
    def from_json(text: str) -> Model: ...
    def to_json(self) -> str: ...
    def save(self, path: _Path) -> None: ...
    @property
    def state(self) -> list[str]: ...
    @property
    def input(self) -> list[str]: ...
    @property
    def disturbance(self) -> list[str]: ...
    @property
    def dt(self) -> float: ...
    @property
    def form(self) -> Literal["linear", "bilinear", "relifted"]: ...
    @property
    def delays(self) -> int: ...
    @property
    def features(self) -> list[str]: ...
    @property
    def weights(self) -> _Array: ...
    @property
    def report(self) -> Report | None: ...
    def matrices(self) -> Matrices: ...
    def lift(self, state: ArrayLike, input: ArrayLike | None = None) -> _Array: ...
    def inspect(self) -> dict[str, Any]: ...
    def predict(
        self,
        log: _Log,
        *,
        warmup: _Count = None,
        rows: str | None = None,
        episode: str | None = None,
    ) -> _Array: ...
    def rollout(self, state: ArrayLike, input: ArrayLike) -> _Array: ...
    def validate(
        self,
        logs: _Logs,
        *,
        horizon: _Count = None,
        rows: str | None = None,
        episode: str | None = None,
        report: _Path | None = None,
    ) -> Report: ...
    def __reduce__(self) -> tuple[Callable[[str], Model], tuple[str]]: ...
    def __eq__(self, other: object, /) -> bool: ...
    def _repr_html_(self) -> str | None: ...

@final
class Matrices:
    @property
    def a(self) -> _Array: ...
    @property
    def b(self) -> _Array: ...
    @property
    def couplings(self) -> list[_Array]: ...
    @property
    def constant(self) -> _Array: ...
    @property
    def features(self) -> list[str]: ...
    @property
    def input_features(self) -> list[str]: ...

@final
class Report:
    @property
    def summary(self) -> dict[str, Any]: ...
    def html(self) -> str: ...
    def save(self, path: _Path) -> None: ...
    def __getitem__(self, key: str, /) -> Any: ...
    def _repr_html_(self) -> str: ...

@final
class Command:
    @property
    def input(self) -> _Array: ...
    @property
    def status(self) -> _Status: ...

@final
class Controller:
    def __new__(cls, model: Model | Plant | _Path | None, task: _Task) -> Self: ...
    def step(
        self,
        state: _Values | None,
        *,
        disturbance: _Values | None = None,
        target: _Values | None = None,
        applied: _Values | None = None,
        t: float | None = None,
    ) -> Command: ...
    def reset(self) -> None: ...
    def save(self, path: _Path) -> None: ...
    def resume(self, path: _Path) -> None: ...
    @property
    def diagnostics(self) -> dict[str, float]: ...
    @property
    def state(self) -> list[str]: ...
    @property
    def input(self) -> list[str]: ...
    @property
    def dt(self) -> float: ...

@final
class SafetyFilter:
    def __new__(cls, model: Model | Plant | _Path, task: _Task) -> Self: ...
    def step(
        self,
        state: _Values | None,
        request: _Values,
        *,
        disturbance: _Values | None = None,
        applied: _Values | None = None,
        t: float | None = None,
    ) -> Command: ...
    def reset(self) -> None: ...
    @property
    def diagnostics(self) -> dict[str, float]: ...

def plants() -> list[str]: ...

@final
class Plant:
    def __new__(cls, name: str) -> Self: ...
    @property
    def name(self) -> str: ...
    @property
    def state(self) -> list[str]: ...
    @property
    def input(self) -> list[str]: ...
    @property
    def dt(self) -> float: ...
    @property
    def columns(self) -> dict[str, Any]: ...
    def start(self, seed: _Count = None) -> _Array: ...
    def step(self, state: ArrayLike, input: ArrayLike) -> _Array: ...
    def __getnewargs__(self) -> tuple[str]: ...

def simulate(
    plant: Plant | str,
    task: _Task | None = None,
    *,
    model: Model | Plant | _Path | None = None,
    episodes: _Count = None,
    steps: _Count = None,
    seed: _Count = None,
    output: _Path | None = None,
    report: _Path | None = None,
) -> Simulation: ...

@final
class Simulation:
    @property
    def log(self) -> dict[str, _Array]: ...
    @property
    def report(self) -> Report: ...
    def _repr_html_(self) -> str: ...

def lqr(
    a: ArrayLike,
    b: ArrayLike,
    q: ArrayLike,
    r: ArrayLike,
    s: ArrayLike | None = None,
    *,
    decay: float | None = None,
) -> RiccatiSolution: ...
def riccati(
    a: ArrayLike, b: ArrayLike, q: ArrayLike, r: ArrayLike, s: ArrayLike | None = None
) -> RiccatiSolution: ...

@final
class RiccatiSolution:
    @property
    def p(self) -> _Array: ...
    @property
    def k(self) -> _Array: ...
    @property
    def closed_loop(self) -> _Array: ...
    @property
    def stabilising(self) -> bool: ...
    @property
    def residual(self) -> float: ...

@final
class QpSolver:
    def __new__(
        cls, hessian: ArrayLike, constraints: ArrayLike, *, soft: ArrayLike | None = None
    ) -> Self: ...
    def solve(
        self, linear: ArrayLike, lower: ArrayLike | None = None, upper: ArrayLike | None = None
    ) -> QpSolution: ...
    def reset(self) -> None: ...

@final
class QpSolution:
    @property
    def x(self) -> _Array: ...
    @property
    def multipliers(self) -> _Array: ...
    @property
    def status(self) -> Literal["solved", "softened", "infeasible", "exhausted", "breakdown"]: ...
    @property
    def iterations(self) -> int: ...

@final
class StreamingLearner:
    def __new__(
        cls,
        regressors: SupportsIndex,
        outputs: SupportsIndex,
        *,
        features: _Count = None,
        rank: SupportsIndex | tuple[int, int] | None = None,
        ridge: float = 1e-6,
        forgetting: float = 1.0,
    ) -> Self: ...
    def update(
        self,
        regressor: ArrayLike,
        target: ArrayLike,
        *,
        features: ArrayLike | None = None,
        next_features: ArrayLike | None = None,
        weight: float = 1.0,
    ) -> bool: ...
    def predict(self, regressor: ArrayLike, *, features: ArrayLike | None = None) -> _Array: ...
    @property
    def rank(self) -> int: ...
    @property
    def coefficients(self) -> _Array: ...
    @property
    def basis(self) -> _Array: ...
    @property
    def transition(self) -> _Array: ...
