"""A manufactured solution on the unit box converges at second order, whatever holds its sides."""

import numpy as np
import pytest

import multirung as mr

WAVE = 2 * np.pi
FILM = 3.0


def exact(x):
    return np.sin(WAVE * sum(x) + 0.7) + np.cos(WAVE * x[0] + 0.2)


def gradient(x, axis):
    return WAVE * (np.cos(WAVE * sum(x) + 0.7) - (axis == 0) * np.sin(WAVE * x[0] + 0.2))


def conductivity(x):
    return 2 + np.sin(WAVE * x[-1] + 0.4) + 0 * x[0]


def source(x):
    """-div(k grad u) + u."""
    laplacian = -(WAVE**2) * (len(x) * np.sin(WAVE * sum(x) + 0.7) + np.cos(WAVE * x[0] + 0.2))
    return -conductivity(x) * laplacian - WAVE * np.cos(WAVE * x[-1] + 0.4) * gradient(x, len(x) - 1) + exact(x)


def condition(kind, centres, axis, end):
    x = np.meshgrid(*centres[:axis], [end], *centres[axis + 1 :], indexing="ij")
    inflow = conductivity(x) * gradient(x, axis) * (1 if end else -1)
    return {
        "dirichlet": mr.Dirichlet(exact(x)),
        "neumann": mr.Neumann(inflow),
        "robin": mr.Robin(FILM, exact(x) + inflow / FILM),
        "periodic": mr.Periodic(),
    }[kind]


def largest_error(kind, shape):
    centres = [(np.arange(n) + 0.5) / n for n in shape]
    x = np.meshgrid(*centres, indexing="ij")
    sides = [[condition(kind, centres, axis, end) for end in (0, 1)] for axis in range(len(shape))]
    result = mr.solve(f=source(x), k=conductivity(x), c=1, spacing=[1 / n for n in shape], sides=sides, tol=1e-10)
    return np.abs(result.u - exact(x)).max()


@pytest.mark.parametrize("shape", [(50,), (40, 55), (24, 33, 28)], ids=str)
@pytest.mark.parametrize("kind", ["dirichlet", "neumann", "robin", "periodic"])
def test_halving_the_spacing_quarters_the_error(kind, shape):
    coarse, fine = largest_error(kind, shape), largest_error(kind, [2 * n for n in shape])
    assert np.log2(coarse / fine) == pytest.approx(2, abs=0.15)
