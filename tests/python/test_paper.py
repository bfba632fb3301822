"""The paper's iterator against its equations and known answers, and the paper's errata.

The error (u - u*, bias) is multiplied at each step by S = [[T + W, (1 - theta) I], [W, (1 - theta) I]], where T is
Jacobi's matrix and W = theta G H (T - I).
"""

import numpy as np
import pytest
from scipy.optimize import linprog

import multirung as mr
from iterator_reference import box, equation_3, iterate, jacobi_step, kernel, network, stack, unet
from reference import System, relative_error


@pytest.mark.parametrize("shape", [(21, 38), (40, 17), (9, 12, 35), (34, 7, 10)])
@pytest.mark.parametrize(("kind", "count"), [("conv1", 1), ("conv3", 3), ("unet1", 4), ("unet3", 14)])
@pytest.mark.parametrize("theta", [0, 0.3, 1])
def test_the_iterates_are_those_of_equation_3(shape, kind, count, theta):
    rng = np.random.default_rng(0)
    cells = np.where(rng.random(shape) < 0.05, mr.FIXED, box(*shape))
    mask = cells == mr.FREE
    f, value = rng.standard_normal((2, *shape))
    kernels = rng.uniform(-0.5, 2, (count, *[3] * len(shape))) / 3 ** len(shape)
    H = stack if kind.startswith("conv") else unet
    expected = equation_3(4, value * ~mask, f, mask, theta, lambda w: H(w, kernels, mask))
    found = iterate(4, cells=cells, f=f, value=value, model=network(kind, theta, kernels))
    assert relative_error(found, expected) < 1e-5


def test_with_a_cycle_theta_0_is_jacobi_and_theta_1_is_multigrid():
    problem = {"cells": box(30, 41), "f": np.random.default_rng(0).standard_normal((30, 41))}
    for theta, method in [(0, "jacobi"), (1, "multigrid")]:
        assert relative_error(iterate(2, **problem, theta=theta), iterate(2, **problem, method=method)) < 1e-5


KNOWN = [
    (kernel(0), 0, 3357, 0.998795),
    (kernel(1.1, 0.96, 0.48), 0.8, 426, 0.990524),
    (kernel(7.5, 4, 2), 0.2, 87, 0.951083),
    (kernel(1, 1, 0.5), 0.8, 418, 0.999996),
    (kernel(1, 1, 0.5), 1, None, 1.370320),
]


@pytest.mark.parametrize(("weights", "theta", "steps", "radius"), KNOWN)
def test_known_answers(weights, theta, steps, radius):
    cells, value = box(65, 65), np.zeros((65, 65))
    value[0] = 1
    problem = {"cells": cells, "value": value, "model": network("conv1", theta, [weights])}
    certificate = mr.certify(**problem)
    assert certificate.spectral_radius == pytest.approx(radius, abs=max(3 * certificate.uncertainty, 2e-6))
    assert certificate.uncertainty < 2e-3
    if steps is None:
        assert not certificate.converges
        assert "diverged" in mr.solve(**problem, method="unfixed-bias").fallback
        return
    exact, free = System((65, 65), cells, value=value).solve(), cells == mr.FREE
    before, after = (relative_error(iterate(count, **problem)[free], exact[free]) for count in (steps - 1, steps))
    assert before >= 0.01 > after


def one_unknown(H):
    """T is 0, and the error starts at 1."""
    return {"cells": box(3, 3), "value": 1, "guess": 2, "model": network("conv1", 0.8, [kernel(H)])}


@pytest.mark.parametrize(
    ("H", "radius", "errors"),
    [(-1.125, 1.1, [0.9, 0.99, 1.089, 1.1979]), (1.375, 0.9, [-1.1, 0.99, -0.891, 0.8019])],
    ids=["not sufficient", "not necessary"],
)
def test_the_condition_of_equation_16_does_not_decide_convergence(H, radius, errors):
    assert (abs(0.8 * H) < 1) != (radius < 1)
    assert [iterate(steps, **one_unknown(H))[1, 1] - 1 for steps in range(1, 5)] == pytest.approx(errors, rel=1e-5)
    certificate = mr.certify(**one_unknown(H))
    assert (certificate.spectral_radius, certificate.converges) == (pytest.approx(radius, rel=1e-4), radius < 1)


