"""Each correction against its dense formula."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.linalg import inv
from scipy.sparse.linalg import LinearOperator, aslinearoperator, cg, gmres, minres

import maxwell
from model_matrices import (
    block_diagonal,
    dense,
    in_turn,
    lifted,
    random_decomposition,
    random_definite,
    square,
    square_prolongations,
)
from multirung import sparse
from reference import relative_error

N = 14
SWEEPS = ["forward", "backward", "symmetric"]


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def A(rng):
    return random_definite(rng, N)


def assert_is(B, formula):
    """In each way that a correction can be used."""
    assert isinstance(B, LinearOperator)
    assert relative_error(dense(B), formula) < 1e-11
    assert relative_error(dense(B.T), formula.T) < 1e-11
    f, u = np.random.default_rng(0).standard_normal((2, len(formula)))
    assert relative_error(B.rmatvec(f), formula.T @ f) < 1e-11
    assert relative_error(B.improve(f, u), u + formula @ (f - B.matrix @ u)) < 1e-11
    assert not B.is_symmetric or np.allclose(formula, formula.T)


def swept(A, steps, sweep):
    orders = {"forward": steps, "backward": steps[::-1], "symmetric": steps + [step.T for step in steps[::-1]]}
    return in_turn(A, orders[sweep])


def lower_inverse(A):
    return inv(np.tril(A))


def diagonal_inverse(A):
    return np.diag(1 / np.diag(A))


def test_richardson(A):
    assert_is(sparse.richardson(A, 0.3), 0.3 * np.eye(N))
    assert_is(sparse.richardson(A), np.eye(N) / np.linalg.norm(A, np.inf))


@pytest.mark.parametrize("block", [1, 3, 100])
def test_jacobi(A, block):
    assert_is(sparse.jacobi(A, 0.7, block=block), 0.7 * inv(block_diagonal(A, block)))


@pytest.mark.parametrize("block", [1, 4])
@pytest.mark.parametrize("sweep", SWEEPS)
def test_gauss_seidel_and_sor(A, sweep, block):
    def formula(omega):
        D = block_diagonal(A, block)
        forward = inv(D / omega + np.tril(A - D))
        return swept(A, [forward.T if sweep == "backward" else forward], sweep)

    assert_is(sparse.sor(A, 1.4, sweep=sweep, block=block), formula(1.4))
    B = sparse.gauss_seidel(A, sweep=sweep, block=block)
    assert_is(B, formula(1))
    assert B.is_symmetric == (sweep == "symmetric")


def test_exact(A):
    assert_is(sparse.exact(A), inv(A))


def test_exact_solves_what_a_singular_matrix_can(rng):
    factor = rng.standard_normal((N, N - 3))
    A = factor @ factor.T
    assert relative_error(A @ (sparse.exact(A) @ A), A) < 1e-9


def test_amg_is_symmetric_and_contracts():
    A = square(32)
    B = dense(sparse.amg(A))
    assert relative_error(B, B.T) < 1e-5
    assert np.abs(1 - np.linalg.eigvals(B @ A)).max() < 0.7


@pytest.mark.parametrize("sweep", SWEEPS)
def test_sums_and_sequences_take_every_form_of_method(A, rng, sweep):
    C, D = 0.02 * rng.standard_normal((2, N, N))
    methods = [
        "jacobi",
        sparse.gauss_seidel(A),
        lambda A: sparse.richardson(A, 0.1),
        aslinearoperator(C),
        sp.csr_array(D),
    ]
    formulas = [diagonal_inverse(A), lower_inverse(A), 0.1 * np.eye(N), C, D]
    assert_is(sparse.sum(A, methods, 0.5), 0.5 * sum(formulas))
    assert_is(sparse.sequence(A, methods, sweep=sweep), swept(A, formulas, sweep))


def test_a_correction_for_another_matrix_keeps_its_own_map(A, rng):
    other = random_definite(rng, N)
    B = sparse.sequence(A, [sparse.gauss_seidel(other), sparse.jacobi(other)])
    assert_is(B, in_turn(A, [lower_inverse(other), diagonal_inverse(other)]))
    assert np.array_equal(B.matrix.toarray(), A)


def test_a_subspace_in_each_form(A):
    chosen = [2, 4, 6]
    basis = np.eye(N)[:, chosen]
    mask = basis.any(axis=1)
    dependent = basis @ [[1, 1, 0, 0], [0, 1, 1, 0], [0, 0, 0, 2]]
    for span in (
        chosen,
        np.uint8(chosen),
        range(2, 8, 2),
        slice(2, 7, 2),
        mask,
        basis,
        sp.coo_matrix(basis),
        dependent,
    ):
        assert_is(sparse.on_subspace(A, span), lifted(A, basis))
    assert_is(sparse.on_subspace(A, np.ones(N)), lifted(A, np.ones((N, 1))))
    assert_is(sparse.on_subspace(A, []), np.zeros((N, N)))


@pytest.mark.parametrize(("solver", "formula"), [("exact", inv), (sparse.gauss_seidel, lower_inverse)])
def test_parallel_and_successive_correction(A, rng, solver, formula):
    spans, bases = random_decomposition(rng, N)
    parts = [lifted(A, basis, formula) for basis in bases]
    assert_is(sparse.parallel(A, spans, 0.4, solver=solver), 0.4 * sum(parts))
    assert_is(sparse.auxiliary_space(A, spans, solver=solver), diagonal_inverse(A) + sum(parts))
    for sweep in SWEEPS:
        assert_is(sparse.successive(A, spans, sweep=sweep, solver=solver), swept(A, parts, sweep))


def test_a_subspace_may_have_a_solver_of_its_own(A):
    first, second = np.eye(N)[:, :9], np.eye(N)[:, 5:]
    halved = sparse.Subspace(first, lambda local: aslinearoperator(inv(local.toarray()) / 2))
    B = sparse.parallel(A, [halved, second], solver="jacobi")
    assert_is(B, lifted(A, first) / 2 + lifted(A, second, diagonal_inverse))
    assert B.is_symmetric


def test_blocks_grow_by_layers_of_neighbours():
    A = square(6)
    for index, block in enumerate(sparse.blocks(A, 4, overlap=2)):
        assert block.tolist() == np.flatnonzero(abs(A) @ abs(A) @ (np.arange(25) // 4 == index)).tolist()


def test_the_expanded_system(A, rng):
    spans, bases = random_decomposition(rng, N)
    expanded, frame = sparse.Expanded(A, spans), np.hstack(bases)
    assert np.array_equal(expanded.frame.toarray(), frame)
    assert relative_error(expanded.matrix.toarray(), frame.T @ A @ frame) < 1e-14
    assert all(np.array_equal(frame[:, block], basis) for block, basis in zip(expanded.blocks, bases, strict=True))


@pytest.mark.parametrize(("before", "after", "visits"), [(1, 1, 1), (2, 2, 2), (1, 0, 1), (0, 3, 2)])
def test_cycles(A, rng, before, after, visits):
    def cycle(A, prolongations):
        if not prolongations:
            return inv(A)
        S, (P, *rest) = lower_inverse(A), prolongations
        below = lifted(A, P, lambda coarse: in_turn(coarse, [cycle(coarse, rest)] * visits))
        return in_turn(A, [S] * before + [below] + [S.T] * after)

    prolongations = [rng.standard_normal(shape) for shape in [(N, 8), (8, 4), (4, 2)]]
    B = sparse.multigrid(A, prolongations, before=before, after=after, visits=visits)
    assert_is(B, cycle(A, prolongations))
    assert B.is_symmetric == (before == after)
    assert_is(sparse.two_level(A, prolongations[0], before=before, after=after), cycle(A, prolongations[:1]))


def test_bpx_is_parallel_correction_on_the_multilevel_frame(A, rng):
    P, Q = rng.standard_normal((N, 6)), rng.standard_normal((6, 3))
    formula = diagonal_inverse(A) + lifted(A, P, diagonal_inverse) + lifted(A, P @ Q)
    assert_is(sparse.bpx(A, [P, Q]), formula)
    assert_is(sparse.parallel(A, sparse.multilevel_frame([P, Q])), formula)


@pytest.mark.parametrize("additive", [False, True])
def test_hiptmair_xu(additive):
    cube = maxwell.cube(3)
    A, G = cube.matrix().toarray(), cube.gradient.toarray()
    bases = [G, *(0.5 * (G @ x)[:, None] * abs(G) for x in cube.coordinates.T)]
    gradient, x, y, z = (lifted(A, basis, lambda local: np.linalg.pinv(local, 1e-11)) for basis in bases)
    S = swept(A, [lower_inverse(A)], "symmetric")
    formula = (
        diagonal_inverse(A) + gradient + x + y + z
        if additive
        else in_turn(A, [S, gradient, x, y, z, y, x, gradient, S])
    )
    for mesh in ({"coordinates": cube.coordinates}, {"edge_vectors": G @ cube.coordinates}):
        assert (
            relative_error(dense(sparse.hiptmair_xu(A, G, **mesh, additive=additive, solver="exact")), formula) < 1e-6
        )


@pytest.mark.parametrize("conjugate", [False, True])
def test_iterate_takes_the_textbook_steps(A, rng, conjugate):
    b, guess = rng.standard_normal((2, N))
    B = sparse.gauss_seidel(A, sweep="symmetric")
    iterates = [guess]
    if conjugate:
        cg(A, b, guess, rtol=0, maxiter=4, M=B, callback=lambda u: iterates.append(u.copy()))
    while len(iterates) < 5:
        iterates.append(iterates[-1] + dense(B) @ (b - A @ iterates[-1]))
    run = sparse.iterate(A, b, B, guess=guess, max_iterations=4, conjugate=conjugate)
    assert (run.converged, run.iterations) == (False, 4)
    assert run.u == pytest.approx(iterates[-1])
    assert run.residuals == pytest.approx([np.linalg.norm(b - A @ u) for u in iterates])


def test_iterate_reports_divergence(A):
    run = sparse.iterate(A, np.ones(N), sparse.richardson(A, 10), max_iterations=10**30)
    assert not run.converged
    assert not run.residuals[-1] < 1e10


@pytest.mark.parametrize("krylov", [cg, minres, gmres])
def test_scipy_takes_a_correction_as_its_preconditioner(krylov):
    A, b = square(32), np.ones(31**2)
    u, _ = krylov(A, b, rtol=1e-10, maxiter=15, M=sparse.multigrid(A, square_prolongations(32)))
    assert relative_error(A @ u, b) < 1e-6


def test_a_correction_says_what_it_is(A):
    B = sparse.sor(A, 1.5)
    assert repr(B) == "<sor(omega=1.5, sweep='forward', block=1): unsymmetric, on 14 unknowns>"
    assert repr(B.T) == repr(B).replace("):", ").T:")
    assert repr(B.T.T) == repr(B)
    both = sparse.sum(A, ["jacobi", sparse.exact(A)])
    assert repr(both) == "<sum(parts=['jacobi', exact()], weight=1.0): symmetric, on 14 unknowns>"
