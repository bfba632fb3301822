"""Rates, spectra and the XZ identity, against NumPy, formulas and the values that the slides' errata give."""

import doctest
import subprocess
import sys

import numpy as np
import pytest
import scipy.io
import scipy.linalg
import scipy.sparse as sp
from scipy.sparse.linalg import LinearOperator, aslinearoperator

import multirung as mr
import public_data
from multirung import analysis, sparse
from user_matrices import network, poisson

both_ways = pytest.mark.parametrize("dense", [True, False], ids=["dense", "krylov"])


def line(n, free_ends=False):
    A = 2 * np.eye(n) - np.eye(n, k=1) - np.eye(n, k=-1)
    A[[0, -1], [0, -1]] -= free_ends
    return sp.csr_array(A)


def square(n, free_ends=False):
    return sp.kronsum(line(n, free_ends), line(n, free_ends), format="csr")


def random_definite(rng, n):
    G = rng.standard_normal((n, 2 * n))
    return G @ G.T / n


def in_energy(A, B):
    """BA on the range of A, in coordinates that make the energy norm Euclidean."""
    values, vectors = np.linalg.eigh(A)
    kept = values > 1e-10 * values[-1]
    F = vectors[:, kept] * np.sqrt(values[kept])
    return F.T @ B @ F


def textbook(A, name, omega):
    """The method, its B as a matrix, and B^-1 + B^-T - A as the slides state it."""
    D, eye = np.diag(np.diag(A)), np.eye(len(A))
    return {
        "richardson": (sparse.richardson, omega * eye, 2 / omega * eye - A),
        "jacobi": (sparse.jacobi, omega * np.linalg.inv(D), 2 / omega * D - A),
        "sor": (sparse.sor, np.linalg.inv(D / omega + np.tril(A, -1)), (2 / omega - 1) * D),
    }[name]


@both_ways
@pytest.mark.parametrize("share", [0.99, 1.01])
@pytest.mark.parametrize("name", ["richardson", "jacobi", "sor"])
def test_a_basic_method_contracts_up_to_its_limit_and_no_further(name, share, dense):
    A = random_definite(np.random.default_rng(1), 24)
    scaled = {"richardson": A, "jacobi": A / np.diag(A)[:, None], "sor": np.eye(1)}[name]
    omega = share * 2 / abs(np.linalg.eigvals(scaled)).max()
    method, B, criterion = textbook(A, name, omega)
    found = analysis.convergence(A, method(A, omega), dense=dense, tol=1e-8)

    np.testing.assert_allclose(np.linalg.inv(B) + np.linalg.inv(B).T - A, criterion, atol=1e-12)
    assert found.converges == (found.contraction < 1) == (np.linalg.eigvalsh(criterion)[0] > 0) == (share < 1)
    E = np.eye(24) - in_energy(A, B)
    assert found.contraction == pytest.approx(np.linalg.norm(E, 2), abs=1e-10)
    assert found.spectral_radius == pytest.approx(abs(np.linalg.eigvals(E)).max(), abs=1e-10)
    assert found.symmetric == (name != "sor")
    assert np.isfinite(found.xz_constant) == (share < 1)


@pytest.mark.parametrize("n", [12, 50])
def test_the_rates_on_a_square_are_youngs(n):
    A, mu = square(n), np.cos(np.pi / (n + 1))
    omega = 1.5
    sor = ((omega * mu + np.sqrt((omega * mu) ** 2 - 4 * (omega - 1))) / 2) ** 2
    for B, radius in ("jacobi", mu), ("gauss-seidel", mu**2), (sparse.sor(A, omega), sor):
        found = analysis.convergence(A, B)
        assert found.converges
        assert 1 - found.spectral_radius == pytest.approx(1 - radius, rel=1e-3)
        assert (found.spectrum.steps > 0) == (n == 50)
    found = analysis.spectrum(A)
    assert abs(found.smallest - 4 * (1 - mu)) <= found.smallest_uncertainty <= 1e-3 * found.smallest
    assert abs(found.largest - 4 * (1 + mu)) <= found.largest_uncertainty <= 1e-3 * found.largest


