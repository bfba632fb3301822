"""The counts and the statements of the theory of subspace correction, on its model problems."""

from functools import cache, partial

import numpy as np
import pytest
import scipy.fft
import scipy.linalg
import scipy.sparse as sp
from numpy.linalg import inv, norm

from model_matrices import dense, random_decomposition, random_definite, square, square_prolongations
from multirung import sparse
from reference import relative_error

damped_jacobi = partial(sparse.jacobi, omega=0.7)


def steps(A, b, B, **options):
    run = sparse.iterate(A, b, B, max_iterations=10**6, **options)
    assert run.converged
    return run.iterations


def about(count):
    return pytest.approx(count, abs=1, rel=1e-3)


# A nearly singular system

SINGULAR = np.array([[1, -1, 0], [-1, 2, -1], [0, -1, 1]])
SOURCE = np.array([-1, -1, 2])
EPSILONS = [1, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-9, 1e-10]


def steps_when_nearly_singular(method, absolute, epsilons=EPSILONS):
    matrices = [SINGULAR + epsilon * np.eye(3) for epsilon in epsilons]
    return [steps(A, SOURCE, method(A), tol=0, absolute=absolute) for A in matrices]


def on_the_expanded_system(A):
    return sparse.on_subspace(A, np.column_stack([np.eye(3), np.ones(3)]), solver=damped_jacobi)


def test_jacobi_slows_down_until_the_null_part_is_under_the_tolerance():
    counts = steps_when_nearly_singular(damped_jacobi, 1e-8, [*EPSILONS, 0])
    assert counts == about([46, 284, 2285, 18363, 139695, 958299, 21, 21, 21])


def test_jacobi_on_the_expanded_system_does_not():
    assert steps_when_nearly_singular(on_the_expanded_system, 1e-6) == about([13, 14, 16, 16, 16, 16, 16, 16])
    assert steps_when_nearly_singular(on_the_expanded_system, 1e-8) == about([16, 19, 21, 21, 21, 21, 21, 21])


def test_nor_does_the_two_level_method():
    method = partial(sparse.two_level, coarse=np.ones(3), smoother=damped_jacobi, after=0)
    assert steps_when_nearly_singular(method, 1e-8) == about([16, 18, 21, 21, 21, 21, 21, 21])


def test_a_basis_vector_with_no_energy_is_skipped():
    assert dense(on_the_expanded_system(SINGULAR)) == pytest.approx(dense(damped_jacobi(SINGULAR)))


def test_without_the_diagonal_the_two_level_method_diverges():
    A = SINGULAR + 0.01 * np.eye(3)
    B = sparse.two_level(A, np.ones(3), smoother=partial(sparse.richardson, omega=0.7), after=0)
    assert sparse.iterate(A, SOURCE, B, max_iterations=200).residuals[-1] > 1e6


# Multigrid and the multilevel frame


@cache
def hierarchy(cells):
    return sparse.as_matrix(square(cells)), [sparse.as_matrix(P) for P in square_prolongations(cells)]


def steps_on_the_square(method, sizes, **options):
    return [steps(hierarchy(n)[0], np.ones((n - 1) ** 2), method(*hierarchy(n)), **options) for n in sizes]


def on_the_frame(A, prolongations, solver):
    return sparse.on_subspace(A, sparse.Expanded(A, sparse.multilevel_frame(prolongations)).frame, solver=solver)


def test_every_level_has_the_same_stencil():
    for depth, P in enumerate(square_prolongations(32)):
        assert abs(sparse.Expanded(square(32 >> depth), [P]).matrix - square(16 >> depth)).max() == 0


def test_gradient_descent_takes_steps_in_proportion_to_the_unknowns():
    assert steps_on_the_square(lambda A, _: sparse.richardson(A, 0.25), [4, 16, 64]) == about([54, 942, 15122])

    # On the largest grid, the sine transform stands in for all but the last steps.
    skipped, b = 241500, np.ones((255, 255))
    modes = 4 * np.sin(np.arange(1, 256) * np.pi / 512) ** 2
    eigenvalues = modes + modes[:, None]
    guess = scipy.fft.idstn(scipy.fft.dstn(b, 1) * (1 - (1 - eigenvalues / 4) ** skipped) / eigenvalues, 1).ravel()
    A = hierarchy(256)[0]
    rest = steps(A, b.ravel(), sparse.richardson(A, 0.25), guess=guess, tol=0, absolute=1e-8 * norm(b))
    assert skipped + rest == about(241890)


@pytest.mark.parametrize(
    ("method", "counts"),
    [
        pytest.param(partial(sparse.multigrid, smoother=damped_jacobi), [16, 23, 25, 25, 26], id="V-cycle, Jacobi"),
        pytest.param(partial(on_the_frame, solver="gauss-seidel"), [14, 20, 24, 26], id="Gauss-Seidel on the frame"),
        pytest.param(sparse.multigrid, [12, 14, 14, 14], id="V-cycle, Gauss-Seidel"),
        pytest.param(lambda A, P: sparse.sum(A, [sparse.bpx(A, P)], 0.25), [113, 147, 155, 162], id="BPX"),
    ],
)
def test_multilevel_counts_level_off(method, counts):
    assert steps_on_the_square(method, [4, 16, 64, 256, 1024][: len(counts)]) == about(counts)


