"""Problems unlike the benchmark families, each with about as many cells as a cube or a square of side n."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.random import Generator
from scipy.sparse.csgraph import minimum_spanning_tree

import multirung
from cases import FIXED, FREE, VOID, Array, Case, Shape, coords, smooth, through, walled


class Geometry(NamedTuple):
    make: Callable[[int, Generator], Case]
    nearest_family: str


def box(*proportions: float) -> Callable[[int, Generator], Case]:
    def make(n: int, rng: Generator) -> Case:
        return walled(tuple(max(3, round(n * part)) for part in proportions), rng)

    return make


def _maze(shape: Shape, corridor: int, rng: Generator) -> Case:
    """Rooms whose doors form a random tree, so that one long way joins any two. Walls are one cell thick."""
    rooms = tuple(n // (corridor + 1) for n in shape)
    number = np.arange(np.prod(rooms)).reshape(rooms)
    pairs = [(np.delete(number, -1, axis).ravel(), np.delete(number, 0, axis).ravel()) for axis in range(len(shape))]
    lower, upper = map(np.concatenate, zip(*pairs, strict=True))
    tree = minimum_spanning_tree(sp.coo_array((rng.uniform(1, 2, lower.size), (lower, upper)), (number.size,) * 2))
    # In the plan, rooms have even indices, and a door lies halfway between two.
    plan = np.zeros([2 * n - 1 for n in rooms], bool)
    plan[(slice(None, None, 2),) * len(shape)] = True
    plan[tuple(np.sum([np.unravel_index(end, rooms) for end in tree.nonzero()], axis=0))] = True
    for axis, n in enumerate(plan.shape):
        plan = plan.repeat(np.resize([corridor, 1], n), axis)
    cells, value = plan.astype(np.uint8), np.zeros(plan.shape)
    cells.flat[[0, -1]], value.flat[0] = FIXED, 1
    return Case(cells, np.zeros(plan.shape), value, (1.0,) * len(shape))


def _radius(shape: Shape) -> Array:
    """In cells, from the centre."""
    radius: Array = np.sqrt(sum(((x - 0.5) * n) ** 2 for x, n in zip(coords(shape), shape, strict=True)))
    return radius


def shell(thickness: float) -> Callable[[int, Generator], Case]:
    """A hollow sphere with sources, held at one pole."""

    def make(n: int, rng: Generator) -> Case:
        depth = n / 2 - 1 - _radius((n, n, n))
        cells = np.where((depth > 0) & (depth < thickness), FREE, VOID).astype(np.uint8)
        cells[: n // 16 + 2] *= FIXED
        return Case(cells, rng.standard_normal(cells.shape), np.zeros(cells.shape), (1.0,) * 3)

    return make


def foil(n: int, rng: Generator) -> Case:
    """Nested shells, two cells thick, that conduct a thousand times worse than the rest."""
    k = np.where((_radius((n, n, n)) + rng.uniform(0, 12)) % 12 < 2, 1e-3, 1.0)
    return through(np.zeros(k.shape, bool), k)


def electrodes(axes: int, share: float) -> Callable[[int, Generator], Case]:
    """Single fixed cells in an insulated box."""

    def make(n: int, rng: Generator) -> Case:
        cells = np.full((n,) * axes, FREE, np.uint8)
        cells.flat[rng.choice(cells.size, max(2, round(share * cells.size)), replace=False)] = FIXED
        return Case(cells, np.zeros(cells.shape), rng.uniform(-1, 1, cells.shape), (1.0,) * axes)

    return make


def channel(n: int, rng: Generator) -> Case:
    """Between two plates, and periodic along them."""
    case = through(np.zeros((n, n, n), bool))
    return replace(case, f=rng.standard_normal((n, n, n)), sides=[multirung.Neumann(), *[multirung.Periodic()] * 2])


def cooled(n: int, rng: Generator) -> Case:
    """A heated block that loses heat through a film on every side."""
    shape = (n, n, n)
    sides = [multirung.Robin(rng.uniform(0.5, 5) / n, 0.0) for _ in shape]
    return Case(np.full(shape, FREE, np.uint8), 1 + smooth(shape, 4, rng), np.zeros(shape), (1.0,) * 3, sides=[*sides])


def fractured(n: int, rng: Generator) -> Case:
    """Each face has its own log-normal k, with no relation to the next one's."""
    faces = [rng.lognormal(0, 1, [n + (other == axis) for other in range(3)]) for axis in range(3)]
    return replace(through(np.zeros((n, n, n), bool)), faces=faces)


GEOMETRIES = {
    "strip2d": Geometry(box(40, 1 / 40), "square2d"),
    "ribbon2d": Geometry(box(1 / 160, 160), "square2d"),
    "rod3d": Geometry(box(49, 1 / 7, 1 / 7), "cube3d"),
    "pipe3d": Geometry(box(1 / 7, 1 / 7, 49), "cube3d"),
    "plate3d": Geometry(box(4, 4, 1 / 16), "cube3d"),
    "maze2d": Geometry(lambda n, rng: _maze((n, n), 6, rng), "porous3d"),
    "maze3d": Geometry(lambda n, rng: _maze((n, n, n), 4, rng), "porous3d"),
    "shell3d": Geometry(shell(3), "porous3d"),
    "hull3d": Geometry(shell(10), "porous3d"),
    "foil3d": Geometry(foil, "contrast3d"),
    "electrodes2d": Geometry(electrodes(2, 1e-4), "cylinders2d"),
    "electrodes3d": Geometry(electrodes(3, 1e-4), "tank3d"),
    "pins2d": Geometry(electrodes(2, 0.02), "cylinders2d"),
    "pins3d": Geometry(electrodes(3, 0.02), "tank3d"),
    "channel3d": Geometry(channel, "cube3d"),
    "cooled3d": Geometry(cooled, "tank3d"),
    "fractured3d": Geometry(fractured, "aquifer3d"),
}


def make(name: str, n: int, seed: int) -> Case:
    return GEOMETRIES[name].make(n, np.random.default_rng(seed))