@both_ways
@pytest.mark.parametrize(
    "method",
    ["gauss-seidel", "amg", lambda A: sparse.jacobi(A, 0.7), lambda A: sparse.successive(A, sparse.blocks(A, 36, 2))],
    ids=["gauss-seidel", "amg", "jacobi", "schwarz"],
)
def test_a_singular_matrix_is_analysed_on_its_range(method, dense):
    A = sp.block_diag([square(12, free_ends=True), [[0]], line(5, free_ends=True)], format="csr")
    B = {"gauss-seidel": sparse.gauss_seidel, "amg": sparse.amg}.get(method, method)(A)
    E = np.eye(147) - in_energy(A.toarray(), B @ np.eye(150))
    found = analysis.convergence(A, B, dense=dense, tol=1e-6)
    assert found.converges
    assert found.contraction == pytest.approx(np.linalg.norm(E, 2), abs=1e-6)
    assert found.spectral_radius == pytest.approx(abs(np.linalg.eigvals(E)).max(), abs=1e-6)
    assert analysis.spectrum(A, dense=dense).smallest == pytest.approx(2 - 2 * np.cos(np.pi / 12), rel=1e-5)


def test_a_fast_method_on_a_singular_matrix_is_not_drowned_by_the_null_space():
    A = line(300, free_ends=True)
    hats = np.maximum(1 - abs(np.arange(300)[:, None] - np.arange(0, 301, 2)) / 2, 0)
    for after in 0, 1:
        B = sparse.two_level(A, hats, smoother=lambda A: sparse.jacobi(A, 0.6), after=after)
        exact, found = (analysis.convergence(A, B, dense=dense, tol=1e-4) for dense in (True, False))
        assert found.spectrum.steps > 20
        assert found.contraction == pytest.approx(exact.contraction, rel=1e-4)
        assert found.spectral_radius == pytest.approx(exact.spectral_radius, rel=1e-4)


@both_ways
def test_the_edge_cases_of_convergence(dense):
    A = line(30)
    assert analysis.convergence(A, "exact", dense=dense).contraction < 1e-10
    stuck = analysis.convergence(A, sparse.on_subspace(A, np.ones(30)), dense=dense)
    assert (stuck.converges, stuck.xz_constant) == (False, np.inf)
    assert analysis.convergence(line(30, free_ends=True), "jacobi", dense=dense).converges is False
    assert analysis.convergence(A, np.zeros((30, 30)), dense=dense).converges is False
    # I - BA is nilpotent, and so converges though it is no contraction.
    nilpotent = analysis.convergence(np.eye(2), [[1, 5], [0, 1]], dense=dense)
    assert nilpotent.converges
    assert nilpotent.contraction == pytest.approx(5)


@pytest.mark.parametrize("shift", [1e-4, 1e-8, 1e-12])
def test_the_slow_mode_of_a_nearly_singular_matrix_is_not_missed(shift):
    A = square(24, free_ends=True) + shift * sp.eye_array(576)
    B = sparse.exact(A + sp.eye_array(576)) @ np.eye(576)
    found = analysis.convergence(A, B)
    assert abs(found.spectral_radius - 1 / (1 + shift)) <= found.radius_uncertainty < 0.01
    assert found.converges is (True if shift == 1e-4 else None)


def test_too_few_steps_leave_the_question_open():
    found = analysis.convergence(line(1000), "jacobi", max_steps=20)
    assert found.converges is None
    assert abs(found.spectral_radius - np.cos(np.pi / 1001)) < found.radius_uncertainty
    assert "too near 1 to tell" in str(found)


@both_ways
def test_the_units_of_the_unknowns_do_not_matter(dense):
    units = sp.diags_array(np.logspace(-20, 20, 30))
    found = analysis.convergence(units @ line(30) @ units, "jacobi", dense=dense)
    assert found.spectral_radius == pytest.approx(np.cos(np.pi / 31), abs=1e-8)


