"""The program under mpirun, against itself on one process and against SciPy's assembly."""

import os
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import cases
from reference import relative_error

RANKS = (1, 2, 3, 4, 8)


def noise(*shape):
    return np.random.default_rng(shape).uniform(1, 2, shape)


def problem(text):
    Path("problem.toml").write_text(text)
    return "problem.toml"


@pytest.mark.parametrize("family", cases.FAMILIES)
def test_each_family(cluster, family):
    case = cases.make(family, 301 if family.endswith("2d") else 61, seed=3)
    np.savez("case.npz", **case.arguments())
    A, b = cases.assemble(case)
    alone = cluster.json(0, "solve", "case.npz", "-o", "alone.npy")
    for ranks in RANKS:
        report = cluster.json(ranks, "solve", "case.npz", "-o", "u.npy")
        u = np.load("u.npy")
        assert report.get("ranks", 1) == ranks
        assert np.linalg.norm(b - A @ u[case.cells == cases.FREE]) <= 1e-8 * np.linalg.norm(b)
        assert relative_error(u, np.load("alone.npy")) < 1e-6
        assert abs(report["iterations"] - alone["iterations"]) <= 2


def test_berea(cluster):
    scan = Path(os.environ.get("MULTIRUNG_TEST_DATA", "absent"), "grids/berea_200_packbits.tif")
    if not scan.exists():
        pytest.skip("MULTIRUNG_TEST_DATA has no grids/")
    arguments = "tortuosity", Path(shutil.copy(scan, ".")).name, "--phase", 255
    alone = cluster.json(0, *arguments)
    for ranks in RANKS:
        report = cluster.json(ranks, *arguments)
        assert report["tau"] == pytest.approx(5.3076992, rel=1e-5)
        assert abs(report["iterations"] - alone["iterations"]) <= 2
        assert all(report[key] == alone[key] for key in ("shape", "labels", "through_fraction"))


def save_slices(name, values):
    Path(name).mkdir()
    for number, page in enumerate(values):
        Image.fromarray(page).save(f"{name}/{number:02}.png")


def test_every_format_is_read_and_written_in_parts(cluster):
    values = (100 * noise(21, 37, 40)).astype(np.uint16)
    np.save("fortran.npy", np.asfortranarray(values.astype(">f4")))
    values.astype(">u2").tofile("volume.raw")
    np.savez_compressed("packed.npz", values)
    tifffile.imwrite("strips.tif", values, compression="zlib", rowsperstrip=5)
    tifffile.imwrite("tiles.tif", values, tile=(16, 16))
    tifffile.imwrite("imagej.tif", values, imagej=True, truncate=True)
    save_slices("slices", values)
    names = ["fortran.npy", "packed.npz", "strips.tif", "tiles.tif", "imagej.tif", "slices"]
    outputs = ["u.npy", "u.tif", "u.vti", "u.png"]
    for given in [*map(repr, names), "{ file = 'volume.raw', shape = [21, 37, 40], dtype = 'uint16be' }"]:
        cluster.json(6, "solve", problem(f"cells = 2\nvalue = {given}"), *(f"-o{name}" for name in outputs))
        assert_array_equal(np.load("u.npy"), values)
    assert_array_equal(tifffile.imread("u.tif"), values)
    shared = [Path(name).read_bytes() for name in outputs]
    cluster.json(0, "solve", "problem.toml", *(f"-o{name}" for name in outputs))
    assert shared == [Path(name).read_bytes() for name in outputs]


WALL = """
labels = "labels.png"
initial = "initial.npy"
faces = ["across.npy", "along.npy"]
materials.air = { colour = "#000000", void = true }
materials.brick = { colour = "#ffffff", f = { times = [0, 5], values = [0, 1] } }
materials.pipe = { colour = "#ff0000", value = 3 }
sides.axis0.high.neumann = "inflow.npy"
sides.axis1.low.dirichlet = { times = [0, 4], values = [0, "warm.npy"] }
time = { dt = 0.5, end = 4, every = 2 }
"""


@pytest.fixture
def wall(cluster):
    """Some ranks have only void, and most only grey pixels."""
    labels = np.full((64, 9, 3), 255, np.uint8)
    labels[:20], labels[30:36, 3:5] = 0, (255, 0, 0)
    Image.fromarray(labels).save("labels.png")
    for name, shape in {
        "initial": (64, 9),
        "across": (63, 9),
        "along": (64, 10),
        "inflow": (9,),
        "warm": (64, 1),
    }.items():
        np.save(name, noise(*shape))
    return problem(WALL)


def test_a_run_through_time_is_resumed_on_other_ranks(cluster, wall):
    whole = cluster.json(0, "heat", wall, "-o", "whole.pvd", "-o", "whole.npy", "--flux")
    cluster.json(4, "heat", wall, "--end", 1)
    assert cluster.json(1, "heat", wall, "--end", 2, "--resume")["resumed_from"] == 1
    report = cluster.json(3, "heat", wall, "--resume", "-o", "u.npy", "--flux")
    assert report["resumed_from"] == 2
    assert_allclose(np.load("u.npy"), np.load("whole.npy"), rtol=1e-6)
    assert report["content"] == pytest.approx(whole["content"])
    (pipe,) = whole["flux"]["regions"]
    assert report["flux"]["regions"] == [pipe | {"outflow": pytest.approx(pipe["outflow"], rel=1e-5)}]
    changed = np.load("warm.npy")
    changed[-1] += 1
    np.save("warm.npy", changed)
    assert "another problem" in cluster.refusal(3, "heat", wall, "--resume")


