"""A correction as a SciPy operator, any operator as a correction, and the plain iteration."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike
from scipy.sparse.linalg import LinearOperator, aslinearoperator

from .. import _core
from ._arrays import NO_VECTOR, Csr, MatrixLike, Vector, dense, symmetric_matrix, to_scipy, vector

Operator: TypeAlias = "LinearOperator[Any]"
Recipe: TypeAlias = str | Callable[[Csr], Operator]
"""A method's name, or a function that sets a correction up for the matrix of a subspace or a level."""
Method: TypeAlias = "Recipe | Operator | MatrixLike"
"""A recipe, or B itself as an operator or a matrix."""
Sweep: TypeAlias = Literal["forward", "backward", "symmetric"]

if TYPE_CHECKING:
    RealOperator = LinearOperator[np.float64]
else:
    RealOperator = LinearOperator


class Correction(RealOperator):
    """A linear map B that approximates the inverse of A. `B @ r` applies it, and SciPy's solvers take it as `M`.

    The functions of `multirung.sparse` make one. It has its own copy of A. Threads that share one take turns.
    """

    def __init__(self, core: _core.Correction, description: str) -> None:
        super().__init__(np.dtype(np.float64), core.matrix().shape)  # type: ignore[call-arg]
        self._core, self._description = core, description

    @property
    def is_symmetric(self) -> bool:
        """By its construction. Conjugate gradients need a symmetric B."""
        return self._core.is_symmetric()

    @property
    def matrix(self) -> Csr:
        """A copy of A."""
        return to_scipy(self._core.matrix())

    def improve(self, f: ArrayLike, u: ArrayLike) -> Vector:
        """Returns u + B (f - A u)."""
        improved = vector("u", u, self.shape[0]).copy()
        self._core.improve(vector("f", f, self.shape[0]), improved)
        return improved

    def _matvec(self, r: ArrayLike) -> Vector:
        z = np.empty(self.shape[0])
        self._core.apply(vector("the vector", r, len(z)), z)
        return z

    def _adjoint(self) -> "Correction":
        if self.is_symmetric:
            return self
        return Correction(self._core.transposed(), f"{self._description}.T".removesuffix(".T.T"))

    def _rmatvec(self, r: ArrayLike) -> Vector:
        return self._adjoint()._matvec(r)

    _transpose = _adjoint

    def __repr__(self) -> str:
        symmetry = "symmetric" if self.is_symmetric else "unsymmetric"
        return f"<{self._description}: {symmetry}, on {self.shape[0]} unknowns>"


def described(core: _core.Correction, name: str, **settings: object) -> Correction:
    """Names it as the call that made it, less the settings that are None."""
    shown = ", ".join(f"{key}={_brief(value)}" for key, value in settings.items() if value is not None)
    return Correction(core, f"{name}({shown})")


def _brief(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_brief, value))}]"
    if isinstance(value, Correction):
        return value._description
    if isinstance(value, str):
        return repr(value)
    return str(value) if np.isscalar(value) else getattr(value, "__name__", type(value).__name__)


def as_correction(A: _core.Matrix, B: Method, name: str = "B") -> _core.Correction:
    """The core's form of a correction for A, from any `Method`. `name` is what an error calls it."""
    if isinstance(B, str):
        return _core.named(A, B)
    if callable(B) and not isinstance(B, LinearOperator):
        B = B(to_scipy(A))
        if not isinstance(B, LinearOperator):
            raise ValueError(
                f"{name} is a function that returned {type(B).__name__}: it is given a matrix, and must return a "
                "correction or another LinearOperator. Wrap a function of the residual in a LinearOperator"
            )
    given: Any = B if isinstance(B, LinearOperator) or sp.issparse(B) else dense(name, B)
    if given.shape != A.shape:
        raise ValueError(f"{name} has shape {given.shape}, but the matrix has shape {A.shape}")
    if isinstance(given, Correction):
        return given._core.for_matrix(A)
    return _wrapped(A, aslinearoperator(given), name)


def _wrapped(A: _core.Matrix, B: Operator, name: str) -> _core.Correction:
    """B is symmetric if it has no transpose, or if the two agree on a random vector."""
    rows = A.shape[0]

    def checked(apply: Callable[[Vector], ArrayLike]) -> Callable[[Vector], Vector]:
        return lambda r: vector(f"the product with {name}", apply(r), rows)

    forward, backward = checked(B.matvec), checked(B.rmatvec)
    probe = np.random.default_rng(0).standard_normal(rows)
    try:
        z = backward(probe.copy()).copy()
    except NotImplementedError:
        return _core.Correction(A, forward, None)
    is_symmetric = np.linalg.norm(forward(probe) - z) <= 1e-12 * np.linalg.norm(z)
    return _core.Correction(A, forward, None if is_symmetric else backward)


def as_recipe(name: str, recipe: Recipe) -> "_core.Recipe":
    if isinstance(recipe, str):
        return recipe
    if isinstance(recipe, LinearOperator) or not callable(recipe):
        raise ValueError(
            f"{name} is {recipe!r}: give a method's name, or a function that makes a correction of a matrix"
        )
    # Where its terms cancel, rounding can leave I^T A I far from symmetric.
    return lambda A: as_correction(A, lambda local: recipe(sp.csr_array((local + local.T) / 2)), name)


@dataclass(eq=False, repr=False)
class Iteration:
    """Where `iterate` ended."""

    u: Vector
    converged: bool
    iterations: int
    residuals: Vector
    """|b - A u| at the start and after each iteration."""

    def __repr__(self) -> str:
        return f"Iteration(converged={self.converged}, iterations={self.iterations}, residual={self.residuals[-1]:.1e})"


def iterate(
    A: MatrixLike,
    b: ArrayLike,
    B: Method,
    *,
    tol: float = 1e-8,
    absolute: float = 0.0,
    max_iterations: int = 1000,
    conjugate: bool = False,
    guess: ArrayLike | None = None,
) -> Iteration:
    """The textbook's u += B (b - A u), to study a method. It looks at the residual alone, and does not raise if it
    diverges. For an answer, use `solve`.

    Args:
        tol: Stops once |b - A u| is at most this share of the start's.
        absolute: Or once it is at most this.
        conjugate: Whether to run conjugate gradients round B instead.
    """
    matrix = symmetric_matrix(A)
    rows = matrix.shape[0]
    source, start = vector("b", b, rows), NO_VECTOR if guess is None else vector("guess", guess, rows)
    limit = min(operator.index(max_iterations), 2**31 - 1)
    return Iteration(
        *_core.iterate(as_correction(matrix, B), source, float(tol), float(absolute), limit, bool(conjugate), start)
    )
