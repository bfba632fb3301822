"""Subspace correction."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from .. import _core
from ._arrays import Csr, MatrixLike, as_basis, dense, symmetric_matrix, to_scipy
from ._correction import Correction, Method, Recipe, Sweep, as_correction, as_recipe, described


@dataclass(frozen=True, eq=False)
class Subspace:
    """A subspace with a solver of its own. Where that is not needed, the span alone serves."""

    span: "MatrixLike | slice"
    """Some unknowns, as integers, a slice or a boolean mask; or a basis I, as a matrix or one vector of floats.
    The columns of a basis need not be independent."""
    solver: Recipe = "exact"
    """Makes R, which approximates the inverse of I^T A I."""


SubspaceLike: TypeAlias = "Subspace | MatrixLike | slice"


def _span(name: str, span: Any, rows: int) -> _core.Matrix | NDArray[np.int64]:
    if isinstance(span, slice):
        return np.arange(*span.indices(rows), dtype=np.int64)
    if sp.issparse(span) or isinstance(span, _core.Matrix):
        return as_basis(name, span)
    array = np.atleast_1d(dense(name, span))
    if array.ndim > 1 or (array.dtype.kind == "f" and array.size > 0):
        return as_basis(name, array)
    if array.dtype.kind != "b":
        return np.ascontiguousarray(array, np.int64)
    if len(array) != rows:
        raise ValueError(f"{name} is a mask of length {len(array)}, but the matrix has {rows} rows")
    return np.flatnonzero(array).astype(np.int64)


def _subspace(A: _core.Matrix, name: str, given: SubspaceLike, solver: Recipe) -> _core.Subspace:
    subspace = given if isinstance(given, Subspace) else Subspace(given, solver)
    return _core.Subspace(_span(name, subspace.span, A.shape[0]), as_recipe(f"the solver of {name}", subspace.solver))


def as_subspaces(A: _core.Matrix, subspaces: Iterable[SubspaceLike], solver: Recipe = "exact") -> list[_core.Subspace]:
    """The core's form. `solver` serves those that have none of their own."""
    if sp.issparse(subspaces) or isinstance(subspaces, Subspace):
        raise ValueError("subspaces is a single subspace: put it in a list")
    return [_subspace(A, f"subspaces[{i}]", given, solver) for i, given in enumerate(subspaces)]


def blocks(A: MatrixLike, size: int, overlap: int = 0) -> list[NDArray[np.int64]]:
    """Runs of `size` consecutive unknowns, each grown by `overlap` layers of its neighbours in the graph of A."""
    return [block.unknowns() for block in _core.blocks(symmetric_matrix(A), size, overlap)]


def on_subspace(A: MatrixLike, subspace: SubspaceLike, *, solver: Recipe = "exact") -> Correction:
    """B = I R I^T, where `solver` makes R unless the subspace has its own."""
    matrix = symmetric_matrix(A)
    return described(_core.on_subspace(matrix, _subspace(matrix, "subspace", subspace, solver)), "on_subspace")


def parallel(
    A: MatrixLike, subspaces: Iterable[SubspaceLike], weight: float = 1.0, *, solver: Recipe = "exact"
) -> Correction:
    """Parallel subspace correction, or additive Schwarz: B = weight times the sum of I R I^T."""
    matrix = symmetric_matrix(A)
    spaces = as_subspaces(matrix, subspaces, solver)
    return described(_core.parallel(matrix, spaces, weight), "parallel", subspaces=len(spaces), weight=weight)


def successive(
    A: MatrixLike, subspaces: Iterable[SubspaceLike], *, sweep: Sweep = "forward", solver: Recipe = "exact"
) -> Correction:
    """Successive subspace correction, or multiplicative Schwarz: each corrects what the one before has left."""
    matrix = symmetric_matrix(A)
    spaces = as_subspaces(matrix, subspaces, solver)
    return described(_core.successive(matrix, spaces, sweep), "successive", subspaces=len(spaces), sweep=sweep)


def auxiliary_space(
    A: MatrixLike, subspaces: Iterable[SubspaceLike], *, smoother: Method = "jacobi", solver: Recipe = "exact"
) -> Correction:
    """B = S + the sum of I R I^T, for a smoother S."""
    matrix = symmetric_matrix(A)
    spaces = as_subspaces(matrix, subspaces, solver)
    core = _core.auxiliary_space(as_correction(matrix, smoother, "smoother"), spaces)
    return described(core, "auxiliary_space", subspaces=len(spaces), smoother=smoother)


class Expanded:
    """The bases side by side, and the system that has an unknown for each of their columns."""

    frame: Csr
    """Pi: u = Pi v, and the right side is Pi^T f."""
    matrix: Csr
    """Pi^T A Pi, which is singular where the subspaces overlap."""
    blocks: list[slice]
    """The columns of each subspace."""

    def __init__(self, A: MatrixLike, subspaces: Iterable[SubspaceLike]) -> None:
        original = symmetric_matrix(A)
        frame, matrix, starts = _core.expand(original, as_subspaces(original, subspaces))
        self.frame, self.matrix = to_scipy(frame), to_scipy(matrix)
        self.blocks = list(map(slice, starts, starts[1:]))

    def __repr__(self) -> str:
        rows, columns = self.frame.shape
        return f"<Expanded: {rows} unknowns as {columns}, in {len(self.blocks)} subspaces>"
