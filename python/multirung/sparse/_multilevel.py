"""Corrections that go through other spaces: coarser ones, or those on the vertices of a mesh."""

from collections.abc import Iterable

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike

from .. import _core
from ._arrays import (
    NO_VECTOR,
    MatrixLike,
    Vector,
    as_basis,
    as_matrix,
    dense,
    stacked_columns,
    symmetric_matrix,
    to_scipy,
)
from ._correction import Correction, Recipe, as_recipe, described
from ._subspaces import Subspace


def _prolongations(matrices: Iterable[MatrixLike]) -> list[_core.Matrix]:
    if sp.issparse(matrices) or isinstance(matrices, np.ndarray):
        raise ValueError("prolongations is a single matrix: put it in a list")
    return [as_basis(f"prolongations[{level}]", P) for level, P in enumerate(matrices)]


def multigrid(
    A: MatrixLike,
    prolongations: Iterable[MatrixLike],
    *,
    smoother: Recipe = "gauss-seidel",
    before: int = 1,
    after: int = 1,
    visits: int = 1,
    coarsest: Recipe = "exact",
) -> Correction:
    """One cycle through Galerkin's levels P^T A P.

    Args:
        prolongations: Finest first. Each maps a level to the one above.
        smoother: It runs `before` times ahead of the coarse correction, and its transpose `after` times behind it.
        visits: Of a level by the one above: 1 for a V-cycle and 2 for a W-cycle.
        coarsest: The solver of the last level.
    """
    matrix, transfers = symmetric_matrix(A), _prolongations(prolongations)
    core = _core.multigrid(
        matrix, transfers, as_recipe("smoother", smoother), before, after, visits, as_recipe("coarsest", coarsest)
    )
    levels = len(transfers) + 1
    return described(core, "multigrid", levels=levels, smoother=smoother, before=before, after=after, visits=visits)


def two_level(
    A: MatrixLike,
    coarse: MatrixLike,
    *,
    smoother: Recipe = "gauss-seidel",
    before: int = 1,
    after: int = 1,
    solver: Recipe = "exact",
) -> Correction:
    """`multigrid` with one coarse space, whose basis is a matrix or one vector."""
    return multigrid(A, [as_basis("coarse", coarse)], smoother=smoother, before=before, after=after, coarsest=solver)


def bpx(A: MatrixLike, prolongations: Iterable[MatrixLike], *, smoother: Recipe = "jacobi") -> Correction:
    """Bramble, Pasciak and Xu's B = S + P B_coarse P^T, which is Jacobi on the multilevel frame."""
    transfers = _prolongations(prolongations)
    core = _core.bpx(symmetric_matrix(A), transfers, as_recipe("smoother", smoother))
    return described(core, "bpx", levels=len(transfers) + 1, smoother=smoother)


def multilevel_frame(prolongations: Iterable[MatrixLike], solver: Recipe = "jacobi") -> list[Subspace]:
    """The spaces I, P_1, P_1 P_2, ... of a hierarchy. The coarsest is solved exactly, and the others by `solver`."""
    spaces = _core.multilevel_frame(_prolongations(prolongations))
    *finer, coarsest = (space.unknowns() if (basis := space.basis()) is None else to_scipy(basis) for space in spaces)
    return [*(Subspace(span, solver) for span in finer), Subspace(coarsest)]


def _points(name: str, points: ArrayLike | None, count: int) -> Vector:
    if points is None:
        return NO_VECTOR
    array = dense(name, points)
    if array.shape not in ((count, 2), (count, 3)):
        raise ValueError(f"{name} has shape {array.shape}, but G calls for ({count}, 2) or ({count}, 3)")
    return stacked_columns(name, array, count)


def hiptmair_xu(
    A: MatrixLike,
    G: MatrixLike,
    coordinates: ArrayLike | None = None,
    *,
    edge_vectors: ArrayLike | None = None,
    additive: bool = False,
    solver: Recipe | None = None,
) -> Correction:
    """Hiptmair and Xu's preconditioner for alpha curl curl + beta on lowest-order edge elements.

    beta may be 0 in any part. Boundary edges may be left out, or be rows that hold only a diagonal.

    Args:
        G: The discrete gradient: edges by vertices, with -1 at an edge's tail and +1 at its head.
        coordinates: Of the vertices, with shape (vertices, 2) or (vertices, 3).
        edge_vectors: In place of those, the vector from each edge's tail to its head, as a row.
        additive: Whether to add the corrections up, and not run them in turn.
        solver: For the matrices on the vertices. By default, a cycle of algebraic multigrid.
    """
    gradient = as_matrix(G, name="G")
    edges, vertices = gradient.shape
    mesh = _points("coordinates", coordinates, vertices), _points("edge_vectors", edge_vectors, edges)
    recipe = None if solver is None else as_recipe("solver", solver)
    core = _core.hiptmair_xu(symmetric_matrix(A), gradient, *mesh, bool(additive), recipe)
    return described(core, "hiptmair_xu", additive=additive, solver=solver)