@both_ways
def test_any_linear_operator_serves(dense):
    A = line(20)
    B = np.linalg.inv(np.tril(A.toarray()))
    found = analysis.convergence(A, aslinearoperator(B), dense=dense)
    assert found.spectral_radius == pytest.approx(np.cos(np.pi / 21) ** 2)
    untransposed = LinearOperator(B.shape, lambda r: B @ r)
    if dense:
        assert analysis.convergence(A, untransposed).contraction == pytest.approx(found.contraction)
    else:
        with pytest.raises(ValueError, match="does not match its transpose"):
            analysis.convergence(A, untransposed, dense=False)


def square_prolongations(cells):
    """With the stencil [0 1/2 1/2; 1/2 1 1/2; 1/2 1/2 0]."""
    while cells > 2:
        low, middle, high = (sp.eye_array(cells - 1, k=-k, format="csc")[:, :-1:2] for k in range(3))
        halves = [(low, middle), (high, middle), (middle, low), (middle, high), (low, high), (high, low)]
        yield sp.kron(middle, middle) + sum(sp.kron(*pair) for pair in halves) / 2
        cells //= 2


@pytest.mark.parametrize(("cells", "expected"), [(4, 2.87), (16, 7.0), (64, 9.2), (256, 10.4), (1024, 11.4)])
def test_the_condition_number_of_bpx(cells, expected):
    A = sparse.as_matrix(square(cells - 1))
    found = analysis.convergence(A, sparse.bpx(A, square_prolongations(cells)), tol=0.02)
    assert found.spectrum.condition_number == pytest.approx(expected, rel=0.03)


def hats(width):
    return [np.maximum(1 - abs(np.arange(1, 8) - peak) / width, 0) for peak in range(width, 8, width)]


@pytest.mark.parametrize(
    ("spaces", "solver", "expected"),
    [
        (hats(1), "exact", 4.1768063751),
        (hats(1), lambda A: sparse.jacobi(A, 1.5), 2.9342752429),
        (hats(1) + hats(2) + hats(4), "exact", 1.2496076520),
    ],
    ids=["gauss-seidel", "sor", "multilevel"],
)
def test_the_xz_constants_of_order_seven(spaces, solver, expected):
    A = line(7)
    assert analysis.xz_constant(A, spaces, solver=solver) == pytest.approx(expected, abs=1e-10)
    sweep = sparse.successive(A, spaces, solver=solver)
    assert analysis.convergence(A, sweep).xz_constant == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("seed", range(20))