def test_a_fixed_point_that_is_no_solution_is_not_accepted():
    assert [iterate(steps, **one_unknown(-1))[1, 1] - 1 for steps in (1, 2, 50)] == pytest.approx([0.8] * 3, rel=1e-4)
    result = mr.solve(**one_unknown(-1), method="unfixed-bias")
    assert result.u[1, 1] == pytest.approx(1, abs=1e-8)
    assert "stalled" in result.fallback


def test_a_fixed_theta_caps_the_rate_of_even_a_multigrid_cycle():
    capped, free = (mr.certify(cells=box(65, 65), theta=theta).spectral_radius for theta in (0.8, 1))
    assert capped == pytest.approx(np.sqrt(0.2 * np.cos(np.pi / 64)), abs=0.05)
    assert free < 0.15


def test_that_cap_holds_only_if_h_commutes_with_t():
    T, H, one = np.diag([0.5, 0]), np.array([[1.75, -1.25], [-0.25, 0.25]]), np.eye(2)
    W = 0.8 * H @ (T - one)
    assert np.linalg.matrix_power(np.block([[T + W, 0.2 * one], [W, 0.2 * one]]), 4) == pytest.approx(np.zeros((4, 4)))


def test_a_network_can_diverge_on_another_geometry():
    scattered = np.where(np.random.default_rng(0).random((65, 65)) < 0.05, mr.FIXED, box(65, 65))
    assert mr.certify("conv2", cells=box(65, 65)).converges
    assert mr.certify("conv2", cells=scattered).spectral_radius > 1.1


def test_no_stable_symmetric_kernel_reaches_the_papers_conv1_row():
    # A wave with cosines (x, y) has t = (x + y) / 2, and S has the determinant 0.2 t and the trace
    # t + 0.2 - 0.8 h (1 - t). It is stable if 0 <= h and the trace is above -(1 + 0.2 t). The longest waves then
    # converge 1 + h(1, 1) times as fast as under Jacobi, over 1 / 0.8 of their momentum, at the cost of two layers.
    x, y = (each.ravel() for each in np.meshgrid(*[np.cos(np.linspace(0, np.pi, 65))] * 2))
    t, h = (x + y) / 2, np.stack([np.ones_like(x), 2 * (x + y), 4 * x * y], axis=1)
    limits = np.vstack([0.8 * (1 - t)[:, None] * h, -h]), np.concatenate([1.2 * (1 + t), np.ones_like(t)])
    best = linprog([-1, -4, -4], *limits, bounds=(None, None))
    floor = 2 / (1 - best.fun)
    assert floor == pytest.approx(0.223, abs=0.002)
    assert floor > max(0.175, 0.206, 0.221, 0.163)


def test_a_step_of_unet3_carries_news_only_35_cells():
    f = np.zeros((9, 129))
    f[4, 64] = 1
    u = iterate(1, cells=box(9, 129), f=f, model=network("unet3", 0.8, [kernel(1, 1, 1) / 9] * 14))
    reach = np.abs(np.nonzero(u)[1] - 64).max()
    assert 30 < reach <= 35


def test_the_history_term_of_equation_5_sums_all_earlier_steps():
    cells, theta, weights = box(12, 14), 0.7, [kernel(0.3, 0.2, 0.1)]
    mask, f = cells == mr.FREE, np.random.default_rng(0).standard_normal(cells.shape)
    u = [iterate(steps, cells=cells, f=f, model=network("conv1", theta, weights)) for steps in range(6)]
    w = [jacobi_step(each, f, mask) for each in u]
    history = theta * sum((1 - theta) ** (4 - j) * stack(w[j], weights, mask) for j in range(4))
    assert relative_error(u[5], u[4] + w[4] + theta * stack(w[4], weights, mask) + history) < 1e-5
