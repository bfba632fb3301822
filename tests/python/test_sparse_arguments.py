"""What `multirung.sparse` accepts and refuses, and how it treats the caller's arrays."""

import doctest
import gc
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse.linalg import LinearOperator, aslinearoperator, spsolve

import multirung as mr
from interrupts import ctrl_c_held_down
from model_matrices import line, square
from multirung import sparse
from reference import relative_error

A = square(7)
N = A.shape[0]
B = np.random.default_rng(0).standard_normal((N, 3))
b = B[:, 0]
EXACT = spsolve(A.tocsc(), B)


def assert_solves(matrix=A, source=b, **options):
    result = sparse.solve(matrix, source, **options)
    assert relative_error(result.u, EXACT[:, 0]) < 1e-6
    return result


def test_scipy_is_imported_only_when_it_is_needed():
    script = "import sys, multirung as mr; print('scipy' in sys.modules, mr.sparse.solve([[2]], [4]).u.round(9))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False [2.]\n"
    assert not hasattr(mr, "spares")


def test_the_docstring_shows_the_true_output():
    failed, attempted = doctest.testmod(sparse)
    assert attempted > failed == 0


@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "dia", "lil", "dok"])
def test_every_sparse_format(layout, kind):
    assert_solves(getattr(sp, f"{layout}_{kind}")(A))


@pytest.mark.parametrize("dtype", [np.int8, np.int64, np.float32, np.longdouble])
def test_every_real_dtype(dtype):
    assert_solves(A.astype(dtype))
    assert_solves(A.toarray().astype(dtype))


def test_dense_matrices_and_vectors_in_any_layout():
    for matrix in (A.toarray().tolist(), np.asfortranarray(A.toarray(), ">f2"), sp.csr_matrix(A).todense()):
        assert_solves(matrix)
    for source in (b.tolist(), b.astype(">f8"), np.repeat(b, 2)[::2], sp.coo_array(b)):
        assert_solves(source=source)


@pytest.mark.parametrize("starts", [np.int32, np.int64])
@pytest.mark.parametrize("indices", [np.int32, np.int64])
def test_indices_of_either_width_in_read_only_arrays(indices, starts):
    matrix = A.copy()
    matrix.indices, matrix.indptr = A.indices.astype(indices), A.indptr.astype(starts)
    for array in (matrix.data, matrix.indices, matrix.indptr):
        array.flags.writeable = False
    assert np.array_equal(assert_solves(matrix).u, assert_solves().u)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("layout", [sp.csr_array, sp.csc_array])
def test_unsorted_and_repeated_entries_are_read_and_left_alone(layout, dtype):
    backwards = np.concatenate([np.tile(np.arange(*A.indptr[i : i + 2])[::-1], 2) for i in range(N)])
    arrays = (A.data[backwards] / 2).astype(dtype), A.indices[backwards], 2 * A.indptr
    matrix = layout(arrays, shape=A.shape, copy=True)
    assert_solves(matrix)
    assert all(map(np.array_equal, (matrix.data, matrix.indices, matrix.indptr), arrays))


def test_a_plain_matrix_is_read_where_it_lies():
    matrix = A.copy()

    def double_the_matrix(_):
        matrix.data *= 2
        return sparse.jacobi(matrix)

    assert_solves(matrix, 2 * b, preconditioner=double_the_matrix)


def test_what_outlives_a_call_has_its_own_matrix():
    matrix, near_null = A.copy(), np.ones(N)
    solver, correction = sparse.Solver(matrix, method="amg", near_null=near_null), sparse.gauss_seidel(matrix)
    matrix.data[:] = near_null[:] = correction.matrix.data[:] = np.nan
    matrix.indices[:] = -1
    del matrix
    gc.collect()
    assert relative_error(solver.solve(b).u, EXACT[:, 0]) < 1e-6
    assert relative_error(np.tril(A.toarray()) @ (correction @ b), b) < 1e-14


def test_the_answer_has_the_shape_of_b():
    solver = sparse.Solver(A)
    assert relative_error(solver.solve(B[:, :1]).u, EXACT[:, :1]) < 1e-6
    assert solver.solve(B[:, :0]).u.shape == (N, 0)
    batch = solver.solve(B)
    assert relative_error(batch.u, EXACT) < 1e-6
    assert all(np.array_equal(result.u, solver.solve(column).u) for result, column in zip(batch, B.T, strict=True))


def test_a_guess_serves_one_column_or_all():
    def first_residuals(guess):
        return [result.history[0] < 1e-12 for result in sparse.solve(A, B, guess=guess, preconditioner="jacobi")]

    assert first_residuals(EXACT) == [True, True, True]
    assert first_residuals(EXACT[:, 1]) == [False, True, False]


@pytest.mark.parametrize("method", ["amg", "cholesky"])
def test_the_report(method):
    result = assert_solves(method=method, threads=1)
    assert isinstance(result, mr.Result)
    assert (result.reason, result.method, result.nullity) == ("converged", method, 0)
    assert result.residual == pytest.approx(relative_error(A @ result.u, b), abs=1e-14)
    assert len(result.history) == result.iterations + 1
    assert f"method='{method}')" in repr(pickle.loads(pickle.dumps(result)))


def test_a_solver_lists_its_levels():
    solver = sparse.Solver(square(64), method="amg")
    assert solver.levels[0].unknowns == solver.shape[0] == 63**2
    assert all(str(level.unknowns) in repr(solver) for level in solver.levels)


