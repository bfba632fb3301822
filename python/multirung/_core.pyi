from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arguments import Array, NamedCondition, PhaseRow

class TooLargeError(ValueError, MemoryError): ...

class Solver:
    def __init__(
        self,
        shape: list[int],
        cells: Array,
        k: list[Array],
        faces: list[Array],
        c: Array,
        spacing: list[float],
        sides: list[tuple[NamedCondition, NamedCondition]],
        threads: int,
        method: str,
        model: str,
        device: str,
        /,
    ) -> None: ...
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
    /,
) -> tuple[dict[str, Any], str | None]: ...
def profile_table(rows: Iterable[tuple[int, str, int, float]], /) -> str: ...
def version() -> str: ...
def instruction_set() -> str: ...
