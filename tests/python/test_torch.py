"""The PyTorch function, against PyTorch's own finite differences."""

import warnings

import numpy as np
import pytest

import multirung as mr

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    torch = pytest.importorskip("torch")
    from multirung.torch import solve

CELLS = np.array([[1, 1, 2, 1], [1, 0, 0, 0], [1, 0, 1, 1]])


def positive(*shape):
    return (torch.rand(shape, dtype=torch.float64) + 0.5).requires_grad_()


def test_gradients_reach_arrays_scalars_and_each_axis():
    torch.manual_seed(0)
    common = {"cells": CELLS, "spacing": (0.5, 2), "tol": 1e-13, "imbalance": "remove"}
    robin = {"sides": mr.Robin(2, 1), **common}
    checks = [
        (lambda f, value, k, c: solve(f, value=value, k=k, c=c, **robin), [(3, 4)] * 4),
        (lambda f, value, k, c: solve(f, value=value, k=k, c=c, **robin), [()] * 4),
        (lambda f, k0, k1: solve(f, k=[k0, k1], **common), [(3, 4), (), (3, 4)]),
        (lambda k0, k1: solve(1.0, faces=[k0, k1], **robin), [(4, 4), (3, 5)]),
    ]
    for function, shapes in checks:
        assert torch.autograd.gradcheck(function, [positive(*shape) for shape in shapes], atol=1e-7, rtol=1e-6)


def test_single_precision_goes_in_and_gets_its_gradient():
    f = torch.ones(5, requires_grad=True)
    solve(f, c=2.0).sum().backward()
    assert f.grad.dtype == torch.float32
    assert f.grad.tolist() == pytest.approx([0.5] * 5)


@pytest.mark.parametrize("name", ["f", "k"])
def test_a_list_of_cells_is_refused_rather_than_taken_for_axes(name):
    with pytest.raises(ValueError, match=r"torch\.stack"):
        solve(**{name: [positive() for _ in range(3)]}, sides=mr.Dirichlet(0))
