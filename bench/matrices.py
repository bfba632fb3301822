"""Prints multirung's solvers for sparse matrices against their peers, on one core, as Markdown tables.

`families` sets `sparse.solve` against BoomerAMG and PyAMG on the nine families, assembled. `small` sets it against
SciPy's sparse LU on the matrices in $MULTIRUNG_TEST_DATA/matrices. `maxwell` sets Hiptmair-Xu against hypre's AMS.
Seconds are set-up plus solve, and the least of several runs. Every answer's residual is checked.
"""

import argparse
import os
import statistics
import tempfile
import time
import timeit
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from operator import attrgetter
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse as sp
from scipy.sparse.linalg import splu

import cases
import hypre
import maxwell
import peers
from cases import Array
from compare import print_header, print_row
from maxwell import Matrix
from multirung import sparse

DATA = Path(os.environ.get("MULTIRUNG_TEST_DATA", "absent"))


def fastest(bench: peers.Bench, names: list[str]) -> peers.Run:
    runs = []
    for name in names:
        with suppress(peers.PeerError):
            runs.append(bench.run(name))
    return min(runs, key=attrgetter("seconds"))


def families(args: argparse.Namespace) -> None:
    print_header("family", "seconds", "iterations", "BoomerAMG", "ratio", "PyAMG", "ratio", "bytes/cell", "BoomerAMG")
    ratios = []
    for family in args.families:
        with peers.bench_for(family, args.sizes[0 if family.endswith("2d") else 1], args.seed) as bench:
            ours, boomer = bench.run("matrix"), fastest(bench, hypre.ALGEBRAIC)
            for _ in range(args.repeats - 1):
                ours, boomer = (min(run, bench.run(run.peer), key=attrgetter("seconds")) for run in (ours, boomer))
            pyamg = fastest(bench, ["pyamg-rs", "pyamg-sa"])
            # hypre's peak includes its copy of the system.
            own = sum(part.nbytes for part in (bench.A.data, bench.A.indices, bench.A.indptr, bench.b))
        ratios.append([peer.seconds / ours.seconds for peer in (boomer, pyamg)])
        others = (f"{x:.2f}" for peer in (boomer, pyamg) for x in (peer.seconds, peer.seconds / ours.seconds))
        memory = f"{ours.bytes_per_cell + own / bench.case.cells.size:.0f}", f"{boomer.bytes_per_cell:.0f}"
        print_row(family, f"{ours.seconds:.3f}", ours.iterations, *others, *memory)
    print("\nGeometric means:", *(f"{statistics.geometric_mean(column):.2f}" for column in zip(*ratios, strict=True)))


def require_answer(A: Matrix, b: Array, u: Array, tol: float) -> None:
    if not np.linalg.norm(b - A @ u) <= tol * np.linalg.norm(b):
        raise peers.PeerError("an answer missed the tolerance")


def read(name: str | Path) -> Matrix:
    return sp.csr_array(scipy.io.mmread(DATA / name, spmatrix=False))


def solve_by_lu(A: "sp.csc_array[np.float64]", b: Array, *, symmetric: bool) -> Array:
    if symmetric:
        return splu(A, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}).solve(b)
    return splu(A).solve(b)


def small(args: argparse.Namespace) -> None:
    print_header("matrix", "rows", "ms", "LU", "ratio", "tuned LU", "ratio")
    for path in sorted(DATA.resolve().glob("matrices/*.mtx")):
        A = read(path)
        if abs(A - A.T).max() > 1e-8 * abs(A).max():
            continue
        b = np.asarray(A @ np.random.default_rng(args.seed).standard_normal(A.shape[0]))
        require_answer(A, b, sparse.solve(A, b).u, 1e-8)
        by_lu = partial(solve_by_lu, A.tocsc(), b)
        calls = partial(sparse.solve, A, b, threads=1), partial(by_lu, symmetric=False), partial(by_lu, symmetric=True)
        ours, *theirs = (1e3 * min(timeit.repeat(call, number=1, repeat=10 * args.repeats)) for call in calls)
        print_row(path.stem, len(b), f"{ours:.3f}", *(x for t in theirs for x in (f"{t:.3f}", f"{t / ours:.2f}")))


def edge_systems(seed: int) -> Iterator[tuple[str, Matrix, Array, Matrix, Array, float]]:
    if (DATA / "maxwell").is_dir():
        b, coordinates = (read(f"maxwell/{name}.mtx").toarray() for name in ("b", "coords"))
        yield "tetrahedra", read("maxwell/A.mtx"), b.ravel(), read("maxwell/G.mtx"), coordinates, 1e-6
    for n in (8, 16, 32, 48):
        cube = maxwell.cube(n)
        b = np.random.default_rng(seed).standard_normal(cube.gradient.shape[0])
        yield f"cube {n}", cube.matrix(), b, cube.gradient, cube.coordinates, 1e-8


def edge_elements(args: argparse.Namespace) -> None:
    print_header("mesh", "edges", "seconds", "steps", "AMS", "steps", "ratio", "settings")
    for mesh, A, b, gradient, coordinates, tol in edge_systems(args.seed):
        ours, theirs = [], []
        for _ in range(args.repeats):
            start = time.perf_counter()
            B = sparse.hiptmair_xu(matrix := sparse.as_matrix(A, threads=1), gradient, coordinates)
            result = sparse.solve(matrix, b, tol=tol, preconditioner=B)
            ours.append(time.perf_counter() - start)
        require_answer(A, b, result.u, tol)
        with tempfile.TemporaryDirectory(prefix="peers-") as scratch:
            folder = Path(scratch)
            hypre.write_edge_system(folder, A, b, gradient, coordinates)
            for name in hypre.EDGE_ELEMENTS * args.repeats:
                report = peers.report_of(name, hypre.command(f"{name}:tol={tol}", folder, 1), folder)
                require_answer(A, b, np.fromfile(folder / "answer.0"), 1.5 * tol)  # It stops by its recurrence.
                theirs.append((report["seconds"], report["iterations"], name))
        seconds, steps, name = min(theirs)
        ratio = f"{seconds / min(ours):.2f}"
        print_row(mesh, len(b), f"{min(ours):.4f}", result.iterations, f"{seconds:.4f}", steps, ratio, name)


def main() -> None:
    tables = {"families": families, "small": small, "maxwell": edge_elements}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tables", nargs="+", choices=tables, default=list(tables))
    parser.add_argument("--families", nargs="+", choices=cases.FAMILIES, default=list(cases.FAMILIES))
    parser.add_argument("--sizes", nargs=2, type=int, default=[2049, 128], metavar="N", help="in 2D and 3D (2049 128)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    for table in args.tables:
        tables[table](args)
        print()


if __name__ == "__main__":
    main()
