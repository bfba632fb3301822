"""Effective transport properties of a voxel image or a conductivity field."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import Array, Phase, PhaseRow, as_array, conductivities, iteration_limit, phase_rows, spacings
from ._block import Block, core_block, require_same, together
from ._gpu import Call
from ._model import Model, ModelSource
from ._result import ConvergenceError, result_from

if TYPE_CHECKING:
    from typing_extensions import Unpack

Lateral: TypeAlias = Literal["insulated", "periodic"]
Conductivity: TypeAlias = ArrayLike | Sequence[ArrayLike]


class Options(TypedDict, total=False):
    sides: Lateral
    tol: float
    max_iterations: int | None
    fields: bool
    threads: int | None
    model: ModelSource | None
    device: str
    block: Block | None


@dataclass(eq=False, kw_only=True)
class Sample:
    """What a sample is made of, and what the calculation took."""

    shape: tuple[int, ...]
    fraction: float
    """The share of the voxels that conduct, closed pores included."""
    labels: dict[float, float] = field(repr=False)
    """The share of the voxels with each label. Empty for a conductivity field, or if there are more than 64."""
    error_estimate: float
    """Of the result's relative error, on the high side."""
    iterations: int
    seconds: float = field(repr=False)


@dataclass(eq=False, kw_only=True)
class Transport(Sample):
    """Steady flow along one axis, between the outer faces of the first and the last layer, held at 1 and 0."""

    axis: int
    tau: float
    """The mean conductivity (for one phase, its fraction) over `d_eff`. Infinite if nothing percolates."""
    d_eff: float
    """The total flux times the length, over the whole cross-section."""
    formation_factor: float
    """1 / `d_eff`."""
    through_fraction: float
    """The share of the voxels in clusters that touch both ends."""
    percolates: bool
    flux_mismatch: float
    """|inflow - outflow| over the total flux. It is of first order in the potential's error, and `d_eff` of second."""
    potential: NDArray[np.float64] | None = field(default=None, repr=False)
    """With `fields`. Outside the through clusters it is 1 in those that touch the inlet, and 0 elsewhere."""
    flux: tuple[NDArray[np.float64], ...] | None = field(default=None, repr=False)
    """With `fields`, for each axis: the flux density at the voxel centres, as the mean of the two faces."""
    through: NDArray[np.bool_] | None = field(default=None, repr=False)
    """With `fields`: the voxels of the clusters that touch both ends."""

    @property
    def value(self) -> float:
        """The effective conductivity, which is `d_eff`."""
        return self.d_eff


@dataclass(eq=False, kw_only=True)
class Tensor(Sample):
    """The effective conductivity of the medium that repeats the sample in every direction."""

    d_eff: NDArray[np.float64]
    """Symmetric, with a row and a column for each array axis."""

    @property
    def value(self) -> NDArray[np.float64]:
        """The effective conductivity, which is `d_eff`."""
        return self.d_eff


@overload
def tortuosity(
    image: ArrayLike, phase: Phase | None = ..., axis: int = ..., spacing: ArrayLike = ..., **options: "Unpack[Options]"
) -> Transport: ...
@overload
def tortuosity(
    image: ArrayLike,
    phase: Phase | None = ...,
    *,
    axis: Literal["all"],
    spacing: ArrayLike = ...,
    **options: "Unpack[Options]",
) -> list[Transport]: ...
@together
def tortuosity(
    image: ArrayLike,
    phase: Phase | None = None,
    axis: int | Literal["all"] = 0,
    spacing: ArrayLike = 1.0,
    *,
    sides: Lateral = "insulated",
    tol: float = 1e-5,
    max_iterations: int | None = None,
    fields: bool = False,
    threads: int | None = None,
    model: ModelSource | None = None,
    device: str = "cpu",
    block: Block | None = None,
) -> Transport | list[Transport]:
    """The tortuosity factor of a segmented or grey-level image, in TauFactor's convention.

    The image is read where it lies. Other Python threads run meanwhile, and Ctrl-C stops it. A phase that does not
    percolate is a result, with `d_eff` = 0 and an infinite `tau`.

    Args:
        image: An array of 1, 2 or 3 axes.
        phase: What conducts: a label, a `(low, high)` tuple of grey levels with both ends included, a list of either,
            or a dict from either to its conductivity. Only a boolean image has a default, which is True.
        axis: The array axis of the flow; a negative one counts from the last. "all" returns a list with each axis.
        spacing: The size of a voxel: a scalar, or one for each axis.
        sides: The condition on the sides that lie along the flow.
        tol: The bound on the relative error of `d_eff` and `tau`. That of the fields is its square root at best.
        max_iterations: By default 1000.
        fields: Whether to return `potential`, `flux` and `through`.
        threads: By default OpenMP's count. The result has the same bits at every count.
        model: The weights of the cycle, by default the learned ones.
        device: As for `Solver`. The fields are NumPy's arrays, wherever the image lies.
        block: For an image that MPI ranks share. The shape and the fields are then this rank's, and all else the whole
            image's.

    Raises:
        ValueError: For bad input. If the phase is missing or absent, the message lists the labels and their fractions.
        TooLargeError: If the image needs more memory than the process can have.
        ConvergenceError: If the tolerance was not reached.
    """
    with Call(device) as call:
        job = _Job(
            [as_array("image", image)],
            phase_rows(phase),
            spacing,
            tol,
            max_iterations,
            threads,
            model,
            call.device,
            block,
        )
        return job.flows(axis, sides, fields)


