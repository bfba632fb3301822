"""multirung matrix, against SciPy."""

import gzip
import signal
import subprocess
import tarfile
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.io import mmread, mmwrite
from scipy.sparse.linalg import spsolve

from public_data import path_of

DEFINITE = [
    *["494_bus", "1138_bus", "nos6", "bcsstk13", "bcsstk14", "LFAT5", "ani4", "pyamg_airfoil", "pyamg_knot"],
    *["pyamg_unit_cube", "pyamg_bar", "pyamg_local_disc_galerkin_diffusion"],
    *["formats/494_bus_as_upper_crlf", "formats/LFAT5_as_array", "formats/poisson_6x5_integer"],
]
IDENTITIES = [
    *["eye3_array", "eye3_pattern", "permissive_lines_indented"],
    *["permissive_banner_leading_spaces_eye3", "permissive_banner_one_percent_eye3"],
]


def laplacian(n, end=2.0):
    line = sp.diags_array([[-1.0] * (n - 1), [end, *[2.0] * (n - 2), end], [-1.0] * (n - 1)], offsets=[-1, 0, 1])
    return sp.csr_array(sp.kronsum(line, line))


def distance(u, exact):
    return np.linalg.norm(u - exact) / np.linalg.norm(exact)


def solve(cli, *arguments):
    report = cli.json("matrix", *arguments, "-o", "u.npy")
    return np.load("u.npy"), report


@pytest.fixture
def square(cli):
    matrix = laplacian(20)
    mmwrite("A.mtx", matrix, symmetry="symmetric")
    return matrix


@pytest.mark.parametrize("name", DEFINITE)
def test_public_definite_matrices_are_solved_on_defaults(cli, name):
    path = path_of(f"matrices/{name}")
    matrix = sp.csc_array(mmread(path), dtype=float)
    u, report = solve(cli, path)
    assert (report["right_side"], report["rows"]) == ("ones", matrix.shape[0])
    assert distance(u, spsolve(matrix, np.ones(len(u)))) < 1e-6


@pytest.mark.parametrize("name", IDENTITIES)
def test_public_spellings_of_the_identity(cli, name):
    b = np.arange(1.0, 4 if "eye3" in name else 2)
    np.save("b.npy", b)
    assert solve(cli, path_of(f"matrices/formats/{name}"), "b.npy")[0] == pytest.approx(b)


def test_a_public_singular_matrix_gets_a_right_side_that_it_can_give(cli):
    path = path_of("matrices/pyamg_unit_square")
    u, report = solve(cli, path)
    ramp = np.arange(1, len(u) + 1) / len(u)
    assert (report["right_side"], report["nullity"]) == ("ramp", 1)
    assert distance(u, ramp - ramp.mean()) < 1e-6
    assert "b is A x" in cli.run("matrix", path).stdout


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("pyamg_recirc_flow", "not symmetric"),
        ("formats/nist_ex1_more_freeformat", "not symmetric"),
        ("formats/jagmesh7", "indefinite"),
    ],
)
def test_public_matrices_of_other_kinds_are_refused_by_name(cli, name, cause):
    assert cause in cli.refusal("matrix", path_of(f"matrices/{name}"), "-o", "u.mtx")


def test_maxwell_by_hiptmair_xu(cli):
    matrix, b, gradient, coordinates = (path_of(f"maxwell/{name}") for name in ["A", "b", "G", "coords"])
    u, report = solve(cli, matrix, b, "--gradient", gradient, "--coordinates", coordinates, "--tol", 1e-6)
    matrix, b = mmread(matrix), mmread(b).ravel()
    assert report["method"] == "hiptmair-xu"
    assert np.argmax(np.array(report["history"]) <= 1e-6) <= 10
    assert distance(matrix @ u, b) <= 1e-6
    assert b @ u == pytest.approx(1.76258e5, rel=1e-5)


def test_every_format_and_thread_count_gives_the_same_bits(cli, square):
    expected = solve(cli, "A.mtx", "--threads", 1)[0]
    text = Path("A.mtx").read_bytes()
    Path("A.mtx.gz").write_bytes(gzip.compress(text))
    Path("members.gz").write_bytes(gzip.compress(text[:99]) + gzip.compress(text[99:] + b"\n" * 99999))
    Path("windows.txt").write_bytes(b"\xef\xbb\xbf" + text.upper().replace(b"\n", b"\r\n"))
    mmwrite("general.mtx", square.astype(int), symmetry="general")
    for form in ["csr", "csc", "coo"]:
        sp.save_npz(form, square.asformat(form), compressed=form == "csr")
    for name in ["A.mtx.gz", "members.gz", "windows.txt", "general.mtx", "csr.npz", "csc.npz", "coo.npz"]:
        assert np.array_equal(solve(cli, name, "--threads", 2)[0], expected), name


