"""Seeded random problems over every feature."""

import numpy as np
from scipy.ndimage import gaussian_filter

import multirung as mr

LONGEST_AXIS = {1: 5000, 2: 110, 3: 22}


def draw(rng, *makers):
    return makers[rng.integers(len(makers))]()


def signed(rng, shape):
    return draw(rng, lambda: rng.uniform(-1, 1), lambda: rng.standard_normal(shape))


def blobs(rng, shape, fraction):
    field = gaussian_filter(rng.standard_normal(shape), rng.choice([0, 1, 3]))
    return field < np.quantile(field, fraction)


def positive(rng, shape):
    return draw(
        rng,
        lambda: 10 ** rng.uniform(-2, 2),
        lambda: np.exp(rng.standard_normal(shape)),
        lambda: np.where(blobs(rng, shape, 0.4), 100.0, 1.0),
        lambda: np.where(blobs(rng, shape, 0.15), 0.0, 2.0),
    )


def random_shape(rng, rank):
    longest = LONGEST_AXIS[rank]
    low, high = rng.choice([(1, 4), (1, longest), (longest // 2, longest)], p=[0.2, 0.4, 0.4])
    return tuple(rng.integers(low, high + 1, rank).tolist())


def random_cells(rng, shape):
    void, fixed = blobs(rng, shape, rng.uniform(0, 0.6)), blobs(rng, shape, rng.uniform(0, 0.1))
    return draw(rng, lambda: 1, lambda: ~void, lambda: 1 + fixed, lambda: ~void * (1 + fixed))


def random_sides(rng, shape, axis):
    side = shape[:axis] + (1,) * rng.integers(2) + shape[axis + 1 :]

    def condition():
        return draw(
            rng,
            mr.Neumann,
            lambda: mr.Neumann(signed(rng, side)),
            lambda: mr.Dirichlet(signed(rng, side)),
            lambda: mr.Robin(np.abs(signed(rng, side)) * (rng.random(side) < 0.8), signed(rng, side)),
        )

    return draw(rng, mr.Periodic, mr.Neumann, condition, lambda: (condition(), condition()))


def random_faces(rng, shape, axis, sides):
    inner_only = isinstance(sides, mr.Neumann) and shape[axis] > 1 and rng.random() < 0.5
    faces = positive(rng, (*shape[:axis], shape[axis] + (-1 if inner_only else 1), *shape[axis + 1 :]))
    if isinstance(sides, mr.Periodic) and np.ndim(faces):
        np.moveaxis(faces, axis, 0)[-1] = np.moveaxis(faces, axis, 0)[0]
    return faces


def random_problem(rng, rank, shape=None):
    shape = shape or random_shape(rng, rank)
    sides = [random_sides(rng, shape, axis) for axis in range(rank)]
    conductivity = draw(
        rng,
        dict,
        lambda: {"k": positive(rng, shape)},
        lambda: {"k": [positive(rng, shape) for _ in shape]},
        lambda: {"faces": [random_faces(rng, shape, axis, sides[axis]) for axis in range(rank)]},
    )
    return {
        "shape": shape,
        "cells": random_cells(rng, shape),
        "f": signed(rng, shape),
        "value": signed(rng, shape),
        "c": draw(rng, float, float, lambda: positive(rng, shape), lambda: 1.0 * blobs(rng, shape, 0.02)),
        "spacing": draw(rng, lambda: 1.0, lambda: 10 ** rng.uniform(-2, 1), lambda: rng.uniform(0.3, 3, rank)),
        "sides": sides,
        **conductivity,
    }


def left_side(problem):
    """What `mr.Solver` takes."""
    return {name: part for name, part in problem.items() if name not in ("f", "value")}


def sources(problem):
    return {"f": problem["f"], "value": problem["value"], "imbalance": "remove"}
