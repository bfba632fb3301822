"""Media that break other solvers: high contrast, flat cells, thin walls, and images that are mostly void."""

import itertools

import numpy as np
import pyamg
import pytest
import scipy.sparse as sp
from scipy.ndimage import gaussian_filter
from scipy.sparse.csgraph import minimum_spanning_tree

import multirung as mr
import transport_reference as direct
from random_problems import draw, random_sides, signed
from reference import System, relative_error

ENDS = (mr.Dirichlet(1), mr.Dirichlet(0))


def exact_for_a_ball(k):
    """The medium is odd about the middle of axis 0 and even about the others, so an eighth of it tells all.

    The ball then touches a plane held at 1/2, and so the system is well conditioned at any contrast.
    """
    n = len(k) // 2
    sides = [(mr.Dirichlet(0.5), mr.Dirichlet(0)), mr.Neumann(), mr.Neumann()]
    system = System((n, n, n), k=k[:n, :n, :n], sides=sides)
    A = sp.csr_array((system.A.data, system.A.indices.astype(np.int32), system.A.indptr.astype(np.int32)))
    u = pyamg.ruge_stuben_solver(A).solve(system.b, tol=0, maxiter=30)
    assert np.abs((system.b - A @ u) / A.diagonal()).max() < 1e-12
    half = np.pad(u.reshape(n, n, n), [(0, 0), (0, n), (0, n)], "symmetric")
    return 0.5 + np.concatenate([half, -half[::-1]])


def test_a_ball_of_any_contrast_is_exact_in_nearly_the_same_iterations():
    ball = np.linalg.norm(np.indices((64, 64, 64)) - 31.5, axis=0) < 18
    iterations = []
    for contrast in (1e-8, 1e-3, 1e3, 1e8):
        k = np.where(ball, contrast, 1)
        result = mr.solve(k=k, sides=[ENDS, mr.Neumann(), mr.Neumann()])
        assert np.abs(result.u - exact_for_a_ball(k)).max() < 1e-6, contrast
        iterations.append(result.iterations)
    assert max(iterations) <= min(iterations) + 5, iterations


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))), ids=str)
@pytest.mark.parametrize("held", range(3))
def test_flat_cells_take_about_the_isotropic_iterations(order, held):
    f = np.random.default_rng(0).standard_normal((32, 96, 32)).transpose(order)
    sides = [mr.Dirichlet(0) if axis == held else mr.Periodic() for axis in order]
    spacing = np.take([12, 1, 7], order)
    result = mr.solve(f=f, spacing=spacing, sides=sides)
    assert System(f.shape, f=f, spacing=spacing, sides=sides).residual(result.u) <= 1e-8
    assert result.iterations <= mr.solve(f=f, sides=sides).iterations + 5


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("length", [3, 5])
def test_a_strong_face_where_an_odd_axis_wraps_round(axis, length):
    shape = tuple(length if along == axis else 24 for along in range(3))
    k = [np.ones(shape), np.ones(shape), np.ones(shape)]
    np.moveaxis(k[axis], axis, 0)[[0, -1], 4:12, 4:12] = 1e3
    problem = {"k": k, "f": np.random.default_rng(0).standard_normal(shape), "sides": [ENDS] * 3}
    problem["sides"][axis] = mr.Periodic()
    result = mr.solve(**problem)
    assert relative_error(result.u, System(shape, **problem).solve()) < 1e-6
    assert result.iterations <= 20


def test_sealed_layers_tend_to_one_limit_as_their_contrast_grows():
    def problem(contrast):
        k = np.broadcast_to(np.repeat([1, contrast, 1, contrast], [3, 5, 7, 9])[:, None], f.shape)
        return {"k": k, "f": f, "sides": mr.Periodic()}

    f = np.zeros((20, 24, 18))
    f[3, 1, 3], f[10, 10, 10] = 1, -1
    limit = System(f.shape, **problem(1e7)).solve()
    for contrast in (1e10, 1e12):
        assert relative_error(mr.solve(**problem(contrast)).u, limit) < 1e-5


