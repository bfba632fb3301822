"""Small inputs that break other solvers."""

import re

import numpy as np
import pytest

import multirung as mr
from reference import System, relative_error

GROUNDED = mr.Dirichlet(0)


def noise(shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def usual_iterations(shape):
    return mr.solve(f=noise(shape), sides=GROUNDED).iterations


def test_an_insulated_cosine_has_no_spike():
    n = 32
    f = np.broadcast_to(np.cos(np.pi * (np.arange(n) + 0.5) / n), (n, n, n))
    exact = f / (2 * n * np.sin(np.pi / (2 * n))) ** 2
    assert np.abs(mr.solve(f=f, spacing=1 / n).u - exact).max() < 1e-6 * exact.max()


def test_an_insulated_box_gets_the_answer_of_zero_mean():
    f = noise((3, 4, 8))
    f -= f.mean()
    np.testing.assert_allclose(mr.solve(f=f).u, System(f.shape, f=f).solve(), rtol=0, atol=1e-6)


def test_a_periodic_mode_is_divided_by_its_eigenvalue():
    def iterations(shape):
        waves = 2 * np.pi * np.array([1, 2, 1]) / shape
        f = np.sin(np.tensordot(waves, np.indices(shape), 1))
        result = mr.solve(f=f, sides=mr.Periodic())
        assert relative_error(result.u, f / np.sum((2 * np.sin(waves / 2)) ** 2)) < 1e-6
        return result.iterations

    assert iterations((30, 45, 7)) <= iterations((32, 32, 32)) + 3


class TestSealedPieces:
    CAVITY, LONE = np.s_[9:12, 4:7], (13, 13)

    @pytest.fixture
    def problem(self):
        cells, f = np.zeros((16, 16), bool), noise((16, 16))
        cells[2:5], cells[self.CAVITY], cells[self.LONE] = True, True, True
        f[self.CAVITY] -= f[self.CAVITY].mean()
        f[self.LONE] = 0
        return {"shape": f.shape, "cells": cells, "f": f, "sides": [mr.Neumann(), (mr.Dirichlet(1), GROUNDED)]}

    def test_each_has_zero_mean(self, problem):
        result = mr.solve(**problem)
        assert result.sealed_regions == 2
        assert abs(result.u[self.CAVITY].mean()) < 1e-12
        assert result.u[self.LONE] == 0
        assert relative_error(result.u, System(**problem).solve()) < 1e-6

    @pytest.mark.parametrize(("piece", "place", "size"), [(CAVITY, "(9, 4)", 9), (LONE, "(13, 13)", 1)])
    def test_a_net_source_is_refused_by_place_and_size(self, problem, piece, place, size):
        problem["f"][piece] += 1
        with pytest.raises(ValueError, match=re.escape(place)) as refusal:
            mr.solve(**problem)
        assert re.search(rf"\b{size} (free )?cell", str(refusal.value))

    def test_a_net_source_is_removed_on_request(self, problem):
        problem["f"][self.CAVITY] += 1
        result = mr.solve(**problem, imbalance="remove")
        assert result.removed_imbalance > 0.1
        assert relative_error(result.u, System(**problem).solve()) < 1e-6

    def test_single_precision_rounding_is_no_net_source(self, problem):
        rounded = mr.solve(**problem | {"f": problem["f"].astype(np.float32)})
        assert relative_error(rounded.u, System(**problem).solve()) < 1e-6


@pytest.mark.parametrize("junk", [1e6, np.nan, np.inf])
@pytest.mark.parametrize("name", ["f", "value", "k", "c", "guess"])
def test_data_in_void_cells_is_ignored(name, junk):
    disc = np.hypot(*np.indices((70, 70)) - 30) < 15
    data = 1 + noise(disc.shape) ** 2
    clean, dirty = (
        mr.solve(**{"f": 1, name: np.where(disc, inside, data)}, cells=~disc, sides=GROUNDED) for inside in (0, junk)
    )
    assert np.array_equal(dirty.u, clean.u)
    assert dirty.iterations == clean.iterations


@pytest.mark.parametrize(
    ("name", "bad"),
    [(name, bad) for name in ("f", "k", "c", "guess", "value", "cells") for bad in (np.nan, np.inf)]
    + [("k", -1), ("c", -1), ("cells", 3), ("cells", -1), ("cells", 1.5)],
)
def test_a_bad_entry_is_refused_by_array_and_first_cell(name, bad):
    data = np.ones((9, 11))
    data[3, 7] = data[8, 2] = bad
    cells = mr.FIXED if name == "value" else mr.FREE
    with pytest.raises(ValueError, match=rf"\b{name}\b.*(\(3, 7\)|\[3, 7\])"):
        mr.solve(**{"cells": np.full(data.shape, cells), name: data}, sides=GROUNDED)


@pytest.mark.parametrize("spacing", [0, -1, np.nan, np.inf, (1, 0), (1, 1, 1)])
def test_a_bad_spacing_is_refused(spacing):
    with pytest.raises(ValueError, match="spacing"):
        mr.solve(shape=(4, 4), spacing=spacing)


@pytest.mark.parametrize("shape", [(5, 4), (5,), (4, 5, 1)], ids=str)
@pytest.mark.parametrize("name", ["f", "value", "k", "c", "guess"])
def test_shapes_that_differ_are_refused(name, shape):
    with pytest.raises(ValueError, match=rf"\b{name}\b.*\(4, 5\)"):
        mr.solve(cells=np.ones((4, 5)), sides=GROUNDED, **{name: np.ones(shape)})


def test_two_single_fixed_cells_hold_an_insulated_square():
    cells, value = np.ones((128, 128), int), np.zeros((128, 128))
    cells[20, 31] = cells[101, 90] = mr.FIXED
    value[101, 90] = 1
    result = mr.solve(cells=cells, value=value)
    assert relative_error(result.u, System(cells.shape, cells, value=value).solve()) < 1e-6
    assert result.iterations <= 2 * usual_iterations(cells.shape)


@pytest.mark.parametrize("shape", [(97, 83, 71), (127, 127), (75, 140, 75), (3, 3, 1000), (1, 5, 5), (1,)], ids=str)
def test_awkward_shapes_take_the_usual_iterations(shape):
    exact, system = noise(shape), System(shape, sides=GROUNDED)
    result = mr.solve(f=(system.A @ exact.ravel()).reshape(shape), sides=GROUNDED)
    assert relative_error(result.u, exact) < 1e-6
    assert result.iterations <= usual_iterations((64, 64, 64)) + 3


@pytest.mark.parametrize("kinds", [[mr.VOID], [mr.FIXED], [mr.VOID, mr.FIXED]])
def test_a_grid_may_have_no_free_cell(kinds):
    cells = np.resize(kinds, (5, 7))
    result = mr.solve(cells=cells, value=3, f=1)
    assert np.array_equal(result.u, 3 * (cells == mr.FIXED))
    assert result.iterations == 0


@pytest.mark.parametrize("k", [1.0, np.exp(noise((40, 37, 33), 1))], ids=["uniform", "variable"])
@pytest.mark.parametrize(("scale", "spacing"), [(1e-30, 1), (1e30, 1), (1, 1e-9)])
def test_units_do_not_matter(k, scale, spacing):
    f, c = noise((40, 37, 33)), 0.01
    plain = mr.solve(k=k, c=c, f=f, sides=mr.Dirichlet(1))
    factor = scale / spacing**2
    scaled = mr.solve(k=k * scale, c=c * factor, f=f * factor, spacing=spacing, sides=mr.Dirichlet(1))
    assert relative_error(scaled.u, plain.u) < 1e-7
    assert scaled.iterations == plain.iterations


def test_a_guess_that_is_the_answer_takes_no_iteration():
    solver, f = mr.Solver(shape=(90, 70), sides=GROUNDED), noise((90, 70))
    for answer in solver.solve(f).u, System(f.shape, f=f, sides=GROUNDED).solve():
        again = solver.solve(f, guess=answer)
        assert again.iterations == 0
        assert np.array_equal(again.u, answer)


@pytest.mark.parametrize("guess", [None, 5.0])
@pytest.mark.parametrize("sides", [GROUNDED, None])
def test_a_zero_right_side_takes_no_iteration(sides, guess):
    result = mr.solve(shape=(90, 70), sides=sides, guess=guess)
    assert (result.reason, result.iterations, result.u.any()) == ("converged", 0, False)


def test_one_iteration_is_not_enough():
    f = noise((90, 70))
    with pytest.raises(mr.ConvergenceError) as failure:
        mr.solve(f=f, sides=GROUNDED, tol=1e-12, max_iterations=1)
    error = failure.value
    assert (error.reason, error.result.iterations) == ("max-iterations", 1)
    assert 1e-12 < error.result.residual < 1
    assert System(f.shape, f=f, sides=GROUNDED).residual(error.u) == pytest.approx(error.result.residual)


def test_layers_in_series_have_the_harmonic_mean():
    u = mr.solve(k=[1] * 5 + [100] * 5, sides=[(mr.Dirichlet(1), GROUNDED)]).u
    flux = (1 - u[0]) / 0.5
    assert flux * 10 == pytest.approx(200 / 101, rel=1e-7)
