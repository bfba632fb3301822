"""Every method and model gives the direct solve's answer, however bad the weights."""

import re

import numpy as np
import pytest

import multirung as mr
from iterator_reference import box, iterate, network
from random_problems import random_problem
from reference import System, relative_error

METHODS = ["unfixed-bias", "multigrid", "cg", "chebyshev", "sor", "gauss-seidel", "jacobi"]
NETWORKS = [name for name in mr.Model.names() if name not in ("cycle", "classical")]


def check(problem, **options):
    result = mr.solve(**problem, **options, imbalance="remove")
    assert relative_error(result.u, System(**problem).solve()) < 2e-6
    assert len(result.history) == result.iterations + 1
    return result


def small_problem(seed, rank):
    rng = np.random.default_rng([seed, rank])
    while np.prod((problem := random_problem(rng, rank))["shape"]) > 200 * rank**2:
        pass
    return problem


def scattered(shape):
    rng = np.random.default_rng(0)
    cells = np.where(rng.random(shape) < 0.05, mr.FIXED, box(*shape))
    return {"shape": shape, "cells": cells, "f": rng.standard_normal(shape), "value": rng.standard_normal(shape)}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_a_method_solves_random_problems(method, rank):
    for seed in range(8):
        check(small_problem(seed, rank), method=method)


@pytest.mark.parametrize("shape", [(33, 33), (17, 17, 17)])
def test_the_methods_rank_as_theory_says(shape):
    problem = {"shape": shape, "cells": box(*shape), "f": np.random.default_rng(0).random(shape)}
    results = {method: check(problem, method=method) for method in METHODS}
    assert not any(result.fallback for result in results.values())
    count = {method: result.iterations for method, result in results.items()}
    angle = np.pi / (shape[0] - 1)
    assert count["jacobi"] == pytest.approx(np.log(1e-8) / np.log(np.cos(angle)), rel=0.05)
    assert count["gauss-seidel"] == pytest.approx(count["jacobi"] / 2, rel=0.05)
    assert count["chebyshev"] == pytest.approx(np.log(2e8) / angle, rel=0.1)
    assert count["sor"] < 0.7 * count["chebyshev"]
    assert count["multigrid"] <= 10 < count["cg"] < count["chebyshev"]


@pytest.mark.parametrize("sides", [mr.Dirichlet(0), mr.Periodic()])
def test_sor_and_chebyshev_find_their_best_parameters(sides):
    n = 120
    least = 1 - np.cos(np.pi / n) if isinstance(sides, mr.Dirichlet) else (1 - np.cos(2 * np.pi / n)) / 2
    step = np.sqrt(2 * least)
    for method, gap in [("sor", 2 * step), ("chebyshev", step)]:
        radius = mr.certify(method=method, shape=(n, n), sides=sides, steps=3000).spectral_radius
        assert 1 - radius == pytest.approx(gap, rel=0.2)


@pytest.mark.parametrize("theta", [1e-300, 1e-6, 1e-2])
def test_a_tiny_theta_does_not_run_for_ever(theta):
    assert (
        check({"shape": (33, 33), "cells": box(33, 33), "f": 1.0}, method="unfixed-bias", theta=theta).iterations
        < 10000
    )


def test_sor_with_omega_1_is_gauss_seidel():
    problem = scattered((20, 30))
    assert np.array_equal(iterate(5, **problem, method="sor", omega=1), iterate(5, **problem, method="gauss-seidel"))


@pytest.mark.parametrize("name", NETWORKS)
def test_a_shipped_network_beats_jacobi_on_a_box_and_is_safe_elsewhere(name):
    shape = (25, 25, 25) if name.endswith("3d") else (57, 57)
    problem = {"shape": shape, "cells": box(*shape), "f": 1.0}
    result = check(problem, method="unfixed-bias", model=name)
    assert result.fallback is None
    assert result.iterations < mr.solve(**problem, method="jacobi").iterations / 10
    check(scattered(shape), method="unfixed-bias", model=name)
    for seed in range(4):
        check(small_problem(seed, len(shape)), method="unfixed-bias", model=name)


