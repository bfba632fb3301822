"""Tortuosity and effective conductivity: exact cases, direct solves, and the arguments."""

import contextlib
import pickle
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import gaussian_filter

import multirung as mr
import transport_reference as direct
from random_problems import blobs, draw, positive, random_shape

REORDERED = [
    (200, 5, 3),
    (3, 200, 5),
    (5, 3, 200),
    (2, 40, 40),
    (90, 2),
    (30, 1, 30),
    (30, 30, 1),
    (1, 1, 9),
    (2, 2, 2),
    (1,),
]


@pytest.fixture(scope="module")
def image():
    rng = np.random.default_rng(0)
    return rng.choice(np.array([0, 85, 170], np.uint8), (12, 14, 17), p=[0.5, 0.3, 0.2])


def random_k(rng, shape):
    def field():
        return np.full(shape, 1.0) * positive(rng, shape)

    def with_zeros():
        return field() * (rng.random(shape) < rng.uniform(0.6, 1))

    return draw(
        rng,
        field,
        lambda: 1.0 * blobs(rng, shape, rng.uniform(0.3, 0.95)),
        lambda: [with_zeros() for _ in shape],
        lambda: [field(), *(draw(rng, field, float, lambda: 3.0) for _ in shape[1:])],
    )


def random_sample(rng, shape):
    return random_k(rng, shape), draw(rng, lambda: 1.0, lambda: 1e-6, lambda: rng.uniform(0.3, 3, len(shape)))


def check_flow(rng, shape):
    k, spacing = random_sample(rng, shape)
    setting = {"axis": rng.integers(len(shape)), "spacing": spacing, "sides": rng.choice(["insulated", "periodic"])}
    exact = direct.Flow(k, **setting)

    usual = mr.effective_conductivity(k, **setting)
    assert (usual.value, usual.tau) == pytest.approx((exact.d_eff, exact.tau), rel=1e-5, abs=0)
    assert (usual.fraction, usual.through_fraction) == pytest.approx((exact.fraction, exact.through.mean()))
    assert usual.percolates == exact.through.any()

    close = mr.effective_conductivity(k, **setting, tol=1e-15, fields=True)
    assert_array_equal(close.through, exact.through, strict=True)
    assert_allclose(close.potential, exact.potential, rtol=0, atol=1e-6)
    assert_allclose(close.flux, np.multiply(exact.flux, exact.through), rtol=0, atol=1e-5 * np.abs(exact.flux).max())


def check_tensor(rng, shape):
    k, spacing = random_sample(rng, shape)
    exact, found = direct.tensor(k, spacing), mr.conductivity_tensor(k, spacing=spacing).d_eff
    size = np.sqrt(np.abs(np.diag(exact)))
    assert np.all(np.abs(found - exact) <= 1e-5 * np.outer(size, size) + 1e-11 * np.max(direct.per_axis(k)))


