"""The forms that arguments may take."""

import re
import tracemalloc

import numpy as np
import pytest

import multirung as mr

SHAPE = (6, 21, 35)
GROUNDED = mr.Dirichlet(0)


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def record_field(array):
    """Unaligned, with strides that are no multiple of the element's size."""
    records = np.zeros(array.shape, [("pad", "u1"), ("data", array.dtype)])
    records["data"] = array
    return records["data"]


VIEWABLE = {
    **{np.dtype(code).name + code: lambda array, code=code: array.astype(code) for code in "bBhHiIlLqQf"},
    "fortran": np.asfortranarray,
    "strided": lambda array: np.repeat(array, 3, axis=-1)[..., ::3],
    "reversed": lambda array: np.flip(np.flip(array).copy()),
    "read-only": read_only,
    "record": record_field,
    "integer record": lambda array: record_field(array.astype("l")),
    "unmasked": np.ma.masked_invalid,
    "memoryview": memoryview,
}
COPIED = {
    "big-endian": lambda array: array.astype(">f8"),
    "big-endian integer": lambda array: array.astype(">i2"),
    "half": lambda array: array.astype(np.float16),
    "long double": lambda array: array.astype(np.longdouble),
    "list": np.ndarray.tolist,
}


def solve_with(form):
    """The answer when every array has passed through `form`, which the solve must leave as it was."""
    rng = np.random.default_rng(0)
    plain = {name: rng.integers(1, 5, SHAPE).astype(float) for name in ("f", "value", "k", "c", "guess")}
    plain["cells"] = rng.choice([0.0, 1.0, 2.0], SHAPE, p=[0.1, 0.85, 0.05])
    given = {name: form(array.copy()) for name, array in plain.items()}
    u = mr.solve(**given, sides=[mr.Dirichlet(form(plain["f"][0])), GROUNDED, GROUNDED]).u
    assert all(np.array_equal(given[name], plain[name]) for name in plain)
    return u


@pytest.mark.parametrize("name", VIEWABLE | COPIED)
def test_any_dtype_and_layout_gives_the_answer_of_the_plain_copy(name):
    assert np.array_equal(solve_with((VIEWABLE | COPIED)[name]), solve_with(np.asarray))


@pytest.mark.parametrize("name", VIEWABLE)
def test_numpy_allocates_only_the_answer(name):
    f = VIEWABLE[name](np.ones((300, 300)))
    tracemalloc.start()
    u = mr.solve(f=f, k=f, sides=GROUNDED).u
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert u.nbytes <= peak < 1.1 * u.nbytes


def test_a_broadcast_array_is_its_copy():
    k = np.broadcast_to(np.arange(1.0, 36), SHAPE)
    assert np.array_equal(mr.solve(f=k, k=k, sides=GROUNDED).u, mr.solve(f=k.copy(), k=k.copy(), sides=GROUNDED).u)


def test_any_nonzero_byte_is_true():
    """Pillow's one-bit images become boolean arrays whose bytes are 255."""
    mask = np.random.default_rng(0).random(SHAPE) < 0.9
    loose = (mask * np.uint8(255)).view(bool)
    assert np.array_equal(mr.solve(f=loose, cells=loose, c=1).u, mr.solve(f=mask, cells=mask, c=1).u)


@pytest.mark.parametrize(
    ("shape", "k", "meaning"),
    [
        ((3,), [1, 2, 3], np.array([1, 2, 3])),
        ((3,), [2], 2),
        ((3,), [[1, 2, 3]], np.array([1, 2, 3])),
        ((2, 2), [[1, 2], [3, 4]], np.array([[1, 2], [3, 4]])),
        ((2, 2), [1, 2], (np.ones((2, 2)), np.full((2, 2), 2))),
        ((2, 2), [3, [[1, 2], [3, 4]]], (np.full((2, 2), 3), np.array([[1, 2], [3, 4]]))),
        ((3, 3, 3), (1, 2, 3), tuple(np.full((3, 3, 3), k) for k in (1, 2, 3))),
    ],
)
def test_a_list_for_k_is_one_array_or_one_entry_an_axis(shape, k, meaning):
    listed, meant = (mr.solve(f=np.ones(shape), k=given, sides=GROUNDED).u for given in (k, meaning))
    np.testing.assert_allclose(listed, meant, rtol=1e-7)


