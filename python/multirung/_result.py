"""What a solve tells its caller."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core

Reason = Literal["converged", "rounding-floor", "max-iterations", "stalled"]


class Timing(NamedTuple):
    """The time that one operation took on one level, where 0 is the finest."""

    level: int
    operation: str
    calls: int
    seconds: float


class Traffic(NamedTuple):
    """What one MPI rank has sent."""

    messages: int = 0
    bytes: int = 0
    reductions: int = 0
    """Sums and checks over many ranks, whose messages are not among the others."""


class Profile(tuple[Timing, ...]):
    """A solve's time by level and operation. It prints as a table."""

    def __repr__(self) -> str:
        return _core.profile_table(self).rstrip()


@dataclass(eq=False, repr=False)
class Result:
    """The answer, and how it was reached."""

    u: NDArray[np.float64]
    """In C order, with `value` in fixed cells and 0 in void cells."""
    reason: Reason
    """Why the iteration stopped. "rounding-floor" is a success: double precision allows no smaller residual."""
    iterations: int
    residual: float
    """|b - A u| / |b| over the free cells, recomputed in double precision."""
    error_estimate: float
    """Of |u - exact| / |u| over the free cells, where `exact` solves the discrete system."""
    history: list[float]
    """The relative residual at the start and after each iteration."""
    fallback: str | None
    """None, unless the chosen method or model could not finish. Then it says why, and the classical cycle went on."""
    sealed_regions: int
    """The number of regions with no fixed value and no c. The answer has zero mean in each."""
    removed_imbalance: float
    """The largest |sum of sources| / sum of |sources| that was taken out of a sealed region."""
    setup_seconds: float
    solve_seconds: float
    profile: Profile
    warning: str | None = None
    """None, unless c makes the problem nearly resonant or under-resolved. It is also issued as a `WaveWarning`."""
    traffic: Traffic = field(default_factory=Traffic)
    """Of this rank, during the solve."""

    def __repr__(self) -> str:
        sealed = f", sealed_regions={self.sealed_regions}, removed_imbalance={self.removed_imbalance:.1e}"
        return (
            f"Result(u=<array of shape {self.u.shape}>, reason={self.reason!r}, iterations={self.iterations}, "
            f"residual={self.residual:.1e}, error_estimate={self.error_estimate:.1e}"
            f"{sealed if self.sealed_regions else ''}{f', fallback={self.fallback!r}' if self.fallback else ''})"
        )


class Batch(tuple[Result, ...]):
    """A result for each right side."""

    u: NDArray[np.float64]
    """All the answers: along a first axis for a grid, and as columns for a matrix. Each result's `u` views it."""


class WaveWarning(RuntimeWarning):
    """The answer is right for this grid, but c may put it far from that on a finer one."""


def result_from(report: dict[str, Any], kind: type[Result] = Result) -> Result:
    """From the fields that the core returns."""
    profile = Profile(map(Timing._make, report.pop("profile")))
    traffic = Traffic(*report.pop("traffic"))
    return kind(**report, profile=profile, traffic=traffic)


def checked(outcome: tuple[dict[str, Any], str | None], u: NDArray[np.float64]) -> dict[str, Any]:
    """The fields that the core returned, unless it failed to converge. `u` is then the last iterate."""
    fields, failure = outcome
    if failure is not None:
        raise ConvergenceError(failure, result_from({"u": u} | fields))
    return fields


class ConvergenceError(RuntimeError):
    """The solve did not reach its tolerance. `result` holds the report and the last iterate."""

    def __init__(self, message: str, result: Result) -> None:
        super().__init__(message)
        self.result = result

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (str(self), self.result), vars(self)

    @property
    def reason(self) -> Reason:
        """Either "max-iterations" or "stalled"."""
        return self.result.reason

    @property
    def u(self) -> NDArray[np.float64]:
        """The last iterate."""
        return self.result.u