def maze(n):
    """A random spanning tree of rooms, with one door at each end."""
    rooms = np.ravel_multi_index(np.mgrid[1:n:2, 1:n:2], (n, n))
    here, there = np.append(rooms[:-1], rooms[:, :-1]), np.append(rooms[1:], rooms[:, 1:])
    weights = 1 + np.random.default_rng(0).random(here.size)
    doors = sp.coo_array((weights, (here.astype(np.int32), there.astype(np.int32))), (n * n, n * n))
    here, there = minimum_spanning_tree(doors).nonzero()
    cells = np.zeros((n, n), bool)
    cells.flat[np.concatenate([here, there, (here + there) // 2])] = True
    cells[0, 1] = cells[-1, -2] = True
    return cells


def spiral(n, pitch):
    """One corridor that winds to the middle, between walls one cell thick."""
    cells = np.ones((n, n), bool)
    for low in range(pitch - 1, n // 2 - pitch, pitch):
        high = n - 1 - low
        cells[low, max(low - pitch, 0) : high + 1] = cells[low : high + 1, high] = False
        cells[high, low:high] = cells[low + pitch : high, low] = False
    return cells


@pytest.mark.parametrize("make", [maze, lambda n: spiral(n, 2), lambda n: spiral(n, 7)], ids=["maze", "narrow", "wide"])
def test_iterations_stay_bounded_as_a_maze_grows(make):
    iterations = []
    for n in (65, 129, 257, 513):
        problem = {"cells": make(n), "f": 1.0, "sides": [(mr.Dirichlet(0), mr.Neumann()), mr.Neumann()]}
        result, system = mr.solve(**problem), System((n, n), **problem)
        assert relative_error(result.u, system.solve()) < 1e-6
        iterations.append(result.iterations)
    assert max(iterations) <= 40, iterations
    assert np.diff(iterations).max() <= 3, iterations


@pytest.mark.parametrize("shape", [(40, 40, 40), (1, 5, 5)])
def test_an_open_box_has_a_tau_of_one(shape):
    for t in mr.tortuosity(np.ones(shape), 1, axis="all"):
        assert (t.tau, t.d_eff, t.through_fraction) == pytest.approx((1, 1, 1), rel=1e-13)


def test_a_slanted_channel_has_its_exact_tau():
    image = np.zeros((20, 21, 21), bool)
    for i in range(20):
        image[i, i : i + 2, i : i + 2] = True
    assert mr.tortuosity(image).tau == pytest.approx(451 / 60, rel=1e-5)
    assert mr.tortuosity(image, tol=1e-12).tau == pytest.approx(451 / 60, rel=1e-12)


def test_a_dead_end_does_not_percolate():
    image = np.zeros((10, 50, 50), bool)
    image[:8, 20:30, 20:30] = True
    t = mr.tortuosity(image, fields=True)
    assert (t.percolates, t.d_eff, t.tau, t.formation_factor, t.iterations) == (False, 0, np.inf, np.inf, 0)
    assert (t.fraction, t.through_fraction) == (image.mean(), 0)
    assert np.array_equal(t.potential, image)
    assert not np.any(t.flux)


def sparse_pores(rng):
    """Winding channels and scattered pockets, in under a tenth of the voxels."""
    shape = tuple(rng.integers(60, 72, 3).tolist())
    a, b, c = (gaussian_filter(rng.standard_normal(shape), 4, mode="wrap") for _ in range(3))
    pores = (np.hypot(a / a.std(), b / b.std()) < 0.36) | (c > np.quantile(c, 0.99)) | (rng.random(shape) < 0.002)
    assert pores.mean() < 0.1
    return pores


@pytest.mark.parametrize("seed", range(12))
def test_a_mostly_void_grid_is_packed_and_matches_a_direct_solve(seed):
    rng = np.random.default_rng(seed)
    pores = sparse_pores(rng)
    shape = pores.shape
    left = {
        "cells": pores * (1 + (rng.random(shape) < (0, 0.002)[seed % 2])),
        "k": [2.0, np.exp(rng.standard_normal(shape)), [1 + rng.random(shape), 3.0, 1.0 * (rng.random(shape) < 0.9)]][
            seed % 3
        ],
        "c": draw(rng, float, float, lambda: 1e-3, lambda: 1.0 * (rng.random(shape) < 0.001)),
        "spacing": draw(rng, lambda: 1.0, lambda: rng.uniform(0.5, 2, 3)),
        "sides": [random_sides(rng, shape, axis) for axis in range(3)],
    }
    left["sides"][seed // 4] = mr.Periodic()
    left["sides"][seed // 4 - 1] = [mr.Robin(0.5, 2), mr.Neumann(), ENDS, left["sides"][seed // 4 - 1]][seed % 4]
    right = {"f": signed(rng, shape), "value": signed(rng, shape)}
    solver, system = mr.Solver(**left), System(shape, **left, **right)

    result = solver.solve(**right, guess=draw(rng, lambda: None, lambda: signed(rng, shape)), imbalance="remove")

    assert solver.levels[0].kind == "graph"
    assert relative_error(result.u, system.solve()) < 1e-6
    assert result.sealed_regions == len(system.sealed)


@pytest.mark.parametrize("seed", range(4))
def test_the_tortuosity_of_a_mostly_void_image(seed):
    rng = np.random.default_rng(seed)
    image = sparse_pores(rng).astype(np.uint8)
    image[::3] *= 2
    weak = (1, 0.01)[seed % 2]
    k = np.array([0.0, 1.0, weak])[image]
    setting = {"axis": seed % 3, "sides": ("insulated", "periodic")[seed // 2]}
    t, exact = mr.tortuosity(image, {1: 1, 2: weak}, **setting, fields=True), direct.Flow(k, **setting)
    assert t.percolates
    assert t.tau == pytest.approx(exact.tau, rel=1e-5)
    assert np.abs(t.potential - exact.potential).max() < 1e-2


def test_the_tensor_of_a_mostly_void_image():
    pores = sparse_pores(np.random.default_rng(0))
    exact = direct.tensor(1.0 * pores)
    assert np.abs(mr.conductivity_tensor(pores).d_eff - exact).max() < 1e-5 * exact.max()
