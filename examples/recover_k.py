"""Recovers an aquifer's conductivity from the heads that pumping tests leave at a lattice of wells.

python examples/recover_k.py [PICTURE.png]
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter
from scipy.optimize import minimize

import multirung as mr

Values = NDArray[np.float64]

N = 64
WELLS = np.zeros((N, N), bool)
WELLS[4::8, 4::8] = True
PUMPS = np.zeros((9, N, N))
PUMPS[np.arange(9), np.repeat([8, 32, 56], 3), np.tile([8, 32, 56], 3)] = 1


def smooth(values: Values) -> Values:
    """The prior: log k is smoothed noise. The filter is symmetric, and so its own adjoint."""
    return 10 * gaussian_filter(values.reshape(N, N), 3)


def main(picture: str | None = None) -> float:
    """Returns the relative error of the recovered log k."""
    y, x = np.indices((N, N)) / N
    truth = 2 * np.exp(-(((y - 0.3 - 0.1 * np.sin(6 * x)) / 0.08) ** 2)) - 2 * np.exp(
        -((x - 0.6) ** 2 + (y - 0.7) ** 2) / 0.02
    )
    solver = mr.Solver(k=np.exp(truth), sides=mr.Dirichlet(0), threads=1)
    noise = 2e-4
    measured = solver.solve_many(PUMPS).u + noise * np.random.default_rng(0).standard_normal(PUMPS.shape)

    def misfit(weights: Values) -> tuple[float, Values]:
        k = np.exp(smooth(weights))
        solver.update(k=k)
        heads = solver.solve_many(PUMPS).u
        errors = WELLS * (heads - measured)
        by_k = np.sum(
            [np.asarray(solver.gradient(u, error, wrt="k").k) for u, error in zip(heads, errors, strict=True)], axis=0
        )
        cost = float(np.sum(errors**2) + noise**2 * np.sum(weights**2)) / 2
        return cost, smooth(k * by_k).ravel() + noise**2 * weights

    fit = minimize(misfit, np.zeros(N * N), jac=True, method="L-BFGS-B", options={"maxiter": 150, "ftol": 0, "gtol": 0})
    found = smooth(fit.x)
    error = float(np.linalg.norm(found - truth) / np.linalg.norm(truth))
    print(f"{fit.nfev} evaluations; the relative error of log k is {error:.2f}")

    if picture:
        figure, axes = plt.subplots(1, 2, figsize=(9, 3.9), layout="constrained")
        for plot, title, log_k in zip(axes, ["True log k, wells and pumps", "Recovered"], [truth, found], strict=True):
            shown = plot.imshow(log_k, cmap="RdBu_r", vmin=-2, vmax=2)
            plot.set(title=title, xticks=[], yticks=[])
        axes[0].plot(*np.nonzero(WELLS)[::-1], "k.", *np.nonzero(PUMPS)[:0:-1], "k^")
        figure.colorbar(shown, ax=axes)
        figure.savefig(picture)
    return error


if __name__ == "__main__":
    main(*sys.argv[1:])
