"""The solver as part of a process: threads, fork, signals, memory and instruction sets."""

import multiprocessing
import resource
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import cases
import multirung as mr
import peers
from interrupts import ctrl_c_held_down
from reference import relative_error


def in_child(start_method, function, *arguments):
    with multiprocessing.get_context(start_method).Pool(1) as pool:
        return pool.apply_async(function, arguments).get(timeout=300)


def large_problem(name):
    """Of more than 100,000 cells, since small grids run on one thread."""
    if name in cases.FAMILIES:
        return cases.make(name, 401 if name.endswith("2d") else 57, 0).arguments()
    rng = np.random.default_rng(0)
    shape = {"periodic": (45, 62, 51), "sealed": (351, 400), "line": (200_001,)}[name]
    cells = rng.random(shape) < (0.7 if name == "sealed" else 1)
    return {"f": rng.standard_normal(shape), "cells": cells, "sides": mr.Periodic(), "imbalance": "remove"}


def answer(name, threads=None):
    return mr.solve(**large_problem(name), threads=threads).u


PROBLEMS = ["cylinders2d", "heat2d", "tank3d", "porous3d", "contrast3d", "aquifer3d", "periodic", "sealed", "line"]


@pytest.mark.parametrize("name", PROBLEMS)
def test_every_thread_count_gives_the_same_bits(name):
    results = [mr.solve(**large_problem(name), threads=threads) for threads in (1, 2, 2, 3, 7)]
    assert all(np.array_equal(result.u, results[0].u) and result.history == results[0].history for result in results)


def answers_and_instruction_set():
    return [answer(name) for name in PROBLEMS], mr.instruction_set()


@pytest.fixture(scope="module")
def widest():
    return answers_and_instruction_set()


@pytest.mark.parametrize("name", ["portable", "avx2", "avx512"])
def test_every_instruction_set_gives_the_answer(name, widest, monkeypatch):
    if name != "portable" and name not in Path("/proc/cpuinfo").read_text():
        pytest.skip(f"this processor has no {name}")
    monkeypatch.setenv("MULTIRUNG_SIMD", name)
    answers, used = in_child("spawn", answers_and_instruction_set)
    assert used == name
    assert max(map(relative_error, answers, widest[0])) < 2e-6


def test_four_threads_may_share_a_solver():
    solver = mr.Solver(shape=(50, 50, 50), sides=mr.Dirichlet(0))
    sources = np.random.default_rng(0).standard_normal((12, *solver.shape))
    alone = [solver.solve(f).u for f in sources]
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal([result.u for result in pool.map(solver.solve, sources)], alone)


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_a_forked_child_solves_after_its_parent_ran_threads():
    in_parent = answer("tank3d", threads=2)
    assert np.array_equal(in_child("fork", answer, "tank3d", 2), in_parent)


def growth_over_200_solves():
    def resident_after(solves):
        for _ in range(solves):
            solver.solve(1)
            mr.solve(**problem)
        return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()

    solver, problem = mr.Solver(shape=(200, 200), c=1), cases.make("porous3d", 32, 0).arguments()
    warm = resident_after(20)
    return resident_after(200) - warm


def test_memory_stays_flat():
    assert in_child("spawn", growth_over_200_solves) < 4e6


@pytest.mark.parametrize("name", ["shape", "f", "cells", "k"])
def test_a_grid_too_large_for_memory_is_refused_with_its_need(name):
    huge = np.broadcast_to(1.0, (100_000,) * 3)
    with pytest.raises(mr.TooLargeError, match=r"\d ?[GTP]i?B") as refusal:
        mr.solve(**{name: huge.shape if name == "shape" else huge})
    assert isinstance(refusal.value, ValueError)
    assert isinstance(refusal.value, MemoryError)


@pytest.mark.parametrize(("family", "n"), [("cube3d", 128), ("tank3d", 128), ("tank3d", 150)])
def test_uniform_k_in_3d_peaks_at_48_bytes_a_cell(family, n):
    with peers.bench_for(family, n, 0) as bench:
        assert 8 < bench.run("multirung").bytes_per_cell <= 48


def longest_deafness(work):
    with ctrl_c_held_down(ignored=4) as noticed, pytest.raises(KeyboardInterrupt):
        work()
    return np.diff([*noticed, time.monotonic()]).max()


def test_ctrl_c_stops_a_set_up_or_a_solve_within_a_second():
    k = np.random.default_rng(0).random((200, 200, 200), np.float32) + 0.1
    solver = mr.Solver(k=k, sides=mr.Dirichlet(0), threads=1)
    for work in (
        lambda: mr.solve(f=1, k=k, sides=mr.Dirichlet(0), threads=1),
        lambda: solver.solve(1, tol=1e-12),
        lambda: mr.effective_conductivity(k, "all", tol=1e-12, threads=1),
        lambda: mr.conductivity_tensor(k, tol=1e-12, threads=1),
    ):
        # A virtual machine can take that long to supply fresh pages, so one try need not do.
        assert any(longest_deafness(work) < 1 for _ in range(5))
    assert solver.solve(1, tol=1e-2).reason == "converged"
