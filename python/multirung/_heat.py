"""Heat conduction."""

import math
import operator
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import Array, as_array, core_problem, core_stopping, shape_of_sources, side_pairs
from ._block import Block, require_same, together
from ._conditions import Condition, Neumann, Sides, Varying
from ._derived import Flux
from ._gpu import Call
from ._model import ModelSource
from ._result import checked
from ._solver import core_options


class HeatStep(NamedTuple):
    """What one step took."""

    time: float
    """At its end."""
    solves: int
    iterations: int
    """Of all its solves together."""
    damped: bool
    """Whether the second-order step would have rung, so that short steps of backward Euler took its place."""


def _at(time: float, given: Any) -> Any:
    return given(time) if callable(given) else given


def _sides_at(time: float, sides: Any) -> Any:
    sides = _at(time, sides)
    if isinstance(sides, list | tuple):
        return [_sides_at(time, entry) for entry in sides]
    if isinstance(sides, Condition):
        return replace(sides, **{name: _at(time, data) for name, data in vars(sides).items()})
    return sides


def _contents(pairs: "_core.SidePairs") -> list[object]:
    """Equal only for equal sides, however the caller has changed them. An array on a GPU is equal to no other."""
    return [
        (
            kind,
            [
                (array.shape, array.dtype, array.tobytes()) if isinstance(array, np.ndarray) else object()
                for array in arrays
            ],
        )
        for pair in pairs
        for kind, arrays in pair
    ]


class Heat:
    """Steps rho du/dt = div(k grad u) - c u + f through time.

    `u` and `time` are its whole state: a run that starts from them goes on with the same bits. The arguments that are
    not listed here are those of `Solver` and its `solve`.

    Args:
        initial: u at the start: a scalar or an array.
        dt: The length of a step.
        rho: The heat capacity of a unit of volume: a scalar or an array, positive in free cells.
        f: The source: a scalar, an array, or a function of the time that returns one. It is an attribute, which may
            be set between steps. So are `value` and `sides`.
        value: u in the fixed cells, likewise.
        sides: The value in any condition may be a function of the time, and so may the whole argument.
        time: The time at the start.
        scheme: "sdirk2", which is L-stable and of second order, or "backward-euler".
    """

    __slots__ = ("_block", "_core", "_dt", "_place", "_sides_in_core", "_turn", "f", "sides", "value")

    @together
    def __init__(
        self,
        initial: ArrayLike | None = 0.0,
        *,
        dt: float,
        rho: ArrayLike | None = 1.0,
        f: Varying | None = 0.0,
        value: Varying | None = 0.0,
        sides: Sides | Callable[[float], Sides] | None = None,
        time: float = 0.0,
        scheme: Literal["sdirk2", "backward-euler"] = "sdirk2",
        shape: int | Sequence[int] | None = None,
        cells: ArrayLike | None = None,
        k: ArrayLike | Sequence[ArrayLike] | None = None,
        faces: Sequence[ArrayLike] | None = None,
        c: ArrayLike | None = 0.0,
        spacing: ArrayLike | None = 1.0,
        tol: float = 1e-8,
        max_iterations: int | None = None,
        threads: int | None = None,
        method: str = "auto",
        model: ModelSource | None = None,
        device: str = "cpu",
        block: Block | None = None,
    ) -> None:
        self._block = block
        self.f, self.value, self.sides = f, value, sides
        self._dt, time = float(dt), float(time)
        self._sides_in_core: list[object] | None = None
        self._turn = threading.RLock()
        with Call(device) as call:
            start, capacity = as_array("initial", initial, 0.0), as_array("rho", rho, 1.0)
            first_f, first_value = self._sources(time)
            shape = shape_of_sources(shape, cells, start, capacity, first_f, first_value)
            problem = core_problem(shape, cells, k, faces, c, spacing, _sides_at(time, sides), block)
            setup = core_options(threads, method, model, None, None, call.device)
            stopping = core_stopping(tol, max_iterations)
            self._core = _core.Heat(problem, self._dt, capacity, start, time, str(scheme), setup, stopping, first_value)
        self._place = call.device, call.home

    @together
    def step(self, count: int = 1) -> list[HeatStep]:
        """Takes `count` steps of dt. If one raises, `u` and `time` are those of the step before."""
        require_same(self._block, "their number of steps", operator.index(count))
        return [self._step(math.inf) for _ in range(operator.index(count))]

    @together
    def run(self, until: float) -> list[HeatStep]:
        """Steps on to the time `until`. The last step may be shorter than dt."""
        require_same(self._block, "until", float(until))
        slack = 1e-9 * self.dt + 4 * math.ulp(self.time)
        if not self.time - slack <= until < math.inf:
            raise ValueError(f"until is {until}; it must be finite, and not before the present time, {self.time}")
        steps = []
        while until - self.time > slack:
            steps.append(self._step(float(until)))
        return steps

    @property
    def u(self) -> NDArray[np.float64]:
        """A copy of the temperature, with 0 in void cells. It lies on the GPU if any array of the set-up did."""
        with self._turn, Call(*self._place) as call:
            u, into = call.answer(self.shape)
            self._core.copy_u(into)
        return cast("NDArray[np.float64]", u)

    @property
    def time(self) -> float:
        return self._core.time()

    @property
    def shape(self) -> tuple[int, ...]:
        return self._core.shape()

    @property
    def dt(self) -> float:
        """The length of a step. Setting it costs a set-up."""
        return self._dt

    @dt.setter
    @together
    def dt(self, dt: float) -> None:
        with self._turn:
            self._core.set_dt(float(dt))
            self._dt = float(dt)

    @property
    def content(self) -> float:
        """The sum over the free cells of rho u times the cell's volume."""
        with self._turn:
            return self._core.content()

    def flux(self) -> Flux:
        """What flows through the faces, the sides and the fixed regions at the end of the last step."""
        with self._turn:
            return Flux(self._core.flux())

    def __repr__(self) -> str:
        return f"Heat(shape={self.shape}, time={self.time:g}, dt={self.dt:g})"

    def _sources(self, time: float) -> tuple[Array, Array]:
        return as_array("f", _at(time, self.f), 0.0), as_array("value", _at(time, self.value), 0.0)

    def _forcing(self, time: float) -> tuple[Array, Array, "_core.SidePairs"]:
        f, value = self._sources(time)
        pairs = side_pairs(_sides_at(time, self.sides) or Neumann(), len(self.shape))
        earlier, self._sides_in_core = self._sides_in_core, _contents(pairs)
        return f, value, [] if earlier == self._sides_in_core else pairs

    def _step(self, until: float) -> HeatStep:
        with self._turn, Call(*self._place):
            try:
                return HeatStep(**checked(self._core.step(self._forcing, until), np.empty(0)))
            except BaseException:
                self._sides_in_core = None  # The core has gone back to earlier ones.
                raise
