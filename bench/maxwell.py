"""alpha curl curl + beta on the unit cube, by lowest-order edge elements on n^3 cubes, assembled in SciPy.

The unknowns are the line integrals along the inner edges: first those along x, then y, then z.
"""

from dataclasses import dataclass
from functools import reduce
from typing import TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

Matrix: TypeAlias = "sp.csr_array[np.float64]"


@dataclass
class Cube:
    stiffness: Matrix
    """Of curl curl."""
    mass: Matrix
    curl: Matrix
    """All faces by inner edges."""
    gradient: Matrix
    """Inner edges by all vertices."""
    coordinates: NDArray[np.float64]
    """Of all vertices, with shape (vertices, 3)."""

    def matrix(self, alpha: float = 1.0, beta: float = 1.0) -> Matrix:
        return sp.csr_array(alpha * self.stiffness + beta * self.mass)


def _along(axis: int, special: Matrix, others: Matrix) -> Matrix:
    """The Kronecker product of three factors, with `special` on one axis."""
    return _product([special if d == axis else others for d in range(3)])


def _product(factors: list[Matrix]) -> Matrix:
    return reduce(lambda left, right: sp.csr_array(sp.kron(left, right, format="csr")), factors)


def _identity(n: int) -> Matrix:
    return sp.csr_array(sp.identity(n))


def gradient_and_curl(n: int) -> tuple[Matrix, Matrix]:
    """On all edges, those of the boundary too."""
    difference = sp.csr_array(np.diff(np.eye(n + 1), axis=0))
    points, intervals = _identity(n + 1), _identity(n)

    def derivative(face: int, edge: int) -> Matrix:
        """Of the edges along one axis, on the faces normal to another, in the direction of the third."""
        return _product([points if d == face else intervals if d == edge else difference for d in range(3)])

    curl = [
        [None, -derivative(0, 1), derivative(0, 2)],
        [derivative(1, 0), None, -derivative(1, 2)],
        [-derivative(2, 0), derivative(2, 1), None],
    ]
    return sp.csr_array(sp.vstack([_along(d, difference, points) for d in range(3)])), sp.csr_array(sp.bmat(curl))


def cube(n: int) -> Cube:
    """With no tangential field on the boundary, which leaves 3 n (n - 1)^2 unknowns."""
    h = 1 / n
    ends = np.abs(np.diff(np.eye(n + 1), axis=0))
    hats = sp.csr_array(h / 6 * (ends.T @ ends + np.diag(ends.sum(axis=0))))
    steps = sp.csr_array(np.eye(n) / h)
    on_edges = sp.csr_array(sp.block_diag([_along(d, steps, hats) for d in range(3)]))
    on_faces = sp.csr_array(sp.block_diag([_along(d, hats, steps) for d in range(3)]))

    gradient, curl = gradient_and_curl(n)
    vertices = np.indices((n + 1,) * 3).reshape(3, -1).T
    twice_middles = abs(gradient) @ vertices
    inner = np.flatnonzero((twice_middles % (2 * n) != 0).all(axis=1))
    curl = curl[:, inner]
    stiffness = sp.csr_array(curl.T @ on_faces @ curl)
    return Cube(stiffness, on_edges[inner][:, inner], curl, gradient[inner], vertices / n)
