from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arguments import Array, NamedCondition, PhaseRow

class TooLargeError(ValueError, MemoryError): ...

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
        sides: list[tuple[NamedCondition, NamedCondition]],
        /,
    ) -> None: ...

class SetupOptions:
    def __init__(
        self, threads: int, method: str, model: Model, theta: float | None, omega: float | None, device: str, /
    ) -> None: ...

class Solver:
    def __init__(self, problem: Problem, options: SetupOptions, /) -> None: ...
    def shape(self) -> tuple[int, ...]: ...
    def levels(self) -> list[tuple[str, tuple[int, ...], int, int, int]]: ...
    def solve_into(
        self,
        u: NDArray[np.float64],
        f: Array,
        value: Array,
        guess: Array | None,
        tol: float,
        max_iterations: int | None,
        imbalance: str,
        /,
    ) -> tuple[dict[str, Any], str | None]: ...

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
    /,
) -> tuple[dict[str, Any], str | None]: ...
def profile_table(rows: Iterable[tuple[int, str, int, float]], /) -> str: ...
def version() -> str: ...
def instruction_set() -> str: ...
