"""Training a model, and judging one."""

import operator
import sys
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from . import _core
from ._arguments import as_array, core_problem, shape_of_sources
from ._gpu import Call
from ._model import Model, ModelSource
from ._solver import core_options

_HOW_TO_SOLVE = ("tol", "max_iterations", "imbalance", "guess", "method", "omega", "device")


class TrainedModel(Model):
    """A model, and how its training went. A rate is the mean factor by which one step shrinks the error."""

    start_rate: float
    rate: float
    """Never above `start_rate`."""
    steps: int
    seconds: float
    interrupted: bool


@dataclass(frozen=True)
class Certificate:
    """An estimate of a spectral radius, by power iteration from a random error."""

    spectral_radius: float
    uncertainty: float
    """How far the estimate moved when the steps were last doubled."""
    steps: int
    converges: bool
    """Whether the estimate is below 1 by more than that. It is also the certificate's truth value."""

    def __bool__(self) -> bool:
        return self.converges


def _whole(number: int | None) -> int | None:
    return None if number is None else operator.index(number)


def _example(arguments: Mapping[str, Any]) -> tuple[_core.Problem, Any, Any]:
    if not isinstance(arguments, Mapping):
        raise ValueError("give a problem as the keywords of solve, such as cells=..., or as a dict of them")
    if "model" in arguments:
        raise ValueError("model is no part of a problem; for the weights to begin with, give start")
    left = {name: part for name, part in arguments.items() if name not in _HOW_TO_SOLVE}
    with Call("cpu"):
        f, value = (as_array(name, left.pop(name, None), 0.0) for name in ("f", "value"))
        left["shape"] = shape_of_sources(left.get("shape"), left.get("cells"), f, value)
        return core_problem(**left), f, value


def train(
    problems: Mapping[str, Any] | Iterable[Mapping[str, Any]] = (),
    *,
    kind: str | None = None,
    recipe: Literal["rate", "paper"] = "rate",
    start: ModelSource | None = None,
    families: Iterable[str] = (),
    axes: int | None = None,
    size: int | None = None,
    theta: float | None = None,
    steps: int | None = None,
    seed: int = 1,
    threads: int | None = None,
    **problem: Any,
) -> TrainedModel:
    """Trains a model. It is never worse than its start, on the samples that judge it.

    Progress shows on standard error if that is a terminal. Ctrl-C ends the training, and returns the best so far.

    Args:
        problems: The arguments of `solve` that state a problem, in a dict or in several. One problem may also be given
            as keywords. With none, the built-in families are used.
        kind: "cycle", "conv1" to "conv12" or "unet1" to "unet12". By default that of `start`, or else "cycle".
        recipe: "rate" learns theta too, with a loss on the rate over mixed shapes. "paper" is the paper's.
        start: The weights to begin with. By default, for your problems, the shipped model of this kind if there is one.
        families: The built-in problems to use. By default all that suit the kind and the recipe.
        axes: Their number of axes, for a network.
        size: Their cells along an axis.
        theta: Holds a network's theta at this value, in the start too.
        steps: By default as many as fit a fixed amount of work, which is about a minute.
        seed: The same seed and arguments give the same model.
        threads: By default OpenMP's count.
    """
    given = [problems] if isinstance(problems, Mapping) else list(problems)
    examples = [_example(each) for each in ([*given, problem] if problem else given)]
    latest: list[tuple[_core.Model, int, float, float]] = []
    began, on_terminal = time.perf_counter(), sys.stderr is not None and sys.stderr.isatty()

    def follow(best: _core.Model, step: int, planned: int, rate: float) -> None:
        latest[:] = [(best, step, rate, latest[0][3] if latest else rate)]
        if on_terminal:
            print(f"\r\033[Kstep {step} of {planned}, rate {rate:.4f}", end="", file=sys.stderr)

    interrupted = False
    try:
        _core.train(
            examples,
            kind or "",
            recipe,
            None if start is None else Model(start)._core,
            [families] if isinstance(families, str) else list(families),
            _whole(axes),
            _whole(size),
            None if theta is None else float(theta),
            _whole(steps),
            operator.index(seed) % 2**64,
            operator.index(threads or 0),
            follow,
        )
    except KeyboardInterrupt:
        if not latest:
            raise
        interrupted = True
    finally:
        if on_terminal:
            print("\r\033[K", end="", file=sys.stderr)
    model = TrainedModel(latest[0][0])
    _, model.steps, model.rate, model.start_rate = latest[0]
    model.seconds, model.interrupted = time.perf_counter() - began, interrupted
    return model


def certify(
    model: ModelSource | None = None,
    arguments: Mapping[str, Any] | None = None,
    *,
    method: str = "unfixed-bias",
    theta: float | None = None,
    omega: float | None = None,
    steps: int | None = None,
    threads: int | None = None,
    **problem: Any,
) -> Certificate:
    """Estimates the spectral radius of a stationary method on one geometry, given as for `solve` or in a dict.

    For the unfixed-bias iterator it is that of the whole state, u and the bias. `steps` bounds the power iteration.
    """
    options = core_options(threads, method, model, theta, omega, "cpu")
    return Certificate(*_core.certify(_example({**(arguments or {}), **problem})[0], options, _whole(steps)))
