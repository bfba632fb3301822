"""What goes into a run, and what comes out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._block import Block, Comm

Vector: TypeAlias = NDArray[np.float64]
Returned = TypeVar("Returned")


class Step(NamedTuple):
    """The state at one iterate. Rounds, bytes and seconds are totals so far."""

    rounds: int
    bytes: int
    objective: float
    certificate: float
    seconds: float


Callback: TypeAlias = Callable[[Step, Vector], object]


@dataclass(frozen=True)
class Result:
    """How a run ended.

    Attributes:
        rounds: Every exchange between the clients and the server, with those of the set-up.
        bytes: To and from all clients.
        certificate: The relative gradient of the whole objective, or for the hinge its relative duality gap.
        reason: "converged", "max-rounds", "stalled", "diverged", "separable" or "client-failed".
        smoothness: L, if the method needed it.
        theta: The last iterate; or the best, if the run fell short and ended worse than it began. For a linear model,
            each output's weights and then any intercept.
    """

    rounds: int
    bytes: int
    objective: float
    certificate: float
    seconds: float
    reason: str
    clients: int
    smoothness: float | None
    theta: Vector = field(repr=False)
    history: list[Step] = field(repr=False)


class Unfinished(RuntimeError):
    """The run ended short of its tolerance. `result` says why, and holds its theta."""

    def __init__(self, message: str, result: Result) -> None:
        super().__init__(message)
        self.result = result

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (str(self), self.result)


def result_of(fields: dict[str, Any]) -> Result:
    return Result(
        **Step(*fields["last"])._asdict(),
        **{name: fields[name] for name in ("reason", "clients", "smoothness")},
        theta=fields["model"].theta(),
        history=[Step(*row) for row in fields["history"]],
    )


@dataclass(kw_only=True, eq=False)
class Options:
    """How to minimise.

    Args:
        method: "dualfl", "dualfl-published", "scaffnew", "scaffold", "fedavg", "gd", "sgd", "psc" or "ssc".
        l2: The objective gains (l2 / 2) |theta|^2, without the intercepts.
        tol: For the certificate. By default 1e-7, or 1e-5 for the hinge.
        max_rounds: By default 10,000 for "dualfl" and "sgd", and 1,000,000 for the others.
        step: That of the gradient methods, by default 1 / L; or tau of "psc", by default 1 / subspaces.
        local_steps: In a round of "fedavg" or "scaffold".
        subspaces: For "psc" and "ssc": a number of blocks to cut theta into, or matrices whose columns span each.
        seed: For "scaffnew" and "sgd".
        threads: By default OpenMP's count. No result depends on it.
        callback: Is given the `Step` and theta at each iterate.
    """

    method: str = "dualfl"
    l2: float = 1e-3
    tol: float | None = None
    max_rounds: int | None = None
    step: float | None = None
    local_steps: int = 10
    subspaces: int | Sequence[Any] = 4
    seed: int = 0
    threads: int | None = None
    callback: Callback | None = None

    def _core_options(self, ranks: "_core.Block | None") -> _core.FederatedOptions:
        bases, blocks, callback = [], 1, self.callback
        if isinstance(self.subspaces, int | np.integer):
            blocks = int(self.subspaces)
        else:
            from ..sparse._arrays import as_basis

            bases = [as_basis("a subspace", basis) for basis in self.subspaces]

        def follow(row: tuple[int, int, float, float, float], theta: Vector) -> None:
            if callback is not None:
                callback(Step(*row), theta)

        limits = self.tol, self.max_rounds, self.step, self.local_steps
        running = self.seed, self.threads or 0, ranks, follow if callback else None
        return _core.FederatedOptions(self.method, self.l2, *limits, bases, blocks, *running)


def on_ranks(comm: Comm | None, job: Callable[["_core.Block | None"], Returned]) -> Returned:
    """Runs a job alone, or on all ranks, so that none raises without the others."""
    if comm is None:
        return job(None)
    ranks = Block(comm, ())._core
    return ranks.together(lambda: job(ranks))
