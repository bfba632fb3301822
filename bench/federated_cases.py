"""Learning problems and their answers by other means, for the tests and the benchmark of federated training."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.optimize import linprog
from sklearn.datasets import load_svmlight_file
from sklearn.linear_model import LogisticRegression

import multirung as mr

Array = NDArray[Any]


def read(folder: Path, name: str) -> tuple[Any, Array]:
    """digits, a9a or mushrooms."""
    if name == "digits":
        table = np.loadtxt(folder / "digits.csv", delimiter=",")
        return table[:, :-1] / 16, table[:, -1].astype(int)
    X, y = load_svmlight_file(folder / f"{name}.libsvm")
    return sp.csr_array((X.data, X.indices.astype(np.int32), X.indptr.astype(np.int32)), X.shape), y


def wide(rows: int, columns: int, seed: int = 0) -> tuple[Any, Array]:
    """Documents of unit length, each with up to 50 words from Zipf's law."""
    rng = np.random.default_rng(seed)
    words = (columns ** rng.random((rows, 50))).astype(np.int32).ravel() - 1
    starts = 50 * np.arange(rows + 1, dtype=np.int32)
    X: Any = sp.csr_array((np.full(words.size, 50**-0.5), words, starts), (rows, columns))
    X.sum_duplicates()
    scores = X @ rng.normal(0, 3, columns)
    return X, scores - np.median(scores) > rng.logistic(size=rows)


def pooled_logistic(X: Any, y: Array, l2: float, intercept: bool = False, weights: Array | None = None) -> Any:
    """scikit-learn's fit, to rounding."""
    solver = "newton-cholesky" if X.shape[1] < 1000 else "newton-cg"
    model = LogisticRegression(C=1 / (l2 * len(y)), fit_intercept=intercept, solver=solver, tol=1e-12, max_iter=1000)
    return model.fit(X, y, weights)


def least_hinge(X: Array, y: Array) -> float:
    """The least mean hinge loss, with an intercept and no penalty, as a linear programme."""
    rows, columns = X.shape
    margins = np.where(y, 1.0, -1.0)[:, None] * np.c_[X, np.ones(rows)]
    costs = np.r_[np.zeros(columns + 1), np.full(rows, 1 / rows)]
    bounds: Any = [(None, None)] * (columns + 1) + [(0, None)] * rows
    value: Any = linprog(costs, -np.c_[margins, np.eye(rows)], -np.ones(rows), bounds=bounds).fun
    return float(value)


class _Reached(Exception):
    pass


def first_step(
    estimator: mr.federated.Classifier | mr.federated.Regressor,
    data: tuple[Any, ...],
    holds: Callable[[mr.federated.Step, Array], Any],
) -> tuple[int, mr.federated.Step]:
    """The first iterate at which something holds: how many updates came before it, and its state."""
    steps = []

    def watch(step: mr.federated.Step, theta: Array) -> None:
        steps.append(step)
        if holds(step, theta):
            raise _Reached

    try:
        estimator.set_params(callback=watch, tol=1e-13).fit(*data)
    except _Reached:
        return len(steps) - 1, steps[-1]
    raise AssertionError("the run converged first")


class SlidesProblem:
    """Digits from 5 on against the others, where client j holds the digit j, and all clients weigh the same."""

    def __init__(self, folder: Path) -> None:
        pixels, self.digits = read(folder, "digits")
        self.X, self.y = np.c_[pixels, np.ones(len(pixels))], self.digits >= 5
        self.data = self.X, self.y, self.digits
        self.weights = len(pixels) / 10 / np.bincount(self.digits)[self.digits]

    def estimator(self, mu: float, **options: Any) -> mr.federated.Classifier:
        return mr.federated.Classifier(l2=mu, fit_intercept=False, equal_weights=True, threads=1, **options)

    def error(self, mu: float) -> Callable[[Array], float]:
        best = pooled_logistic(self.X, self.y, mu, weights=self.weights).coef_[0]
        return lambda theta: float(np.linalg.norm(theta - best) / np.linalg.norm(best))

    def updates(self, mu: float, method: str, **options: Any) -> int:
        """To a relative error of 1e-6."""
        error = self.error(mu)
        return first_step(self.estimator(mu, method=method, **options), self.data, lambda _, x: error(x) <= 1e-6)[0]
