"""The adjoint's derivatives, against finite differences of a direct solve."""

import numpy as np
import pytest

import multirung as mr
from random_problems import left_side, random_problem, sources
from reference import System


def direction_for(name, problem, rng):
    """A change of each array that keeps zeros, and so the geometry, and that keeps periodic faces equal."""

    def relative(part, axis=None):
        change = part * rng.uniform(-1, 1, np.shape(part))
        if axis is not None and change.ndim and isinstance(problem["sides"][axis], mr.Periodic):
            np.moveaxis(change, axis, 0)[-1] = np.moveaxis(change, axis, 0)[0]
        return change

    if name in ("f", "value"):
        return rng.standard_normal(problem["shape"])
    if isinstance(problem[name], list):
        return [relative(part, axis if name == "faces" else None) for axis, part in enumerate(problem[name])]
    return relative(problem[name])


def moved(start, direction, step):
    if isinstance(direction, list):
        return [part + step * change for part, change in zip(start, direction, strict=True)]
    return start + step * direction


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_each_derivative_is_that_of_a_direct_solve(rank, seed):
    rng = np.random.default_rng([rank, seed, 5])
    shape = tuple(rng.integers(1, {1: 60, 2: 40, 3: 10}[rank], rank).tolist())
    problem = random_problem(rng, rank, shape)
    problem = problem if "faces" in problem else {"k": 1.0} | problem
    target = rng.standard_normal(shape)
    solver = mr.Solver(**left_side(problem))
    u = solver.solve(**sources(problem), tol=1e-11).u

    gradient = solver.gradient(u, u - target, tol=1e-11)

    for name in sorted(problem.keys() & {"f", "value", "k", "faces", "c"}):
        direction = direction_for(name, problem, rng)
        answers = [
            System(**problem | {name: moved(problem[name], direction, step)}).solve()
            for step in (-0.02, -0.01, 0.01, 0.02)
        ]
        by_step = np.tensordot([1, -8, 8, -1], answers, 1) / 0.12
        found = getattr(gradient, name)
        pairs = zip(found, direction, strict=True) if isinstance(found, tuple) else [(found, direction)]
        terms = np.concatenate([np.ravel(part * change) for part, change in pairs])
        scale = np.abs(terms).sum() + 1e-3 * np.sum(u * u + target * target)
        assert terms.sum() == pytest.approx(np.sum((u - target) * by_step), abs=1e-6 * scale), name


def test_in_a_sealed_region_the_derivative_by_c_is_that_of_an_even_change():
    rng = np.random.default_rng(0)
    f, weights = rng.standard_normal((2, 9, 8))
    f -= f.mean()
    solver = mr.Solver(shape=f.shape)
    u = solver.solve(f, tol=1e-12).u
    above, below = (System(f.shape, f=f, c=c).solve() for c in (1e-4, -1e-4))
    expected = np.sum(weights * (above - below)) / 2e-4
    assert solver.gradient(u, weights, tol=1e-12).c.sum() == pytest.approx(expected, rel=1e-5)


def test_an_indefinite_problem_has_gradients_too():
    problem = {"shape": (50, 40), "f": 1.0, "c": -0.05, "sides": mr.Dirichlet(0)}
    solver = mr.Solver(**left_side(problem))
    u = solver.solve(1.0, tol=1e-11).u
    above, below = (System(**problem | {"c": -0.05 + step}).solve() for step in (1e-8, -1e-8))
    assert solver.gradient(u, u, tol=1e-11).c.sum() == pytest.approx(np.sum(u * (above - below)) / 2e-8, rel=1e-6)


def test_only_what_is_wanted_is_worked_out():
    solver = mr.Solver(shape=(5, 6), c=1.0)
    gradient = solver.gradient(1.0, 1.0, wrt="c")
    assert (gradient.f, gradient.value, gradient.k, gradient.faces) == (None,) * 4
    assert gradient.c == pytest.approx(-np.ones((5, 6)))
    with pytest.raises(ValueError, match="wrt holds 'rho'"):
        solver.gradient(1.0, 1.0, wrt=["rho"])


def test_a_derivative_that_is_not_finite_is_refused_in_free_and_in_fixed_cells():
    solver = mr.Solver(cells=[0, 1, 2])
    assert np.isfinite(solver.gradient(1.0, [np.nan, 1, 1]).value).all()
    for cell in (1, 2):
        with pytest.raises(ValueError, match=rf"dJ/du is nan at \({cell}\)"):
            solver.gradient(1.0, np.where(np.arange(3) == cell, np.nan, 1))