WEIGHTS = {
    "zero": lambda rng, size: np.zeros(size),
    "tiny": lambda rng, size: rng.normal(0, 1e-20, size),
    "plausible": lambda rng, size: rng.uniform(0, 2, size),
    "random": lambda rng, size: rng.normal(0, 2, size),
    "sparse": lambda rng, size: rng.integers(0, 2, size).astype(float),
    "huge": lambda rng, size: rng.uniform(-1e4, 1e4, size),
}


def cycle_with(draw):
    text = str(mr.Model("classical"))
    return mr.Model.parse(re.sub(r"(?m)(?<= )[\d.]+(?!.*\n\n?(kind|finest-2d.before))", lambda _: str(draw()), text))


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("rank", [2, 3])
def test_any_weights_give_the_right_answer(weights, rank):
    rng = np.random.default_rng(1)
    for problem in [scattered((45, 50) if rank == 2 else (14, 15, 16)), *(small_problem(s, rank) for s in range(6))]:
        for method in ("auto", "multigrid", "unfixed-bias"):
            check(problem, method=method, model=cycle_with(lambda: WEIGHTS[weights](rng, ())))
        for kind, count in [("conv2", 2), ("unet2", 9)]:
            kernels = WEIGHTS[weights](rng, (count, *[3] * rank))
            check(problem, method="unfixed-bias", model=network(kind, rng.random(), kernels))


@pytest.mark.parametrize("scale", [0, 0.5, 0.81, 1.19])
def test_a_cycle_with_a_poor_coarse_correction_cannot_hide_a_smooth_error(scale):
    y, x = np.indices((101, 101))
    problem = {
        "shape": x.shape,
        "cells": box(101, 101),
        "f": (-1.0) ** (x + y) * np.sin(np.pi * x / 100) * np.sin(np.pi * y / 100) + 1e-5,
    }
    blind = mr.Model.parse(str(mr.Model("classical")).replace("correction 1", f"correction {scale}"))
    assert relative_error(mr.solve(**problem, model=blind, tol=1e-4).u, System(**problem).solve()) < 1e-2


def test_the_report_tells_of_a_fallback():
    result = check(scattered((45, 50)), model=cycle_with(lambda: 0))
    assert re.fullmatch(r"the model \w+ at iteration \d+, and the classical cycle went on", result.fallback)
    assert result.fallback in str(result)


@pytest.mark.parametrize("method", METHODS)
def test_a_method_has_the_same_bits_at_any_thread_count(method):
    model = "unet2" if method == "unfixed-bias" else None
    one, three = (iterate(3, **scattered((300, 280)), method=method, model=model, threads=n) for n in (1, 3))
    assert np.array_equal(one, three)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "newton"}, "use one of auto, unfixed-bias"),
        ({"theta": 0.5}, "theta belongs to the method unfixed-bias"),
        ({"method": "unfixed-bias", "theta": np.nan}, "between 0 and 1"),
        ({"method": "sor", "omega": 2}, "between 0 and 2"),
        ({"model": "conv2"}, "only the method unfixed-bias"),
        ({"method": "unfixed-bias", "model": "conv2"}, "kernels of 2 axes"),
        ({"model": "absent"}, "neither a readable file nor one of classical"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        mr.Solver(shape=(4, 4, 4), **options)


@pytest.mark.parametrize("weights", WEIGHTS)
def test_any_weights_give_the_right_tortuosity(weights):
    rng = np.random.default_rng(2)
    image = rng.random((20, 22, 24)) < 0.5
    exact = mr.tortuosity(image, tol=1e-12, model="classical").tau
    for _ in range(10):
        model = cycle_with(lambda: WEIGHTS[weights](rng, ()))
        assert mr.tortuosity(image, model=model).tau == pytest.approx(exact, rel=1e-5)