def test_several_scans_of_which_one_is_bad(cluster):
    values = noise(30, 31, 32)
    np.save("good.npy", values)
    values[29, 3, 4] = -1
    np.save("bad.npy", values)
    arguments = "multirung", "tortuosity", "bad.npy", "good.npy", "--conductivity", "-o", "{name}.tif", "-o", "all.csv"
    errors = cluster.run(3, *arguments, status=2)[1]
    assert errors.count("k is -1 at (29, 3, 4)") == 1
    shared = tifffile.imread("good.tif")
    assert len(Path("all.csv").read_text().splitlines()) == 3
    cluster.run(0, *arguments, status=2)
    assert_allclose(shared, tifffile.imread("good.tif"), atol=1e-3)


def test_a_grid_with_fewer_cells_than_ranks(cluster):
    cluster.json(5, "solve", problem("shape = [2, 2]\nf = 3\nc = 2"), "-o", "u.npy", "-o", "u.png")
    assert_allclose(np.load("u.npy"), np.full((2, 2), 1.5))


def test_a_fault_on_one_rank_ends_all_with_one_message(cluster):
    values = noise(40, 20, 20)
    tifffile.imwrite("f.tif", values, compression="zlib")
    with tifffile.TiffFile("f.tif") as stack:
        place = stack.pages[35].dataoffsets[0]
    with Path("f.tif").open("r+b") as file:
        file.seek(place)
        file.write(bytes(40))
    values[39, 1, 2] = np.nan
    np.save("f.npy", values)
    for text, cause in [
        ("c = 1\nf = 'f.tif'", "page 36 is truncated, damaged or unreadable"),
        ("c = 1\nf = 'f.npy'", "f is nan at (39, 1, 2)"),
        ("shape = [40, 20, 21]\nf = 'f.npy'", "its shape is (40, 20, 20), and the grid's is (40, 20, 21)"),
        ("shape = [40, 20]\nf = 1", "the sealed region of 800 cells at (0, 0)"),
    ]:
        assert cause in cluster.refusal(4, "solve", problem(text), "-o", "u.npy")
    slow = problem("shape = [80, 80]\nf = 1\nsides.dirichlet = 0")
    assert "max-iterations" in cluster.refusal(4, "solve", slow, "-o", "u.npy", "--max-iterations", 1, status=1)
    assert "use more machines" in cluster.refusal(3, "solve", problem("shape = [20000, 20000, 20000]\nc = 1"))


def test_a_rank_that_cannot_write_leaves_the_old_file(cluster):
    cluster.json(2, "solve", problem("shape = [3000, 1000]\nf = 1\nc = 1"), "-o", "u.npy")
    before = Path("u.npy").stat()
    limited = "ulimit -f 40000; exec multirung solve problem.toml -o u.npy"  # In blocks of 512 bytes.
    assert cluster.run(2, "sh", "-c", limited, status=2)[1].count("cannot write u.npy: File too large") == 1
    assert Path("u.npy").stat().st_mtime_ns == before.st_mtime_ns
    assert sorted(path.name for path in Path().iterdir()) == ["problem.toml", "u.npy"]


def test_a_job_that_is_stopped_can_be_resumed(cluster, wall):
    with cluster.start(3, "multirung", "heat", wall, "--end", 1e5, "--every", 1e3) as job:
        while not Path("problem.checkpoint").exists():
            assert job.poll() is None
            time.sleep(0.01)
        job.send_signal(signal.SIGTERM)
        job.communicate(timeout=60)
    assert not list(Path().rglob(".multirung*"))
    assert "pass --resume" in cluster.refusal(2, "heat", wall)


def test_ranks_with_their_own_arguments_work_alone(cluster):
    problem("shape = [9]\nf = 3\nc = 2")
    cluster.run(2, "sh", "-c", "exec multirung solve problem.toml -o u$OMPI_COMM_WORLD_RANK.npy")
    assert_allclose([np.load("u0.npy"), np.load("u1.npy")], 1.5)
    loop = (
        "multirung --version && for name in a b; do MULTIRUNG_ALONE=1 multirung solve problem.toml -o $name.npy; done"
    )
    assert cluster.run(2, "sh", "-c", loop)[0].count("wrote") == 4


@pytest.mark.parametrize(("ranks", "cuts"), [(1, []), (4, []), (6, ["-da_processors_x", 3, "-da_processors_z", 2])])
def test_the_cycle_preconditions_petsc(cluster, programs, ranks, cuts):
    if not (programs[0] / "petsc_dmda").exists():
        pytest.skip("PETSc was not found")
    assert int(cluster.run(ranks, "petsc_dmda", *cuts)[0].split()[0]) <= 25
