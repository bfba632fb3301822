"""Convex objectives of the caller's own."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._block import Comm
from ._runs import Options, Result, Unfinished, Vector, on_ranks, result_of

Objective: TypeAlias = Callable[[Vector], tuple[float, ArrayLike]]


def _as_doubles(objective: Objective, theta: Vector) -> tuple[float, Vector]:
    value, gradient = objective(theta)
    return float(value), np.array(gradient, np.float64).ravel()


def minimise(
    objectives: Objective | Sequence[Objective],
    start: ArrayLike,
    *,
    weights: ArrayLike = 1.0,
    smoothness: float | None = None,
    comm: Comm | None = None,
    **options: Any,
) -> Result:
    """Minimises the weighted mean of convex, differentiable functions, plus (l2 / 2) |theta|^2.

    Args:
        objectives: One for each client. It takes theta, and returns its value and its gradient.
        start: The first theta.
        weights: One for each objective.
        smoothness: A Lipschitz constant of every gradient. By default it is measured at the start.
        comm: A communicator of mpi4py's, each of whose ranks gives its own objectives.
        options: Those of `Classifier` from `method` to `callback`. Here `l2` is 0 and `threads` 1 by default.

    Raises:
        Unfinished: If it does not converge, or an objective raises.
    """

    def run(ranks: "_core.Block | None") -> "_core.Outcome":
        functions = [objectives] if callable(objectives) else objectives
        shares = np.broadcast_to(np.asarray(weights, np.float64), len(functions))
        clients: list[Any] = [
            (partial(_as_doubles, own), float(share)) for own, share in zip(functions, shares, strict=True)
        ]
        chosen = Options(**{"l2": 0.0, "threads": 1, **options})
        return _core.minimise(clients, smoothness, np.array(start, np.float64).ravel(), chosen._core_options(ranks))

    fields, message = on_ranks(comm, run)
    cause = fields["cause"]
    if cause is not None and not isinstance(cause, Exception):
        raise cause
    if message is not None:
        raise Unfinished(message, result_of(fields)) from cause
    return result_of(fields)
