"""The unfixed-bias iterator on the paper's grid, in NumPy and from the paper's equations."""

import numpy as np
from scipy.ndimage import correlate

import multirung as mr


def kernel(centre, edge=0.0, corner=0.0):
    return np.array([[corner, edge, corner], [edge, centre, edge], [corner, edge, corner]])


def network(kind, theta, kernels):
    lines = [f"kernel {' '.join(map(str, each.ravel()))}" for each in kernels]
    return mr.Model.parse(
        "\n".join(["multirung-model 1", f"kind {kind}", f"theta {theta}", f"axes {kernels[0].ndim}", *lines])
    )


def box(*shape):
    """Free cells inside a fixed rim."""
    return np.pad(np.ones([n - 2 for n in shape], np.uint8), 1, constant_values=mr.FIXED)


def iterate(steps, **arguments):
    """The product's u after so many steps."""
    try:
        result = mr.solve(**{"method": "unfixed-bias", **arguments}, max_iterations=steps, tol=1e-15)
    except mr.ConvergenceError as error:
        result = error.result
    assert (result.iterations, result.fallback) == (steps, None)
    return result.u


def layer(x, weights, mask):
    return mask * correlate(x, weights, mode="constant")


def stack(w, kernels, mask):
    for weights in kernels:
        w = layer(w, weights, mask)
    return w


def unet(w, kernels, mask):
    saved = x = stack(w, kernels[:2], mask)
    if len(kernels) > 4:
        even = (slice(None, None, 2),) * w.ndim
        nodes = np.zeros(w.shape)
        nodes[even] = unet(layer(x, kernels[2], mask)[even], kernels[3:-2], mask[even])
        x = layer(nodes, 0.5 ** np.abs(np.indices((3,) * w.ndim) - 1).sum(axis=0), mask)
    return stack(x, kernels[-2:], mask) + saved


def jacobi_step(u, f, mask):
    """w, for a spacing of 1."""
    neighbours = np.abs(np.indices((3,) * u.ndim) - 1).sum(axis=0) == 1
    return mask * ((correlate(u, neighbours.astype(float), mode="constant") + f) / (2 * u.ndim) - u)


def equation_3(steps, u, f, mask, theta, H):
    bias = 0
    for _ in range(steps):
        w = jacobi_step(u, f, mask)
        bias = theta * H(w) + (1 - theta) * bias
        u = u + w + bias
    return u
