"""The federated methods and convex subspace correction, against the slides' table and their equations in NumPy."""

import contextlib
import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from federated_cases import SlidesProblem
from interrupts import ctrl_c_held_down
from multirung.federated import Unfinished, minimise
from public_data import learning_folder

# mu: F*, and the updates of GD, Scaffold, Scaffnew and DualFL
TABLE = {
    1e-1: (0.5983818290, 412, 99, 72, 84),
    1e-2: (0.4250898458, 3563, 359, 195, 241),
    1e-3: (0.2988404812, 36979, 3701, 638, 761),
    1e-4: (0.2555253578, None, None, None, 2371),
}


@pytest.fixture(scope="module")
def slides():
    return SlidesProblem(learning_folder())


def iterates(fit, **options):
    found = []
    with contextlib.suppress(Unfinished):
        fit(callback=lambda step, theta: found.append((step.objective, theta)), **options)
    return tuple(map(np.array, zip(*found, strict=True)))


def growth(counts):
    """The exponent of 1 / mu, between the last two."""
    return np.log10(counts[-1] / counts[-2])


def test_the_table_of_the_slides(slides):
    least, gd, scaffold, scaffnew, dualfl = zip(*TABLE.values(), strict=True)

    def measured(method, rows=3):
        return [slides.updates(mu, method) for mu in list(TABLE)[:rows]]

    descent, published, default = measured("gd"), measured("dualfl-published", 4), measured("dualfl", 4)
    assert_allclose(descent, gd[:3], rtol=0.02)
    assert_allclose(measured("scaffold"), scaffold[:3], rtol=0.02)
    assert_allclose(measured("scaffnew"), scaffnew[:3], rtol=0.3)
    assert 77 - 1 <= published[0] <= 84 + 1  # Between exact local solves and the loosest that the rule allows.
    assert_allclose(published[1:], dualfl[1:], rtol=0.02)
    assert growth(descent) == pytest.approx(1, abs=0.05)
    assert growth(published) == pytest.approx(0.5, abs=0.05)
    assert np.all(2 * np.array(default[1:3]) < scaffnew[1:3])
    assert growth(default) < 0.5
    assert_allclose([slides.estimator(mu).fit(*slides.data).result_.objective for mu in TABLE], least, atol=1e-10)


@pytest.mark.parametrize(("mu", "floor"), [(1e-1, 0.72), (1e-2, 0.54), (1e-3, 0.37)])
def test_fedavg_stalls_and_says_so(slides, mu, floor):
    estimator = slides.estimator(mu, method="fedavg")
    with pytest.raises(Unfinished, match="clients drift apart"):
        estimator.fit(*slides.data)
    assert slides.error(mu)(estimator.coef_[0]) == pytest.approx(floor, abs=0.015)
    assert estimator.result_.smoothness == pytest.approx(3.530044 + mu, abs=1e-6)


def quadratics(seed, clients=4, size=6, flat=0):
    """Each client's (A, b) of theta^T A theta / 2 - b^T theta, and its function."""
    rng = np.random.default_rng(seed)
    roots = rng.standard_normal((clients, size - flat, size)) * rng.uniform(0.3, 2, (clients, 1, size))
    parts = [(R.T @ R, R.T @ rng.standard_normal(len(R))) for R in roots]
    return parts, [lambda x, A=A, b=b: (x @ A @ x / 2 - b @ x, A @ x - b) for A, b in parts]


def test_the_published_recurrence():
    parts, objectives = quadratics(0)
    nu, L = 20.0, 60.0
    found = iterates(
        lambda **options: minimise(objectives, np.zeros(6), **options),
        method="dualfl-published",
        l2=nu,
        smoothness=L - nu,
    )[1]
    rho, t, zeta, w = nu / L, 1, np.zeros((4, 6)), np.zeros((4, 6))
    errors = []
    for theta in found[1:]:
        own = np.array([np.linalg.solve(A + nu * np.eye(6), b + nu * z) for (A, b), z in zip(parts, zeta, strict=True)])
        errors.append(np.linalg.norm(theta - own.mean(0)))
        t_next = (1 - rho * t**2 + np.sqrt((1 - rho * t**2) ** 2 + 4 * t**2)) / 2
        beta = (t - 1) / t_next * (1 - rho * t_next) / (1 - rho)
        w, before, t = zeta + own.mean(0) - own, w, t_next
        zeta = (1 + beta) * w - beta * before
        assert_allclose(zeta.sum(0), 0, atol=1e-12)
    # A local gap of epsilon allows an error of sqrt(2 epsilon / nu).
    allowed = np.sqrt(2 * ((1 - np.sqrt(rho)) / 1.1) ** np.arange(len(errors)) / 4 / nu)
    assert np.all(errors <= allowed)
    assert errors[-1] < 1e-6


@pytest.mark.parametrize("method", ["dualfl", "dualfl-published", "scaffnew", "scaffold", "gd", "psc", "ssc"])
@pytest.mark.parametrize("l2", [0, 0.1])
def test_weighted_objectives_that_are_each_flat_somewhere(method, l2):
    parts, objectives = quadratics(1, flat=2)
    weights = np.array([1, 2, 3, 10]) / 16
    A, b = (sum(weight * part[i] for weight, part in zip(weights, parts, strict=True)) for i in range(2))
    result = minimise(objectives, np.ones(6), weights=16 * weights, l2=l2, method=method)
    assert_allclose(result.theta, np.linalg.solve(A + l2 * np.eye(6), b), rtol=1e-5, atol=1e-7)


