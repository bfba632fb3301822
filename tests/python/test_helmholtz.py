"""Negative c, against a direct solve."""

import warnings

import numpy as np
import pytest
from scipy.sparse.linalg import splu

import cases
import multirung as mr
from random_problems import blobs, random_problem
from reference import System, relative_error


def square(n, c):
    return {"shape": (n, n), "c": c, "spacing": 1 / n, "sides": mr.Dirichlet(0)}


def eigenvalue(n, *mode):
    return sum((2 * n * np.sin(np.pi * m / (2 * n))) ** 2 for m in mode)


@pytest.mark.parametrize("a", [1, 2, 3, 10, 30])
@pytest.mark.parametrize("family", ["square2d", "lshape2d"])
def test_the_papers_domains_match_a_direct_solve(family, a):
    case = cases.make(family, 513 if a in (3, 30) else 257, 1)
    poisson = mr.solve(**case.arguments())
    case.c = -(a**2)
    A, b = cases.assemble(case)

    result = mr.solve(**case.arguments())

    exact = splu(A.tocsc(), permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0.01).solve(b)
    assert relative_error(result.u[case.cells == mr.FREE], exact) < 1e-6
    assert result.iterations <= (poisson.iterations + 1 if a <= 3 else 15)


@pytest.mark.filterwarnings("ignore::multirung.WaveWarning")
@pytest.mark.parametrize("seed", range(60))
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_random_problems_match_a_direct_solve(rank, seed):
    rng = np.random.default_rng([rank, seed, 6])
    problem = random_problem(rng, rank)
    where = [1.0, blobs(rng, problem["shape"], 0.3), rng.uniform(-1, 1, problem["shape"])][rng.integers(3)]
    conductivities = problem.get("faces", problem.get("k", 1.0))
    parts = conductivities if isinstance(conductivities, list) else [conductivities]
    least = min(np.min(part, where=np.greater(part, 0), initial=1e3) for part in parts)
    problem["c"] = -(10 ** rng.uniform(-4, -0.3)) * where * least / np.max(problem["spacing"]) ** 2
    system = System(**problem)

    result = mr.solve(**problem, imbalance="remove")

    assert relative_error(result.u, system.solve()) < 1e-5
    assert result.sealed_regions == len(system.sealed)


def test_waves_in_three_dimensions_match_the_sine_transform():
    n, a = 48, 12
    modes = np.sin(np.pi * np.outer(np.arange(1, n + 1), np.arange(n) + 0.5) / n)
    inverse, along = np.linalg.inv(modes.T), np.array([eigenvalue(n, m) for m in range(1, n + 1)])
    f = np.random.default_rng(0).standard_normal((n, n, n))
    weights = np.einsum("ai,bj,ck,ijk->abc", inverse, inverse, inverse, f, optimize=True)
    weights /= along[:, None, None] + along[:, None] + along - a**2
    exact = np.einsum("ai,bj,ck,abc->ijk", modes, modes, modes, weights, optimize=True)

    answers = [mr.solve(f, c=-(a**2), spacing=1 / n, sides=mr.Dirichlet(0), threads=threads).u for threads in (1, 3)]

    assert relative_error(answers[0], exact) < 1e-6
    assert np.array_equal(*answers)


@pytest.mark.parametrize("mode", [(1, 1), (2, 1), (2, 2), (5, 4)])
@pytest.mark.parametrize("n", [50, 128, 300])
def test_resonance_is_refused_even_if_the_source_misses_the_mode(n, mode):
    with pytest.raises(ValueError, match="is resonant"):
        mr.solve(1.0, **square(n, -eigenvalue(n, *mode)))


def test_resonance_of_the_differential_equation_gives_the_grids_answer_and_a_warning():
    problem = square(100, -2 * np.pi**2)
    with pytest.warns(mr.WaveWarning, match="nearly resonant"):
        result = mr.solve(1.0, **problem)
    assert relative_error(result.u, System(f=1.0, **problem).solve()) < 1e-5


@pytest.mark.parametrize("off", [1e-2, 1e-3, 1e-4, -1e-4, 1e-5])
def test_near_resonance_the_answer_is_still_right(off):
    problem = square(200, -eigenvalue(200, 3, 2) * (1 + off))
    f = np.random.default_rng(0).standard_normal((200, 200))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", mr.WaveWarning)
        assert relative_error(mr.solve(f, **problem).u, System(f=f, **problem).solve()) < 1e-6


@pytest.mark.filterwarnings("ignore::multirung.WaveWarning")
@pytest.mark.parametrize("off", [1e-4, 1e-5, 3e-6, 1e-6, -1e-6, 3e-7])
@pytest.mark.parametrize("n", [100, 200])
def test_a_set_up_that_is_accepted_can_solve_for_the_resonant_mode(n, off):
    problem, refusal = square(n, -eigenvalue(n, 1, 1) * (1 + off)), None
    try:
        assert relative_error(mr.solve(1.0, **problem).u, System(f=1.0, **problem).solve()) < 1e-5
    except ValueError as error:
        refusal = str(error)
    assert refusal is None or ("is resonant" in refusal and off < 1e-4)


def test_a_coarse_grid_is_called_under_resolved():
    with pytest.raises(ValueError, match=r"under-resolved.* spans 4\.2 cells.* refine the grid 2 times"):
        mr.solve(1.0, **square(20, -900.0))
    with pytest.warns(mr.WaveWarning, match="under-resolved.* phase is off"):
        mr.solve(1.0, **square(41, -900.0))


def test_too_many_waves_are_refused_at_once():
    with pytest.raises(mr.TooLargeError, match="wavelengths long"):
        mr.Solver(shape=(160, 160, 160), c=-0.5)


@pytest.mark.parametrize("method", ["unfixed-bias", "multigrid", "sor"])
def test_another_method_runs_while_the_problem_is_definite_and_gives_way_after(method):
    for a, gives_way in [(3, False), (10, True)]:
        result = mr.solve(1.0, **square(60, -(a**2)), method=method)
        assert relative_error(result.u, System(f=1.0, **square(60, -(a**2))).solve()) < 1e-6
        assert (result.fallback is not None) == gives_way


def test_an_indefinite_problem_has_no_certificate():
    with pytest.raises(ValueError, match="indefinite"):
        mr.certify(**square(40, -100.0))
