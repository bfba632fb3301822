"""The grid's cycle as a preconditioner for SciPy's solvers."""

import numpy as np
import pytest
from scipy.sparse.linalg import cg, gmres

import cases
import multirung as mr
from random_problems import left_side, random_problem
from reference import System, relative_error


def cg_steps(A, b, M):
    steps = []
    u, _ = cg(A, b, rtol=1e-8, M=M, callback=steps.append, maxiter=100)
    assert np.linalg.norm(b - A @ u) <= 2e-8 * np.linalg.norm(b)
    return len(steps)


@pytest.mark.parametrize("family", cases.FAMILIES)
def test_conjugate_gradients_take_few_steps_on_a_family(family):
    case = cases.make(family, 257 if family.endswith("2d") else 40, seed=1)
    A, b = cases.assemble(case)
    assert cg_steps(A, b, mr.Solver(**left_side(case.arguments())).aspreconditioner()) <= 13


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_it_is_linear_symmetric_and_definite_on_a_random_problem(rank, seed):
    rng = np.random.default_rng([rank, seed])
    problem = random_problem(rng, rank)
    system, solver = System(**problem), mr.Solver(**left_side(problem))
    assert np.array_equal(solver.free, system.free)
    M = solver.aspreconditioner()
    x, y = rng.standard_normal((2, M.shape[0]))
    Mx, My = M @ x, M @ y

    assert abs(y @ Mx - x @ My) <= 1e-5 * np.sqrt((x @ Mx) * (y @ My))
    assert relative_error(M @ (2 * x - 3 * y), 2 * Mx - 3 * My) < 1e-4
    assert all(abs(Mx[region].mean()) <= 1e-13 * np.abs(Mx).max() for region in system.sealed)
    assert cg_steps(system.A, system.A @ x, M) <= 50


def rods():
    z, y, x = np.indices((40, 30, 30))
    return (z % 20 == 0) & ((x + y) % 10 < 2)


@pytest.mark.parametrize(
    ("problem", "finest"),
    [
        ({"shape": (21, 17), "spacing": 1e-3, "k": 1e5, "sides": mr.Dirichlet(0)}, "uniform grid"),
        ({"shape": (7, 9, 5), "spacing": 40.0, "sides": mr.Periodic()}, "uniform grid"),
        ({"shape": (40, 30, 30), "cells": rods(), "k": 1e-7}, "graph"),
    ],
)
def test_it_is_near_the_inverse_in_any_units(problem, finest):
    system, solver = System(**problem), mr.Solver(**problem)
    assert solver.levels[0].kind == finest
    spectrum = np.sort(np.linalg.eigvals(solver.aspreconditioner() @ system.A.toarray()).real)
    nullity = len(system.sealed)
    assert spectrum[:nullity] == pytest.approx(0, abs=1e-4)
    assert 0.3 < spectrum[nullity] <= spectrum[-1] < 2


@pytest.mark.parametrize("size", [0, 1e-200, 1e-30, 1e30, 1e200])
def test_a_residual_may_have_any_size(size):
    M = mr.Solver(shape=(20, 30), sides=mr.Dirichlet(3)).aspreconditioner()
    r = np.random.default_rng(0).standard_normal(600)
    assert np.abs(M @ (size * r) - size * (M @ r)).max() <= 1e-5 * size


def test_gmres_takes_it_for_waves():
    problem = {"shape": (64, 64), "c": -0.02, "sides": mr.Dirichlet(0)}
    A, b = System(**problem).A, np.random.default_rng(0).standard_normal(64 * 64)
    u, _ = gmres(A, b, rtol=1e-6, M=mr.Solver(**problem).aspreconditioner(), restart=30, maxiter=2)
    assert relative_error(A @ u, b) < 1e-5


def test_it_leaves_the_solver_as_it_was():
    case = cases.make("porous3d", 24, seed=1)
    solver = mr.Solver(**left_side(case.arguments()))
    before = solver.solve(value=case.value).u
    M = solver.aspreconditioner()
    first = M @ np.ones(M.shape[0])
    assert np.array_equal(solver.solve(value=case.value).u, before)
    assert np.array_equal(M.T @ np.ones(M.shape[0]), first)


def test_a_bad_vector_is_refused():
    M = mr.Solver(shape=(3, 4), c=1).aspreconditioner()
    with pytest.raises(ValueError, match="complex128"):
        M @ np.ones(12, complex)
    with pytest.raises(ValueError, match="must be finite"):
        M @ np.full(12, np.nan)
