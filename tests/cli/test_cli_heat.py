"""multirung heat: its schedules, its series and its checkpoints."""

import signal
import subprocess
import time
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from test_cli_outputs import read_vti

WALL = """
shape = [60, 80]
initial = 1
f = { times = [0, 7, 7], values = [0, 1, -1] }
sides.axis0.low.dirichlet = { times = [0, 20], values = [5, 0] }
time = { dt = 0.1, end = 20, every = 0.25 }
"""


def series(path):
    """Each frame's time and values."""
    entries = ElementTree.parse(path).iterfind("Collection/DataSet")
    return {float(entry.get("timestep")): read_vti(Path(path).parent / entry.get("file"))[1]["u"] for entry in entries}


def test_a_mode_decays_through_the_frames(cli):
    mode = np.cos(np.pi * (np.arange(200) + 0.5) / 200)
    np.save("mode.npy", mode)
    problem = cli.problem("initial = 'mode.npy'\nspacing = 0.005\nrho = 10\n[time]\ndt = 0.01\nend = 1.1\nevery = 0.5")

    report = cli.json("heat", problem, "-o", "u.npy")

    frames = series("problem.pvd")
    assert list(frames) == [0, 0.5, 1, 1.1]
    assert (report["steps"], report["frames"], report["time"]) == (110, 4, 1.1)
    for moment, u in frames.items():
        assert_allclose(u, mode * np.exp(-(np.pi**2) * moment / 10), atol=2e-5)
    assert_array_equal(np.load("u.npy"), frames[1.1])


def test_a_pulse_shorter_than_a_step_gives_all_its_heat(cli):
    np.save("labels.npy", np.arange(12).reshape(3, 4) % 3)
    np.save("ramp.npy", np.full((3, 4), 2.0))
    problem = cli.problem("""
        labels = 'labels.npy'
        f = { times = [0, 4], values = [0, 'ramp.npy'] }
        materials.heater = { label = 0, rho = 2, f = { times = [1.3, 1.3, 1.4, 1.4], values = [0, 50, 50, 0] } }
        materials.idle = { label = 1, rho = 3, initial = 1, f = 0 }
        materials.rest = { label = 2, rho = 1 }
        sides.axis0.low.neumann = { times = [2, 3], values = [0, 1] }
    """)
    report = cli.json("heat", problem, "--dt", 0.5, "--end", 4, "--flux")
    assert report["content"] == pytest.approx(4 * (3 + 5 + 4 + 1.5), rel=0.02 if report["damped_steps"] else 1e-9)
    assert report["flux"]["sides"] == [[4, 0], [0, 0]]


@pytest.mark.parametrize("start", [0, -0.5, 31536000, 1700000000])
@pytest.mark.parametrize("dt", [0.1, 0.02, 0.001])
def test_a_late_start_takes_the_same_steps(cli, start, dt):
    pulse = [start + 0.5, start + 0.5, start + 0.501, start + 0.501]
    text = f"shape = [4]\ntime = {{ start = {start}, end = {start + 1}, dt = {dt} }}\nf = "
    assert cli.json("heat", cli.problem(text + "1"))["steps"] == round(1 / dt)
    report = cli.json("heat", cli.problem(text + f"{{ times = {pulse}, values = [0, 1000, 1000, 0] }}"))
    assert report["content"] == pytest.approx(4, rel=1e-3)


def test_a_rerun_replaces_the_whole_series_but_not_before_its_first_step(cli):
    problem = cli.problem(WALL)
    cli.run("heat", problem, "--end", 2)
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    cli.run("heat", problem, "--max-iterations", 1, status=1)
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before
    cli.run("heat", problem, "--end", 0.5)
    assert len(list(Path("problem-frames").iterdir())) == 3


def test_fixed_cells_hold_their_values_from_the_first_frame(cli):
    np.savez("case.npz", cells=[2, 1, 0], value=7, initial=3, rho=2)
    cli.run("heat", "case.npz", "--dt", 1, "--end", 1, "--scheme", "backward-euler", "-o", 'a & "b".pvd')
    assert_allclose(list(series('a & "b".pvd').values()), [[7, 3, 0], [7, 13 / 3, 0]])


def test_a_run_that_is_killed_again_and_again_equals_an_unbroken_one(cli):
    problem = cli.problem(WALL.replace("[60, 80]", "[200, 240]"))
    whole = cli.json("heat", problem, "-o", "whole.pvd", "-o", "whole.npy", "--threads", 1)
    command = [cli.path, "heat", problem, "-o", "broken.pvd", "--resume", "--threads", "1"]
    for frame in (5, 30, 50):
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as child:
            while not Path(f"broken-frames/{frame:06}.vti").exists() and child.poll() is None:
                time.sleep(0.001)
            child.kill()
        assert child.returncode == -signal.SIGKILL
        assert series("broken.pvd"), "a killed run's series opens"
    assert "pass --resume" in cli.refusal("heat", problem, "-o", "broken.pvd")

    broken = cli.json("heat", problem, "-o", "broken.pvd", "-o", "broken.npy", "--resume")

    assert 0 < broken["resumed_from"] < 20
    assert all(broken[key] == whole[key] for key in ("steps", "iterations", "content"))
    assert_array_equal(np.load("broken.npy"), np.load("whole.npy"))
    assert list(series("broken.pvd")) == list(series("whole.pvd"))
    assert_array_equal(list(series("broken.pvd").values()), list(series("whole.pvd").values()))


