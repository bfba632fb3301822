"""Prints `multirung solve` under MPI as Markdown tables: its speed on two ranks, its memory on eight, and its messages.

Seconds are set-up plus solve, with one thread a rank. The sides take turns, and the least time of each counts. Every
answer is checked against cases.assemble.
"""

import argparse
import json
import shutil
import statistics
from pathlib import Path
from typing import Any

import numpy as np

import cases
import launch
import peers
from compare import print_header, print_row


class Job:
    def __init__(self, bench: peers.Bench, build: Path) -> None:
        self.bench, self.folder = bench, bench.folder
        self.environment = launch.copy_programs(build, self.folder)
        np.savez(self.folder / "case.npz", **bench.case.arguments())
        np.savez(self.folder / "tiny.npz", f=np.ones((16, 16, 16)), c=1)

    def run(self, ranks: int, *arguments: str, wrapper: tuple[str, ...] = ()) -> Any:
        command = [*launch.mpirun(ranks), *wrapper, "multirung", "solve", *arguments, "--threads", "1", "--json"]
        with launch.start(command, self.folder, self.environment) as child:
            output = child.communicate()[0]
        if child.returncode:
            raise SystemExit(f"multirung exited with status {child.returncode}")
        return json.loads(output)

    def solve(self, ranks: int) -> Any:
        report = self.run(ranks, "case.npz", "-o", "u.npy")
        u = np.load(self.folder / "u.npy")[self.bench.case.cells == cases.FREE]
        if not np.linalg.norm(self.bench.b - self.bench.A @ u) <= 1e-8 * np.linalg.norm(self.bench.b):
            raise SystemExit(f"the answer on {ranks} ranks is wrong")
        return report | {"seconds": report["setup_seconds"] + report["solve_seconds"]}

    def peak_bytes(self, ranks: int) -> float:
        """Of the largest rank, less that of a run on a tiny grid."""

        def peak(problem: str) -> int:
            log = self.folder / "peaks"
            log.unlink(missing_ok=True)
            self.run(ranks, problem, "-o", "u.npy", wrapper=(shutil.which("time") or "time", "-ao", log.name, "-f%M"))
            return 1024 * max(map(int, log.read_text().split()))

        return peak("case.npz") - peak("tiny.npz")


def speed(job: Job, family: str, repeats: int) -> tuple[list[object], list[float]]:
    rounds = [(job.solve(1), job.solve(2)) for _ in range(repeats)]
    one, two = (min(runs, key=lambda run: run["seconds"]) for runs in zip(*rounds, strict=True))
    best = job.bench.run_best(family, 2)
    hypre = min(best.seconds, job.bench.run(best.peer, 2).seconds)
    ratios = [one["seconds"] / two["seconds"], hypre / two["seconds"]]
    seconds = [f"{time:.3f}" for time in (one["seconds"], two["seconds"], hypre)]
    return [*seconds, f"{one['iterations']}, {two['iterations']}"], ratios


def memory(job: Job, _family: str, _repeats: int) -> tuple[list[object], list[float]]:
    one, eight = job.peak_bytes(1), job.peak_bytes(8)
    return [f"{one / 1e6:.0f}", f"{eight / 1e6:.1f}"], [one / eight]


def traffic(job: Job, _family: str, _repeats: int) -> tuple[list[object], list[float]]:
    """Of the first of eight ranks, for each iteration."""
    report = job.solve(8)
    return [report["iterations"], *(round(count / report["iterations"]) for count in report["traffic"].values())], []


TABLES = {
    speed: ("1 rank, s", "2 ranks, s", "hypre, s", "iterations", "1 / 2", "hypre / 2"),
    memory: ("1 rank, MB", "8 ranks, MB", "1 / 8"),
    traffic: ("iterations", "messages", "bytes", "reductions"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tables", nargs="+", choices=[table.__name__ for table in TABLES])
    parser.add_argument("--families", nargs="+", choices=cases.FAMILIES, default=list(cases.FAMILIES))
    parser.add_argument("--sizes", nargs=2, type=int, default=[2661, 192], metavar="N", help="in 2D and 3D (2661 192)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=5, help="of our runs (5)")
    parser.add_argument("--build", type=Path, default=Path("build/mpi"), help="a build with MPI (build/mpi)")
    args = parser.parse_args()

    rows: dict[Any, list[Any]] = {table: [] for table in TABLES if table.__name__ in (args.tables or [table.__name__])}
    for family in args.families:
        with peers.bench_for(family, args.sizes[0 if family.endswith("2d") else 1], args.seed) as bench:
            job = Job(bench, args.build)
            for table, found in rows.items():
                found.append(table(job, family, args.repeats))
    for table, found in rows.items():
        print_header("family", *TABLES[table])
        for family, (entries, ratios) in zip(args.families, found, strict=True):
            print_row(family, *entries, *(f"{ratio:.2f}" for ratio in ratios))
        means = [statistics.geometric_mean(column) for column in zip(*(ratios for _, ratios in found), strict=True)]
        print("\nGeometric means:" if means else "", *(f"{mean:.2f}" for mean in means), "\n")


if __name__ == "__main__":
    main()
