"""Measures the figures of docs/federated.md.

python bench/federated.py FOLDER [rounds] [rates] [times]

FOLDER holds digits.csv, a9a.libsvm and mushrooms.libsvm. `rates` also draws docs/images/federated.png.
"""

import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

import federated_cases as cases
from multirung.federated import Classifier, Regressor, Step, Unfinished

PICTURE = Path(__file__).parents[1] / "docs/images/federated.png"
METHODS = "gd", "scaffold", "scaffnew", "dualfl-published", "dualfl"


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def slope(x: Any, y: Any) -> float:
    return float(np.polyfit(np.log(x), np.log(y), 1)[0])


def rounds(folder: Path) -> None:
    """Whole fits, to the default certificate."""
    choices: dict[str, dict[str, Any]] = {method: {"method": method} for method in METHODS}
    choices["scaffold, 100 steps"] = {"method": "scaffold", "local_steps": 100}
    row("data", "method", "rounds", "MB", "L/mu")
    for name in ("mushrooms", "a9a"):
        data = cases.read(folder, name)
        for title, options in choices.items():
            estimator = Classifier(l2=1e-3, fit_intercept=False, clients=10, split="label", threads=1, **options)
            result = estimator.fit(*data).result_
            row(name, title, result.rounds, f"{result.bytes / 1e6:.1f}", f"{(result.smoothness or np.nan) / 1e-3:.0f}")


def steps_of(estimator: Classifier, data: tuple[Any, ...]) -> list[Step]:
    try:
        return estimator.fit(*data).result_.history
    except Unfinished as error:
        return error.result.history


def rates(folder: Path) -> None:
    slides = cases.SlidesProblem(folder)
    figure, (smooth, hinge, convex) = plt.subplots(1, 3, figsize=(12, 3.8), layout="constrained")
    colours = {method: f"C{place}" for place, method in enumerate(METHODS)}

    mus = np.array([1e-1, 1e-2, 1e-3, 1e-4])
    for method in METHODS:
        counts = [slides.updates(mu, method) for mu in mus[: 3 if method in ("gd", "scaffold") else 4]]
        conditions = 3.530044 / mus[: len(counts)] + 1
        row(method, *counts, f"exponent {slope(conditions[-2:], counts[-2:]):.2f}")
        smooth.loglog(conditions, counts, "o-", label=method, color=colours[method])
    smooth.set(title="Smooth and strongly convex", xlabel="L / μ", ylabel="rounds to an error of 1e-6", ylim=(10, 1e6))

    best = slides.estimator(1e-2, loss="hinge", tol=1e-10).fit(*slides.data).result_
    for method in METHODS[3:]:
        steps = steps_of(slides.estimator(1e-2, loss="hinge", method=method, tol=1e-8, max_rounds=2000), slides.data)
        n = np.arange(1, len(steps))
        gaps = np.minimum.accumulate([step.certificate for step in steps[1:]])
        excess = np.minimum.accumulate([step.objective / best.objective - 1 for step in steps[1:]])
        sampled = np.unique(np.geomspace(20, len(n), 30).astype(int)) - 1
        row(
            "hinge",
            method,
            f"gap ~ n^{slope(n[sampled], gaps[sampled]):.2f}",
            f"F - F* ~ n^{slope(n[sampled], excess[sampled]):.2f}",
            f"1e-5 at {np.argmax(gaps <= 1e-5) + 1}",
        )
        hinge.loglog(n, gaps, label=method, color=colours[method])
    hinge.loglog([10, 2000], [1, 200**-2], "k:", label="1 / n²")
    hinge.set(title="The hinge, l2 = 0.01", xlabel="rounds n", ylabel="least relative duality gap so far")

    X, y = slides.X, np.where(slides.y, 1.0, -1.0)
    roots = np.sqrt(slides.weights)
    shortest = np.linalg.lstsq(roots[:, None] * X, roots * y)[0]
    epsilons = np.array([1e-1, 3e-2, 1e-2, 3e-3, 1e-3])

    def value(theta: Any) -> float:
        return float(np.mean(slides.weights * (X @ theta - y) ** 2) / 2)

    def rounds_to(epsilon: float, method: str, alpha: float) -> int:
        estimator = Regressor(l2=alpha, method=method, fit_intercept=False, equal_weights=True, threads=1)
        goal = value(shortest) + epsilon
        return cases.first_step(estimator, (X, y, slides.digits), lambda _, theta: value(theta) <= goal)[0]

    for method, share in [("dualfl-published", 1 / (shortest @ shortest)), ("dualfl", 0)]:
        counts = [rounds_to(epsilon, method, share * epsilon) for epsilon in epsilons]
        row("merely convex", method, *counts, f"exponent {slope(epsilons, counts):.2f}")
        convex.loglog(1 / epsilons, counts, "o-", label=method, color=colours[method])
    convex.loglog(1 / epsilons, 10 * epsilons**-0.5, "k:", label="1 / √ε")
    convex.set(title="Merely convex least squares", xlabel="1 / ε", ylabel="rounds to F - F* ≤ ε")
    for axes in (smooth, hinge, convex):
        axes.grid(alpha=0.3)
        axes.legend(fontsize="small")
    figure.savefig(PICTURE, dpi=80)


def least_times(*jobs: Callable[[], object]) -> list[float]:
    """Processor time, of five runs each, taken in turn."""
    seconds = np.empty((5, len(jobs)))
    for run, job in np.ndindex(seconds.shape):
        began = time.process_time()
        jobs[job]()
        seconds[run, job] = time.process_time() - began
    return list(seconds.min(0))


def times(folder: Path) -> None:
    """On one thread each. scikit-learn has the loosest tolerance that gives 1e-5, or else its most accurate."""
    rng = np.random.default_rng(0)
    dense = rng.standard_normal((50_000, 100))
    problems = [
        *((name, cases.read(folder, name), l2) for name in ("a9a", "mushrooms") for l2 in (1e-3, 1e-5)),
        ("digits", cases.read(folder, "digits"), 1e-3),
        ("dense", (dense, dense @ rng.normal(0, 0.3, 100) > rng.logistic(size=len(dense))), 1e-3),
        ("wide", cases.wide(20_000, 100_000), 1e-4),
    ]
    warnings.simplefilter("ignore")
    row("data", "l2", "rounds", "error", "seconds", "ratio", "L-BFGS's error", "ratio at its default tol", "its error")
    for name, (X, y), l2 in problems:
        best = cases.pooled_logistic(X, y, l2).coef_
        peer = partial(LogisticRegression, C=1 / (l2 * len(y)), fit_intercept=False, max_iter=10_000)
        for tol in 10.0 ** np.arange(-5, -12.5, -0.5):
            if np.abs((tight := peer(tol=tol).fit(X, y)).coef_ - best).max() <= 1e-5:
                break
        ours, usual = Classifier(l2=l2, fit_intercept=False, clients=10, split="label", threads=1), peer()
        seconds = least_times(*(partial(model.fit, X, y) for model in (ours, tight, usual)))
        errors = [f"{np.abs(model.coef_ - best).max():.0e}" for model in (ours, tight, usual)]
        ratios = [f"{seconds[0] / other:.1f}" for other in seconds[1:]]
        row(name, l2, ours.result_.rounds, errors[0], f"{seconds[0]:.3f}", ratios[0], errors[1], ratios[1], errors[2])


if __name__ == "__main__":
    with threadpool_limits(1):
        for part in (rounds, rates, times):
            if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
                part(Path(sys.argv[1]))
