from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._arguments import Array, NamedCondition, PhaseRow, SourceArrays

Outcome: TypeAlias = tuple[dict[str, Any], str | None]
SidePairs: TypeAlias = list[tuple[NamedCondition, NamedCondition]]

class TooLargeError(ValueError, MemoryError): ...
class DeviceError(ValueError, RuntimeError): ...

class GpuArray:
    def __init__(self, name: str, capsule: object, /) -> None: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def ndim(self) -> int: ...

class StreamScope:
    def __init__(self, stream: int, /) -> None: ...

class Model:
    def __init__(self, name_or_path: str, /) -> None: ...
    @staticmethod
    def parse(text: str, /) -> Model: ...
    @staticmethod
    def names() -> list[str]: ...
    def contents(self) -> bytes: ...
    def kind(self) -> str: ...
    def theta(self) -> float: ...

class Problem:
    def __init__(
        self,
        shape: list[int],
        cells: Array,
        k: list[Array],
        faces: list[Array],
        c: Array,
        spacing: list[float],
        sides: SidePairs,
        /,
    ) -> None: ...

class SetupOptions:
    def __init__(
        self,
        threads: int,
        method: str,
        model: Model,
        theta: float | None,
        omega: float | None,
        device: str,
        updatable: bool,
        /,
    ) -> None: ...

class SolveOptions:
    def __init__(self, tol: float, max_iterations: int | None, imbalance: str, /) -> None: ...

class Flux:
    def faces(self) -> list[NDArray[np.float64]]: ...
    def sides(self) -> list[list[float]]: ...
    def regions(self) -> list[tuple[tuple[int, ...], int, float]]: ...
    def out_of(self, mask: Array, /) -> float: ...

class Solver:
    def __init__(self, problem: Problem, options: SetupOptions, /) -> None: ...
    def shape(self) -> tuple[int, ...]: ...
    def levels(self) -> list[tuple[str, tuple[int, ...], int, int, int]]: ...
    def solve_into(self, u: Array, sources: SourceArrays, options: SolveOptions, /) -> Outcome: ...
    def solve_many(self, u: Array, batch: list[SourceArrays], options: SolveOptions, /) -> Outcome: ...
    def update(
        self,
        cells: Array | None,
        k: list[Array],
        faces: list[Array],
        c: Array | None,
        spacing: list[float],
        sides: SidePairs,
        /,
    ) -> None: ...
    def precondition(self, r: Array, z: Array, /) -> None: ...
    def free_cells(self) -> NDArray[np.bool_]: ...
    def flux(self, u: Array, /) -> Flux: ...
    def gradient(self, u: Array, by_u: Array, wanted: list[bool], options: SolveOptions, /) -> Outcome: ...

class Heat:
    def __init__(
        self,
        problem: Problem,
        dt: float,
        rho: Array,
        initial: Array,
        time: float,
        scheme: str,
        setup: SetupOptions,
        stopping: SolveOptions,
        value: Array,
        /,
    ) -> None: ...
    def step(self, forcing: Callable[[float], tuple[Array, Array, SidePairs]], until: float, /) -> Outcome: ...
    def set_dt(self, dt: float, /) -> None: ...
    def time(self) -> float: ...
    def shape(self) -> tuple[int, ...]: ...
    def copy_u(self, to: Array, /) -> None: ...
    def content(self) -> float: ...
    def flux(self) -> Flux: ...

def train(
    problems: list[tuple[Problem, Array, Array]],
    kind: str,
    recipe: str,
    start: Model | None,
    families: list[str],
    axes: int | None,
    size: int | None,
    theta: float | None,
    steps: int | None,
    seed: int,
    threads: int,
    follow: Callable[[Model, int, int, float], None],
    /,
) -> None: ...
def certify(problem: Problem, options: SetupOptions, steps: int | None, /) -> tuple[float, float, int, bool]: ...
def transport(
    arrays: list[Array],
    phases: list[PhaseRow] | None,
    axis: int | None,
    spacing: list[float],
    sides: str,
    tol: float,
    max_iterations: int | None,
    fields: bool,
    threads: int,
    model: Model,
    device: str,
    /,
) -> Outcome: ...
def profile_table(rows: Iterable[tuple[int, str, int, float]], /) -> str: ...
def version() -> str: ...
def instruction_set() -> str: ...
