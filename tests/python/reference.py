"""The discrete problem, assembled with SciPy from its definition and sharing no code with the solver."""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import spsolve

import multirung as mr


def relative_error(u, exact):
    return np.linalg.norm(u - exact) / (np.linalg.norm(exact) or 1)


def _pair(entry):
    return entry if isinstance(entry, list | tuple) else (entry, entry)


def _ratio(top, bottom):
    return np.divide(top, bottom, out=np.zeros(np.broadcast(top, bottom).shape), where=bottom > 0)


class System:
    """A u = b over the free cells. It takes `mr.solve`'s arguments, with a list for k meaning one entry an axis."""

    def __init__(self, shape, cells=1, f=0.0, value=0.0, k=1.0, faces=None, c=0.0, spacing=1.0, sides=None):
        self.shape, rank = tuple(shape), len(shape)
        k = [self._full(part) for part in (k if isinstance(k, list | tuple) else [k] * rank)]
        cells = np.where(np.all(np.equal(k, 0), axis=0), 0, self._full(cells))
        sides = sides if isinstance(sides, list | tuple) else [sides or mr.Neumann(0)] * rank
        self.free, self.solid = cells == 1, cells == 0
        self.held = np.where(cells == 2, value, 0.0)
        self._number = np.arange(cells.size).reshape(shape)
        self._source, self._leak = (np.where(self.free, part, 0.0).ravel() for part in (f, c))
        self._links = sp.csr_array((cells.size, cells.size))

        for axis, h in enumerate(np.broadcast_to(spacing, rank)):
            low, high = _pair(sides[axis])
            wraps = isinstance(low, mr.Periodic)
            on_faces = self._harmonic(k[axis], axis, wraps) if faces is None else self._given(faces[axis], axis)
            number = np.moveaxis(self._number, axis, 0)
            self._join(number[:-1], number[1:], on_faces[1:-1] / h**2)
            if wraps:
                self._join(number[-1], number[0], on_faces[0] / h**2)
            else:
                self._bound(number[0], low, on_faces[0], h, axis)
                self._bound(number[-1], high, on_faces[-1], h, axis)

        free = self.free.ravel()
        among_free = self._links[free][:, free]
        leak = (self._leak + self._links @ (cells == 2).ravel().astype(float))[free]
        self.A = (sp.diags_array(leak + among_free.sum(axis=1)) - among_free).tocsr()
        self.b = (self._source + self._links @ self.held.ravel())[free]
        count, labels = connected_components(among_free > 0, directed=False)
        self.sealed = [np.flatnonzero(labels == i) for i in np.flatnonzero(np.bincount(labels, leak, count) == 0)]

    def imbalance(self):
        """The mean source of each sealed region, on the grid."""
        means = np.zeros(self.b.size)
        for region in self.sealed:
            first = self.b[region[0]]  # Taken out first, so that the mean of equal sources is exact.
            means[region] = first + (self.b[region] - first).mean()
        return self._on_grid(means)

    def solve(self):
        """The direct answer once the imbalance is removed, with zero mean in each sealed region."""
        keep = np.ones(self.b.size, bool)
        keep[[region[0] for region in self.sealed]] = False
        u = np.zeros(self.b.size)
        if keep.any():
            u[keep] = spsolve(self.A[keep][:, keep].tocsc(), self._balanced()[keep], permc_spec="MMD_AT_PLUS_A")
        for region in self.sealed:
            u[region] -= u[region].mean()
        return self._on_grid(u) + self.held

    def residual(self, u):
        return relative_error(self.A @ u[self.free], self._balanced())

    def _balanced(self):
        return self.b - self.imbalance()[self.free]

    def _on_grid(self, values):
        grid = np.zeros(self.shape)
        grid[self.free] = values
        return grid

    def _full(self, data):
        return np.broadcast_to(np.asarray(data, float), self.shape)

    def _harmonic(self, k, axis, wraps):
        """k on the n + 1 faces along an axis, which comes first. An outer face has its cell's k."""
        k = np.moveaxis(np.where(self.solid, 0, k), axis, 0)
        k = np.concatenate([k[-1:], k, k[:1]] if wraps else [k[:1], k, k[-1:]])
        return _ratio(2 * k[:-1] * k[1:], k[:-1] + k[1:])

    def _given(self, faces, axis):
        first, *others = np.moveaxis(self.free, axis, 0).shape
        if np.ndim(faces) == 0:
            return np.full((first + 1, *others), float(faces))
        faces = np.moveaxis(faces, axis, 0)
        return faces if len(faces) == first + 1 else np.pad(faces, [(1, 1)] + [(0, 0)] * len(others))

    def _join(self, here, there, conductance):
        here, there, conductance = np.ravel(here), np.ravel(there), np.ravel(conductance)
        keep = ~self.solid.ravel()[here] & ~self.solid.ravel()[there] & (here != there)
        links = sp.csr_array((conductance[keep], (here[keep], there[keep])), shape=self._links.shape)
        self._links += links + links.T

    def _bound(self, cell, condition, k, h, axis):
        def on_side(data):
            data = np.squeeze(data, axis) if np.ndim(data) == len(self.shape) else data
            return np.broadcast_to(data, np.shape(cell))

        half_cell = 2 * k / h
        match condition:
            case mr.Neumann(inflow):
                transfer, flux = 0.0, on_side(inflow)
            case mr.Dirichlet(value):
                transfer, flux = half_cell, half_cell * on_side(value)
            case mr.Robin(film, ambient):
                transfer = _ratio(half_cell * on_side(film), half_cell + on_side(film))
                flux = transfer * on_side(ambient)
        self._leak[cell] += transfer / h
        self._source[cell] += flux / h
