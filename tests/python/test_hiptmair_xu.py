"""Hiptmair and Xu's preconditioner, on edge elements."""

from functools import cache

import numpy as np
import pyamg
import pytest
import scipy.io
import scipy.linalg
import scipy.sparse as sp

import maxwell
import public_data
from multirung import sparse
from reference import relative_error

cube = cache(maxwell.cube)


def cg_steps(A, B, b=None, tol=1e-8):
    b = np.random.default_rng(0).standard_normal(A.shape[0]) if b is None else b
    run = sparse.iterate(A, b, B, conjugate=True, tol=tol, max_iterations=3000)
    assert relative_error(A @ run.u, b) < 2 * tol
    return run.iterations


def steps_on_the_cube(n, beta=1.0, **options):
    """With the auxiliary spaces on the inner vertices alone."""
    A, G, coordinates = cube(n).matrix(beta=beta), cube(n).gradient, cube(n).coordinates
    inner = (coordinates % 1 != 0).all(axis=1)
    return cg_steps(A, sparse.hiptmair_xu(A, G[:, inner], edge_vectors=G @ coordinates, **options))


def about(counts):
    return pytest.approx(counts, rel=0.2, abs=1)


@pytest.fixture(scope="module")
def tetrahedra():
    A, G, coordinates, b = (public_data.read(f"maxwell/{name}") for name in ("A", "G", "coords", "b"))
    return A, G, coordinates, b.ravel()


def test_the_curl_of_a_gradient_is_zero():
    gradient, curl = maxwell.gradient_and_curl(4)
    assert abs(curl @ gradient).max() == 0 < abs(curl).max()


def test_the_cube_has_a_null_vector_for_each_inner_vertex():
    spectrum = scipy.linalg.eigh(cube(4).stiffness.toarray(), cube(4).mass.toarray(), eigvals_only=True)
    assert len(spectrum) == 3 * 4 * 3**2
    assert spectrum[:30] == pytest.approx([0] * 27 + [20.77328401] * 3, abs=1e-8)


def test_jacobi_slows_down():
    assert [cg_steps(cube(n).matrix(), "jacobi") for n in (4, 8, 16, 32)] == about([40, 183, 443, 898])


@pytest.mark.parametrize(("additive", "counts"), [(True, [15, 18, 20]), (False, [4, 4, 5])])
def test_counts_with_exact_solves(additive, counts):
    assert [steps_on_the_cube(n, additive=additive, solver="exact") for n in (4, 8, 16)] == about(counts)


@pytest.mark.parametrize(("additive", "counts"), [(True, [18, 28]), (False, [4, 5])])
def test_counts_hold_for_any_mass(additive, counts):
    assert [steps_on_the_cube(8, beta, additive=additive, solver="exact") for beta in (1e-4, 1e4)] == about(counts)


def classical_cycle(A):
    kept = np.flatnonzero(A.diagonal())
    return sparse.on_subspace(A, kept, solver=lambda B: pyamg.ruge_stuben_solver(sp.csr_matrix(B)).aspreconditioner())


@pytest.mark.parametrize(("additive", "counts"), [(True, [15, 18, 21, 29]), (False, [4, 4, 6, 9])])
def test_counts_with_classical_multigrid(additive, counts):
    assert [steps_on_the_cube(n, additive=additive, solver=classical_cycle) for n in (4, 8, 16, 32)] == about(counts)


@pytest.mark.parametrize("n", [8, 16, 24])
def test_the_default_takes_few_steps_on_the_cube(n):
    A = cube(n).matrix()
    assert cg_steps(A, sparse.hiptmair_xu(A, cube(n).gradient, cube(n).coordinates)) <= 15
    assert steps_on_the_cube(n) <= 15


@pytest.mark.parametrize("solver", [None, sparse.exact])
def test_it_needs_no_mass(solver):
    A = cube(8).matrix(beta=0)
    b = A @ np.random.default_rng(0).standard_normal(A.shape[0])
    assert cg_steps(A, sparse.hiptmair_xu(A, cube(8).gradient, cube(8).coordinates, solver=solver), b) <= 15


def test_counts_on_tetrahedra(tetrahedra):
    A, G, coordinates, b = tetrahedra

    def steps(**options):
        return cg_steps(A, sparse.hiptmair_xu(A, G, coordinates, **options), b, 1e-6)

    assert steps() <= 10
    assert [steps(additive=additive, solver=sparse.exact) for additive in (True, False)] == about([19, 5])
    assert [steps(additive=additive, solver=classical_cycle) for additive in (True, False)] == about([20, 6])
    assert not sparse.iterate(A, b, "jacobi", conjugate=True, tol=1e-6, max_iterations=3000).converged


def test_the_solver_takes_it(tetrahedra):
    A, G, coordinates, b = tetrahedra
    result = sparse.solve(A, b, tol=1e-6, preconditioner=sparse.hiptmair_xu(A, G, coordinates))
    assert b @ result.u == pytest.approx(1.76258e5, rel=1e-5)