def test_the_xz_identity_on_a_random_decomposition_with_unsymmetric_solvers(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(5, 12)
    A = random_definite(rng, n)
    bases = [rng.standard_normal((n, rng.integers(2, 5))) for _ in range(n)]
    # R^-1 + R^-T - A_i is then definite.
    noises = [rng.standard_normal((basis.shape[1],) * 2) for basis in bases]
    solvers = [np.linalg.inv(rng.uniform(0.6, 2) * V.T @ A @ V + N - N.T) for V, N in zip(bases, noises, strict=True)]
    spaces = [sparse.Subspace(V, lambda _, R=R: aslinearoperator(R)) for V, R in zip(bases, solvers, strict=True)]
    K = analysis.xz_constant(A, spaces)

    E, root = np.eye(n), np.linalg.cholesky(A).T
    for V, R in zip(bases, solvers, strict=True):
        E -= V @ R @ V.T @ A @ E
    assert np.linalg.norm(root @ E @ np.linalg.inv(root), 2) ** 2 == pytest.approx(1 - 1 / K, abs=1e-12, rel=0)
    assert analysis.convergence(A, sparse.successive(A, spaces)).contraction ** 2 == pytest.approx(
        1 - 1 / K, abs=1e-12, rel=0
    )

    frame, R = np.hstack(bases), scipy.linalg.block_diag(*solvers)
    D = scipy.linalg.block_diag(*(V.T @ A @ V for V in bases))
    W = np.eye(len(R)) + R.T @ np.triu(frame.T @ A @ frame - D)
    Q = W.T @ np.linalg.solve(R + R.T - R.T @ D @ R, W)
    assert scipy.linalg.eigvalsh(np.linalg.inv(frame @ np.linalg.solve(Q, frame.T)), A)[-1] == pytest.approx(
        K, rel=1e-9
    )


def test_the_xz_constant_is_infinite_without_a_contraction():
    assert analysis.xz_constant(line(7), hats(2)) == np.inf
    assert analysis.xz_constant(line(7), hats(1), solver=lambda A: sparse.jacobi(A, 2.1)) == np.inf


def test_damped_jacobi_multiplies_each_mode_by_its_own_factor():
    A = line(31)
    found = analysis.error_by_frequency(A, sparse.jacobi(A, 2 / 3), 125)
    factors = 1 - 4 / 3 * np.sin(found.frequencies * np.pi / 64) ** 2
    assert found.steps.tolist() == [*range(101), 110, 120, 125]
    np.testing.assert_allclose(found.amplitudes, abs(factors) ** found.steps[:, None], atol=1e-13)


def test_a_given_error_is_split_among_the_eigenvectors():
    A, error = line(9).toarray(), np.arange(9.0)
    after = error - np.linalg.solve(np.tril(A), A @ error)
    found = analysis.error_by_frequency(A, "gauss-seidel", 1, error=error)
    np.testing.assert_allclose(found.amplitudes, abs([error, after] @ np.linalg.eigh(A)[1]), atol=1e-13)


@pytest.mark.parametrize("seed", range(8))
def test_arnoldi_ends_when_it_has_spanned_the_range(seed):
    first, second = sp.triu(poisson((5, 5)), 1).coords
    A = network(first, second, 100 ** np.random.default_rng(seed).random(40), 25)
    factors = np.linalg.eigvals(np.eye(25) - np.linalg.solve(np.tril(A.toarray()), A.toarray()))
    found = analysis.convergence(A, "gauss-seidel", dense=False)
    assert found.spectral_radius == pytest.approx(np.sort(abs(factors))[-2], abs=1e-4)


@pytest.mark.parametrize(("name", "expected"), [("1138_bus", 8.6e6), ("bcsstk13", 1.1e10), ("pyamg_bar", 3.4e4)])
def test_the_condition_numbers_of_public_matrices(name, expected):
    found = analysis.spectrum(public_data.read(f"matrices/{name}"))
    assert float(f"{found.condition_number:.2g}") == expected


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: analysis.spectrum([[1, 2], [0, 1]]), "symmetric"),
        (lambda: analysis.spectrum(np.zeros((3, 3))), "is 0"),
        (lambda: analysis.spectrum(line(9) - 0.5 * sp.eye_array(9)), "indefinite"),
        (lambda: analysis.convergence(line(600) - 0.1 * sp.eye_array(600), "jacobi"), "indefinite"),
        (lambda: analysis.convergence(line(3), "jacobi", tol=np.nan), "tol must"),
        (lambda: analysis.convergence(line(3), "jacobi", max_steps=0), "max_steps must"),
        (lambda: analysis.convergence(line(3), np.full((3, 3), np.nan)), "not finite"),
        (lambda: analysis.convergence(square(50), "jacobi", dense=True), "at most 1024 unknowns"),
        (lambda: analysis.xz_constant(square(50), [slice(None)]), "from the convergence"),
        (lambda: analysis.xz_constant(line(3), [[0, 3]]), "3"),
        (lambda: analysis.error_by_frequency(square(50), "jacobi"), "a smaller matrix"),
        (lambda: analysis.error_by_frequency(line(3), "jacobi", -1), "steps must"),
        (lambda: analysis.error_by_frequency(line(3), "jacobi", 1e10), "whole number"),
        (lambda: analysis.error_by_frequency(line(3), "jacobi", error=[1, 2]), "error has shape"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_module_is_imported_on_first_use_and_without_matplotlib():
    code = "import sys, multirung as mr; assert 'scipy' not in sys.modules; mr.analysis.basis(); print(*sys.modules)"
    assert "matplotlib" not in subprocess.check_output([sys.executable, "-c", code], text=True)
    failed, attempted = doctest.testmod(mr.analysis)
    assert attempted > failed == 0
