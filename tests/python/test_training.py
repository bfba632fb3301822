"""The trainer."""

import signal

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import multirung as mr
from iterator_reference import box


def geometry(seed=0):
    """Stripes of fixed cells, which none of the shipped models has seen."""
    cells = box(49, 49)
    cells[12::12, 10:-10] = mr.FIXED
    return {"cells": cells, "f": np.random.default_rng(seed).standard_normal(cells.shape)}


def gain(model, **problem):
    """Digits for each iteration."""
    result = mr.solve(**problem, model=model)
    return -np.log10(result.residual) / result.iterations


def test_a_cycle_learns_a_geometry_and_not_just_a_right_side():
    model = mr.train(geometry(), start="classical", steps=10)
    assert model.rate < 0.85 * model.start_rate
    for seed in (0, 1):
        assert gain(model, **geometry(seed)) > 1.05 * gain("classical", **geometry(seed))
    assert "trained multirung train <a problem of shape (49, 49)> --kind cycle" in str(model)


def test_a_network_learns_a_geometry_on_which_it_diverged():
    problem = {"cells": np.where(np.random.default_rng(0).random((49, 49)) < 0.05, mr.FIXED, box(49, 49)), "f": 1.0}
    assert not mr.certify("conv2", **problem)
    model = mr.train(problem, kind="conv2")
    assert mr.certify(model, **problem).converges
    assert mr.solve(**problem, model=model, method="unfixed-bias").fallback is None


@pytest.mark.parametrize("seed", [1, 3])
def test_a_network_is_judged_by_whole_solves(seed):
    noise = gaussian_filter(np.random.default_rng(seed).standard_normal((64, 64)), 2)
    problem = {"cells": box(64, 64), "f": 1.0, "k": np.exp(noise / noise.std()), "method": "unfixed-bias"}
    model = mr.train(problem, kind="unet3", steps=500)
    assert model.rate < 1
    result = mr.solve(**problem, model=model)
    assert result.fallback is None
    assert result.iterations == pytest.approx(np.log(1e-8) / np.log(model.rate), rel=0.5)


def test_a_held_theta_is_that_of_the_start_too():
    problem = {"cells": box(33, 33)}
    model = mr.train(problem, kind="conv2", theta=0.2, steps=0)
    assert model.theta == 0.2
    assert model.start_rate == mr.train(problem, start=model, steps=0).start_rate
    assert model.start_rate <= mr.certify(model, problem).spectral_radius


def test_the_papers_recipe_holds_theta_and_the_rate_recipe_learns_it():
    paper, ours = (mr.train(kind="conv1", recipe=recipe, size=33, steps=1000) for recipe in ("paper", "rate"))
    assert paper.theta == 0.8 > ours.theta
    radii = [mr.certify(model, cells=box(33, 33)).spectral_radius for model in (ours, paper)]
    assert radii[0] < radii[1] < np.cos(np.pi / 32)


@pytest.mark.parametrize("kind", ["cycle", "conv2", "unet2"])
@pytest.mark.parametrize("steps", [0, 1, 3])
def test_a_short_training_does_no_harm(kind, steps):
    problem = {"cells": box(65, 65), "f": 1.0}
    model = mr.train(problem, kind=kind, steps=steps)
    assert model.rate <= model.start_rate
    method = "auto" if kind == "cycle" else "unfixed-bias"
    after, before = (mr.solve(**problem, method=method, model=each).iterations for each in (model, kind))
    assert after <= before


@pytest.mark.parametrize(
    "options",
    [{"families": ["tank-2d", "pores-3d"], "size": 20, "steps": 2}, {"kind": "unet2", "size": 17, "steps": 30}],
)
def test_the_seed_decides_the_model_and_the_threads_do_not(options):
    first, second, other = (
        str(mr.train(**options, seed=seed, threads=threads)).split("\ntheta")[1]
        for seed, threads in [(1, 1), (1, 3), (2, 1)]
    )
    assert first == second != other


@pytest.mark.parametrize("kind", ["cycle", "conv1"])
@pytest.mark.parametrize("problem", [{"shape": (9, 9), "cells": mr.FIXED}, {"shape": (1,), "c": 1}, {"shape": (12, 9)}])
def test_a_degenerate_problem_gives_a_usable_model(kind, problem):
    model = mr.train(problem, kind=kind, steps=12)
    assert mr.Model.parse(str(model)).kind == kind


def test_an_interrupted_training_returns_its_best():
    signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.5)
    try:
        model = mr.train(kind="conv1", recipe="paper", steps=10**9)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, signal.SIG_DFL)
    assert model.interrupted
    assert model.rate < model.start_rate


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "resnet"}, "use cycle, conv1"),
        ({"recipe": "paper"}, "for a network"),
        ({"kind": "conv1", "start": "conv2"}, "another kind"),
        ({"families": "maze"}, "use one of box-2d"),
        ({"kind": "conv1", "size": 5}, "at least 17"),
        ({"size": 10**5, "families": "box-3d"}, "memory"),
        ({"problems": "case.npz"}, "as the keywords of solve"),
        ({"shape": (9, 9), "model": "classical"}, "give start"),
        ({"shape": (9, 9), "size": 30}, "built-in problems"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        mr.train(**options)
