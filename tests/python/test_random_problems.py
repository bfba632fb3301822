"""Seeded random problems over every feature, against a direct solve."""

import numpy as np
import pytest

import multirung as mr
from random_problems import draw, random_problem, signed
from reference import System, relative_error


@pytest.mark.parametrize("seed", range(150))
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_the_answer_is_that_of_a_direct_solve(rank, seed):
    rng = np.random.default_rng([rank, seed])
    problem = random_problem(rng, rank)
    system = System(**problem)
    guess = draw(rng, lambda: None, lambda: None, lambda: signed(rng, system.shape))

    result = mr.solve(**problem, guess=guess, tol=1e-10, imbalance="remove")

    assert relative_error(result.u[system.free], system.solve()[system.free]) < 1e-7
    assert np.array_equal(result.u[~system.free], system.held[~system.free])
    assert result.sealed_regions == len(system.sealed)
    u = result.u[system.free]
    assert all(abs(u[region].mean()) <= 1e-13 * np.abs(u).max() for region in system.sealed)


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_balanced_sources_are_solved_on_defaults_and_reported_truly(rank, seed):
    problem = random_problem(np.random.default_rng([rank, seed, 1]), rank)
    problem["f"] = np.random.default_rng(seed).standard_normal(problem["shape"])
    problem["f"] -= System(**problem).imbalance()
    system = System(**problem)

    result = mr.solve(**problem)

    assert relative_error(result.u[system.free], system.solve()[system.free]) < 1e-5
    assert result.error_estimate <= 1e-6
    if result.reason == "converged":
        assert result.residual <= 1e-8
        assert result.residual == pytest.approx(system.residual(result.u), abs=1e-9)
