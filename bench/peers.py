"""Times solvers on one benchmark case, and prints one JSON line for each.

A NAME is `multirung`, `matrix` (ours on the assembled matrix), `best` (of hypre), `dst`, `pyamg-rs`, `pyamg-sa`, or a
hypre solver with its options, such as `pfmg:rap=1:relax=2` or `amg:agg=1` (hypre_driver.cpp has them all). `seconds` is
set-up plus solve, from a zero guess to |b - Au| <= 1e-8 |b|; reading and assembly are not timed. Each run has a new
process of its own, and its answer is checked here against cases.assemble.
"""

import argparse
import json
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

import cases
import hypre
import launch
import workers

CAP_SECONDS = 120
BOXES = ("square2d", "cube3d")  # A full box of one material, where `dst` applies.


@dataclass(frozen=True)
class Run:
    peer: str
    seconds: float
    iterations: int
    residual: float
    bytes_per_cell: float
    """The peak: for hypre of its whole process, and for the others beyond the input arrays, answer included."""


class PeerError(RuntimeError):
    """A solver crashed, ran out of time or missed the tolerance."""


class Bench:
    """One case, written to a folder in the forms that the solvers read."""

    def __init__(self, case: cases.Case, folder: Path) -> None:
        self.case, self.folder = case, folder
        self.A, self.b = cases.assemble(case)
        hypre.write_system(folder, case.cells == cases.FREE, self.A, self.b)
        (folder / "case.pickle").write_bytes(pickle.dumps(case))

    def run(self, name: str, cores: int = 1, cap: float = CAP_SECONDS) -> Run:
        """`cores` counts MPI ranks for hypre, and threads for the others."""
        for stale in self.folder.glob("answer.*"):
            stale.unlink()
        if name in workers.WORKERS:
            ranks, command = 1, [sys.executable, workers.__file__, str(self.folder), name, str(cores)]
        else:
            ranks, command = cores, hypre.command(name, self.folder, cores)
        report = report_of(name, command, self.folder, cap)
        u = np.concatenate([np.fromfile(self.folder / f"answer.{rank}") for rank in range(ranks)])
        residual = float(np.linalg.norm(self.b - self.A @ u) / np.linalg.norm(self.b))
        if not residual <= workers.TOLERANCE:
            raise PeerError(f"{name} left a residual of {residual:.1e}")
        return Run(name, report["seconds"], report["iterations"], residual, report["peak_bytes"] / self.case.cells.size)

    def run_best(self, family: str, cores: int = 1) -> Run:
        """The first contender that converges well: `const=1` with no CG crawls or diverges at some sizes."""
        runs, failures = [], []
        for name in hypre.CONTENDERS[family]:
            try:
                runs.append(self.run(name, cores))
            except PeerError as error:
                failures.append(str(error))
                continue
            if runs[-1].iterations <= 35:
                break
        if not runs:
            raise PeerError("; ".join(failures))
        return min(runs, key=lambda run: run.seconds)


def report_of(name: str, command: list[str], folder: Path, cap: float = CAP_SECONDS) -> Any:
    """The JSON line that a solver ends with."""
    with launch.start(command, folder, {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}) as child:
        try:
            output: str = child.communicate(timeout=cap)[0]
        except subprocess.TimeoutExpired:
            child.terminate()  # Not kill: mpirun must stop its ranks.
            raise PeerError(f"{name} took over {cap} s") from None
    if child.returncode:
        raise PeerError(f"{name} exited with status {child.returncode}")
    return json.loads(output.splitlines()[-1])


@contextmanager
def bench_of(case: cases.Case) -> Iterator[Bench]:
    with tempfile.TemporaryDirectory(prefix="peers-") as folder:
        yield Bench(case, Path(folder))


def bench_for(family: str, n: int, seed: int) -> AbstractContextManager[Bench]:
    return bench_of(cases.make(family, n, seed))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("family", choices=cases.FAMILIES)
    parser.add_argument("n", type=int)
    parser.add_argument("seed", type=int)
    parser.add_argument("--ranks", type=int, default=1, help="MPI ranks for hypre, threads for the others")
    parser.add_argument("--only", type=lambda names: names.split(","), metavar="NAME,...")
    args = parser.parse_args()
    everyone = ["multirung", *hypre.CONTENDERS[args.family], "smg", "pyamg-rs", "pyamg-sa"]
    with bench_for(args.family, args.n, args.seed) as bench:
        for name in args.only or everyone + ["dst"] * (args.family in BOXES):
            try:
                row = asdict(bench.run_best(args.family, args.ranks) if name == "best" else bench.run(name, args.ranks))
            except PeerError as error:
                row = {"peer": name, "error": str(error)}
            print(json.dumps({"family": args.family, "n": args.n, "seed": args.seed, **row}), flush=True)


if __name__ == "__main__":
    main()