@pytest.mark.parametrize(
    "arguments",
    [
        *({name: np.ones((2, 3))} for name in ("cells", "f", "value", "k", "guess")),
        {"shape": np.array([2, 3])},
        {"k": [[1, 1, 1], [1, 1, 1]]},
        {"k": [1, np.ones((2, 3))]},
        {"faces": [np.ones((3, 3)), np.ones((2, 4))], "f": np.ones((2, 3))},
    ],
    ids=lambda arguments: next(iter(arguments)),
)
def test_any_array_gives_the_shape(arguments):
    assert mr.solve(**arguments, sides=GROUNDED).u.shape == (2, 3)


def test_the_forms_of_sides_agree():
    side = mr.Robin(2, 3)
    forms = side, [side, side], ((side, side), side), [[side, side], [side, side]]
    assert len({mr.solve(shape=(5, 8), f=1, sides=sides).u.tobytes() for sides in forms}) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"f": np.ones((4, 4), complex)}, "f has dtype complex128"),
        ({"k": np.ones((4, 4), object)}, "k has dtype object"),
        ({"k": [1, 1j]}, "k[1] has dtype complex128"),
        ({"c": "1"}, "c has dtype"),
        ({"f": [[1, 2], [3]]}, "f is not an array"),
        ({"guess": np.ones((4, 4, 1, 1))}, "guess has shape (4, 4, 1, 1)"),
        ({"value": np.ma.masked_greater(np.arange(16).reshape(4, 4), 5)}, "value is masked at (1, 2)"),
        ({"faces": np.ones((5, 4))}, "faces must be a list"),
        ({"faces": [np.ones((4, 4)), 1]}, "faces"),
        ({"faces": [1, 1], "k": 1}, "faces"),
        ({"k": (1, 2, 3)}, "k"),
        ({"sides": "periodic"}, "sides is 'periodic'"),
        ({"sides": mr.Periodic}, "Periodic()"),
        ({"sides": [GROUNDED]}, "sides has 1 entry"),
        ({"sides": [GROUNDED] * 4}, "sides"),
        ({"sides": [GROUNDED, (GROUNDED,) * 3]}, "sides[1] has 3 entries"),
        ({"sides": [GROUNDED, (GROUNDED, 0)]}, "sides[1][1] is 0"),
        ({"sides": [GROUNDED, (GROUNDED, mr.Periodic())]}, "eriodic"),
        ({"sides": mr.Robin(1, 1j)}, "sides.ambient has dtype"),
        ({"sides": mr.Robin(-1, 0)}, "sides"),
        ({"sides": mr.Dirichlet(np.nan)}, "sides"),
        ({"sides": mr.Dirichlet(np.ones(5))}, "sides"),
        ({"shape": None}, "shape"),
        ({"shape": (4, 0)}, "shape"),
        ({"shape": (4, -1)}, "shape"),
        ({"shape": (2, 2, 2, 2)}, "axes"),
        ({"tol": -1}, "tol"),
        ({"tol": np.nan}, "tol"),
        ({"max_iterations": -1}, "max_iterations"),
        ({"threads": -1}, "threads"),
        ({"imbalance": "ignore"}, "imbalance"),
        ({"method": "magic"}, "method"),
        ({"model": "magic"}, "model"),
        ({"device": "abacus"}, "device"),
    ],
)
def test_a_bad_argument_is_named(arguments, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        mr.solve(**{"shape": (4, 4), **arguments})


def test_none_is_the_default_and_a_line_takes_a_bare_pair_of_sides():
    nothing = dict.fromkeys(["f", "value", "cells", "k", "c", "spacing", "guess"])
    u = mr.solve(shape=4, sides=(mr.Dirichlet(0), mr.Dirichlet(8)), max_iterations=10**12, **nothing).u
    assert u == pytest.approx([1, 3, 5, 7])
