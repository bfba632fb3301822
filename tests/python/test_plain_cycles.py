"""The default method where it does without conjugate gradients, and where it goes over to them."""

import numpy as np
import pytest
import scipy.fft
from scipy.sparse.linalg import spsolve

import cases
import geometries
import multirung as mr
from reference import relative_error


def counts(result):
    """Of plain cycles, and of steps of conjugate gradients."""
    calls = {row.operation: row.calls for row in result.profile if row.level == 0}
    return calls.get("correct, smooth, restrict", 0), calls.get("step", 0)


def by_sine_transform(f):
    """With Dirichlet sides, half a cell away."""
    waves = [(2 * np.sin(np.pi / 2 * np.arange(1, n + 1) / n)) ** 2 for n in f.shape]
    return scipy.fft.idstn(scipy.fft.dstn(f) / sum(np.meshgrid(*waves, indexing="ij", sparse=True)))


@pytest.mark.parametrize("shape", [(1200, 1301), (70, 61, 95)])
@pytest.mark.parametrize("scale", [1e-200, 1.0, 1e200])
def test_a_smooth_source_is_not_lost_in_single_precision(shape, scale):
    f = 1 + 0.01 * np.random.default_rng(0).standard_normal(shape)
    result = mr.solve(scale * f, sides=mr.Dirichlet(0))
    assert counts(result) == (result.iterations, 0)
    assert result.iterations <= 10
    assert relative_error(result.u / scale, by_sine_transform(f)) <= result.error_estimate <= 1e-6


def test_slow_cycles_give_way_and_keep_their_gain():
    case = geometries.electrodes(2, 1e-4)(300, np.random.default_rng(1))
    result = mr.solve(**case.arguments())
    plain, conjugate = counts(result)
    assert 0 < plain < conjugate == result.iterations - plain
    assert len(result.history) == result.iterations + 1
    assert result.history[plain] < 0.1
    assert result.fallback is None
    A, b = cases.assemble(case)
    assert relative_error(result.u[case.cells == cases.FREE], spsolve(A.tocsc(), b)) < 1e-6


@pytest.mark.parametrize("limit", [0, 1, 2, 4])
def test_an_early_end_reports_the_residual_of_its_answer(limit):
    case = cases.make("cylinders2d", 200, seed=1)
    with pytest.raises(mr.ConvergenceError) as failure:
        mr.solve(**case.arguments(), max_iterations=limit)
    result = failure.value.result
    A, b = cases.assemble(case)
    assert counts(result) == (limit, 0)
    assert result.residual == pytest.approx(relative_error(A @ result.u[case.cells == cases.FREE], b), rel=1e-6)


def test_moderate_weights_that_diverge_leave_no_trace():
    text = str(mr.Model("classical")).replace("1.15", "2.2")
    f = np.random.default_rng(0).standard_normal((90, 100))
    result = mr.solve(f, sides=mr.Dirichlet(0), model=mr.Model.parse(text))
    assert counts(result)[0] > 0
    assert relative_error(result.u, by_sine_transform(f)) < 1e-6
