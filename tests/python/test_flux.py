"""Fluxes, against the balance of each cell and against analytic values."""

import numpy as np
import pytest
from scipy.ndimage import label

import multirung as mr
from random_problems import left_side, random_problem, sources
from reference import System


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_the_divergence_of_any_field_is_its_residual(rank, seed):
    rng = np.random.default_rng([rank, seed, 3])
    problem = random_problem(rng, rank) | {"f": 0.0, "c": 0.0}
    system = System(**problem)
    u = np.where(system.free, rng.standard_normal(system.shape), system.held)
    spacing = np.broadcast_to(problem["spacing"], rank)

    flux = mr.Solver(**left_side(problem)).flux(np.where(system.solid, np.nan, u))

    divergence = sum(np.diff(faces, axis=axis) / spacing[axis] for axis, faces in enumerate(flux.faces))
    expected = system.A @ u[system.free] - system.b
    assert divergence[system.free] == pytest.approx(expected, abs=1e-10 * np.abs(expected).max(initial=1))
    assert not divergence[system.solid].any()


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_what_enters_through_sides_and_regions_is_what_c_absorbs(rank, seed):
    problem = random_problem(np.random.default_rng([rank, seed, 4]), rank) | {"f": 0.0, "c": 0.3}
    solver = mr.Solver(**left_side(problem))
    u = solver.solve(**sources(problem), tol=1e-11).u

    flux = solver.flux(u)

    volume = np.prod(np.broadcast_to(problem["spacing"], rank))
    flows = [*np.ravel(flux.sides), *(region.outflow for region in flux.regions)]
    absorbed = 0.3 * u[System(**problem).free].sum() * volume
    assert sum(flows) == pytest.approx(absorbed, abs=1e-6 * np.abs(flows).sum() + 1e-6)


@pytest.mark.parametrize("shape", [(60,), (30, 40), (90, 3), (9, 30, 12)])
def test_the_regions_are_the_connected_fixed_cells_in_order(shape):
    rng = np.random.default_rng(0)
    cells = rng.choice(3, shape, p=[0.1, 0.6, 0.3])
    flux = mr.Solver(cells=cells).flux(rng.standard_normal(shape))

    labels, count = label(cells == mr.FIXED)
    assert len(flux.regions) == count
    for number, region in enumerate(flux.regions, 1):
        assert region.first_cell == tuple(np.argwhere(labels == number)[0])
        assert region.cells == (labels == number).sum()
        assert region.outflow == pytest.approx(flux.out_of(labels == number))


def test_a_region_joins_across_a_periodic_side():
    cells = np.ones((6, 8), int)
    cells[2, [0, -1]] = cells[[0, -1], 4] = mr.FIXED
    assert [region.cells for region in mr.Solver(cells=cells, sides=mr.Periodic()).flux(0.0).regions] == [2, 2]


def test_the_flow_through_a_wall_follows_fouriers_law():
    sides = [(mr.Dirichlet(20), mr.Robin(25, -5)), mr.Neumann(), mr.Neumann()]
    solver = mr.Solver(shape=(10, 4, 5), k=0.7, spacing=(0.02, 0.5, 0.3), sides=sides)
    flux = solver.flux(solver.solve(tol=1e-12).u)

    density = 25 / (0.2 / 0.7 + 1 / 25)
    assert flux.faces[0] == pytest.approx(np.full((11, 4, 5), density))
    assert np.array(flux.sides) == pytest.approx(3 * density * np.array([[1, -1], [0, 0], [0, 0]]))


def test_the_capacitance_of_a_coaxial_cable_converges():
    def error(n):
        y, x = (np.indices((n, n)) + 0.5) * 2.2 / n - 1.1
        r = np.hypot(x, y)
        solver = mr.Solver(cells=np.where((r < 0.3) | (r > 1), mr.FIXED, mr.FREE), k=2.25, spacing=2.2 / n)
        shield, core = solver.flux(solver.solve(value=r < 0.3, tol=1e-10).u).regions
        assert shield.outflow == pytest.approx(-core.outflow, rel=1e-7)
        return abs(core.outflow / (2 * np.pi * 2.25 / np.log(1 / 0.3)) - 1)

    errors = [error(n) for n in (100, 400, 1600)]
    assert errors[0] > 3 * errors[1] > 9 * errors[2]
    assert errors[2] < 2e-3


def test_a_bad_answer_is_refused():
    with pytest.raises(ValueError, match=r"u is nan at \(1\)"):
        mr.Solver(shape=3).flux([0, np.nan, 1])
