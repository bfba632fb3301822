"""train, certify and reproduce, and models in solve."""

import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest


def test_a_trained_model_serves_solve_and_certify(cli, case):
    trained = cli.json("train", case, "-o", "mine.model", "--steps", 3)
    assert trained["rate"] < trained["start_rate"]
    assert cli.json("solve", case, "--model", "mine.model")["fallback"] is None
    assert cli.json("certify", case, "--model", "mine.model", "--steps", 50)["converges"]


def test_a_problem_file_finds_its_model_beside_it(cli):
    Path("sub").mkdir()
    Path("sub/wild.model").write_text("multirung-model 1\nkind conv1\ntheta 1\naxes 2\nkernel 0 0 0 0 9 0 0 0 0\n")
    toml = "shape = [30, 30]\nf = 1\nsides.dirichlet = 0\n[solver]\nmethod = 'unfixed-bias'\nmodel = 'wild.model'"
    Path("sub/problem.toml").write_text(toml)
    assert "the model diverged" in cli.run("solve", "sub/problem.toml").stdout
    assert "it diverges here" in cli.run("certify", "sub/problem.toml").stdout


def test_certify_finds_the_radius_of_jacobi(cli):
    np.savez("box.npz", cells=np.pad(np.ones((19, 19), np.uint8), 1, constant_values=2))
    assert cli.json("certify", "box.npz", "--theta", 0)["spectral_radius"] == pytest.approx(
        np.cos(np.pi / 20), abs=1e-6
    )
    assert "an estimate" in cli.run("certify", "box.npz").stdout


def test_bad_training_leaves_no_file(cli, case):
    assert "an input" in cli.refusal("train", case, "-o", case)
    assert "use cycle" in cli.refusal("train", "-o", "m", "--kind", "conv0")
    Path("nan.model").write_text("multirung-model 1\nkind conv1\ntheta nan\n")
    assert "nan.model: line 3" in cli.refusal("train", "-o", "m", "--start", "nan.model")


def test_an_interrupted_training_leaves_its_best_model(cli, case):
    with subprocess.Popen(
        [cli.path, "train", "-o", "m", "--kind", "conv1", "--recipe", "paper", "--steps", "99999999"]
    ) as run:
        while run.poll() is None and not Path("m").exists():
            time.sleep(0.05)
        run.send_signal(signal.SIGINT)
    assert "the weights of step" in Path("m").read_text()
    cli.run("solve", case, "--method", "unfixed-bias", "--model", "m")


def test_the_heat_table_has_the_papers_rows_and_the_cost_of_equations_18_and_19(cli):
    rows = cli.json("reproduce", "--table", 3, "--instances", 1)["rows"]
    assert [(row["a"], row["model"]) for row in rows] == [
        (a, model) for a in (1, 2, 3) for model in ("conv1", "conv2", "conv3", "cg", "sor", "multigrid")
    ]
    for row in rows:
        assert 0 < row["layers"][0] < 0.6
        # The paper's own ratios for a = 2 and 3 are those of one layer fewer.
        if expected := {"conv1": 1.875, "conv2": 2.0, "conv3": 2.0625}.get(row["model"]):
            assert row["ops"][0] / row["layers"][0] == pytest.approx(expected)
