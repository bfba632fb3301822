"""multirung solve case.npz"""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.linalg import spsolve

import cases


@pytest.mark.parametrize("family", cases.FAMILIES)
def test_benchmark_family_matches_a_direct_solve(cli, family):
    case = cases.make(family, 65 if family.endswith("2d") else 20, seed=1)
    np.savez("case.npz", **{name: part for name, part in vars(case).items() if part is not None})
    u = cli.answer("case.npz", "--tol", "1e-10")
    matrix, right_side = cases.assemble(case)
    exact = np.where(case.cells == cases.FIXED, case.value, 0)
    exact[case.cells == cases.FREE] = spsolve(matrix.tocsc(), right_side)
    assert_allclose(u, exact, rtol=0, atol=1e-7 * abs(exact).max())


def test_k_per_axis_in_every_spelling(cli, rng):
    shape = (6, 7, 8)
    common = {"f": rng.random(shape), "c": 0.1}
    k = (1.0, 4.0, 9.0)
    np.savez("stretched.npz", spacing=(1, 1 / 2, 1 / 3), **common)
    expected = cli.answer("stretched.npz", "--tol", "1e-11")
    for arrays in (
        {"k": k},
        {"k": [np.full(shape, each) for each in k]},
        {"k_0": k[0], "k_1": np.full(shape, k[1]), "k_2": k[2]},
        {f"faces_{axis}": np.full(shape + np.eye(3, dtype=int)[axis], k[axis]) for axis in range(3)},
    ):
        np.savez("case.npz", tol=1e-11, **common, **arrays)
        assert_allclose(cli.answer("case.npz"), expected, rtol=1e-8, err_msg=str(list(arrays)))


def test_constants_on_a_shape(cli):
    np.savez("case.npz", shape=(3, 4), f=6, c=2)
    assert_allclose(cli.answer("case.npz"), np.full((3, 4), 3.0))


def test_a_three_slice_k_is_not_one_per_axis(cli, rng):
    arrays = {"f": rng.random((3, 4, 5)), "c": 1}
    k = rng.uniform(1, 2, (3, 4, 5))
    np.savez("once.npz", k=k, **arrays)
    np.savez("thrice.npz", k=[k, k, k], **arrays)
    assert_allclose(cli.answer("once.npz"), cli.answer("thrice.npz"), rtol=1e-6)


def test_two_slices_of_k_alone_are_ambiguous(cli):
    np.savez("case.npz", k=np.ones((2, 4, 5)), c=1, f=1)
    assert "add the grid's 'shape'" in cli.refusal("solve", "case.npz")


def test_guess_from_the_archive(cli, case):
    u = cli.answer(case)
    with np.load(case) as arrays:
        np.savez("warm.npz", guess=u, **arrays)
    assert cli.json("solve", "warm.npz", "-o", "again.npy", "--tol", "1e-6")["iterations"] == 0
    assert_array_equal(np.load("again.npy"), u)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"values": 1}, "unknown array 'values'"),
        ({"sides": "periodic"}, ".toml"),
        ({"k": None}, "k: it holds pickled Python objects"),
        ({"k": np.ones((4, 5), complex)}, "k: the dtype '<c16'"),
        ({"k_1": 1}, "k_0 is missing"),
        ({"k_0": 1}, "k_1 is missing"),
        ({"k": 1, "k_0": 1, "k_1": 1}, "either"),
        ({"k": np.ones((5, 4))}, "(5, 4)"),
        ({"value": np.ones((2, 2, 2, 2))}, "more than three axes"),
        ({"spacing": np.ones((4, 5))}, "spacing: expected one number, or one for each axis"),
        ({"max_iterations": 2.5}, "max_iterations: 2.5 is not a count"),
    ],
)
def test_refusals(cli, arrays, cause):
    np.savez("case.npz", f=np.ones((4, 5)), c=1, **arrays)
    assert cause in cli.refusal("solve", "case.npz", "-o", "u.npy")
