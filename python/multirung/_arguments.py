"""Turns what a caller may pass into what the core can view. The core checks the shapes and the values."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._block import Block, core_block
from ._conditions import Condition, Sides
from ._gpu import Call, home_of, on_the_wrong_side

Array: TypeAlias = NDArray[Any] | _core.GpuArray
NamedCondition: TypeAlias = tuple[str, list[Array]]
SourceArrays: TypeAlias = tuple[Array, Array, Array | None]
Levels: TypeAlias = float | tuple[float, float]
Phase: TypeAlias = Levels | Iterable[Levels] | Mapping[Any, float]
PhaseRow: TypeAlias = tuple[float, float, float, bool]

MAX_RANK = 3
_VIEWABLE = frozenset(map(np.dtype, "?bBhHiIlLqQfd"))
_CONDITION_NAMES = {kind: kind.__name__ for kind in get_args(Condition)}


def as_array(name: str, data: object, default: float | None = None) -> Array:
    """A view of `data` if it lies on a GPU, and else as `host_array`."""
    home = home_of(data)
    if home is None:
        return host_array(name, data, default)
    array: Any = data
    if array.ndim > MAX_RANK:
        raise ValueError(f"{name} has shape {tuple(array.shape)}: a grid has 1, 2 or 3 axes")
    return Call.view(name, array, home) if array.ndim else host_array(name, array.item())


def host_array(name: str, data: object, default: float | None = None) -> NDArray[Any]:
    """`data` itself if the core can read it where it lies, else a float64 copy."""
    if any(map(home_of, data[:1] if isinstance(data, list | tuple) else [data])):
        raise on_the_wrong_side(name)
    if callable(data):
        raise ValueError(f"{name} is a function: only f, value and the sides of a Heat may vary in time")
    try:
        array = np.asarray(default if data is None else data)
    except ValueError as error:
        raise ValueError(f"{name} is not an array: {error}") from None
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} has dtype {array.dtype}: give real numbers")
    if array.ndim > MAX_RANK:
        raise ValueError(f"{name} has shape {array.shape}: a grid has 1, 2 or 3 axes")
    # hasattr first, because the first use of np.ma imports it, which takes longer than a small solve.
    if hasattr(data, "mask") and np.ma.is_masked(data):
        cell = tuple(np.argwhere(data.mask)[0].tolist())
        raise ValueError(f"{name} is masked at {cell}: pass {name}.filled(...), and mark void cells in `cells`")
    return array if array.dtype in _VIEWABLE else array.astype(np.float64)


def spacings(spacing: Any) -> list[float]:
    lengths: list[float] = (
        host_array("spacing", spacing.tolist() if home_of(spacing) else spacing, 1.0).ravel().tolist()
    )
    return lengths


def iteration_limit(count: int | None) -> int | None:
    """Within the core's integers."""
    return None if count is None else min(operator.index(count), 2**31 - 1)


def as_arrays(name: str, per_axis: Sequence[ArrayLike]) -> list[Array]:
    """One array for each entry of a list or tuple."""
    if not isinstance(per_axis, list | tuple):
        raise ValueError(f"{name} must be a list or tuple with one scalar or array for each axis")
    return [as_array(f"{name}[{axis}]", entry) for axis, entry in enumerate(per_axis)]


def conductivities(k: ArrayLike | Sequence[ArrayLike], rank: int) -> list[Array]:
    """One array for all axes, or one for each. `rank` is the grid's, or 0 if nothing but `k` tells it.

    A list may also spell out a single array. Its entries then have one axis fewer than the grid.
    """
    if isinstance(k, list | tuple) and 0 < len(k) <= MAX_RANK:
        entries = as_arrays("k", k)
        ranks = {entry.ndim for entry in entries}
        if len(k) in ranks or (rank > 0 and (len(k) == rank == 1 or ranks != {rank - 1})):
            return entries
    return [as_array("k", k)]


def core_problem(
    shape: int | Sequence[int] | None = None,
    cells: ArrayLike | None = None,
    k: ArrayLike | Sequence[ArrayLike] | None = None,
    faces: Sequence[ArrayLike] | None = None,
    c: ArrayLike | None = None,
    spacing: ArrayLike | None = None,
    sides: Sides | None = None,
    block: Block | None = None,
) -> _core.Problem:
    """The left side, as `Solver` describes it."""
    extents = [] if shape is None else [operator.index(n) for n in np.ravel(shape)]
    kinds, masses = as_array("cells", cells, 1), as_array("c", c, 0.0)
    on_faces = [] if faces is None else as_arrays("faces", faces)
    rank = len(extents) or kinds.ndim or masses.ndim
    in_cells = [] if k is None else conductivities(k, rank)
    rank = rank or max((array.ndim for array in in_cells + on_faces), default=0)
    pairs = [] if sides is None else side_pairs(sides, rank)
    return _core.Problem(extents, kinds, in_cells, on_faces, masses, spacings(spacing), pairs, core_block(block))


