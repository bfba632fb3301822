"""What follows from an answer: its fluxes and its derivatives."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import host_array
from ._result import Result

Values = NDArray[np.float64]

INPUTS = ("f", "value", "k", "c")


class FixedRegion(NamedTuple):
    """A set of fixed cells that are joined by their faces."""

    first_cell: tuple[int, ...]
    cells: int
    outflow: float
    """The flow from it into the free cells: its charge, its current or its heating power."""


class Flux:
    """A flow is a flux times the area of its face, which is the product of the other axes' spacings.

    Attributes:
        faces: For each axis, -k du/dx in an array one longer than the grid along that axis. Entry i is the face before
            cell i. It is 0 on faces that touch no free cell.
        sides: For each axis, the flow into the grid through its low and its high side.
        regions: The fixed regions, in the order of their first cells.
    """

    def __init__(self, core: _core.Flux) -> None:
        self._core = core
        self.faces = tuple(core.faces())
        self.sides = tuple((low, high) for low, high in core.sides())
        self.regions = tuple(map(FixedRegion._make, core.regions()))

    def out_of(self, mask: ArrayLike) -> float:
        """The net flow out of the cells in which `mask`, an array on the host, is true."""
        return self._core.out_of(host_array("mask", mask))

    def __repr__(self) -> str:
        regions = self.regions if len(self.regions) <= 8 else f"<{len(self.regions)}>"
        return f"Flux(faces=<{len(self.faces)} arrays>, sides={self.sides}, regions={regions})"


@dataclass(eq=False)
class Gradient:
    """The derivatives of J by each input, or None for those that were not wanted.

    There is an entry for each cell even where the input was a scalar, whose derivative is then the sum.
    """

    f: Values | None
    value: Values | None
    k: Values | tuple[Values, ...] | None
    """One array for each axis, if k was given so."""
    faces: tuple[Values, ...] | None
    """In place of `k`, in the shapes that were given. The two ends of a periodic axis get half each."""
    c: Values | None
    adjoint: Result
    """The report of the adjoint solve."""
