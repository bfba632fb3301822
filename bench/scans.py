"""Prints `multirung tortuosity` on real scans against BoomerAMG-CG, and TauFactor and PoreSpy, as a Markdown table.

All run on one core, along axis 0. Our seconds are those of the whole command, with start-up and file reading. hypre is
charged only for set-up and solve, in the fastest of its configurations that gives four digits of tau; TauFactor and
PoreSpy only for their call, on their defaults. Errors are against our tau at a tolerance of 1e-10. PoreSpy defines tau
otherwise (docs/tortuosity.md), which is most of its difference.
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path

import numpy as np
import scipy.sparse as sp
import tifffile

import cases
import hypre
import peers
from compare import print_header, print_row

SCANS = ("berea_200_packbits.tif:255", "electrode_256_deflate.tif:0")
FOUR_DIGITS = 1e-4
AMG = [name for name in hypre.CONTENDERS["porous3d"] if name.startswith("amg")]


@dataclass(frozen=True)
class Run:
    solver: str
    seconds: float
    tau: float
    iterations: int | None = None
    peak_bytes: int | None = None


def run_ours(program: Path, scan: Path, label: str, *options: str) -> Run:
    command = [str(program), "tortuosity", str(scan), "--phase", label, "--threads", "1", "--json", *options]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        _, status, usage = os.wait4(child.pid, 0)
        seconds, output = time.perf_counter() - start, child.communicate()[0]
    if status != 0:
        raise peers.PeerError(f"{program} failed on {scan}")
    report = json.loads(output)
    return Run("multirung", seconds, report["tau"], report["iterations"], 1024 * usage.ru_maxrss)


class HypreBench:
    """The flow through a scan's pores, written to a folder for hypre_driver.cpp."""

    def __init__(self, pores: cases.Array, folder: Path) -> None:
        self.folder, self.porosity, self.length = folder, float(pores.mean()), len(pores)
        self.area = pores.size / self.length
        free = cases.through(~pores).cells != cases.VOID
        zeros = np.zeros(pores.shape)
        inner, _ = cases.assemble(cases.Case(free.astype(np.uint8), zeros, zeros, (1.0,) * pores.ndim))
        layer = np.nonzero(free)[0]
        inlet, outlet = (2.0 * (layer == end) for end in (0, self.length - 1))  # half a cell to each outer face
        self.A, self.b = sp.csr_array(inner + sp.diags_array(inlet + outlet)), inlet
        hypre.write_system(folder, free, self.A, self.b)

    def run(self, name: str) -> Run:
        """Its tau comes from the energy, as ours does, so hypre too gains from the squared error."""
        report = peers.report_of(name, hypre.command(name, self.folder, 1), self.folder)
        u = np.fromfile(self.folder / "answer.0")
        flux = float(u @ (self.A @ u) - 2 * self.b @ u + self.b.sum())
        return Run(name, report["seconds"], self.porosity * self.area / (flux * self.length), report["iterations"])

    def run_to_four_digits(self, name: str, tau: float, first_tol: float) -> Run:
        for tol in (first_tol, first_tol / 10, first_tol / 100):
            run = self.run(f"{name}:tol={tol:g}")
            if abs(run.tau / tau - 1) <= FOUR_DIGITS:
                return run
        raise peers.PeerError(f"{run.solver} gives tau = {run.tau}, and multirung {tau}")


def run_other(python: Path, name: str, folder: Path, cap: float) -> Run:
    command = [str(python), str(Path(__file__).resolve().with_name("scan_workers.py")), name, "pores.npy"]
    return Run(**peers.report_of(name, command, folder, cap=cap))


def fastest(*runs: Run) -> Run:
    return min(runs, key=attrgetter("seconds"))


def race(scan: Path, label: str, folder: Path, args: argparse.Namespace) -> None:
    def show(run: Run) -> None:
        ratio, error = f"{run.seconds / ours.seconds:.1f}", f"{abs(run.tau / tau - 1):.1e}"
        print_row(scan.name, f"{run.seconds:.3f}", ratio, run.iterations or "", f"{run.tau:.7f}", error, run.solver)

    pores = tifffile.imread(scan) == float(label)
    bench = HypreBench(pores, folder)
    tau = run_ours(args.program, scan, label, "--tol", "1e-10").tau
    theirs = fastest(*(bench.run_to_four_digits(name, tau, args.hypre_tol) for name in args.amg))
    ours = run_ours(args.program, scan, label)
    classical = run_ours(args.program, scan, label, "--model", "classical")
    for _ in range(args.repeats - 1):
        classical = fastest(classical, run_ours(args.program, scan, label, "--model", "classical"))
        theirs = fastest(theirs, bench.run(theirs.solver))
        ours = fastest(ours, run_ours(args.program, scan, label))
    show(ours)
    show(replace(classical, solver="multirung, classical"))
    show(theirs)
    if args.others is None:
        return
    np.save(folder / "pores.npy", pores)
    for name in ("taufactor", "porespy"):
        try:
            show(run_other(args.others.absolute(), name, folder, args.cap))
        except peers.PeerError as error:  # noqa: PERF203
            print_row(scan.name, *[""] * 5, error)


def write_rock(path: Path, n: int) -> None:
    tifffile.imwrite(path, cases.rock(n, np.random.default_rng(1)).view(np.uint8))


def memory(program: Path, n: int, folder: Path) -> None:
    # A child's peak memory starts from its parent's, so another process makes the scan.
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(write_rock, (folder / "rock.tif", n))
    run = run_ours(program, folder / "rock.tif", "0")
    peak = run.peak_bytes or 0
    print_header("scan", "peak GB", "bytes/voxel", "seconds", "iterations", "tau")
    print_row(
        f"{n}^3, 25%", f"{peak / 1e9:.3f}", f"{peak / n**3:.1f}", f"{run.seconds:.2f}", run.iterations, f"{run.tau:.5f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "scans", nargs="*", metavar="TIFF:LABEL", help=f"default: {', '.join(SCANS)} in $MULTIRUNG_TEST_DATA/grids"
    )
    parser.add_argument(
        "--memory", nargs="?", type=int, const=512, metavar="N", help="multirung alone: its peak on a rock of N^3 (512)"
    )
    parser.add_argument("--program", type=Path, default=Path(__file__).parents[1] / "build/release/bin/multirung")
    parser.add_argument("--amg", nargs="+", default=AMG, metavar="NAME", help="hypre's configurations (%(default)s)")
    parser.add_argument("--hypre-tol", type=float, default=1e-4, help="its first residual tolerance (1e-4)")
    parser.add_argument("--others", type=Path, metavar="PYTHON", help="an interpreter that has taufactor and porespy")
    parser.add_argument("--cap", type=float, default=240, help="seconds allowed to each of those (240)")
    parser.add_argument("--repeats", type=int, default=3, help="runs of multirung and of hypre (3)")
    args = parser.parse_args()
    data = os.environ.get("MULTIRUNG_TEST_DATA")
    if not (args.memory or args.scans or data):
        parser.error("name the scans, or set MULTIRUNG_TEST_DATA")

    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # Children inherit it.
    with tempfile.TemporaryDirectory(prefix="scans-") as folder:
        if args.memory:
            memory(args.program, args.memory, Path(folder))
            return
        print_header("scan", "seconds", "ratio", "iterations", "tau", "error", "solver")
        for entry in args.scans or [f"{data}/grids/{name}" for name in SCANS]:
            path, _, label = entry.rpartition(":")
            race(Path(path), label, Path(folder), args)


if __name__ == "__main__":
    main()
