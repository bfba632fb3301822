"""Updates, warm starts and batches."""

import numpy as np
import pytest

import multirung as mr
from random_problems import left_side, positive, random_cells, random_problem, sources
from reference import System, relative_error


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_an_updated_solver_has_the_bits_of_a_new_one(rank, seed):
    rng = np.random.default_rng([rank, seed, 2])
    problem = random_problem(rng, rank)
    shape = problem["shape"]
    solver = mr.Solver(**left_side(problem))
    for _ in range(5):
        other = {"k": 1.0} | left_side(random_problem(rng, rank, shape))
        if "faces" in other:
            del other["k"]
        options = [{"cells": random_cells(rng, shape)}, {"c": positive(rng, shape)}, {"k": positive(rng, shape)}, other]
        changes = {name: part for name, part in options[rng.integers(4)].items() if name != "shape"}
        if changes.keys() & {"k", "faces"}:
            problem = {name: part for name, part in problem.items() if name not in ("k", "faces")}
        problem |= changes

        solver.update(**changes)

        assert np.array_equal(solver.solve(**sources(problem)).u, mr.solve(**problem, imbalance="remove").u)


def test_cells_that_an_obstacle_leaves_get_back_their_k_c_and_side_values():
    rng = np.random.default_rng(0)
    k, c, wall = rng.uniform(1, 9, (20, 30)), rng.random((20, 30)), rng.random(30)
    given = [array.copy() for array in (k, c, wall)]
    cells = np.ones((20, 30), bool)
    cells[:8, 5:12] = False
    solver = mr.Solver(cells=cells, k=given[0].T.copy().T, c=given[1], sides=[mr.Dirichlet(given[2]), mr.Neumann()])
    for array in given:
        array[...] = np.nan

    solver.update(cells=1)

    exact = System((20, 30), f=1.0, k=k, c=c, sides=[mr.Dirichlet(wall), mr.Neumann()]).solve()
    assert relative_error(solver.solve(1.0).u, exact) < 1e-6


@pytest.mark.parametrize(
    "sides",
    [mr.Robin(2.0, 7.0), mr.Robin(3.0, 1.0), mr.Dirichlet(1.0), mr.Neumann(0.5), [mr.Periodic(), mr.Robin(2.0, 1.0)]],
    ids=str,
)
def test_new_sides_take_effect_whether_or_not_they_need_a_set_up(sides):
    solver = mr.Solver(shape=(20, 30), c=0.1, sides=mr.Robin(2.0, 1.0))
    solver.update(sides=sides)
    assert relative_error(solver.solve(1.0).u, System((20, 30), f=1.0, c=0.1, sides=sides).solve()) < 1e-6


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"k": np.full((20, 30), np.nan)}, r"k is nan at \(0, 0\)"),
        ({"cells": np.ones((30, 20))}, r"cells has the shape \(30, 20\)"),
        ({"sides": mr.Dirichlet(np.inf)}, "Dirichlet value"),
        ({"c": -100.0}, "under-resolved"),
    ],
)
def test_a_refused_update_leaves_the_problem_as_it_was(changes, message):
    solver = mr.Solver(shape=(20, 30), sides=mr.Dirichlet(1))
    before = solver.solve(1.0).u
    with pytest.raises(ValueError, match=message):
        solver.update(**changes)
    assert np.array_equal(solver.solve(1.0).u, before)


def test_a_solver_that_kept_no_copy_refuses_an_update():
    with pytest.raises(ValueError, match="updatable"):
        mr.Solver(shape=(4, 4), updatable=False).update(c=1.0)


def test_a_warm_start_saves_iterations():
    rng = np.random.default_rng(0)
    solver, f = mr.Solver(shape=(100, 100), sides=mr.Dirichlet(0)), rng.standard_normal((100, 100))
    cold = solver.solve(f)
    assert solver.solve(f + 1e-5 * rng.standard_normal(f.shape), guess=cold.u).iterations <= cold.iterations - 2


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("shape", [(50,), (40, 3), (12, 10, 9)])
def test_a_batch_has_the_bits_of_single_solves(shape, threads):
    rng = np.random.default_rng(1)
    solver = mr.Solver(cells=1 + (rng.random(shape) < 0.1), k=rng.uniform(1, 5, shape), threads=threads)
    f, values, guess = rng.standard_normal((7, *shape)), list(range(7)), rng.standard_normal(shape)

    batch = solver.solve_many(f, value=values, guess=guess)

    singles = [solver.solve(one, value=value, guess=guess) for one, value in zip(f, values, strict=True)]
    assert np.array_equal(batch.u, [single.u for single in singles])
    assert [result.history for result in batch] == [single.history for single in singles]


@pytest.mark.parametrize("threads", [1, 2])
def test_a_batch_names_the_right_side_that_fails(threads):
    solver, f = mr.Solver(shape=(30, 30), sides=mr.Dirichlet(0), threads=threads), np.zeros((6, 30, 30))
    f[4, 2, 3] = 1
    with pytest.raises(mr.ConvergenceError, match="right side 4: no convergence"):
        solver.solve_many(f, max_iterations=1)
    f[4, 2, 3] = np.nan
    with pytest.raises(ValueError, match=r"right side 4: f is nan at \(2, 3\)"):
        solver.solve_many(f)
    with pytest.raises(ValueError, match="numbers of right sides differ"):
        solver.solve_many(f, value=[1, 2])
    with pytest.raises(ValueError, match="one more axis"):
        solver.solve_many(f[0])
