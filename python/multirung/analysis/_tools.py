"""The analysis of matrices, corrections, bases and small networks."""

import operator
from collections.abc import Iterable
from typing import Literal

from numpy.typing import ArrayLike

from .. import _core
from ..sparse import Method, as_correction, as_matrix
from ..sparse._arrays import MatrixLike, vector
from ..sparse._correction import Recipe
from ..sparse._subspaces import SubspaceLike, as_subspaces
from ._results import Basis, Convergence, ErrorByFrequency, Spectrum, TrainedNetwork

Activation = Literal["hat", "relu"]


def _count(name: str, number: float) -> int:
    """Takes 1e6 too."""
    if not abs(number) < 2**31 or number != int(number):
        raise ValueError(f"{name} is {number}: give a whole number below 2**31")
    return int(number)


def spectrum(A: MatrixLike, *, dense: bool | None = None, tol: float = 1e-3, max_steps: int = 3000) -> Spectrum:
    """The extreme eigenvalues and the condition number of A, on its range. `convergence` describes the options."""
    return Spectrum(**_core.spectrum(as_matrix(A), dense, tol, _count("max_steps", max_steps)))


def convergence(
    A: MatrixLike, B: Method, *, dense: bool | None = None, tol: float = 1e-3, max_steps: int = 3000
) -> Convergence:
    """Whether and how fast u += B (f - A u) converges, and how well B preconditions A.

    Args:
        A: Symmetric and positive semi-definite. Every figure is taken on its range.
        B: A method's name, a correction, another LinearOperator, a matrix, or a function that makes a correction of A.
        dense: Whether to use dense matrices, which give every eigenvalue. By default up to 500 unknowns; at most 1024.
        tol: Otherwise Krylov's methods run until each figure has about this relative uncertainty.
        max_steps: Or each for this many steps.
    """
    fields = _core.convergence(as_correction(as_matrix(A), B), dense, tol, _count("max_steps", max_steps))
    return Convergence(spectrum=Spectrum(**fields.pop("spectrum")), **fields)


def xz_constant(A: MatrixLike, subspaces: Iterable[SubspaceLike], *, solver: Recipe = "exact") -> float:
    """Xu and Zikatanov's K for `sparse.successive` with these arguments: a sweep has |I - BA|_A^2 = 1 - 1 / K.

    It comes from the expanded system, and runs no sweep. The subspaces may have 1024 dimensions in all. K is infinite
    if a sweep is no contraction, as when they do not span the range of A.
    """
    matrix = as_matrix(A)
    return _core.xz_constant(matrix, as_subspaces(matrix, subspaces, solver))


def error_by_frequency(
    A: MatrixLike, B: Method, steps: int = 100, *, error: ArrayLike | None = None
) -> ErrorByFrequency:
    """Runs the iteration, and splits its error among the unit eigenvectors of A, by rising eigenvalue.

    A may have 1024 unknowns. `error` is the first error, which by default holds each eigenvector once.
    """
    matrix = as_matrix(A)
    start = [] if error is None else vector("error", error, matrix.shape[0]).tolist()
    return ErrorByFrequency(**_core.error_by_frequency(as_correction(matrix, B), _count("steps", steps), start))


def basis(
    activation: Activation = "hat", norm: Literal["h1", "l2"] = "h1", *, size: int = 64, steps: int = 10000
) -> Basis:
    """Fitting by gradient descent in a basis of the piecewise linear functions on (0, 1) that vanish at 0.

    `size` is the number of cells, and of functions. It is at most 1024.
    """
    fields = _core.basis(activation, norm, _count("size", size), _count("steps", steps))
    return Basis(spectrum=Spectrum(**fields.pop("spectrum")), error=ErrorByFrequency(**fields.pop("error")), **fields)


def train_network(
    activation: Activation = "relu",
    problem: Literal["fit", "poisson"] = "fit",
    optimiser: Literal["gd", "sgd", "adam"] = "adam",
    *,
    frequencies: Iterable[int] = (1, 4, 16),
    size: int = 64,
    steps: int = 2000,
    rate: float | None = None,
    batch: int | None = None,
    seed: int = 1,
) -> TrainedNetwork:
    """Trains a, w and b in u(x) = sum of a_i activation(w_i x + b_i) on (0, 1), and watches the error by frequency.

    Args:
        problem: "fit" lowers the L2 error. "poisson" lowers the energy of -u'' = f with u(0) = 0 and u'(1) = 0.
        frequencies: The answer is the sum of sin((k - 1/2) pi x) over these k, which may not exceed `size`. For
            "poisson" each term is divided by (k - 1/2) pi, so that all have the same energy.
        size: The number of neurons, at most 1024. The loss is taken on a grid of four times as many cells.
        rate: Adam's step size, by default 0.003. Else the step times the loss's largest curvature, by default 1.
        batch: The cells that a step draws at random. By default 32 for "sgd", and "adam" uses the whole grid.
        seed: The same seed and arguments give the same result.
    """
    fields = _core.train_network(
        activation,
        problem,
        optimiser,
        [_count("a frequency", k) for k in frequencies],
        _count("size", size),
        _count("steps", steps),
        rate,
        None if batch is None else _count("batch", batch),
        operator.index(seed) % 2**64,
    )
    return TrainedNetwork(error=ErrorByFrequency(**fields.pop("error")), **fields)