def test_several_right_sides_give_several_answers(cli, square, rng):
    b = rng.standard_normal((400, 3))
    mmwrite("b.mtx", b)
    np.save("b.npy", b)
    u, report = solve(cli, "A.mtx", "b.mtx", "-o", "u.mtx")
    assert distance(u, spsolve(square, b)) < 1e-6
    assert np.array_equal(mmread("u.mtx"), u)
    assert [result["reason"] for result in report["results"]] == ["converged"] * 3
    assert report["outputs"] == ["u.mtx", "u.npy"]
    again = cli.json("matrix", "A.mtx", "b.npy", "--guess", "u.mtx", "--tol", 1e-6)
    assert [result["iterations"] for result in again["results"]] == [0] * 3


@pytest.mark.parametrize(
    "method",
    ["amg", "cholesky", "exact", "richardson", "jacobi --block 20 --overlap 1", "gauss-seidel", "sor --omega 1.5"],
)
def test_each_method(cli, square, method):
    u, report = solve(cli, "A.mtx", "--method", *method.split())
    assert report["method"] == method.split()[0]
    assert distance(u, spsolve(square, np.ones(400))) < 1e-6


def test_near_null_vectors_reach_multigrid(cli, rng):
    signs = rng.choice([-1.0, 1.0], 100 * 100)
    sp.save_npz("A", sp.csr_array(sp.diags_array(signs) @ laplacian(100) @ sp.diags_array(signs)))
    np.save("signs.npy", signs)
    u, report = solve(cli, "A.npz", "signs.npy", "--method", "amg", "--near-null", "signs.npy")
    assert distance(signs * u, spsolve(laplacian(100), np.ones(len(u)))) < 1e-6
    assert report["iterations"] < 30


def test_an_imbalance_is_refused_or_removed(cli, rng):
    matrix = laplacian(8, end=1.0)
    b = rng.uniform(size=64)
    mmwrite("A.mtx", matrix)
    np.save("b.npy", b)
    assert "imbalance" in cli.refusal("matrix", "A.mtx", "b.npy", "-o", "u.mtx")
    u, _ = solve(cli, "A.mtx", "b.npy", "--imbalance", "remove")
    assert distance(u, np.linalg.pinv(matrix.toarray(), 1e-10) @ b) < 1e-6


def test_a_solve_that_falls_short_reports_and_writes_nothing(cli, square):
    report = cli.json("matrix", "A.mtx", "--method", "jacobi", "--max-iterations", 2, "-o", "u.mtx", status=1)
    assert (report["reason"], report["iterations"]) == ("max-iterations", 2)
    assert [path.name for path in Path().iterdir()] == ["A.mtx"]


def test_bad_files_are_named(cli, square):
    mmwrite("lower.mtx", sp.tril(square), symmetry="general")
    mmwrite("shifted.mtx", square - sp.eye_array(400))
    text = Path("A.mtx").read_bytes()
    Path("cut.mtx").write_bytes(b"".join(text.splitlines(keepends=True)[:50]))
    Path("cut.gz").write_bytes(gzip.compress(text)[:-20])
    with tarfile.open("A.tar.gz", "w:gz") as archive:
        archive.add("A.mtx")
    sp.save_npz("dia", square.todia())
    np.save("short.npy", np.ones(399))
    np.save("nan.npy", np.where(np.arange(400) == 7, np.nan, 1))
    np.save("two.npy", np.ones((400, 2)))
    for arguments, cause in {
        "lower.mtx": "lower.mtx: the matrix is not symmetric: it has only its lower triangle",
        "shifted.mtx": "indefinite",
        "cut.mtx": "cut.mtx: line 50: truncated",
        "cut.gz": "cut.gz: truncated",
        "A.tar.gz": "unpack it",
        "dia.npz": "save A.tocsr()",
        "absent.mtx": "absent.mtx: No such file",
        "A.mtx short.npy": "short.npy: it is 399 by 1, and must have 400 rows",
        "A.mtx nan.npy": "nan.npy: row 7 of column 0",
        "A.mtx --guess two.npy": "--guess has 2 columns",
        "A.mtx --near-null short.npy": "--near-null: short.npy",
    }.items():
        assert cause in cli.refusal("matrix", *arguments.split(), "-o", "u.mtx")


def test_bad_options_are_named(cli, square):
    for arguments, cause in {
        "-o A.mtx": "it is an input",
        "-o u.txt": "must end in .mtx or .npy",
        "--omega 1.5": "takes no --omega",
        "--method lu": "cholesky",
        "--method gauss-seidel --sweep sideways": "sideways",
        "--gradient A.mtx": "together",
        "--gradient A.mtx --coordinates A.mtx --method amg": "takes no --method",
        "--tol -1": "tol",
    }.items():
        assert cause in cli.refusal("matrix", "A.mtx", *arguments.split())


def test_an_interrupted_solve_leaves_no_file(cli):
    sp.save_npz("A", laplacian(700), compressed=False)
    command = [cli.path, "matrix", "A.npz", "--method", "jacobi", "-o", "u.mtx"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        run.send_signal(signal.SIGINT)
    assert run.returncode == -signal.SIGINT
    assert [path.name for path in Path().iterdir()] == ["A.npz"]
