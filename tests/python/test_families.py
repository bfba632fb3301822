"""The benchmark families converge on defaults."""

import numpy as np
import pytest
from scipy.sparse.linalg import spsolve

import cases
import geometries
import multirung as mr
from reference import relative_error


def solve(family, n):
    """The answer over the free cells, with the benchmark's own assembly."""
    case = cases.make(family, n, seed=1)
    return mr.solve(**case.arguments()).u[case.cells == cases.FREE], *cases.assemble(case)


@pytest.mark.parametrize("family", cases.FAMILIES)
def test_a_small_case_matches_a_direct_solve(family):
    u, A, b = solve(family, 129 if family.endswith("2d") else 22)
    assert relative_error(u, spsolve(A.tocsc(), b)) < 1e-6


@pytest.mark.parametrize("family", cases.FAMILIES)
def test_a_larger_case_meets_the_tolerance(family):
    u, A, b = solve(family, 500 if family.endswith("2d") else 64)
    assert np.linalg.norm(b - A @ u) <= 1e-8 * np.linalg.norm(b)


@pytest.mark.parametrize("name", geometries.GEOMETRIES)
def test_an_untuned_geometry_matches_a_direct_solve(name):
    case = geometries.make(name, 170 if name.endswith("2d") else 21, seed=1)
    A, b = cases.assemble(case)
    result = mr.solve(**case.arguments())
    assert relative_error(result.u[case.cells == cases.FREE], spsolve(A.tocsc(), b)) < 1e-6
    assert result.iterations <= 16