def test_conjugate_gradients_with_bpx():
    assert steps_on_the_square(sparse.bpx, [4, 16, 64, 256, 1024], conjugate=True) == about([4, 23, 30, 35, 40])


def test_jacobi_on_the_frame_is_bpx_and_gauss_seidel_is_half_a_v_cycle():
    A, prolongations = hierarchy(16)
    assert dense(on_the_frame(A, prolongations, "jacobi")) == pytest.approx(dense(sparse.bpx(A, prolongations)))
    half = sparse.multigrid(A, prolongations, after=0)
    assert dense(on_the_frame(A, prolongations, "gauss-seidel")) == pytest.approx(dense(half))


def test_a_long_step_on_the_frame_diverges():
    A, prolongations = hierarchy(16)
    B = on_the_frame(A, prolongations, damped_jacobi)
    assert sparse.iterate(A, np.ones(225), B, max_iterations=100).residuals[-1] > 1e6


@pytest.mark.parametrize("seed", range(3))
def test_a_cycle_does_not_depend_on_where_the_coarse_levels_start(seed):
    rng = np.random.default_rng(seed)

    def full_approximation(A, g, u, prolongations):
        if not prolongations:
            return np.linalg.solve(A, g)
        P, *rest = prolongations
        u = u + 0.7 * (g - A @ u) / 4
        coarse, start = P.T @ A @ P, rng.standard_normal(P.shape[1])
        u = u + P @ (full_approximation(coarse, P.T @ (g - A @ u) + coarse @ start, start, rest) - start)
        return u + 0.7 * (g - A @ u) / 4

    g, u = rng.standard_normal((2, 225))
    expected = full_approximation(square(16).toarray(), g, u, square_prolongations(16))
    assert sparse.multigrid(*hierarchy(16), smoother=damped_jacobi).improve(g, u) == pytest.approx(expected)


# Any decomposition


class Decomposition:
    """A random one with inexact solvers, and the matrices B~ that iterate on its expanded system."""

    def __init__(self, seed, symmetric):
        self.rng = rng = np.random.default_rng(seed)
        self.A = A = random_definite(rng, 12)
        spans, bases = random_decomposition(rng, 12)
        local = [basis.T @ A @ basis for basis in bases]
        solvers = [inv(M + random_definite(rng, len(M)) if symmetric else np.tril(M)) for M in local]
        self.subspaces = [
            sparse.Subspace(span, lambda _, R=R: sp.linalg.aslinearoperator(R))
            for span, R in zip(spans, solvers, strict=True)
        ]
        self.expanded = sparse.Expanded(A, spans)
        self.frame = np.hstack(bases)
        R = scipy.linalg.block_diag(*solvers)
        lower = np.tril(self.frame.T @ A @ self.frame - scipy.linalg.block_diag(*local))
        self.on_expanded = {sparse.parallel: R, sparse.successive: inv(inv(R) + lower)}


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("symmetric", [False, True])
@pytest.mark.parametrize("method", [sparse.parallel, sparse.successive])
def test_subspace_correction_is_a_block_iteration_on_the_expanded_system(method, symmetric, seed):
    case = Decomposition(seed, symmetric)
    A, frame, expanded = case.A, case.frame, case.expanded.matrix
    B, on_expanded = method(A, case.subspaces), case.on_expanded[method]
    f, start = case.rng.standard_normal(12), case.rng.standard_normal(frame.shape[1])
    for count in range(1, 5):
        u = sparse.iterate(A, f, B, guess=frame @ start, max_iterations=count).u
        v = sparse.iterate(expanded, frame.T @ f, on_expanded, guess=start, max_iterations=count).u
        assert relative_error(frame @ v, u) < 1e-11

    own, others = np.linalg.eigvals(B @ A), np.linalg.eigvals(on_expanded @ expanded)
    nonzero = others[abs(others) > 1e-9]
    assert np.poly(nonzero) == pytest.approx(np.poly(own))


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("is_parallel", [False, True])
def test_the_auxiliary_space_lemma(is_parallel, seed):
    case = Decomposition(seed, symmetric=True)
    frame = case.frame
    if is_parallel:
        B, auxiliary = sparse.parallel(case.A, case.subspaces), case.on_expanded[sparse.parallel]
    else:
        auxiliary = random_definite(case.rng, frame.shape[1])
        B = sparse.on_subspace(case.A, frame, solver=lambda _: sp.linalg.aslinearoperator(auxiliary))
    v = case.rng.standard_normal(12)
    dual = np.linalg.solve(dense(B), v)

    # The least v~^T B~^-1 v~ under the constraint, as a least-squares problem.
    root = np.linalg.cholesky(auxiliary)
    least = np.linalg.lstsq(frame @ root, v, rcond=None)[0]
    assert v @ dual == pytest.approx(least @ least, rel=1e-10)
    assert relative_error(auxiliary @ frame.T @ dual, root @ least) < 1e-10
