"""Set-up and solve."""

import operator
import warnings
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import (
    as_array,
    as_arrays,
    batch_of_sources,
    conductivities,
    core_problem,
    core_stopping,
    host_array,
    shape_of_sources,
    side_pairs,
    source_arrays,
    spacings,
)
from ._block import Block, together
from ._conditions import Sides
from ._derived import INPUTS, Flux, Gradient
from ._gpu import Call
from ._model import Model, ModelSource
from ._result import Batch, Result, WaveWarning, checked, result_from

if TYPE_CHECKING:
    from scipy.sparse.linalg import LinearOperator

VOID, FREE, FIXED = 0, 1, 2

Imbalance = Literal["refuse", "remove"]


class Level(NamedTuple):
    """One level of the multigrid hierarchy."""

    kind: str
    """One of "uniform grid", "variable grid", "graph" and "direct"."""
    shape: tuple[int, ...]
    """Empty unless the level is a grid."""
    unknowns: int
    visits: int
    """How often one cycle comes to this level."""
    bytes: int


def core_options(
    threads: int | None,
    method: str,
    model: ModelSource | None,
    theta: float | None,
    omega: float | None,
    device: str,
    updatable: bool = False,
) -> _core.SetupOptions:
    theta, omega = (None if weight is None else float(weight) for weight in (theta, omega))
    return _core.SetupOptions(
        operator.index(threads or 0), str(method), Model(model)._core, theta, omega, str(device), bool(updatable)
    )


def _warn(result: Result) -> None:
    if result.warning is not None:
        warnings.warn(result.warning, WaveWarning, stacklevel=4)


