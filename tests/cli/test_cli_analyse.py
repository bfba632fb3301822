"""multirung analyse"""

from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp


@pytest.fixture
def matrix(cli, rng):
    G = rng.standard_normal((12, 30))
    scipy.io.mmwrite("A.mtx", sp.coo_array(G @ G.T), precision=17)
    return G @ G.T


def test_a_file_is_analysed_as_numpy_does(cli, matrix):
    found = cli.json("analyse", "A.mtx", "--method", "sor", "--omega", 1.3)
    E = np.eye(12) - np.linalg.solve(np.diag(np.diag(matrix)) / 1.3 + np.tril(matrix, -1), matrix)
    root = np.linalg.cholesky(matrix).T
    assert (found["converges"], found["symmetric"]) == (True, False)
    assert found["spectral_radius"] == pytest.approx(abs(np.linalg.eigvals(E)).max())
    assert found["contraction"] == pytest.approx(np.linalg.norm(root @ E @ np.linalg.inv(root), 2))
    assert found["matrix"]["condition_number"] == pytest.approx(np.linalg.cond(matrix))


def test_the_text_says_what_was_found_and_how(cli):
    text = cli.run("analyse", "line", "--size", 7).stdout
    assert all(part in text for part in ("gauss-seidel: the iteration converges", "4.1768064", "(dense)"))
    text = cli.run("analyse", "square", "--size", 32).stdout
    assert all(part in text for part in ("961 rows", f"{np.cos(np.pi / 32) ** 2:.8f}"[:6], "Lanczos", "Arnoldi"))


def test_divergence_is_a_finding_and_no_failure(cli):
    found = cli.json("analyse", "line", "--method", "jacobi", "--omega", 1.5, "--steps", 5000)
    assert (found["converges"], found["xz_constant"], found["amplitudes"][-1][-1]) == (False, None, None)


def test_the_curves_go_to_csv_and_json(cli):
    found = cli.json("analyse", "line", "--size", 15, "--method", "jacobi", "--steps", 5, "-o", "error.csv")
    table = np.genfromtxt("error.csv", delimiter=",", names=True)
    assert table["step"].tolist() == found["steps"] == [0, 1, 2, 3, 4, 5]
    assert table["k3"].tolist() == [row[2] for row in found["amplitudes"]]
    np.testing.assert_allclose(table["k3"], np.cos(3 * np.pi / 16) ** table["step"])


def test_a_basis_has_its_condition_number(cli):
    found = cli.json("analyse", "basis", "--activation", "relu", "--norm", "l2", "--size", 16)
    assert found["spectrum"]["condition_number"] == pytest.approx(2.78053e5, rel=1e-5)
    assert "6740.68" in cli.run("analyse", "basis").stdout


def test_a_network_of_hats_learns_the_high_frequency_of_a_poisson_problem_first(cli):
    arguments = ["--activation", "hat", "--problem", "poisson", "--optimiser", "gd", "--frequencies", "2,12"]
    assert "k = 12" in cli.run("analyse", "network", *arguments, "--steps", 300, "-o", "error.csv").stdout
    last = np.genfromtxt("error.csv", delimiter=",", names=True)[-1]
    assert last.dtype.names == ("step", "k2", "k12", "loss")
    assert last["k12"] < 0.3 * last["k2"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.mtx", "absent.mtx"),
        ("A.mtx --size 5", "--size has no meaning for A.mtx"),
        ("basis --method jacobi", "--method has no meaning for basis"),
        ("line --seed 2", "--seed has no meaning"),
        ("line --size 0", "size is 0"),
        ("line --method newton", "newton"),
        ("line -o error.png", ".csv"),
        ("square --size 64 -o error.csv", "at most 1024"),
        ("basis --norm h2", "use h1 or l2"),
        ("network --size 8 -o error.csv", "frequencies has 16"),
    ],
)
@pytest.mark.usefixtures("matrix")
def test_bad_input_is_refused(cli, arguments, message):
    assert message in cli.refusal("analyse", *arguments.split())


@pytest.mark.usefixtures("matrix")
def test_the_input_is_not_overwritten(cli):
    Path("A.mtx").rename("A.csv")
    assert "an input" in cli.refusal("analyse", "A.csv", "-o", "A.csv")