@pytest.mark.parametrize("seed", [*range(50), 1091, 1314])
@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("check", [check_flow, check_tensor])
def test_a_random_sample_matches_a_direct_solve(check, rank, seed):
    rng = np.random.default_rng([rank, seed, 2])
    check(rng, tuple(-(-2 * n // 3) for n in random_shape(rng, rank)))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("shape", REORDERED, ids=str)
@pytest.mark.parametrize("check", [check_flow, check_tensor])
def test_a_thin_sample_matches_a_direct_solve(check, shape, seed):
    check(np.random.default_rng([*shape, seed]), shape)


@pytest.mark.parametrize("sides", ["insulated", "periodic"])
def test_every_layer_carries_the_same_flux(image, sides):
    t = mr.tortuosity(image, 0, axis=1, spacing=(1, 2, 3), sides=sides, tol=1e-14, fields=True)
    assert_allclose(t.flux[1].mean(axis=(0, 2)), t.d_eff / (14 * 2), rtol=1e-5)
    assert t.flux_mismatch < 1e-5
    assert t.tau == pytest.approx(direct.Flow(1.0 * (image == 0), 1, (1, 2, 3), sides).tau, rel=1e-11)


def test_the_flux_mismatch_is_that_of_the_potential(image):
    t = mr.tortuosity(image, 0, tol=1e-2, fields=True)
    inflow, outflow = 2 * (1 - t.potential[0])[t.through[0]].sum(), 2 * t.potential[-1].sum()
    assert t.flux_mismatch == pytest.approx(abs(inflow - outflow) / (t.d_eff * 14 * 17 / 12))


def layered(contrast):
    """The field, and its exact conductivity along each axis."""
    layers = np.repeat([1, contrast, 1, contrast], [3, 5, 7, 9])
    return np.broadcast_to(layers[:, None], (20, 24, 18)), [layers.mean(), 1 / np.mean(1 / layers), layers.mean()]


@pytest.mark.parametrize("contrast", [1e-14, 1e-12, 1e-6, 100, 1e6, 1e12, 1e14])
def test_layers_have_the_harmonic_mean_across_and_the_plain_mean_along(contrast):
    k, exact = layered(contrast)
    assert_allclose([e.value for e in mr.effective_conductivity(k, "all")], exact, rtol=1e-5)


@pytest.mark.parametrize("contrast", [1e-11, 1e-6, 100, 1e6, 1e8, 1e11])
@pytest.mark.parametrize("spacing", [1, (1, 2, 3)], ids=str)
def test_the_tensor_of_layers_is_exact(contrast, spacing):
    k, exact = layered(contrast)
    tensor = mr.conductivity_tensor(k, spacing=spacing).value
    assert_allclose(tensor / np.sqrt(np.outer(exact, exact)), np.eye(3), atol=1e-5)


def test_at_the_edge_of_single_precision_most_tensors_of_layers_are_found_and_none_is_wrong():
    found = 0
    for contrast in (3e-13, 5e-13, 7e-13, 1e-12, 1e12, 1.5e12, 2e12, 3e12):
        k, exact = layered(contrast)
        with contextlib.suppress(mr.ConvergenceError):
            assert_allclose(np.diag(mr.conductivity_tensor(k).value), exact, rtol=1e-5)
            found += 1
    assert found >= 5


def test_conducting_islands_tend_to_one_limit():
    islands = blobs(np.random.default_rng(1), (30, 30, 30), 0.08)
    limit = mr.effective_conductivity(np.where(islands, 1e8, 1), tol=1e-8).value
    for contrast in (1e10, 1e12, 1e13):
        assert mr.effective_conductivity(np.where(islands, contrast, 1)).value == pytest.approx(limit, rel=1e-5)


def test_a_checkerboard_tends_to_the_geometric_mean():
    def error(n):
        tensor = mr.conductivity_tensor(np.kron([[1, 4], [4, 1]], np.ones((n, n))), tol=1e-8).d_eff
        return np.abs(tensor - 2 * np.eye(2)).max()

    # At a corner u goes as r^0.59, so an eighth of the spacing leaves 8^-1.18, or a twelfth, of the error.
    assert error(128) < error(16) / 10 < 0.01


def test_a_staircase_conducts_only_along_its_diagonal():
    stairs = np.eye(30, dtype=bool) | np.roll(np.eye(30, dtype=bool), 1, axis=1)
    image = np.stack([stairs, np.zeros_like(stairs)])
    tensor = mr.conductivity_tensor(image, phase=True)
    assert_allclose(tensor.d_eff, np.array([[0, 0, 0], [0, 1, 1], [0, 1, 1]]) / 120, rtol=1e-5, atol=0)
    assert tensor.labels == pytest.approx({0: 29 / 30, 1: 1 / 30})


def test_closed_pores_have_a_zero_tensor():
    z, y, x = np.indices((30, 30, 30))
    assert_array_equal(mr.conductivity_tensor(np.hypot(np.hypot(z - 15, y - 15), x - 15) < 12).d_eff, np.zeros((3, 3)))


@pytest.mark.parametrize(
    ("phase", "k"),
    [
        (0, (1, 0, 0)),
        (np.uint8(0), (1, 0, 0)),
        ((0, 85), (1, 1, 0)),
        ((-np.inf, 84.5), (1, 0, 0)),
        ([0, 170], (1, 0, 1)),
        (np.array([170, 0]), (1, 0, 1)),
        ([(0, 9), 170], (1, 0, 1)),
        ({0: 2.5, 85: 0, 9: 0}, (2.5, 0, 0)),
        ({0: 1, (80, 200): 1e-3}, (1, 1e-3, 1e-3)),
    ],
    ids=str,
)
@pytest.mark.parametrize("dtype", ["u1", "i2", ">u2", "i8", "f4"])
def test_ways_to_name_a_phase(image, phase, k, dtype):
    t = mr.tortuosity(image.astype(dtype, order="F")[::-1], phase)
    exact = mr.effective_conductivity(np.array(k, float)[image // 85], tol=1e-10)
    assert (t.tau, t.d_eff, t.fraction) == pytest.approx((exact.tau, exact.value, exact.fraction), rel=1e-5)
    assert t.formation_factor == 1 / t.d_eff
    assert t.labels == {label: np.mean(image == label) for label in (0, 85, 170)}


def test_phases_without_conductivity_do_not_percolate(image):
    t = mr.tortuosity(image, {0: 0})
    assert (t.fraction, t.d_eff, t.tau) == (0, 0, np.inf)


def test_a_boolean_image_conducts_where_it_is_true(image):
    assert mr.tortuosity(image == 0).tau == mr.tortuosity(image != 0, False).tau == mr.tortuosity(image, 0).tau


def test_a_range_of_real_grey_levels():
    grey = np.random.default_rng(0).random((50, 40, 40))
    t = mr.tortuosity(grey, (0.25, 1))
    assert (t.tau, t.labels) == (mr.tortuosity(grey >= 0.25).tau, {})


def test_a_float32_image_has_the_levels_that_it_prints(image):
    levels = np.array([0.05, 0.1, 0.7], np.float32)[image // 85]
    assert mr.tortuosity(levels, (0.1, 0.7)).fraction == np.mean(image > 0)
    assert mr.tortuosity(levels, (0, 0.1)).fraction == np.mean(image < 170)
    assert mr.tortuosity(levels, 0.1).fraction == np.mean(image == 85)


@pytest.mark.parametrize(("seed", "tol"), [(835, 1e-5), (809, 1e-3)])
def test_a_slow_mode_behind_fast_ones_is_within_the_tolerance(seed, tol):
    k = np.where(gaussian_filter(np.random.default_rng(seed).standard_normal((64, 64)), 1) > 0, 1, 1e-3)
    exact = direct.Flow(k, spacing=(1, 10)).d_eff
    assert mr.effective_conductivity(k, spacing=(1, 10), tol=tol).value == pytest.approx(exact, rel=tol)


def test_all_axes_and_negative_ones(image):
    flows = mr.tortuosity(image, 0, axis="all")
    for axis in range(3):
        t = mr.tortuosity(image, 0, axis - 3)
        assert (t.axis, t.tau) == (flows[axis].axis, flows[axis].tau) == (axis, mr.tortuosity(image, 0, axis).tau)


def test_fields_are_optional_and_outlive_the_result(image):
    assert mr.tortuosity(image, 0).potential is None
    t = mr.tortuosity(image, 0, fields=True)
    potential, copy = t.potential, pickle.loads(pickle.dumps(t))
    del t
    assert_array_equal(potential, copy.potential)
    assert potential.flags.writeable
    assert not potential.flags.owndata


def test_every_thread_count_gives_the_same_bits():
    image = 3 * blobs(np.random.default_rng(0), (50, 60, 55), 0.5)
    flows = [mr.tortuosity(image, 3, fields=True, threads=threads) for threads in (1, 2, 5)]
    assert len({(t.tau, t.labels[3], t.potential.tobytes()) for t in flows}) == 1
    assert len({mr.conductivity_tensor(image, 3, threads=threads).d_eff.tobytes() for threads in (1, 3)}) == 1


@pytest.mark.parametrize("measure", [mr.tortuosity, mr.conductivity_tensor])
def test_one_iteration_is_not_enough(image, measure):
    with pytest.raises(mr.ConvergenceError, match="max_iterations") as failure:
        measure(image, 0, tol=1e-12, max_iterations=1)
    assert (failure.value.reason, failure.value.u.shape) == ("max-iterations", image.shape)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"phase": None}, "name the phase that conducts; the image has the labels 0 (50%), 85 (25%), 170 (25%)"),
        ({"phase": 1}, "no voxel has the label 1; the image has the labels 0 (50%)"),
        ({"phase": (1, 84)}, "no voxel has the range 1 to 84"),
        ({"phase": (85, 0)}, "the range 85 to 0 holds no value"),
        ({"phase": [(0, 85), 85]}, "overlaps the label 85"),
        ({"phase": {0: -1}}, "the conductivity of the label 0 is -1"),
        ({"phase": {0: [1, 2]}}, "phase[0] is [1, 2]"),
        ({"phase": (0, 85, 170)}, "a (low, high) tuple"),
        ({"phase": "pore"}, "phase holds 'pore'"),
        ({"image": np.arange(200)}, "200 levels from 0 to 199"),
        ({"image": np.arange(200), "phase": None}, "give a range"),
        ({"image": [[0, 0], [np.nan, 0]]}, "image is nan at (1, 0)"),
        ({"image": 0}, "image is one number"),
        ({"image": np.zeros((0, 3))}, "at least one cell"),
        ({"axis": 2}, "axis is 2"),
        ({"axis": -3}, "axis is -3"),
        ({"axis": "x"}, "axis is 'x'"),
        ({"sides": "open"}, "sides is 'open'"),
        ({"spacing": (1, 1, 1)}, "spacing has 3 entries"),
        ({"tol": 0}, "tol is 0"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        mr.tortuosity(**{"image": [[0, 0], [85, 170]], "phase": 0} | arguments)


@pytest.mark.parametrize(("k", "message"), [(1.0, "k holds no array"), ([[1, 1], [1, -1]], "k is -1 at (1, 1)")])
def test_a_bad_conductivity_is_refused(k, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        mr.effective_conductivity(k)


def test_an_image_too_large_for_memory_is_refused_at_once():
    with pytest.raises(mr.TooLargeError):
        mr.tortuosity(np.broadcast_to(True, (100_000,) * 3))