class Solver:
    """The left side of -div(k grad u) + c u = f, set up once for any number of solves.

    Arrays may have any real dtype and any layout, and the solver keeps no reference to them. Threads may share a
    solver; their solves take turns. Printing it lists its levels.

    Args:
        shape: The grid's, needed only if no array gives it.
        cells: 0 for a void cell, which no flux enters; 1 for a free one; 2 for one held at `value`. So a boolean array
            means free or void. By default all are free.
        k: Conductivity at the cell centres, by default 1: a scalar, an array, or a list or tuple with one of either for
            each axis. A face takes the harmonic mean. A cell with k = 0 is void.
        faces: Conductivity on the faces, in place of `k`: for each axis a scalar, or an array one longer than the grid
            along that axis. Between two Neumann sides it may be one shorter, and so hold only the inner faces.
        c: A scalar or an array. Where it is negative, the equation is Helmholtz's.
        spacing: The size of a cell: a scalar, or one for each axis.
        sides: One condition for every side, or for each axis a condition or a (low, high) pair. By default insulating.
        threads: By default OpenMP's count. The answer has the same bits at every count.
        method: "auto" is multigrid, with conjugate gradients at need. The others are "unfixed-bias", "multigrid", "cg",
            "chebyshev", "sor", "gauss-seidel" and "jacobi".
        model: A `Model`, its name or its file. By default the learned cycle; "classical" has the textbook's weights.
        theta: For "unfixed-bias", from 0 to 1, in place of the model's.
        omega: For "sor", between 0 and 2, in place of the best for the problem.
        device: "cpu", "cuda" or a numbered GPU such as "cuda:1". With a GPU, arrays may also be CuPy's or PyTorch's
            that lie on it. If any is, so is the answer.
        updatable: Whether to keep the copy of the arrays that `update` needs.
        block: For a grid that MPI ranks share. The shape and all arrays are then this rank's, and the sides the whole
            grid's.

    Raises:
        ValueError: Naming the argument, the first bad cell and the remedy.
        TooLargeError: If the grid needs more memory than the process can have.
        DeviceError: If the GPU cannot be used.
    """

    @together
    def __init__(
        self,
        *,
        shape: int | Sequence[int] | None = None,
        cells: ArrayLike | None = None,
        k: ArrayLike | Sequence[ArrayLike] | None = None,
        faces: Sequence[ArrayLike] | None = None,
        c: ArrayLike | None = 0.0,
        spacing: ArrayLike | None = 1.0,
        sides: Sides | None = None,
        threads: int | None = None,
        method: str = "auto",
        model: ModelSource | None = None,
        theta: float | None = None,
        omega: float | None = None,
        device: str = "cpu",
        updatable: bool = True,
        block: Block | None = None,
    ) -> None:
        self._block = block
        with Call(device) as call:
            problem = core_problem(shape, cells, k, faces, c, spacing, sides, block)
            self._core = _core.Solver(
                problem, core_options(threads, method, model, theta, omega, call.device, updatable)
            )
        self._place = call.device, call.home

    @together
    def solve(
        self,
        f: ArrayLike | None = 0.0,
        *,
        value: ArrayLike | None = 0.0,
        guess: ArrayLike | None = None,
        tol: float = 1e-8,
        max_iterations: int | None = None,
        imbalance: Imbalance = "refuse",
    ) -> Result:
        """Solves for one right side. Other Python threads run meanwhile, and Ctrl-C stops it.

        Entries in cells where they have no meaning, such as f in a void cell, are ignored even if they are NaN.

        Args:
            f: The source: a scalar or an array.
            value: u in the fixed cells: a scalar or an array.
            guess: Where the iteration starts, by default 0.
            tol: The bound on the relative residual. The estimated relative error is held to 100 times as much.
            max_iterations: By default 1000 for a multigrid cycle. A slower method runs for as long as it gains.
            imbalance: What to do if the sources of a sealed region, one with no fixed value and no c, do not sum to
                zero: "refuse" them, or "remove" their mean.

        Raises:
            ValueError: Naming the argument, the first bad cell and the remedy.
            ConvergenceError: If the tolerance was not reached. It carries the last iterate.
        """
        with Call(*self._place) as call:
            sources = source_arrays(f, value, guess)
            u, into = call.answer(self.shape)
            outcome = self._core.solve_into(into, sources, core_stopping(tol, max_iterations, imbalance))
        result = result_from(checked(outcome, u) | {"u": u})
        _warn(result)
        return result

    @together
    def solve_many(
        self,
        f: ArrayLike | None = 0.0,
        *,
        value: ArrayLike | None = 0.0,
        guess: ArrayLike | None = None,
        tol: float = 1e-8,
        max_iterations: int | None = None,
        imbalance: Imbalance = "refuse",
    ) -> Batch:
        """Solves for several right sides, with the same bits as `solve`. Small grids go side by side on the threads.

        Each of `f`, `value` and `guess` serves all right sides, unless it is a list or has one more axis than the grid.
        An exception names the right side that caused it.
        """
        with Call(*self._place) as call:
            sources = batch_of_sources(len(self.shape), f, value, guess)
            u, into = call.answer((len(sources), *self.shape), "zeros")
            outcome = self._core.solve_many(into, sources, core_stopping(tol, max_iterations, imbalance))
        reports = checked(outcome, u)["reports"]
        batch = Batch(result_from(report | {"u": answer}) for report, answer in zip(reports, u, strict=True))
        batch.u = u
        if batch:
            _warn(batch[0])
        return batch

    @together
    def update(
        self,
        *,
        cells: ArrayLike | None = None,
        k: ArrayLike | Sequence[ArrayLike] | None = None,
        faces: Sequence[ArrayLike] | None = None,
        c: ArrayLike | None = None,
        spacing: ArrayLike | None = None,
        sides: Sides | None = None,
    ) -> None:
        """Replaces the parts of the problem that are given, in the same memory. `k` and `faces` replace each other.

        Answers then have the same bits as a new solver's. New side values alone need no set-up. If it raises, the
        problem is as it was.
        """
        rank = len(self.shape)
        with Call(*self._place):
            self._core.update(
                None if cells is None else as_array("cells", cells),
                [] if k is None else conductivities(k, rank),
                [] if faces is None else as_arrays("faces", faces),
                None if c is None else as_array("c", c),
                [] if spacing is None else spacings(spacing),
                [] if sides is None else side_pairs(sides, rank),
            )

    def aspreconditioner(self) -> "LinearOperator[np.float64]":
        """One multigrid cycle, as the `M` of SciPy's solvers. Its unknowns are the cells of `free`, in C order.

        It is linear and symmetric to single precision, and positive definite unless c is negative. It takes out each
        sealed region's mean. After an `update` that changes which cells are free, ask for a new one.
        """
        from scipy.sparse.linalg import LinearOperator

        free = self.free
        count = int(free.sum())

        cycle = partial(self._cycle, free)
        return LinearOperator((count, count), matvec=cycle, rmatvec=cycle, dtype=np.float64)

    @together
    def _cycle(self, free: NDArray[np.bool_], residual: ArrayLike) -> NDArray[np.float64]:
        r, z = np.zeros(free.shape), np.empty(free.shape)
        r[free] = host_array("the vector", residual).ravel()
        self._core.precondition(r, z)
        return z[free]

    @together
    def flux(self, u: ArrayLike) -> Flux:
        """What flows through the faces, the sides and the fixed regions, for an answer `u`."""
        with Call(*self._place):
            return Flux(self._core.flux(as_array("u", u)))

    def gradient(
        self,
        u: ArrayLike,
        by_u: ArrayLike,
        *,
        wrt: str | Sequence[str] = INPUTS,
        tol: float = 1e-8,
        max_iterations: int | None = None,
    ) -> Gradient:
        """The derivatives of a quantity J(u) by the inputs of the solve, at the cost of one more solve.

        Args:
            u: The answer, for the problem as it now stands.
            by_u: dJ/du in each cell.
            wrt: Which of "f", "value", "k" (or "faces") and "c" to work out.
            tol: Of the adjoint solve.
            max_iterations: Likewise.
        """
        names = {"k" if name == "faces" else name for name in ([wrt] if isinstance(wrt, str) else wrt)}
        if not names <= set(INPUTS):
            raise ValueError(f"wrt holds {min(names - set(INPUTS))!r}: choose among f, value, k, faces and c")
        wanted = [name in names for name in INPUTS]
        with Call(*self._place):
            outcome = self._core.gradient(
                as_array("u", u), as_array("by_u", by_u), wanted, core_stopping(tol, max_iterations)
            )
        fields = checked(outcome, np.empty(0))
        k = fields["k"][0] if len(fields["k"]) == 1 else tuple(fields["k"]) or None
        adjoint = result_from(fields["report"] | {"u": np.empty(0) if fields["f"] is None else fields["f"]})
        return Gradient(fields["f"], fields["value"], k, tuple(fields["faces"]) or None, fields["c"], adjoint)

    @property
    def shape(self) -> tuple[int, ...]:
        """The grid's shape."""
        return self._core.shape()

    @property
    def free(self) -> NDArray[np.bool_]:
        """Which cells have an unknown: those marked free, unless k is 0 there."""
        return self._core.free_cells()

    @property
    def levels(self) -> list[Level]:
        """The multigrid hierarchy, finest level first."""
        return [Level(*level) for level in self._core.levels()]

    def __repr__(self) -> str:
        return str(self._core).rstrip()


