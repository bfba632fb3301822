"""Matrices of the kinds that users bring, assembled in SciPy."""

from functools import reduce

import numpy as np
import scipy.sparse as sp
from scipy.spatial import Delaunay


def kron(*factors):
    return sp.csr_array(reduce(sp.kron, factors))


def line(n, *, fixed=True):
    """The stiffness and mass matrices of hat functions on n points, with fixed values beyond them or free ends."""
    stiffness = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (n, n)).tolil()
    mass = sp.diags([1 / 6, 4 / 6, 1 / 6], [-1, 0, 1], (n, n)).tolil()
    if not fixed:
        stiffness[0, 0] = stiffness[-1, -1] = 1
        mass[0, 0] = mass[-1, -1] = 1 / 3
    return stiffness.tocsr(), mass.tocsr()


def poisson(shape, *, fixed=True, elements=False, k=None):
    """Differences, or multilinear elements, with a conductivity along each axis."""
    lines = [line(n, fixed=fixed) for n in shape]
    across = [mass if elements else sp.identity(mass.shape[0]) for _, mass in lines]
    terms = (kron(*across[:axis], lines[axis][0], *across[axis + 1 :]) for axis in range(len(shape)))
    return sp.csr_array(sum(weight * term for weight, term in zip(k or [1] * len(shape), terms, strict=True)))


def network(first, second, conductances, size):
    links = sp.coo_array((conductances, (first, second)), (size, size))
    links = links + links.T
    return sp.csr_array(sp.diags(links.sum(axis=1)) - links)


def triangles(points, k=None):
    """Linear elements on the Delaunay mesh of the points, with no fixed value."""
    cells = Delaunay(points).simplices
    corners = np.concatenate([np.ones((*cells.shape, 1)), points[cells]], axis=2)
    cells, corners = (part[abs(np.linalg.det(corners)) > 1e-12] for part in (cells, corners))
    slopes = np.linalg.inv(corners)[:, 1:]
    weights = abs(np.linalg.det(corners)) * (1 if k is None else k(points[cells].mean(axis=1)))
    local = np.einsum("c,cdi,cdj->cij", weights, slopes, slopes)
    rows, columns = np.broadcast_arrays(cells[:, :, None], cells[:, None, :])
    return sp.csr_array(sp.coo_array((local.ravel(), (rows.ravel(), columns.ravel()))))


def elasticity(shape, *, clamped=True, lame=1.5):
    """Multilinear elements on a box of points, and its rigid motions as columns."""
    axes = range(len(shape))

    def integral(i, j):
        """Of the derivative of one function along axis i times that of another along j."""
        factors = []
        for axis, n in enumerate(shape):
            stiffness, mass = line(n, fixed=False)
            mixed = sp.diags([0.5, np.r_[-0.5, np.zeros(n - 2), 0.5], -0.5], [-1, 0, 1], (n, n))
            factors.append([[mass, mixed.T], [mixed, stiffness]][axis == i][axis == j])
        return kron(*factors)

    laplacian, unit = sum(integral(i, i) for i in axes), np.eye(len(shape))
    pairs = [(i, j) for i in axes for j in axes]
    A = sum(
        sp.kron(lame * integral(i, j) + integral(j, i) + (i == j) * laplacian, np.outer(unit[i], unit[j]))
        for i, j in pairs
    )
    points = np.indices(shape).reshape(len(shape), -1).T.astype(float)
    motions = [np.tile(unit[i], len(points)) for i in axes]
    motions += [(points[:, [i]] * unit[j] - points[:, [j]] * unit[i]).ravel() for i, j in pairs if i < j]
    kept = np.repeat((points[:, 0] > 0) | (not clamped), len(shape))
    return sp.csr_array(A)[kept][:, kept], np.column_stack(motions)[kept]