def test_a_singular_matrix():
    ring = sp.csr_array(line(8) - sp.coo_array(([1, 1], ([0, 7], [7, 0]))))
    source = np.arange(8.0)
    with pytest.raises(sparse.InconsistentError, match="imbalance"):
        sparse.solve(ring, source)
    result = sparse.solve(ring, source, imbalance="remove")
    assert result.nullity == 1
    assert relative_error(result.u, np.linalg.pinv(ring.toarray(), 1e-12) @ source) < 1e-6


@pytest.mark.parametrize(
    "preconditioner",
    [
        "jacobi",
        sparse.amg,
        lambda A: sparse.gauss_seidel(A, sweep="symmetric"),
        lambda A: sparse.exact(A + sp.eye_array(N)),
        LinearOperator(A.shape, lambda r: r / 4),
        sp.eye_array(N),
        np.eye(N),
        mr.Solver(shape=(6, 6), sides=mr.Dirichlet(0)).aspreconditioner(),
    ],
)
def test_every_form_of_preconditioner(preconditioner):
    assert assert_solves(preconditioner=preconditioner).method == "given"


def test_an_exception_passes_through_from_a_preconditioner():
    def fail(_):
        raise KeyError("mine")

    for preconditioner in (fail, LinearOperator(A.shape, fail, dtype=float)):
        with pytest.raises(KeyError, match="mine"):
            sparse.solve(A, b, preconditioner=preconditioner)


def test_a_solve_that_falls_short_gives_its_last_iterate():
    with pytest.raises(mr.ConvergenceError, match="column 0 of b") as raised:
        sparse.solve(A, B, preconditioner="jacobi", max_iterations=2)
    assert raised.value.reason == "max-iterations"
    assert raised.value.result.residual == pytest.approx(relative_error(A @ raised.value.u, b))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sparse.solve(A * 1j, b), "A has dtype complex128"),
        (lambda: sparse.solve(A.toarray() * 1j, b), "A has dtype complex128"),
        (lambda: sparse.solve(A, b * 1j), "b has dtype complex128"),
        (lambda: sparse.jacobi(A) @ (b * 1j), "the vector has dtype complex128"),
        (lambda: sparse.solve(aslinearoperator(A), b), "A is a LinearOperator"),
        (lambda: sparse.solve(b, b), "a matrix has two axes"),
        (lambda: sparse.solve(A[:, 1:], b), "must be square"),
        (lambda: sparse.solve(sp.triu(A), b), "symmetric"),
        (lambda: sparse.exact(sp.triu(A)), "symmetric"),
        (lambda: sparse.solve(A * np.nan, b), r"A\[0, 0\] is nan"),
        (lambda: sparse.solve(A, b[1:]), r"b has shape \(35,\): give \(36,\)"),
        (lambda: sparse.solve(A, b * np.inf), r"b\[0\] is inf"),
        (lambda: sparse.solve(A, np.ma.masked_less(b, 0)), "b has masked entries"),
        (lambda: sparse.solve(A, b, guess=[]), "guess has shape"),
        (lambda: sparse.solve(A, B, guess=B[:, :2]), "guess has 2 columns, but b has 3"),
        (lambda: sparse.solve(A, b, near_null=B.T), r"near_null has shape \(3, 36\)"),
        (lambda: sparse.solve(A, b, method="lu"), "method is 'lu'"),
        (lambda: sparse.solve(A, b, tol=0), "tol is 0"),
        (lambda: sparse.solve(A, b, threads=-1), "threads"),
        (lambda: sparse.solve(A, b, method="amg", preconditioner="jacobi"), "takes the place of method"),
        (lambda: sparse.solve(A, b, preconditioner=np.eye(3)), r"preconditioner has shape \(3, 3\)"),
        (lambda: sparse.solve(A, b, preconditioner=lambda r: r / 4), "Wrap a function of the residual"),
        (lambda: sparse.gauss_seidel(A, sweep="up"), "sweep is 'up'"),
        (lambda: sparse.jacobi(A, -1), "omega is -1"),
        (lambda: sparse.parallel(A, []), "empty"),
        (lambda: sparse.parallel(A, A), "put it in a list"),
        (lambda: sparse.parallel(A, [[0], [True, False]]), r"subspaces\[1\] is a mask of length 2"),
        (lambda: sparse.parallel(A, [[0]], solver="lu"), "method is 'lu'"),
        (lambda: sparse.multigrid(A, [B], smoother=sparse.jacobi(A)), "smoother is <jacobi.*give a method's name"),
        (lambda: sparse.on_subspace(A, [0, N]), "the unknown 36"),
        (lambda: sparse.on_subspace(A, [1, 1]), "twice"),
        (lambda: sparse.on_subspace(A, B.T), "a row for each of the 36"),
        (lambda: sparse.multigrid(A, B), "put it in a list"),
        (lambda: sparse.hiptmair_xu(A, B, np.zeros((2, 3))), r"G calls for \(3, 2\) or \(3, 3\)"),
    ],
)
def test_bad_input_is_refused_by_name(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_threads_may_share_a_solver_that_calls_python():
    solver = sparse.Solver(A, preconditioner=LinearOperator(A.shape, lambda r: r / 4))
    with ThreadPoolExecutor(3) as pool:
        answers = [result.u for result in pool.map(solver.solve, B.T)]
    assert np.array_equal(np.transpose(answers), solver.solve(B).u)


def test_ctrl_c_stops_a_solve_or_an_iteration():
    long, source = line(300_000), np.ones(300_000)
    for work in (
        lambda: sparse.solve(long, source, preconditioner="jacobi", max_iterations=10**9),
        lambda: sparse.iterate(long, source, "jacobi", max_iterations=10**9),
    ):
        with ctrl_c_held_down(ignored=4), pytest.raises(KeyboardInterrupt):
            work()