@overload
def effective_conductivity(
    k: Conductivity, axis: int = ..., spacing: ArrayLike = ..., **options: "Unpack[Options]"
) -> Transport: ...
@overload
def effective_conductivity(
    k: Conductivity, axis: Literal["all"], spacing: ArrayLike = ..., **options: "Unpack[Options]"
) -> list[Transport]: ...
@together
def effective_conductivity(
    k: Conductivity,
    axis: int | Literal["all"] = 0,
    spacing: ArrayLike = 1.0,
    *,
    sides: Lateral = "insulated",
    tol: float = 1e-5,
    max_iterations: int | None = None,
    fields: bool = False,
    threads: int | None = None,
    model: ModelSource | None = None,
    device: str = "cpu",
    block: Block | None = None,
) -> Transport | list[Transport]:
    """The conductivity, `value`, of the uniform block that would carry the same flux along an axis.

    `k` is an array, or a list or tuple with an array or a scalar for each axis. The rest is as for `tortuosity`.
    """
    with Call(device) as call:
        job = _Job(conductivities(k, 0), None, spacing, tol, max_iterations, threads, model, call.device, block)
        return job.flows(axis, sides, fields)


@together
def conductivity_tensor(
    k: Conductivity,
    phase: Phase | None = None,
    spacing: ArrayLike = 1.0,
    *,
    tol: float = 1e-5,
    max_iterations: int | None = None,
    threads: int | None = None,
    model: ModelSource | None = None,
    device: str = "cpu",
    block: Block | None = None,
) -> Tensor:
    """The whole tensor of effective conductivity, by periodic homogenisation.

    `k` is as for `effective_conductivity`; with `phase`, it is an image as for `tortuosity`. `tol` bounds the error of
    entry (a, b) relative to the geometric mean of (a, a) and (b, b). An axis along which nothing percolates has zeros.
    """
    with Call(device) as call:
        arrays, rows = (conductivities(k, 0), None) if phase is None else ([as_array("image", k)], phase_rows(phase))
        found = _Job(arrays, rows, spacing, tol, max_iterations, threads, model, call.device, block).run(
            None, "periodic", False
        )
    rank = len(found["shape"])
    found["d_eff"] = np.array(found["d_eff"])[:rank, :rank]
    return Tensor(**found)


@dataclass
class _Job:
    arrays: list[Array]
    """The image if there are phases, and k if not."""
    phases: list[PhaseRow] | None
    spacing: ArrayLike
    tol: float
    max_iterations: int | None
    threads: int | None
    model: ModelSource | None
    device: str
    block: Block | None

    def flows(self, axis: int | str, sides: str, fields: bool) -> Transport | list[Transport]:
        require_same(self.block, "their axis", isinstance(axis, str))
        if not isinstance(axis, str):
            return Transport(**self.run(operator.index(axis), sides, fields))
        if axis != "all":
            raise ValueError(f'axis is {axis!r}: give the number of an array axis, or "all"')
        rank = max(1, *(array.ndim for array in self.arrays))
        return [Transport(**self.run(each, sides, fields)) for each in range(rank)]

    def run(self, axis: int | None, sides: str, fields: bool) -> dict[str, Any]:
        found, failure = _core.transport(
            self.arrays,
            self.phases,
            axis,
            spacings(self.spacing),
            str(sides),
            float(self.tol),
            iteration_limit(self.max_iterations),
            bool(fields),
            operator.index(self.threads or 0),
            Model(self.model)._core,
            self.device,
            core_block(self.block),
        )
        if failure is not None:
            raise ConvergenceError(failure, result_from(found))
        found["labels"] = {int(label) if label.is_integer() else label: part for label, part in found["labels"].items()}
        return found
