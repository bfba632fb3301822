"""Small matrices, and the dense formulas of subspace correction, sharing no code with the library."""

import numpy as np
import scipy.linalg
import scipy.sparse as sp


def line(n):
    return sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(n, n)).tocsr()


def square(cells):
    """The five-point stencil on the inner points of a square of cells^2."""
    return sp.csr_array(sp.kronsum(line(cells - 1), line(cells - 1)))


def square_prolongations(cells):
    """Of linear elements on triangles, from cells^2 down to one unknown."""
    if cells == 2:
        return []
    fine, coarse = cells - 1, cells // 2 - 1
    left, centre, right = (sp.eye_array(fine, k=-shift, format="csr")[:, : 2 * coarse : 2] for shift in range(3))
    neighbours = [(left, centre), (left, right), (centre, left), (centre, right), (right, left), (right, centre)]
    P = sp.kron(centre, centre) + sum(sp.kron(*pair) for pair in neighbours) / 2
    return [sp.csr_array(P), *square_prolongations(cells // 2)]


def random_definite(rng, n):
    factor = rng.standard_normal((n, n)) * (rng.random((n, n)) < 0.3)
    return factor @ factor.T + np.diag(rng.uniform(0.5, 2, n))


def random_decomposition(rng, n):
    """Overlapping sets of unknowns that cover all, and two dense bases. Returns the spans, and the basis of each."""
    sets = [np.union1d(part, rng.choice(n, 2)) for part in np.array_split(rng.permutation(n), 3)]
    spans = [*map(rng.permutation, sets), rng.standard_normal((n, 1)), rng.standard_normal((n, 3))]
    spans = [spans[i] for i in rng.permutation(len(spans))]
    return spans, [span if span.ndim == 2 else np.eye(n)[:, span] for span in spans]


def dense(B):
    return B @ np.eye(B.shape[0])


def block_diagonal(A, size):
    return scipy.linalg.block_diag(*(A[i : i + size, i : i + size] for i in range(0, len(A), size)))


def in_turn(A, steps):
    """The B of corrections that follow one another."""
    B = np.zeros_like(A)
    for step in steps:
        B = B + step @ (np.eye(len(A)) - A @ B)
    return B


def lifted(A, basis, solver=np.linalg.inv):
    return basis @ solver(basis.T @ A @ basis) @ basis.T
