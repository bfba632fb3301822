"""What solvers, results and errors say about themselves."""

import importlib.metadata
import pickle

import numpy as np
import pytest

import multirung as mr

SHAPE = (150, 130)


@pytest.fixture(scope="module")
def solver():
    return mr.Solver(shape=SHAPE, sides=mr.Dirichlet(0))


def test_a_solver_lists_its_levels(solver):
    finest, *coarser = solver.levels
    assert solver.shape == finest.shape == SHAPE
    assert finest.unknowns == np.prod(SHAPE) > coarser[0].unknowns
    assert all(level.kind in repr(solver) for level in solver.levels)


def test_a_solver_keeps_no_view_of_its_arrays():
    k, wall = np.exp(np.random.default_rng(0).standard_normal(SHAPE)), np.linspace(0, 1, SHAPE[1])
    solver = mr.Solver(k=k, c=k, sides=[mr.Dirichlet(wall), mr.Neumann()])
    before = solver.solve(1).u
    k[:] = wall[:] = np.nan
    assert np.array_equal(solver.solve(1).u, before)


def test_a_result_reports_the_solve(solver):
    result = solver.solve(1)
    assert result.reason == "converged"
    assert len(result.history) == result.iterations + 1
    assert result.history[0] == pytest.approx(1)
    assert result.history[-1] == result.residual <= 1e-8
    assert f"iterations={result.iterations}" in repr(result)
    assert 0 < sum(row.seconds for row in result.profile) <= result.setup_seconds + result.solve_seconds
    assert all(row.operation in str(result.profile) for row in result.profile)


def test_a_tolerance_below_rounding_ends_at_the_floor():
    result = mr.solve(shape=(600, 600), f=1, sides=mr.Dirichlet(0), tol=1e-13)
    assert result.reason == "rounding-floor"
    assert 1e-13 < result.residual < 1e-9


def test_the_classical_model_gives_the_same_answer(solver):
    classical = mr.solve(shape=SHAPE, f=1, sides=mr.Dirichlet(0), model="classical")
    np.testing.assert_allclose(classical.u, solver.solve(1).u, rtol=1e-5)


def test_errors_can_cross_to_another_process(solver):
    with pytest.raises(mr.ConvergenceError) as failure:
        solver.solve(1, max_iterations=2)
    error, copy = failure.value, pickle.loads(pickle.dumps(failure.value))
    assert (str(copy), copy.reason, copy.result.profile) == (str(error), error.reason, error.result.profile)
    assert np.array_equal(copy.u, error.u)
    assert isinstance(pickle.loads(pickle.dumps(mr.TooLargeError("8 PB"))), mr.TooLargeError)


def test_the_version_is_the_distribution_s():
    assert mr.__version__ == importlib.metadata.version("multirung")
