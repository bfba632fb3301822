"""Times what a simulation does: a loop over a moving geometry, Helmholtz solves, gradients and batches.

Each part prints a Markdown table, of one thread unless it says otherwise.
"""

import argparse
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import scipy.ndimage as ndi
from scipy.sparse.linalg import splu

import cases
import hypre
import multirung
import peers
from compare import print_header, print_row
from workers import TOLERANCE


def least(call: Callable[[], object], repeats: int = 7) -> float:
    return min(timeit.repeat(call, number=1, repeat=repeats))


def with_moving_ball(tank: cases.Case, steps: int) -> Iterator[cases.Case]:
    """A ball crosses the tank under its surface. Pockets that it seals off are void."""
    z, y, x = np.meshgrid(*[np.linspace(0, 1, n) for n in tank.cells.shape], indexing="ij", sparse=True)
    for along in np.linspace(0.15, 0.85, steps):
        cells = np.where((z - 0.4) ** 2 + (y - 0.5) ** 2 + (x - along) ** 2 < 0.1**2, cases.VOID, tank.cells)
        labels, _ = ndi.label(cells)
        cells[~np.isin(labels, labels[cells == cases.FIXED])] = cases.VOID
        yield replace(tank, cells=cells)


def warm_hypre(case: cases.Case, guess: cases.Array, name: str) -> tuple[float, int]:
    """It solves for the change from the guess. Neither that residual nor the assembly is charged to it."""
    A, b = cases.assemble(case)
    free = case.cells == cases.FREE
    residual = b - A @ guess[free]
    name += f":tol={TOLERANCE * np.linalg.norm(b) / np.linalg.norm(residual)}"
    with tempfile.TemporaryDirectory(prefix="simulation-") as folder:
        hypre.write_system(Path(folder), free, A, residual)
        report = peers.report_of(name, hypre.command(name, Path(folder), 1), Path(folder))
        left = np.linalg.norm(residual - A @ np.fromfile(Path(folder, "answer.0"))) / np.linalg.norm(b)
    if not left <= TOLERANCE:
        raise peers.PeerError(f"{name} left a residual of {left:.1e}")
    return report["seconds"], report["iterations"]


def first_to_converge(case: cases.Case, guess: cases.Array, names: list[str]) -> tuple[float, int, bool]:
    """Also says whether the first configuration broke down. That attempt is not charged."""
    for name in names[:-1]:
        with suppress(peers.PeerError):
            return *warm_hypre(case, guess, name), name != names[0]
    return *warm_hypre(case, guess, names[-1]), True


def loop(n: int = 128, seed: int = 1, steps: int = 100) -> None:
    tank = cases.make("tank3d", n, seed)
    solver = multirung.Solver(cells=tank.cells, threads=1)
    u = solver.solve(tank.f).u
    contenders = hypre.CONTENDERS["tank3d"]
    rows = []
    for case in with_moving_ball(tank, steps):
        theirs = first_to_converge(case, u, contenders)
        cold = least(partial(multirung.solve, **case.arguments(), threads=1), 1)
        fresh = multirung.solve(**case.arguments(), guess=u, threads=1).u
        start = time.perf_counter()
        solver.update(cells=case.cells)
        updated = time.perf_counter()
        result = solver.solve(case.f, guess=u)
        rows.append((updated - start, time.perf_counter() - start, result.iterations, cold, *theirs))
        u = result.u
        if not np.array_equal(u, fresh):
            raise RuntimeError("an updated solver and a new one differ")
    update, ours, iterations, cold, seconds, their_iterations, broken = np.mean(rows, axis=0)
    print(f"Means of {steps} steps, against {contenders[0]}, or at {broken:.0%} of them the next that converged\n")
    print_header("update, s", "cold solve", "share", "whole step", "hypre", "ratio", "iterations", "hypre")
    figures = update, cold, update / cold, ours, seconds, seconds / ours, iterations, their_iterations
    print_row(*(f"{figure:.3g}" for figure in figures))


def helmholtz(n: int = 513, seed: int = 1) -> None:
    print_header("family", "a", "seconds", "iterations", "over Poisson", "LU over ours", "difference")
    for family in ("square2d", "lshape2d"):
        case = cases.make(family, n, seed)
        poisson = partial(multirung.solve, **case.arguments(), threads=1)
        for a in (1, 2, 3, 10, 30):
            ours = partial(poisson, c=-(a**2))
            seconds, plain = np.min([[least(ours, 1), least(poisson, 1)] for _ in range(15)], axis=0)
            A, b = cases.assemble(replace(case, c=-(a**2)))
            # SuperLU's best settings for a symmetric matrix.
            factorise = partial(splu, A.tocsc(), "MMD_AT_PLUS_A", 0.01, options={"SymmetricMode": True})
            direct, exact, result = least(factorise, 2), factorise().solve(b), ours()
            difference = np.linalg.norm(result.u[case.cells == cases.FREE] - exact) / np.linalg.norm(exact)
            ratios = f"{seconds / plain:.2f}", f"{direct / seconds:.0f}", f"{difference:.0e}"
            print_row(family, a, f"{seconds:.4f}", result.iterations, *ratios)


def gradients(n: int = 128, seed: int = 1) -> None:
    """J is the misfit to a random field. Times are over that of a solve: with its set-up, or on a warm solver."""
    print_header("family", "solve, s", "all four", "over warm", "k alone", "over warm")
    for family in cases.FAMILIES:
        case = cases.make(family, n if family.endswith("3d") else round(n**1.5), seed)
        solver = multirung.Solver(cells=case.cells, k=case.k, c=case.c, spacing=case.spacing, threads=1)
        solve = partial(solver.solve, case.f, value=case.value)
        u = solve().u
        gradient = partial(solver.gradient, u, u - np.random.default_rng(seed).standard_normal(u.shape))
        calls = partial(multirung.solve, **case.arguments(), threads=1), solve, gradient, partial(gradient, wrt="k")
        cold, warm, *ours = np.min([[least(call, 1) for call in calls] for _ in range(7)], axis=0)
        print_row(family, f"{cold:.3f}", *(f"{part / whole:.2f}" for part in ours for whole in (cold, warm)))


def solve_each(solver: multirung.Solver, sources: cases.Array) -> list[multirung.Result]:
    return [solver.solve(f) for f in sources]


def batches(n: int = 128, seed: int = 1) -> None:
    print_header("shape", "a loop, s", "over a batch")
    for shape in [(n // 2,) * 2, (2 * n,) * 2, (n // 2,) * 3]:
        solver = multirung.Solver(shape=shape, sides=multirung.Dirichlet(0))
        f = np.random.default_rng(seed).standard_normal((64, *shape))
        one_by_one = least(partial(solve_each, solver, f))
        print_row(shape, f"{one_by_one:.4f}", f"{one_by_one / least(partial(solver.solve_many, f)):.2f}")


PARTS: dict[str, Callable[..., None]] = {part.__name__: part for part in (loop, helmholtz, gradients, batches)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=PARTS, help="batches runs on all threads")
    parser.add_argument(
        "numbers", nargs="*", type=int, metavar="N", help="the size, the seed and, for the loop, the steps"
    )
    args = parser.parse_args()
    PARTS[args.part](*args.numbers)
