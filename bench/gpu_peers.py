"""What a CuPy user would write in place of multirung. `xp` is CuPy, or NumPy for a trial without a GPU."""

import importlib
import math
from types import ModuleType
from typing import Any

from cases import FIXED, FREE, VOID, Case


def _scipy(xp: ModuleType, part: str) -> Any:
    return importlib.import_module(("scipy." if xp.__name__ == "numpy" else "cupyx.scipy.") + part)


def assemble(xp: ModuleType, case: Case) -> tuple[Any, Any, Any]:
    """A, b and the diagonal over all cells, where a cell that is not free has the equation u = 0."""
    free, size = case.cells == FREE, case.cells.size
    k = xp.where(case.cells == VOID, 0.0, 1.0 if case.k is None else case.k)
    held = xp.where(case.cells == FIXED, case.value, 0.0)
    number = xp.arange(size, dtype=xp.int32).reshape(free.shape)
    diagonal, b = xp.full(free.shape, float(case.c)), case.f.copy()
    width = 2 * free.ndim + 1
    entries, columns = xp.zeros((*free.shape, width)), xp.zeros((*free.shape, width), xp.int32)
    for axis, h in enumerate(case.spacing):
        lo, hi = ((slice(None),) * axis + (part,) for part in (slice(None, -1), slice(1, None)))
        g = 2 * k[lo] * k[hi] / xp.maximum(k[lo] + k[hi], 1e-300) / h**2
        for here, there, slot in ((hi, lo, axis), (lo, hi, width - 1 - axis)):
            diagonal[here] += g
            b[here] += g * held[there]
            entries[..., slot][here] = xp.where(free[here] & free[there], -g, 0.0)
            columns[..., slot][here] = number[there]
    entries[..., free.ndim] = diagonal = xp.where(free, diagonal, 1.0)
    columns[..., free.ndim] = number
    # With sorted columns and none twice, CuPy takes the arrays as they are.
    present, starts = entries != 0, xp.zeros(size + 1, xp.int32)
    starts[1:] = present.sum(axis=-1).ravel().cumsum()
    matrix = _scipy(xp, "sparse").csr_matrix((entries[present], columns[present], starts), shape=(size, size))
    return matrix, xp.where(free, b, 0.0).ravel(), diagonal.ravel()


def conjugate_gradients(xp: ModuleType, system: tuple[Any, Any, Any], most_iterations: int) -> Any:
    """With Jacobi's preconditioner, to 1e-8."""
    matrix, b, diagonal = system
    linalg = _scipy(xp, "sparse.linalg")
    jacobi = linalg.LinearOperator(matrix.shape, lambda r: r / diagonal, dtype=b.dtype)
    return linalg.cg(matrix, b, rtol=1e-8, maxiter=most_iterations, M=jacobi)[0]


def _sine_transform(xp: ModuleType, values: Any) -> Any:
    """Of the first kind, along every axis. CuPy has none, so it is the Fourier transform of the padded array."""
    for _ in range(values.ndim):
        length = values.shape[-1]
        padded = xp.zeros((*values.shape[:-1], 2 * length + 2))
        padded[..., 1 : length + 1] = values
        values = xp.moveaxis(xp.fft.rfft(padded).imag[..., 1:-1], -1, 0)
    return values


def solve_box(xp: ModuleType, b: Any, h: float) -> Any:
    """The inner cells of a box whose rim is fixed, from their right side."""
    waves = [(2 / h * xp.sin(xp.arange(1, n + 1) * (math.pi / 2 / (n + 1)))) ** 2 for n in b.shape]
    eigenvalues = sum(xp.meshgrid(*waves, indexing="ij", sparse=True)) * math.prod((n + 1) / 2 for n in b.shape)
    return _sine_transform(xp, _sine_transform(xp, b) / eigenvalues)