def test_a_finished_run_is_extended_or_run_again(cli):
    problem = cli.problem(WALL)
    assert cli.json("heat", problem, "-o", "whole.npy")["resumed_from"] is None
    assert cli.json("heat", problem, "--end", 10)["resumed_from"] is None
    assert cli.json("heat", problem, "--resume", "-o", "extended.npy")["resumed_from"] == 10
    assert_array_equal(np.load("extended.npy"), np.load("whole.npy"))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[:-9], "damaged"),
        (lambda data: data[:-1] + b"!", "damaged"),
        (lambda data: data.replace(b"checkpoint 2", b"checkpoint 3"), "reads version 2 of the format, not 3"),
        (lambda data: b"notes", "not a checkpoint"),
    ],
)
def test_a_checkpoint_that_cannot_be_trusted_is_refused(cli, damage, cause):
    problem, checkpoint = cli.problem(WALL), Path("problem.checkpoint")
    cli.run("heat", problem, "--end", 1)
    checkpoint.write_bytes(damage(checkpoint.read_bytes()))
    assert cause in cli.refusal("heat", problem, "--resume")
    cli.run("heat", problem, "--end", 1, "--restart")


@pytest.mark.parametrize("edit", [("initial = 1", "initial = 2"), ("[0, 7, 7]", "[0, 8, 8]"), ("dirichlet", "neumann")])
def test_a_changed_problem_is_not_resumed(cli, edit):
    cli.run("heat", cli.problem(WALL), "--end", 1)
    assert "another problem" in cli.refusal("heat", cli.problem(WALL.replace(*edit)), "--resume")


def test_a_checkpoint_of_version_2_resumes(cli):
    problem = cli.problem(
        "shape = [3]\nf = 2\nsides.axis0.low.robin = { h = 0, ambient = { times = [0, 1], values = [1, 2] } }"
    )
    Path("problem.checkpoint").write_bytes(Path(__file__).with_name("version-2.checkpoint").read_bytes())
    Path("problem-frames").mkdir()
    for frame in (0, 1):
        Path(f"problem-frames/{frame:06}.vti").touch()
    report = cli.json("heat", problem, "--dt", 1, "--end", 3, "--resume")
    assert (report["resumed_from"], report["steps"], report["content"]) == (1, 3, pytest.approx(18))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time.end = 1", "dt is missing"),
        ("time.dt = 1", "end is missing"),
        ("time = { dt = -1, end = 1 }", "line 2: time.dt: it must be positive"),
        ("time = { dt = 1, end = 1, start = 2 }", "end is 1"),
        ("time = { dt = 1, end = 1, evry = 2 }", "time.evry: unknown key"),
        ("time = { dt = 1, end = 1, every = 1e-9 }", "a million frames"),
        ("time = { dt = 1, end = 1, series = 'u.txt' }", "must end in .pvd"),
        ("time = { dt = 1, end = 1 }\nrho = 0", "rho is 0"),
        ("time = { dt = 1, end = 1 }\nguess = 1", "'initial'"),
        ("f = { times = [0, 1], values = [1] }", "2 times and 1 values"),
        ("f = { times = [1, 0], values = [1, 2] }", "line 2: f: the times"),
        ("k = { times = [0, 1], values = [1, 2] }", "only f, value and the sides may vary"),
    ],
)
def test_bad_input_is_named(cli, text, cause):
    assert cause in cli.refusal("heat", cli.problem("shape = [3]\n" + text))


def test_solve_gives_the_steady_state_unless_values_vary(cli):
    assert_allclose(cli.solve("shape = [3]\nc = 2\nf = 1\nrho = 5\ninitial = 9\ntime = { dt = 1, end = 2 }"), 0.5)
    assert "multirung heat" in cli.refuse(WALL)


def test_solve_reports_flows_and_waves(cli):
    report = cli.json(
        "solve", cli.problem("shape = [4]\nk = 3\nsides.axis0 = { dirichlet = 0, low.dirichlet = 8 }"), "--flux"
    )
    assert_allclose(report["flux"]["sides"], [[6, -6]])
    assert "under-resolved" in cli.json("solve", cli.problem("shape = [99]\nc = -0.5\nf = 1"))["warning"]
    assert "resonant" in cli.refuse(f"shape = [99]\nc = {-((2 * np.sin(np.pi / 198)) ** 2)}\nf = 1")