def test_sgd_gains_a_digit_in_a_hundred_times_the_rounds():
    parts, objectives = quadratics(2)
    best = np.linalg.solve(np.mean([A for A, _ in parts], 0) + np.eye(6), np.mean([b for _, b in parts], 0))
    found = iterates(
        lambda **options: minimise(objectives, np.zeros(6), **options), method="sgd", l2=1, max_rounds=1000
    )[1]
    errors = np.linalg.norm(found - best, axis=1) / np.linalg.norm(best)
    assert errors[-200:].mean() < min(0.15, errors[10:50].mean() / 2)


@pytest.mark.parametrize("seed", range(5))
def test_subspace_corrections_are_exact_and_never_raise_the_objective(seed):
    rng = np.random.default_rng(seed)
    M, mu = rng.standard_normal((20, 7)), 0.3
    bases = [np.eye(7)[:, :4], np.eye(7)[:, 3:], rng.standard_normal((7, 1))]

    def loss(x):
        return logsumexp(M @ x), M.T @ softmax(M @ x)

    def correction(u, basis):
        found = minimize(
            lambda w: loss(u + basis @ w)[0] + mu / 2 * np.sum((u + basis @ w) ** 2), 0 * basis[0], tol=1e-9
        )
        return basis @ found.x

    start = rng.standard_normal(7)
    options = {"l2": mu, "subspaces": bases}
    values, psc = iterates(lambda **more: minimise(loss, start, **more), method="psc", **options)
    assert_allclose(psc[1], start + sum(correction(start, basis) for basis in bases) / 3, atol=2e-3)
    # The first two subspaces alone split any w with C = 1, and the Hessian of log-sum-exp is at most |M|^2 / 2.
    excess = (values - values[-1])[: len(values) // 2]
    assert np.all(excess[1:] <= (1 - mu / (3 * (np.linalg.norm(M, 2) ** 2 / 2 + mu))) * excess[:-1])

    values, ssc = iterates(lambda **more: minimise(loss, start, **more), method="ssc", **options)
    *_, swept = itertools.accumulate(bases, lambda u, basis: u + correction(u, basis), initial=start)
    assert_allclose(ssc[1], swept, atol=2e-3)
    assert np.all(np.diff(values) <= 1e-14)
    assert len(ssc) < len(psc)


def test_a_successive_sweep_on_a_quadratic_gains_what_the_xz_identity_says():
    A = 2 * np.eye(7) - np.eye(7, k=1) - np.eye(7, k=-1)
    start = np.random.default_rng(0).standard_normal(7)
    values = iterates(
        lambda **more: minimise(lambda x: (x @ A @ x / 2, A @ x), start, **more), method="ssc", subspaces=7
    )[0]
    assert 0.7 < np.max(values[1:30] / values[:29]) <= 1 - 1 / 4.1768063751


def test_rounds_and_bytes_count_every_evaluation():
    calls = []
    objectives = quadratics(3)[1]
    result = minimise(
        [lambda x: calls.append(x) or objectives[0](x), *objectives[1:]],
        np.zeros(6),
        method="gd",
        step=0.03,
        smoothness=1,
    )
    assert result.rounds == 2 + len(calls)  # The clients first introduce themselves, and send their scales.
    assert result.history[-1].bytes - result.history[-2].bytes == 2 * 4 * 8 * (6 + 2)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (lambda x: 1 / 0, "ZeroDivisionError"),
        (lambda x: (np.nan, x), "not finite"),
        (lambda x: (0, x[1:]), "not as long"),
    ],
)
def test_a_client_that_fails_leaves_the_last_iterate(fault, words):
    objectives, seen = quadratics(4)[1], []
    sound = objectives[2]
    objectives[2] = lambda x: fault(x) if len(seen) == 5 else sound(x)
    with pytest.raises(Unfinished, match=f"client 2 failed: .*{words}") as caught:
        minimise(objectives, np.zeros(6), callback=lambda _, theta: seen.append(theta), threads=2)
    assert caught.value.result.reason == "client-failed"
    assert np.array_equal(caught.value.result.theta, seen[-1])


def test_objectives_without_a_minimum_or_a_gradient_do_not_converge():
    for objective in (lambda x: (x.sum(), np.ones(2)), lambda x: (np.abs(x - 0.3).sum(), np.where(x < 0.3, -1.0, 1.0))):
        with pytest.raises(Unfinished):
            minimise(objective, np.zeros(2), max_rounds=100)
    with pytest.raises(Unfinished, match="smaller step"), np.errstate(over="ignore"):
        minimise(lambda x: (x @ x / 2, x), np.ones(6), method="gd", step=10)


def test_ctrl_c(slides):
    with ctrl_c_held_down(ignored=1), pytest.raises(KeyboardInterrupt):
        slides.estimator(1e-5, method="gd").fit(*slides.data)
    with ctrl_c_held_down(ignored=1), pytest.raises(KeyboardInterrupt):
        minimise(quadratics(6)[1], np.zeros(6), method="gd", step=1e-5)
