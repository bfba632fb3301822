"""The basic corrections, and their sums and products. A = L + D + U, by entries or by blocks."""

from collections.abc import Iterable

from numpy.typing import ArrayLike

from .. import _core
from ._arrays import MatrixLike, stacked_columns, symmetric_matrix
from ._correction import Correction, Method, Sweep, as_correction, described


def richardson(A: MatrixLike, omega: float | None = None) -> Correction:
    """B = omega I. By default omega is 1 over the largest absolute row sum, which converges."""
    return described(_core.richardson(symmetric_matrix(A), omega), "richardson", omega=omega)


def jacobi(A: MatrixLike, omega: float = 1.0, *, block: int = 1) -> Correction:
    """B = omega D^-1, where D has the diagonal blocks of `block` consecutive unknowns."""
    return described(_core.jacobi(symmetric_matrix(A), omega, block), "jacobi", omega=omega, block=block)


def sor(A: MatrixLike, omega: float, *, sweep: Sweep = "forward", block: int = 1) -> Correction:
    """Forward, B = (D / omega + L)^-1. A symmetric sweep goes forward and then backward."""
    return described(_core.sor(symmetric_matrix(A), omega, sweep, block), "sor", omega=omega, sweep=sweep, block=block)


def gauss_seidel(A: MatrixLike, *, sweep: Sweep = "forward", block: int = 1) -> Correction:
    """`sor` with omega = 1."""
    return described(_core.sor(symmetric_matrix(A), 1.0, sweep, block), "gauss_seidel", sweep=sweep, block=block)


def exact(A: MatrixLike) -> Correction:
    """By sparse Cholesky factorisation. If A is singular, B solves every system that has a solution."""
    return described(_core.exact(symmetric_matrix(A)), "exact")


def amg(A: MatrixLike, near_null: ArrayLike | None = None) -> Correction:
    """One symmetric cycle of algebraic multigrid.

    The columns of `near_null` are vectors of little energy, such as the rigid motions of an elastic body. By default
    there is one, the constant.
    """
    matrix = symmetric_matrix(A)
    return described(_core.amg(matrix, stacked_columns("near_null", near_null, matrix.shape[0])), "amg")


def _corrections(A: MatrixLike, name: str, methods: list[Method]) -> list[_core.Correction]:
    matrix = symmetric_matrix(A)
    return [as_correction(matrix, B, f"{name}[{i}]") for i, B in enumerate(methods)]


def sum(A: MatrixLike, parts: Iterable[Method], weight: float = 1.0) -> Correction:
    """B = weight (B_1 + B_2 + ...): all correct the same residual."""
    parts = list(parts)
    return described(_core.sum(_corrections(A, "parts", parts), weight), "sum", parts=parts, weight=weight)


def sequence(A: MatrixLike, steps: Iterable[Method], *, sweep: Sweep = "forward") -> Correction:
    """I - B A = ... (I - B_2 A) (I - B_1 A): each corrects what the one before has left.

    A symmetric sweep goes on with the transposes in reverse.
    """
    steps = list(steps)
    return described(_core.sequence(_corrections(A, "steps", steps), sweep), "sequence", steps=steps, sweep=sweep)
