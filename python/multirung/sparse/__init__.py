"""Sparse symmetric positive definite and semi-definite matrices: a solver, and corrections that compose.

>>> import multirung as mr
>>> mr.sparse.solve([[2, -1], [-1, 2]], [1, 4]).u.round(6)
array([2., 3.])

It needs SciPy.
"""

from .._core import InconsistentError
from ._arrays import as_matrix
from ._correction import Correction, Iteration, Method, as_correction, iterate
from ._methods import amg, exact, gauss_seidel, jacobi, richardson, sequence, sor, sum
from ._multilevel import bpx, hiptmair_xu, multigrid, multilevel_frame, two_level
from ._solver import Result, Solver, solve
from ._subspaces import Expanded, Subspace, auxiliary_space, blocks, on_subspace, parallel, successive

__all__ = [
    "Correction",
    "Expanded",
    "InconsistentError",
    "Iteration",
    "Method",
    "Result",
    "Solver",
    "Subspace",
    "amg",
    "as_correction",
    "as_matrix",
    "auxiliary_space",
    "blocks",
    "bpx",
    "exact",
    "gauss_seidel",
    "hiptmair_xu",
    "iterate",
    "jacobi",
    "multigrid",
    "multilevel_frame",
    "on_subspace",
    "parallel",
    "richardson",
    "sequence",
    "solve",
    "sor",
    "successive",
    "sum",
    "two_level",
]
