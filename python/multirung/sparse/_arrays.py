"""Matrices and vectors, between SciPy and the core."""

import operator
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike, NDArray
from scipy.sparse.linalg import LinearOperator

from .. import _core

Vector: TypeAlias = NDArray[np.float64]
MatrixLike: TypeAlias = "sp.sparray[Any, Any] | sp.spmatrix[Any] | ArrayLike | _core.Matrix"
Csr: TypeAlias = "sp.csr_array[np.float64]"

NO_VECTOR = np.empty(0)


def _require_real(name: str, dtype: np.dtype[Any]) -> None:
    if dtype.kind not in "biuf":
        raise ValueError(f"{name} has dtype {dtype}: give real numbers")


def _contiguous(array: ArrayLike, dtype: type[np.number[Any]]) -> NDArray[Any]:
    return np.require(array, dtype, ["C", "A"])


def dense(name: str, data: Any) -> NDArray[Any]:
    """A real array, of any shape and dtype."""
    if hasattr(data, "mask") and np.ma.is_masked(data):
        raise ValueError(f"{name} has masked entries: pass {name}.filled(...)")
    if isinstance(data, LinearOperator):
        raise ValueError(f"{name} is a LinearOperator, but its entries are needed: give a sparse or dense array")
    is_sparse = sp.issparse(data)
    try:
        array = np.asarray(data.toarray() if is_sparse else data)
    except ValueError as error:
        raise ValueError(f"{name} is not an array: {error}") from None
    _require_real(name, array.dtype)
    return array


def with_rows(name: str, data: object, rows: int) -> NDArray[Any]:
    """A real array of shape (rows,) or (rows, k)."""
    array = dense(name, data)
    if array.ndim not in (1, 2) or len(array) != rows:
        raise ValueError(f"{name} has shape {array.shape}: give ({rows},) or ({rows}, k)")
    return array


def columns(name: str, data: object, rows: int) -> Vector:
    """The columns of such an array, as the rows of a contiguous one."""
    return _contiguous(np.atleast_2d(with_rows(name, data, rows).T), np.float64)


def stacked_columns(name: str, data: object, rows: int) -> Vector:
    """One column after another, or nothing for None."""
    return NO_VECTOR if data is None else columns(name, data, rows).ravel()


def vector(name: str, data: object, rows: int) -> Vector:
    """From an array of shape (rows,) or (rows, 1)."""
    array = dense(name, data)
    if array.shape not in ((rows,), (rows, 1)):
        raise ValueError(f"{name} has shape {array.shape}: give ({rows},)")
    return _contiguous(array.ravel(), np.float64)


def as_matrix(A: MatrixLike, threads: int | None = None, *, name: str = "A") -> _core.Matrix:
    """The library's own copy of a matrix, which every function here takes in place of one, and does not copy again.

    Args:
        A: A SciPy sparse matrix or array in any format, or a dense array, of any real dtype. It is never changed.
        threads: For all that is built from the copy. By default OpenMP's count.
        name: What an error calls the matrix.
    """
    return _read(name, A, threads, borrow=False)


def symmetric_matrix(A: MatrixLike) -> _core.Matrix:
    """The same, for a correction, which would take any matrix to be symmetric."""
    matrix = as_matrix(A)
    matrix.require_symmetric()
    return matrix


def borrowed_matrix(A: MatrixLike, threads: int | None) -> _core.Matrix:
    """It reads A's arrays where they lie, if it can. Nothing that is built from it may outlive it."""
    return _read("A", A, threads, borrow=True)


def _read(name: str, A: MatrixLike, threads: int | None, borrow: bool) -> _core.Matrix:
    if isinstance(A, _core.Matrix):
        return A
    is_sparse = sp.issparse(A)
    given: Any = A if is_sparse else dense(name, A).astype(np.float64, copy=False)
    _require_real(name, given.dtype)
    if given.ndim != 2:
        raise ValueError(f"{name} has shape {given.shape}: a matrix has two axes")
    # Not astype, which would sum the duplicates in the caller's matrix.
    csr = given.tocsr() if is_sparse else sp.csr_array(given)
    index = np.int32 if csr.indptr.dtype == csr.indices.dtype == np.int32 else np.int64
    arrays = _contiguous(csr.indptr, index), _contiguous(csr.indices, index), _contiguous(csr.data, np.float64)
    try:
        matrix = _core.Matrix.read(csr.shape[0], csr.shape[1], *arrays, operator.index(threads or 0), borrow)
    except ValueError as error:
        raise type(error)(str(error) if name == "A" else f"in {name}: {error}") from None
    if borrow:
        matrix.borrowed = arrays
    return matrix


def as_basis(name: str, basis: Any) -> _core.Matrix:
    """A matrix, where one vector stands for one column."""
    is_vector = not isinstance(basis, _core.Matrix) and np.ndim(basis) == 1
    return as_matrix(dense(name, basis)[:, None] if is_vector else basis, name=name)


def to_scipy(A: _core.Matrix) -> Csr:
    """A copy, with 32-bit indices where they suffice, as SuperLU needs."""
    values, indices, starts = A.arrays()
    return sp.csr_array((values, indices, starts.astype(np.int32) if len(values) < 2**31 else starts), shape=A.shape)
