"""Prints multirung on a GPU, beside CuPy's conjugate gradients and an FFT solve, as a Markdown table.

Rates are millions of cells a second, to 1e-8, with all arrays on the GPU. Ours includes set-up, and the peers' do not
include the assembly of their system. Every answer is checked against that system. Conjugate gradients that need more
iterations than they are allowed get an upper bound.

"Bandwidth" is the traffic that our iterations cannot avoid, over the whole time, as a share of a plain copy's rate.
"""

import argparse
import importlib
import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import cases
import gpu_peers
import multirung
from compare import print_header, print_row

HEADLINES = ("cube3d", "tank3d")
BOXES = ("square2d", "cube3d")


def least_traffic(levels: list[multirung.Level], result: multirung.Result, axes: int) -> float:
    """In bytes, if each launch read and wrote each value of an unknown once, and cells that are none cost nothing."""
    total = 0.0
    for depth, level in enumerate(levels):
        if not level.shape:
            total += 3 * level.bytes * level.visits  # Two sweeps and a residual.
            continue
        stencil = 1 if level.kind == "uniform grid" else (axes + 1) * (2 if depth else 4)
        half_sweep = 8 + (stencil / 2 if stencil == 1 else stencil)
        cycle = 8 * half_sweep + (8 + stencil) + 8
        outer = (12 + stencil) + 20 + (12 + stencil)  # The inner products, the step and the new residual.
        total += level.unknowns * (cycle + (0 if depth else outer))
    true_residuals = sum(row.calls for row in result.profile if row.operation == "true residual")
    return total * result.iterations + 21 * levels[0].unknowns * true_residuals


class Bench:
    def __init__(self, device: str, repeats: int, most_iterations: int) -> None:
        self.device, self.repeats, self.most_iterations = device, repeats, most_iterations
        self.xp = importlib.import_module("numpy" if device == "cpu" else "cupy")

    def timed(self, work: Callable[[], Any], repeats: int) -> tuple[float, Any]:
        """The least time, and the result."""
        wait = (lambda: None) if self.device == "cpu" else self.xp.cuda.runtime.deviceSynchronize
        times = []
        for _ in range(repeats):
            wait()
            start = time.perf_counter()
            result = work()
            wait()
            times.append(time.perf_counter() - start)
        return min(times), result

    def copy_rate(self, cells: int) -> float:
        """In bytes a second, read and written."""
        source, target = self.xp.ones(cells), self.xp.ones(cells)
        return 16 * cells / self.timed(partial(self.xp.copyto, target, source), 10)[0]

    def row(self, family: str, given: cases.Case, bandwidth: float) -> list[str]:
        xp = self.xp
        case = replace(given, **{name: xp.asarray(part) for name, part in vars(given).items() if hasattr(part, "ndim")})
        millions, free = case.cells.size / 1e6, case.cells == cases.FREE
        seconds, result = self.timed(partial(multirung.solve, **case.arguments(), device=self.device), self.repeats + 1)
        left = {name: part for name, part in case.arguments().items() if name not in ("f", "value")}
        levels = multirung.Solver(**left, device=self.device, updatable=False).levels
        share = least_traffic(levels, result, free.ndim) / seconds / bandwidth

        system = matrix, b, _ = gpu_peers.assemble(xp, case)

        def meets_tolerance(u: Any) -> bool:
            return bool(xp.linalg.norm(b - matrix @ xp.where(free, u, 0.0).ravel()) <= 1.1e-8 * xp.linalg.norm(b))

        if not meets_tolerance(result.u):
            raise SystemExit(f"the answer for {family} is wrong")
        gpu_peers.conjugate_gradients(xp, system, 2)  # Compiles its kernels.
        cg_seconds, u = self.timed(partial(gpu_peers.conjugate_gradients, xp, system, self.most_iterations), 1)
        cg = f"{'' if meets_tolerance(u.reshape(free.shape)) else '< '}{millions / cg_seconds:.1f}"
        fft = ""
        if family in BOXES:
            inner, u = (slice(1, -1),) * free.ndim, xp.zeros(free.shape)
            solve = partial(gpu_peers.solve_box, xp, b.reshape(free.shape)[inner], case.spacing[0])
            fft_seconds, u[inner] = self.timed(solve, self.repeats + 1)
            fft = f"{millions / fft_seconds:.1f}" if meets_tolerance(u) else "inexact"
        setup = result.setup_seconds / (result.setup_seconds + result.solve_seconds)
        return [f"{millions / seconds:.1f}", f"{share:.0%}", f"{setup:.0%}", str(result.iterations), cg, fft]

    def free_memory(self) -> None:
        if self.device != "cpu":
            self.xp.get_default_memory_pool().free_all_blocks()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "--families",
        nargs="+",
        choices=cases.FAMILIES,
        default=sorted(cases.FAMILIES, key=lambda name: name not in HEADLINES),
    )
    parser.add_argument("--sizes", nargs=2, type=int, default=[8193, 512], metavar="N", help="in 2D and 3D (8193 512)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=2, help="runs after the first (2)")
    parser.add_argument("--cg-iterations", type=int, default=1000, help="the most that CG may take (1000)")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda", help="with cpu, the peers are SciPy's")
    args = parser.parse_args()

    sizes = [args.sizes[0] if family.endswith("2d") else args.sizes[1] for family in args.families]
    with ThreadPoolExecutor() as pool:
        made = list(pool.map(partial(cases.make, seed=args.seed), args.families, sizes))
    bench = Bench(args.device, args.repeats, args.cg_iterations)
    bandwidth = bench.copy_rate(max(math.prod(case.cells.shape) for case in made))
    print(f"multirung {multirung.__version__} on {args.device}, seed: {args.seed}, copy: {bandwidth / 1e9:.0f} GB/s\n")
    print_header("family", "n", "multirung", "bandwidth", "set-up", "iterations", "CG", "FFT")
    for family, n, case in zip(args.families, sizes, made, strict=True):
        print_row(family, n, *bench.row(family, case, bandwidth))
        bench.free_memory()


if __name__ == "__main__":
    main()