def core_stopping(tol: float, max_iterations: int | None, imbalance: str = "refuse") -> _core.SolveOptions:
    return _core.SolveOptions(float(tol), iteration_limit(max_iterations), imbalance)


def source_arrays(f: ArrayLike | None, value: ArrayLike | None, guess: ArrayLike | None) -> SourceArrays:
    return as_array("f", f, 0.0), as_array("value", value, 0.0), None if guess is None else as_array("guess", guess)


def batch_of_sources(
    rank: int, f: ArrayLike | None, value: ArrayLike | None, guess: ArrayLike | None
) -> list[SourceArrays]:
    """The sources of each right side. A list, or an array with one more axis than the grid, has an entry for each."""
    given: dict[str, Any] = {"f": f, "value": value, "guess": guess}
    stacked = {name: data for name, data in given.items() if isinstance(data, list | tuple) or np.ndim(data) > rank}
    counts = {name: len(data) for name, data in stacked.items()}
    if not counts:
        raise ValueError(
            "give f or value as a list, or as an array with one more axis than the grid, which comes first"
        )
    if len(set(counts.values())) > 1:
        raise ValueError(f"the numbers of right sides differ: {counts}")
    entries = zip(*stacked.values(), strict=True)
    return [source_arrays(**given | dict(zip(stacked, entry, strict=True))) for entry in entries]


def shape_of_sources(
    shape: int | Sequence[int] | None, cells: ArrayLike | None, *sources: Array | None
) -> int | Sequence[int] | None:
    """`shape`, or if neither that nor `cells` gives one, that of the first source that is an array."""
    if shape is not None or not (cells is None or np.isscalar(cells)):
        return shape
    return next((array.shape for array in sources if array is not None and array.ndim), None)


def phase_rows(phase: Phase | None) -> list[PhaseRow]:
    """The lowest and highest level of each phase, its conductivity, and whether it was given as a range."""
    if phase is None:
        return []
    if isinstance(phase, Mapping):
        return [_phase_row(levels, k) for levels, k in phase.items()]
    if isinstance(phase, tuple | str) or not np.iterable(phase):
        return [_phase_row(phase, 1.0)]
    return [_phase_row(levels, 1.0) for levels in phase]


def _phase_row(levels: object, k: object) -> PhaseRow:
    ends, conductivity = np.asarray(levels), np.asarray(k)
    is_range = isinstance(levels, tuple)
    if ends.dtype.kind not in "biuf" or ends.shape != ((2,) if is_range else ()):
        raise ValueError(f"phase holds {levels!r}: give a label, a (low, high) tuple, a list of those, or a dict of k")
    if conductivity.dtype.kind not in "biuf" or conductivity.ndim > 0:
        raise ValueError(f"phase[{levels!r}] is {k!r}: give its conductivity as one number")
    return float(ends.flat[0]), float(ends.flat[-1]), float(conductivity), is_range


def side_pairs(sides: Sides, rank: int) -> list[tuple[NamedCondition, NamedCondition]]:
    """The low and the high condition of all axes, or of each."""
    if not isinstance(sides, list | tuple):
        return [_pair("sides", sides)]
    if rank == 1 and len(sides) == 2:
        return [_pair("sides", sides)]
    if len(sides) == 1 < rank:  # The core would take it for all axes.
        raise ValueError(f"sides has 1 entry but the grid has {rank} axes: give one for each, or a bare condition")
    return [_pair(f"sides[{axis}]", entry) for axis, entry in enumerate(sides)]


def _pair(name: str, entry: object) -> tuple[NamedCondition, NamedCondition]:
    if not isinstance(entry, list | tuple):
        both = _named(name, entry)
        return both, both
    if len(entry) != 2:
        raise ValueError(f"{name} has {len(entry)} entries: give a condition or a (low, high) pair")
    return _named(f"{name}[0]", entry[0]), _named(f"{name}[1]", entry[1])


def _named(name: str, condition: object) -> NamedCondition:
    kind = _CONDITION_NAMES.get(type(condition))
    if kind is None:
        raise ValueError(
            f"{name} is {condition!r}: give Dirichlet(value), Neumann(inflow), Robin(h, ambient) or Periodic()"
        )
    return kind, [as_array(f"{name}.{field}", data) for field, data in vars(condition).items()]
