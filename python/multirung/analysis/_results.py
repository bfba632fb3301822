"""What the analysis finds. Each result prints as a summary, and plots itself with matplotlib."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _or_new(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return plt.subplots(layout="constrained")[1]


@dataclass(frozen=True, eq=False, repr=False)
class _Summarised:
    _summary: str

    def __repr__(self) -> str:
        return self._summary


@dataclass(frozen=True, eq=False, repr=False)
class Spectrum(_Summarised):
    """The eigenvalues of an operator that is symmetric in the energy product."""

    smallest: float
    largest: float
    condition_number: float
    """Infinite unless `smallest` is positive."""
    smallest_uncertainty: float
    """There is an eigenvalue this near to `smallest`. Lanczos's method approaches the ends from within."""
    largest_uncertainty: float
    eigenvalues: NDArray[np.float64]
    """Rising. Lanczos's method gives the two ends alone."""
    steps: int
    """Of Lanczos's method, or 0 if the computation was dense."""

    def plot(self, ax: Axes | None = None, *, label: str | None = None) -> Axes:
        """Draws the eigenvalues in order."""
        ax = _or_new(ax)
        places = ["smallest", "largest"] if self.steps else np.arange(1, self.eigenvalues.size + 1)
        ax.plot(places, self.eigenvalues, ".", label=label)
        ax.set(ylabel="eigenvalue", yscale="log" if 10 < self.condition_number < 1e15 else "linear")
        return ax


@dataclass(frozen=True, eq=False, repr=False)
class Convergence(_Summarised):
    """Of the iteration u += B (f - A u)."""

    converges: bool | None
    """None if the spectral radius is too near 1 to tell."""
    spectral_radius: float
    """Of I - BA: the factor by which a step shrinks the error in the long run."""
    radius_uncertainty: float
    """The radius is exact for an iteration this near, in the energy norm. If B is symmetric, it bounds the error."""
    contraction: float
    """|I - BA|_A: the factor in the worst single step."""
    xz_constant: float
    """1 / (1 - contraction**2), or infinity if there is no contraction."""
    symmetric: bool
    spectrum: Spectrum
    """Of BA. If B is not symmetric, its symmetrisation B + B.T - B.T A B stands for it."""
    factors: NDArray[np.complex128]
    """The eigenvalues of I - BA, by falling modulus. Krylov's methods give the outermost alone."""
    arnoldi_steps: int
    """Of Arnoldi's method, which finds the radius if B is neither symmetric nor dense."""

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draws the eigenvalues of I - BA in the complex plane, with circles at 1 and at the contraction."""
        ax = _or_new(ax)
        circle = np.exp(np.linspace(0, 2j * np.pi, 200))
        ax.plot(circle.real, circle.imag, color="grey", linewidth=0.8)
        bound = self.contraction * circle
        ax.plot(bound.real, bound.imag, "--", linewidth=0.8, label=f"contraction {self.contraction:.4g}")
        ax.plot(self.factors.real, self.factors.imag, ".", label=f"radius {self.spectral_radius:.4g}")
        ax.set(aspect="equal", xlabel="eigenvalues of I - BA")
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize="small")
        return ax


@dataclass(frozen=True, eq=False, repr=False)
class ErrorByFrequency(_Summarised):
    """How each mode of the error changes with the steps."""

    frequencies: NDArray[np.int64]
    """The numbers of the modes, where 1 is the smoothest."""
    steps: NDArray[np.int32]
    """Every step from 0 to 100, every tenth to 1000, and so on, and the last."""
    amplitudes: NDArray[np.float64]
    """The size of each mode in the error, with a row for each of `steps`."""

    def plot(
        self,
        ax: Axes | None = None,
        *,
        against: Literal["step", "frequency"] = "step",
        lines: Iterable[int] | None = None,
    ) -> Axes:
        """Draws a line for each of a few frequencies against the step, or of a few steps against the frequency.

        `lines` chooses those frequencies or steps.
        """
        if against not in ("step", "frequency"):
            raise ValueError(f"against is {against!r}: use 'step' or 'frequency'")
        by_step = against == "step"
        across, names = (self.steps, self.frequencies) if by_step else (self.frequencies, self.steps)
        curves = dict(zip(names.tolist(), self.amplitudes.T if by_step else self.amplitudes, strict=True))
        if lines is None:
            spread = np.geomspace(1, names.size, 5).round().astype(int) - 1
            lines = (names if names.size <= 5 else names[np.unique(spread)]).tolist()
        ax, first = _or_new(ax), self.amplitudes[0].max() or 1
        for name in lines:
            if name not in curves:
                raise ValueError(f"lines has {name}, which is not among the {'frequencies' if by_step else 'steps'}")
            shown = np.maximum(curves[name], 1e-16 * first)  # A logarithmic axis has no 0.
            ax.plot(across, shown, label=f"k = {name}" if by_step else f"step {name}")
        if by_step:
            ax.set_xscale("symlog", linthresh=1, linscale=0.6)
            ax.set_xlim(left=0)
        ax.set(xlabel=against, ylabel="error", yscale="log", ylim=(1e-6 * first, 10 * first))
        ax.legend(fontsize="small")
        return ax


@dataclass(frozen=True, eq=False, repr=False)
class Basis(_Summarised):
    """A basis of the piecewise linear functions, as gradient descent sees it."""

    matrix: NDArray[np.float64]
    """The products of the functions in the norm: the stiffness or the mass matrix."""
    spectrum: Spectrum
    modes: NDArray[np.float64]
    """The unit eigenvectors as functions, smoothest first. Each is a row of values at x = h, 2 h, ..., 1."""
    error: ErrorByFrequency
    """Under gradient descent with the step 1 / `spectrum.largest`."""

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draws the error by frequency."""
        return self.error.plot(ax)


@dataclass(frozen=True, eq=False, repr=False)
class TrainedNetwork(_Summarised):
    """How a network's training went, and where it ended."""

    error: ErrorByFrequency
    """In multiples of the terms of the answer."""
    loss: NDArray[np.float64]
    """At each of `error.steps`: half the square of the error in L2, or in energy."""
    u: NDArray[np.float64]
    """The network at the nodes of the grid, from x = 0 to 1."""
    answer: NDArray[np.float64]

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draws the error by frequency."""
        return self.error.plot(ax)
