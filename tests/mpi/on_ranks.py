"""What each rank does for test_mpi_python.py. It compares its block with the answer that it finds alone."""

import sys
from pathlib import Path

import numpy as np
from mpi4py import MPI

import multirung as mr

WORLD = MPI.COMM_WORLD


def uneven_block(shape, rank=WORLD.rank):
    """Cut along every axis, as a flow code might, and at odd places."""
    parts = MPI.Compute_dims(WORLD.size, len(shape))[::-1]
    cuts = [(n * np.linspace(0, 1, count + 1) ** 1.4).astype(int) for n, count in zip(shape, parts, strict=True)]
    return tuple(slice(cut[i], cut[i + 1]) for cut, i in zip(cuts, np.unravel_index(rank, parts), strict=True))


def block_at(own):
    return mr.Block(WORLD, [part.start for part in own])


def families():
    for path in sorted(Path().glob("*.npz")):
        whole = dict(np.load(path))
        shape = whole["cells"].shape
        own = uneven_block(shape)
        for has_void_rank in {False, WORLD.size > 2}:
            if has_void_rank:
                whole["cells"][uneven_block(shape, 1)] = mr.VOID
            alone = mr.solve(**whole, imbalance="remove", threads=1)
            part = {name: array[own] if array.shape == shape else array for name, array in whole.items()}
            found = mr.solve(**part, imbalance="remove", block=block_at(own))
            assert np.linalg.norm(found.u - alone.u[own]) <= 1e-6 * np.linalg.norm(alone.u), path
            # The aquifer is coarsened along its last axis alone, so an odd cut across that leaves a sliver of a layer.
            slack = 3 if path.stem == "aquifer3d" and own[-1] != slice(0, shape[-1]) else 2
            assert abs(found.iterations - alone.iterations) <= slack, (path, found.iterations, alone.iterations)
            assert found.sealed_regions == alone.sealed_regions
            assert (found.traffic.messages > 0) == (WORLD.size > 1)


def physics():
    values = np.random.default_rng(0).uniform(1, 2, (20, 30, 25))
    own = uneven_block(values.shape)
    block = block_at(own)
    alone = mr.tortuosity(values > 1.6, sides="periodic", fields=True, tol=1e-9)
    found = mr.tortuosity(values[own] > 1.6, sides="periodic", fields=True, tol=1e-9, block=block)
    assert np.isclose(found.tau, alone.tau, rtol=1e-8)
    assert np.array_equal(found.through, alone.through[own])
    assert np.allclose(
        mr.conductivity_tensor(values[own], block=block).d_eff, mr.conductivity_tensor(values).d_eff, atol=1e-5
    )

    sides = [mr.Periodic(), mr.Dirichlet(np.sin), mr.Robin(1, 2)]
    heats = mr.Heat(values, dt=1, sides=sides), mr.Heat(values[own], dt=1, sides=sides, block=block)
    for heat in heats:
        heat.run(2.5)
    assert np.allclose(heats[1].u, heats[0].u[own], atol=1e-6)

    solver = mr.Solver(k=values[own], c=1, block=block)
    solver.update(c=values[own])
    assert np.allclose(solver.solve_many([values[own], 2 * values[own]]).u[1], 2)


def failures():
    own = mr.split((30, 40), WORLD.rank, WORLD.size)
    f, block, is_odd_one = np.ones((30, 40))[own], block_at(own), WORLD.rank == 2

    def expect(kind, words, job):
        try:
            job()
        except kind as error:
            message = str(error)
        assert words in message, message

    solver = mr.Solver(shape=f.shape, c=1, block=block)
    expect(ValueError, "f has dtype", lambda: solver.solve("text" if is_odd_one else f))
    expect(ValueError, "k is -1", lambda: mr.solve(f, k=-f if is_odd_one else f, c=1, block=block))
    expect(mr.ConvergenceError, "max-iterations", lambda: solver.solve(f, max_iterations=0))
    expect(ValueError, "one rank only", lambda: solver.gradient(f, f))
    heat = mr.Heat(f, dt=1, f=lambda time: 1 / (not is_odd_one or time < 1.5), block=block)
    expect(ZeroDivisionError if is_odd_one else RuntimeError, "division by zero", lambda: heat.step(3))
    assert heat.time == 1
    expect(ValueError, "dt is -1", lambda: setattr(heat, "dt", -1 if is_odd_one else 2))
    expect(ValueError, "differ in dt", lambda: mr.Heat(f, dt=1 + is_odd_one, block=block))
    expect(ValueError, "number of steps", lambda: heat.step(is_odd_one))
    expect(ValueError, "their axis", lambda: mr.tortuosity(f > 0, axis="all" if is_odd_one else 0, block=block))
    expect(ValueError, "axes", lambda: mr.Block(WORLD, [0] * (4 if is_odd_one else 2)))
    assert np.allclose(solver.solve(f).u, 1)


def federated():
    rng = np.random.default_rng(0)
    sites = [(rng.normal(rank, 1, (9 + rank, 3)), np.full(9 + rank, rank % 3)) for rank in range(WORLD.size)]
    shared = mr.federated.Classifier().fit_sites([sites[WORLD.rank]], WORLD)
    assert np.array_equal(shared.coef_, mr.federated.Classifier().fit_sites(sites).coef_)
    assert shared.classes_.tolist() == [0, 1, 2]
    message = ""
    try:
        mr.federated.minimise(lambda x: (1 / (WORLD.rank != 2 or not x.any()), x - 1), [0], smoothness=1, comm=WORLD)
    except mr.federated.Unfinished as error:
        message = str(error)
    assert message.startswith("client 2 failed: ZeroDivisionError"), message


globals()[sys.argv[1]]()
