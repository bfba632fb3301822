"""Prints multirung, called from Python, against the best hypre configuration for each family, as a Markdown table.

Seconds are set-up plus solve. The two sides take turns, each run in a new process, and the least time of each counts.
Every answer is checked against cases.assemble.
"""

import argparse
import statistics
import timeit
from functools import partial
from operator import attrgetter

import cases
import multirung
import peers

UNIFORM_FAMILIES = ("square2d", "lshape2d", "cylinders2d", "heat2d", "cube3d", "tank3d")


def print_row(*entries: object) -> None:
    first, *others = map(str, entries)
    print(f"| {first:<11} |", " | ".join(f"{entry:>10}" for entry in others), "|", flush=True)


def print_header(*titles: str) -> None:
    print_row(*titles)
    print_row("---", *["--:"] * (len(titles) - 1))


def race(family: str, n: int, seed: int, cores: int, repeats: int) -> tuple[peers.Run, peers.Run]:
    """Our fastest run and hypre's."""
    with peers.bench_for(family, n, seed) as bench:
        ours, theirs = [bench.run("multirung", cores)], [bench.run_best(family, cores)]
        for _ in range(repeats - 1):
            ours.append(bench.run("multirung", cores))
            theirs.append(bench.run(theirs[0].peer, cores))
    return min(ours, key=attrgetter("seconds")), min(theirs, key=attrgetter("seconds"))


def against_hypre(families: list[str], sizes: list[int], seed: int, cores: int, repeats: int) -> None:
    print_header(
        "family", "n", "seconds", "hypre", "ratio", "iterations", "hypre", "bytes/cell", "hypre", "residual", "method"
    )
    ratios = {}
    for family in families:
        n = sizes[0] if family.endswith("2d") else sizes[1]
        ours, theirs = race(family, n, seed, cores, repeats)
        ratios[family] = theirs.seconds / ours.seconds
        seconds = f"{ours.seconds:.4f}", f"{theirs.seconds:.4f}", f"{ratios[family]:.2f}"
        memory = f"{ours.bytes_per_cell:.0f}", f"{theirs.bytes_per_cell:.0f}"
        method = theirs.peer.split(":")[0]
        print_row(family, n, *seconds, ours.iterations, theirs.iterations, *memory, f"{ours.residual:.1e}", method)
    print()
    uniform = [family for family in ratios if family in UNIFORM_FAMILIES]
    for group in dict.fromkeys([tuple(uniform), tuple(ratios)]):
        if group:
            mean = statistics.geometric_mean(ratios[family] for family in group)
            print(f"Geometric mean over {', '.join(group)}: {mean:.2f}")


def call_seconds(case: cases.Case, threads: int, repeats: int) -> list[float]:
    return timeit.repeat(partial(multirung.solve, **case.arguments(), threads=threads), number=1, repeat=repeats)


def scaling(families: list[str], sizes: list[int], seed: int, threads: int, repeats: int) -> None:
    print_header("family", *(f"ns at {n}" for n in sizes), "growth")
    for family in families:
        made = (cases.make(family, n, seed) for n in sizes)
        small, large = (1e9 * min(call_seconds(case, threads, repeats)) / case.cells.size for case in made)
        print_row(family, f"{small:.1f}", f"{large:.1f}", f"{large / small:.2f}")
    latency = statistics.median(call_seconds(cases.make("square2d", 64, seed), threads, 1000))
    print(f"\nsquare2d at 64, median of 1000 calls: {1e3 * latency:.3f} ms")


def against_classical(families: list[str], sizes: list[int], seed: int, threads: int, repeats: int) -> None:
    print_header("family", "n", "seconds", "classical", "ratio", "iterations", "classical")
    ratios = []
    for family in families:
        n = sizes[0] if family.endswith("2d") else sizes[1]
        arguments = cases.make(family, n, seed).arguments()
        calls = [partial(multirung.solve, **arguments, threads=threads, model=model) for model in (None, "classical")]
        rounds = [[timeit.timeit(call, number=1) for call in calls] for _ in range(repeats)]
        learned, classical = map(min, zip(*rounds, strict=True))
        ratios.append(classical / learned)
        counts = (call().iterations for call in calls)
        print_row(family, n, f"{learned:.4f}", f"{classical:.4f}", f"{ratios[-1]:.2f}", *counts)
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scaling", action="store_true", help="multirung alone: time a cell at two sizes, and latency")
    parser.add_argument("--classical", action="store_true", help="the learned cycle against the classical one")
    parser.add_argument(
        "--families", nargs="+", choices=cases.FAMILIES, help="default: all; with --scaling, cube3d and tank3d"
    )
    parser.add_argument(
        "--sizes",
        nargs=2,
        type=int,
        metavar="N",
        help="cells along an axis in 2D and in 3D (2049 128); with --scaling, small and large (128 384)",
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--threads", type=int, default=1, help="our threads, and hypre's ranks (1)")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each side (3)")
    args = parser.parse_args()

    print(f"multirung {multirung.__version__} on {multirung.instruction_set()}", end=", ")
    print(f"threads: {args.threads}, seed: {args.seed}, least of {args.repeats} runs\n")
    common = args.seed, args.threads, args.repeats
    if args.scaling:
        scaling(args.families or ["cube3d", "tank3d"], args.sizes or [128, 384], *common)
    else:
        compare = against_classical if args.classical else against_hypre
        compare(args.families or list(cases.FAMILIES), args.sizes or [2049, 128], *common)


if __name__ == "__main__":
    main()
