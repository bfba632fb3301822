"""Options, reports, exit statuses, signals and the examples."""

import os
import re
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

EXAMPLES = ["electrodes", "wall", "dam", "fin", "gyroid", "heatsink"]


def test_version_and_help(cli):
    assert re.fullmatch(r"multirung \d+\.\d+\.\d+\n", cli.run("--version").stdout)
    assert "--max-iterations" in cli.run("solve", "--help").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "solve"),
        (("slove",), "slove"),
        (("solve",), "problem"),
        (("solve", "absent.npz"), "absent.npz: No such file"),
        (("solve", "scan.tif"), ".toml"),
        (("solve", "case.npz", "--tolerance", 1), "--tolerance"),
        (("solve", "case.npz", "--tol", "1,5"), "--tol"),
        (("solve", "case.npz", "--tol", -1), "tol"),
        (("solve", "case.npz", "--threads", -1), "threads"),
        (("solve", "case.npz", "--imbalance", "ignore"), "ignore"),
        (("solve", "case.npz", "--method", "magic"), "magic"),
        (("solve", "case.npz", "--model", "magic"), "magic"),
        (("solve", "case.npz", "--device", "abacus"), "abacus"),
        (("example", "nothing"), "electrodes"),
    ],
)
def test_bad_arguments(cli, case, arguments, cause):
    assert cause in cli.refusal(*arguments)
    if arguments:
        assert cause in cli.json(*arguments, status=2)["error"]


def test_json_report(cli, case):
    report = cli.json("solve", case, "--tol", "1e-5", "--profile")
    assert (report["reason"], report["shape"]) == ("converged", [72, 92])
    assert 0 < report["residual"] <= 1e-5 < report["history"][0]
    assert report["error_estimate"] <= 1e-3
    assert len(report["history"]) == report["iterations"] + 1
    assert report["profile"][0].keys() == {"level", "operation", "calls", "seconds"}
    assert report["profile"][0]["operation"] in cli.run("solve", case, "--profile").stdout


def test_json_escapes_any_file_name(cli):
    name = 'a"\\\n'
    done = subprocess.run([cli.path, "solve", name.encode() + b"\xff.npz", "--json"], capture_output=True)
    assert done.stdout.decode().startswith('{"error":"a\\"\\\\\\n\ufffd.npz')


@pytest.mark.parametrize("limit", [0, 1])
def test_no_convergence_is_status_1_and_writes_nothing(cli, case, limit):
    report = cli.json("solve", case, "--tol", "1e-12", "--max-iterations", limit, "-o", "u.npy", status=1)
    assert (report["reason"], report["iterations"]) == ("max-iterations", limit)
    assert report["error"]
    assert not Path("u.npy").exists()


def test_guess_and_threads(cli, case):
    u = cli.answer(case, "--threads", 1)
    assert_array_equal(cli.answer(case, "--threads", 3), u)
    assert cli.json("solve", case, "--guess", "answer.npy", "--tol", "1e-6")["iterations"] == 0


def test_imbalance(cli):
    np.savez("sealed.npz", f=[3.0, 1.0])
    assert "imbalance" in cli.refusal("solve", "sealed.npz")
    assert_allclose(cli.answer("sealed.npz", "--imbalance", "remove"), [0.5, -0.5])


def test_standard_error_is_silent_off_a_terminal(cli):
    assert cli.run("solve", cli.problem("shape = [200, 200, 200]\nf = 1\nsides.dirichlet = 0")).stderr == ""


def start_cube(cli, side, *arguments, **options):
    problem = cli.problem(f"shape = {[side] * 3}\nf = 1\nsides.dirichlet = 0")
    return subprocess.Popen(
        [cli.path, "solve", problem, "--threads", "1", "-o", "u.npy", *arguments],
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **options,
    )


def test_progress_on_a_terminal_and_ctrl_c_during_the_solve(cli):
    screen, terminal = os.openpty()
    with start_cube(cli, 300, stderr=terminal) as process, os.fdopen(screen, "rb", buffering=0) as shown:
        os.close(terminal)
        assert shown.read(1) == b"\r"
        process.send_signal(signal.SIGINT)
    assert process.returncode == -signal.SIGINT
    assert [path.name for path in Path().iterdir()] == ["problem.toml"]


def test_ctrl_c_during_a_write_leaves_no_temporary_file(cli):
    keep_writing = ["-o", "u.vti"] * 500
    with start_cube(cli, 100, *keep_writing) as process:
        while not (Path("u.npy").exists() and any(Path().glob(".*.tmp"))):
            assert process.poll() is None
        process.send_signal(signal.SIGINT)
    assert process.returncode == -signal.SIGINT
    assert not any(Path().glob(".*"))
    assert np.load("u.npy", mmap_mode="r").shape == (100, 100, 100)


def test_examples_are_listed(cli):
    assert list(cli.json("example")["examples"]) == EXAMPLES
    assert not any(Path().iterdir())


@pytest.mark.parametrize("name", EXAMPLES)
def test_example_leaves_a_problem_and_its_picture(cli, name):
    report = cli.json("example", name, "--directory", "new/folder")
    assert report["problem"] == f"new/folder/{name}.toml"
    assert all(report.get("materials", {}).values())
    with Image.open(f"new/folder/{name}.png") as image:
        assert len(image.getcolors(1 << 24)) > 200


def test_fin_example_meets_the_formula_in_its_comment(cli):
    cli.run("example", "fin", "-o", "u.npy")
    x = (np.arange(200) + 0.5) * 0.0005
    assert_allclose(np.load("u.npy"), 80 * np.cosh(30 * (0.1 - x)) / np.cosh(3), rtol=1e-4)


def test_example_keeps_the_users_files(cli):
    cli.run("example", "wall")
    edited = Path("wall.toml").read_text().replace("ambient = 20", "ambient = 99")
    Path("wall.toml").write_text(edited)
    Image.new("RGB", (9, 8), "red").save("wall-labels.png")
    report = cli.json("example", "wall")
    assert Path("wall.toml").read_text() == edited
    assert report["shape"] == [8, 9]
    assert report["picture_range"][1] > 20

    Path("dam.png").write_text("a photograph")
    assert "dam.png exists" in cli.refusal("example", "dam")