@together
def solve(
    f: ArrayLike | None = 0.0,
    *,
    shape: int | Sequence[int] | None = None,
    cells: ArrayLike | None = None,
    value: ArrayLike | None = 0.0,
    k: ArrayLike | Sequence[ArrayLike] | None = None,
    faces: Sequence[ArrayLike] | None = None,
    c: ArrayLike | None = 0.0,
    spacing: ArrayLike | None = 1.0,
    sides: Sides | None = None,
    tol: float = 1e-8,
    guess: ArrayLike | None = None,
    max_iterations: int | None = None,
    imbalance: Imbalance = "refuse",
    threads: int | None = None,
    method: str = "auto",
    model: ModelSource | None = None,
    theta: float | None = None,
    omega: float | None = None,
    device: str = "cpu",
    block: Block | None = None,
) -> Result:
    """Solves -div(k grad u) + c u = f: sets up a `Solver` and calls its `solve`, which describe the arguments."""
    with Call(device) as call:
        shape = shape_of_sources(shape, cells, *source_arrays(f, value, guess))
    solver = Solver(
        shape=shape,
        cells=cells,
        k=k,
        faces=faces,
        c=c,
        spacing=spacing,
        sides=sides,
        threads=threads,
        method=method,
        model=model,
        theta=theta,
        omega=omega,
        device=call.device,
        updatable=False,
        block=block,
    )
    return solver.solve(f, value=value, guess=guess, tol=tol, max_iterations=max_iterations, imbalance=imbalance)


def instruction_set() -> str:
    """The vector instructions in use: "avx512", "avx2" or "portable".

    It is the widest set that the processor has, or a narrower one named by the environment variable MULTIRUNG_SIMD.
    """
    return _core.instruction_set()
