"""Times one solver that is called from Python, and reports as hypre_driver.cpp does.

    python bench/workers.py FOLDER NAME THREADS

FOLDER holds case.pickle. The answer over the free cells goes to FOLDER/answer.0, and one JSON line to standard output.
"""

import json
import pickle
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import cases
from cases import Array, Case

TOLERANCE = 1e-8

# Each worker prepares what is not timed, and returns what is: set-up and solve, giving the answer and the iterations.
Solve = Callable[[], tuple[Array, int]]


def _multirung(case: Case, threads: int) -> Solve:
    import multirung

    def solve() -> tuple[Array, int]:
        result = multirung.solve(**case.arguments(), tol=TOLERANCE, threads=threads)
        return result.u, result.iterations

    return solve


def _matrix(case: Case, threads: int) -> Solve:
    from multirung import sparse

    A, b = cases.assemble(case)

    def solve() -> tuple[Array, int]:
        result = sparse.solve(A, b, tol=TOLERANCE, threads=threads)
        return result.u, result.iterations

    return solve


def _sine_transform(case: Case, threads: int) -> Solve:
    """Right only for a full box of one material inside a fixed rim."""
    import scipy.fft

    b = cases.assemble(case)[1].reshape([n - 2 for n in case.cells.shape])

    def solve() -> tuple[Array, int]:
        angles = [np.pi / 2 * np.arange(1, n + 1) / (n + 1) for n in b.shape]
        waves = [(2 * np.sin(angle) / h) ** 2 for angle, h in zip(angles, case.spacing, strict=True)]
        modes = scipy.fft.dstn(b, 1, overwrite_x=True, workers=threads)
        modes /= sum(np.meshgrid(*waves, indexing="ij", sparse=True))
        return scipy.fft.idstn(modes, 1, overwrite_x=True, workers=threads).ravel(), 0

    return solve


def _pyamg(case: Case, _threads: int, *, classical: bool) -> Solve:
    import pyamg

    A, b = cases.assemble(case)
    flat = case.cells.ndim == 2
    if classical:
        second_pass = flat or len(set(case.spacing)) > 1  # where it was found to pay
        set_up = partial(pyamg.ruge_stuben_solver, CF=("RS", {"second_pass": second_pass}))
    else:
        set_up = partial(
            pyamg.smoothed_aggregation_solver,
            strength=("symmetric", {"theta": 0.02 if flat else 0.05}),
            smooth=("jacobi", {"omega": 4 / 3, "weighting": "local", "filter_entries": not flat}),
            improve_candidates=None,
        )

    def solve() -> tuple[Array, int]:
        levels = set_up(
            A,
            presmoother=("gauss_seidel", {"sweep": "forward"}),
            postsmoother=("gauss_seidel", {"sweep": "backward"}),
            max_levels=25,
            max_coarse=500,
            coarse_solver="splu",
        )
        history: list[float] = []
        return levels.solve(b, tol=TOLERANCE, maxiter=1000, accel="cg", residuals=history), len(history) - 1

    return solve


WORKERS: dict[str, Callable[[Case, int], Solve]] = {
    "multirung": _multirung,
    "matrix": _matrix,
    "dst": _sine_transform,
    "pyamg-rs": partial(_pyamg, classical=True),
    "pyamg-sa": partial(_pyamg, classical=False),
}


def _memory(entry: str) -> int:
    """Not getrusage: its peak is inherited from the parent process."""
    return 1024 * int(Path("/proc/self/status").read_text().split(f"{entry}:")[1].split()[0])


def main(folder: Path, name: str, threads: int) -> None:
    case = pickle.loads((folder / "case.pickle").read_bytes())
    solve = WORKERS[name](case, threads)
    Path("/proc/self/clear_refs").write_text("5")  # Resets VmHWM.
    resident, start = _memory("VmRSS"), time.perf_counter()
    u, iterations = solve()
    seconds, peak = time.perf_counter() - start, _memory("VmHWM") - resident
    (u[case.cells == cases.FREE] if u.shape == case.cells.shape else u).tofile(folder / "answer.0")
    print(json.dumps({"iterations": iterations, "seconds": seconds, "peak_bytes": peak}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
