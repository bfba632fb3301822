"""Prints multirung on geometries that nothing was tuned on, beside the nearest family and hypre, as a Markdown table.

Seconds are set-up plus solve on one core, and the least of the runs counts. hypre runs each of its configurations once,
and the fastest of them again. Every answer is checked against cases.assemble.
"""

import argparse
import contextlib
from functools import cache

import geometries
import hypre
import peers
from compare import print_header, print_row


def fastest_hypre(bench: peers.Bench) -> peers.Run | None:
    best = None
    for name in hypre.FOR_ANY_GRID:
        with contextlib.suppress(peers.PeerError):
            # Reading and assembly take a few seconds.
            run = bench.run(name, cap=best.seconds + 4 if best else peers.CAP_SECONDS)
            best = run if best is None or run.seconds < best.seconds else best
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=geometries.GEOMETRIES, default=list(geometries.GEOMETRIES))
    parser.add_argument("--sizes", nargs=2, type=int, default=[1400, 125], metavar="N", help="in 2D and 3D (1400 125)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=3, help="our runs (3)")
    args = parser.parse_args()

    def side(name: str) -> int:
        return int(args.sizes[0 if name.endswith("2d") else 1])

    def ours(bench: peers.Bench) -> peers.Run:
        return min((bench.run("multirung") for _ in range(args.repeats)), key=lambda run: run.seconds)

    @cache
    def cost_of_family(family: str) -> float:
        with peers.bench_for(family, side(family), args.seed) as bench:
            return ours(bench).seconds / bench.b.size

    print_header("geometry", "iterations", "ns/free cell", "over family", "family", "hypre over ours", "method")
    for name in args.only:
        family = geometries.GEOMETRIES[name].nearest_family
        with peers.bench_of(geometries.make(name, side(name), args.seed)) as bench:
            run, best = ours(bench), fastest_hypre(bench)
            peer = ["none converges", ""]
            if best:
                peer = [f"{min(best.seconds, bench.run(best.peer).seconds) / run.seconds:.1f}", best.peer.split(":")[0]]
        cost = run.seconds / bench.b.size
        print_row(name, run.iterations, f"{1e9 * cost:.0f}", f"{cost / cost_of_family(family):.2f}", family, *peer)


if __name__ == "__main__":
    main()
