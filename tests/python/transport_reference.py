"""Through-flow and periodic homogenisation by direct solves, sharing no code with the solver."""

import numpy as np
from scipy.sparse.csgraph import connected_components

import multirung as mr
from reference import System


def per_axis(k):
    return list(np.broadcast_arrays(*k)) if isinstance(k, list) else [k] * k.ndim


def face_k(k, axis):
    """On the face before each cell, round the ends."""
    before = np.roll(k, 1, axis)
    return np.divide(2 * k * before, k + before, out=np.zeros(k.shape), where=k + before > 0)


class Flow:
    """The attributes of `mr.Transport`, from their definitions. `k` is an array, or a list with one an axis."""

    def __init__(self, k, axis=0, spacing=1.0, sides="insulated"):
        k = per_axis(k)
        shape, rank = k[0].shape, len(k)
        h = np.broadcast_to(spacing, rank)
        conditions = [mr.Periodic() if sides == "periodic" else mr.Neumann()] * rank
        conditions[axis] = mr.Dirichlet(1), mr.Dirichlet(0)
        system = System(shape, k=k, spacing=h, sides=conditions)
        u = self.potential = system.solve()

        cluster = np.full(shape, -1)
        cluster[system.free] = connected_components(system.A != 0, directed=False)[1]
        inlet, outlet = (cluster.take([end], axis)[k[axis].take([end], axis) > 0] for end in (0, -1))
        self.through = np.isin(cluster, np.intersect1d(inlet, outlet))
        self.fraction = system.free.mean()

        self.flux = []
        for along in range(rank):
            before = np.moveaxis(face_k(k[along], along) * (np.roll(u, 1, along) - u) / h[along], along, 0)
            faces = np.concatenate([before, before[:1]])
            if along == axis:
                k_line, u_line = np.moveaxis(k[axis], axis, 0), np.moveaxis(u, axis, 0)
                faces[0], faces[-1] = 2 * k_line[0] * (1 - u_line[0]) / h[axis], 2 * k_line[-1] * u_line[-1] / h[axis]
                self.d_eff = faces[-1].mean() * shape[axis] * h[axis] if self.through.any() else 0
            elif sides == "insulated":
                faces[[0, -1]] = 0
            self.flux.append(np.moveaxis(faces[:-1] + faces[1:], 0, along) / 2)
        self.tau = k[axis].mean() / self.d_eff if self.d_eff else np.inf


def tensor(k, spacing=1.0):
    """Column b is the mean flux under a unit gradient along b. The solver takes energies instead."""
    k = per_axis(k)
    shape, rank = k[0].shape, len(k)
    h = np.broadcast_to(spacing, rank)
    faces = [face_k(k[axis], axis) for axis in range(rank)]
    result = np.zeros((rank, rank))
    for b in range(rank):
        f = (np.roll(faces[b], -1, b) - faces[b]) / h[b]
        w = System(shape, k=k, f=f, spacing=h, sides=mr.Periodic()).solve()
        for a in range(rank):
            result[a, b] = np.mean(faces[a] * ((w - np.roll(w, 1, a)) / h[a] + (a == b)))
    return result
