"""The black box."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core, _result
from .._arguments import core_stopping
from .._result import Batch, ConvergenceError, checked, result_from
from .._solver import Imbalance, Level
from ._arrays import NO_VECTOR, MatrixLike, Vector, as_matrix, borrowed_matrix, columns, stacked_columns, with_rows
from ._correction import Method, as_correction


@dataclass(eq=False, repr=False, kw_only=True)
class Result(_result.Result):
    """The grid solver's report, with `u` in the shape of b."""

    method: str
    """What finished the solve: "amg", "cholesky", or "given" for the caller's preconditioner."""
    nullity: int
    """The number of null vectors that were found. The answer is orthogonal to them."""

    def __repr__(self) -> str:
        nullity = f", nullity={self.nullity}" if self.nullity else ""
        return f"{super().__repr__().removesuffix(')')}, method={self.method!r}{nullity})"


class Solver:
    """A symmetric positive definite or semi-definite matrix, set up once for any number of solves.

    It has its own copy of the matrix. Threads may share a solver; their solves take turns. Printing it lists its
    levels.

    Args:
        A: A SciPy sparse matrix or array in any format, or a dense array, of any real dtype.
        near_null: Vectors of little energy, as columns, such as the rigid motions of an elastic body.
        method: "auto" takes the cheaper of "amg" and "cholesky", and factorises after all if multigrid proves slow.
        preconditioner: In place of those, for conjugate gradients: a correction, another LinearOperator, a matrix, a
            method's name, or a function that makes a correction of A.
        threads: By default OpenMP's count. The answer has the same bits at every count.

    Raises:
        ValueError: If A is not symmetric, or proves to be indefinite.
    """

    def __init__(
        self,
        A: MatrixLike,
        *,
        near_null: ArrayLike | None = None,
        method: str = "auto",
        preconditioner: "Method | None" = None,
        threads: int | None = None,
    ) -> None:
        matrix = self._matrix = as_matrix(A, threads)
        if preconditioner is None:
            vectors = stacked_columns("near_null", near_null, matrix.shape[0])
            self._core = _core.SparseSolver(matrix, str(method), vectors)
        elif near_null is None and method == "auto":
            self._core = _core.SparseSolver(as_correction(matrix, preconditioner, "preconditioner"))
        else:
            raise ValueError("a preconditioner takes the place of method and near_null: leave those out")

    def solve(
        self,
        b: ArrayLike,
        *,
        guess: ArrayLike | None = None,
        tol: float = 1e-8,
        max_iterations: int | None = None,
        imbalance: Imbalance = "refuse",
    ) -> Any:
        """Solves A u = b. Other Python threads run meanwhile, and Ctrl-C stops it.

        Args:
            b: Of shape (n,) or (n, 1) for a `Result`, or (n, k) for a `Batch` of k results. `u` has its shape.
            guess: Where the iteration starts, by default 0: one vector, or one for each column.
            tol: The bound on the relative residual. The estimated relative error is held to 100 times as much.
            max_iterations: By default 1000.
            imbalance: What to do if A is singular and b has no solution: "refuse" it, or "remove" the part of b in the
                null space, which gives the least-squares answer.

        Raises:
            InconsistentError: If b is refused for that reason.
            ValueError: For other bad input, or if A proves to be indefinite.
            ConvergenceError: If the tolerance was not reached. It carries the last iterate.
        """
        rows = self.shape[0]
        given = with_rows("b", b, rows)
        sources = columns("b", given, rows)
        starts = [NO_VECTOR] if guess is None else list(columns("guess", guess, rows))
        if len(starts) not in (1, len(sources)):
            raise ValueError(f"guess has {len(starts)} columns, but b has {len(sources)}")
        options = core_stopping(tol, max_iterations, imbalance)
        if len(sources) == 1:
            return self._solve_one(sources[0], options, starts[0], given.shape)

        u, results = np.empty(given.shape, order="F"), []
        for column, source in enumerate(sources):
            try:
                results.append(self._solve_one(source, options, starts[column % len(starts)], (rows,)))
            except (ValueError, ConvergenceError) as error:
                error.args = (f"column {column} of b: {error}",)
                raise
            u[:, column] = results[-1].u
            results[-1].u = u[:, column]
        batch = Batch(results)
        batch.u = u
        return batch

    def _solve_one(
        self, b: Vector, options: _core.SolveOptions, guess: Vector, shape: tuple[int, ...]
    ) -> _result.Result:
        fields, failure = self._core.solve(b, options, guess)
        u = fields.pop("u").reshape(shape)
        return result_from(checked((fields, failure), u) | {"u": u}, Result)

    @property
    def shape(self) -> tuple[int, int]:
        """The matrix's shape."""
        return self._matrix.shape

    @property
    def levels(self) -> list[Level]:
        """The hierarchy, finest level first. The kinds are "graph", "smoothed", "direct" and "given"."""
        return [Level(*level) for level in self._core.levels()]

    def __repr__(self) -> str:
        return str(self._core).rstrip()


def solve(
    A: MatrixLike,
    b: ArrayLike,
    *,
    tol: float = 1e-8,
    max_iterations: int | None = None,
    guess: ArrayLike | None = None,
    near_null: ArrayLike | None = None,
    method: str = "auto",
    imbalance: Imbalance = "refuse",
    threads: int | None = None,
    preconditioner: "Method | None" = None,
) -> Any:
    """Solves A u = b: sets up a `Solver` and calls its `solve`, which describe the arguments.

    A CSR matrix of float64 is read where it lies.
    """
    matrix = borrowed_matrix(A, threads)
    sources = with_rows("b", b, matrix.shape[0])  # Refused before the set-up.
    solver = Solver(matrix, near_null=near_null, method=method, preconditioner=preconditioner)
    return solver.solve(sources, guess=guess, tol=tol, max_iterations=max_iterations, imbalance=imbalance)
