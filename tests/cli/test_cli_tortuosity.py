"""multirung tortuosity, on small images that the tests make."""

import csv
import dataclasses
import io
import json
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import multirung as mr
import transport_reference as direct
from test_cli_outputs import VOID_GREY, read_vti


@pytest.fixture
def image(cli, rng):
    labels = rng.choice(np.array([0, 85, 170], np.uint8), (12, 14, 17), p=[0.5, 0.3, 0.2])
    tifffile.imwrite("scan.tif", labels)
    return labels


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_json_is_flat_and_has_the_python_attributes(cli, image):
    found = cli.json("tortuosity", "scan.tif", "--phase", 0, "--axis", -2, "--spacing", "1,2,3", "--sides", "periodic")
    t = dataclasses.asdict(mr.tortuosity(image, 0, 1, (1, 2, 3), sides="periodic"))
    assert {int(label): share for label, share in found["labels"].items()} == t["labels"]
    for key in t.keys() - {"labels", "seconds", "potential", "flux", "through"}:
        assert found[key] == pytest.approx(t[key], rel=1e-6), key


def test_text_gives_the_labels_and_tau(cli, image):
    text = cli.run("tortuosity", "scan.tif", "--phase", 0).stdout
    assert all(f"{label} ({100 * np.mean(image == label):.3g}%)" in text for label in (0, 85, 170))
    values = dict(line.split() for line in text.splitlines()[1:])
    assert float(values["tau"]) == pytest.approx(direct.Flow(1.0 * (image == 0)).tau, rel=1e-5)


@pytest.mark.parametrize(
    ("options", "k"),
    [("--phase 0,170", (1, 0, 1)), ("--range 0,85=2 --phase 170=0.01", (2, 2, 0.01)), ("--phase #555555,0", (1, 1, 0))],
)
def test_ways_to_name_a_phase(cli, image, options, k):
    exact = direct.Flow(np.array(k, float)[image // 85])
    assert cli.json("tortuosity", *options.split(), "scan.tif")["d_eff"] == pytest.approx(exact.d_eff, rel=1e-5)


def test_every_container_gives_the_same_result(cli, image):
    np.save("a.npy", np.asfortranarray(image))
    np.savez_compressed("a.npz", other=image[0], image=image)
    image.astype(">u2").tofile("a.raw")
    Path("slices").mkdir()
    Path("slices/Thumbs.db").write_text("stray")
    for number, layer in enumerate(image, 1):
        Image.fromarray(layer).save(f"slices/slice_{number}.png")
    sources = ["scan.tif", "a.npy", "a.npz --key image", "--shape 12,14,17 --dtype uint16be a.raw", "slices/"]
    assert len({cli.json("tortuosity", *source.split(), "--phase", 0)["tau"] for source in sources}) == 1
    together = cli.json("tortuosity", *" ".join(sources).split(), "--phase", 0)["results"]
    assert len(together) == len(sources)
    assert len({row["tau"] for row in together}) == 1

    Image.fromarray(image[0]).save("slices/slice_13.bmp")
    assert "slice_13.bmp looks like a slice" in cli.refusal("tortuosity", "slices", "--phase", 0)


def test_a_raw_volume_may_start_like_a_tiff(cli):
    Path("a.raw").write_bytes(b"II*" + bytes(97))
    assert cli.json("tortuosity", "a.raw", "--phase", 0, "--shape", "10,10", "--dtype", "uint8")["fraction"] == 0.97


def test_a_colour_image(cli, rng):
    pores = rng.random((20, 30)) < 0.8
    Image.fromarray(np.where(pores[..., None], [255, 0, 0], [0, 0, 255]).astype(np.uint8)).save("a.png")
    found = cli.json("tortuosity", "a.png", "--phase", "#ff0000")
    assert found["tau"] == pytest.approx(direct.Flow(1.0 * pores).tau, rel=1e-5)
    assert found["labels"]["#ff0000"] == pores.mean()
    for options in ([], ["--conductivity"], ["--phase", "#00ff00"], ["--phase", "255"]):
        assert "#0000ff (" in cli.refusal("tortuosity", "a.png", *options)


def test_not_percolating_is_a_result(cli):
    np.save("a.npy", np.pad(np.ones((8, 4, 4), bool), [(0, 2), (23, 23), (23, 23)]))
    assert "does not percolate" in cli.run("tortuosity", "a.npy", "-o", "u.png").stdout
    found = cli.json("tortuosity", "a.npy")
    assert [found[key] for key in ("percolates", "tau", "d_eff", "iterations")] == [False, None, 0, 0]
    assert table(cli.run("tortuosity", "a.npy", "--csv").stdout)[0]["tau"] == "inf"


def test_the_tensor_of_an_image_and_of_a_field(cli, image):
    np.save("k.npy", 1.0 * (image == 0))
    exact = direct.tensor(1.0 * (image == 0), (1, 2, 3))
    options = "--tensor", "--spacing", "1,2,3", "--tol", 1e-9
    assert_allclose(cli.json("tortuosity", "scan.tif", "--phase", 0, *options)["d_eff"], exact, atol=1e-9)
    (row,) = table(cli.run("tortuosity", "k.npy", "--conductivity", "--csv", *options).stdout)
    assert_allclose([[float(row[f"d_eff_{a}{b}"]) for b in range(3)] for a in range(3)], exact, atol=1e-9)


def test_fields_are_written(cli, image):
    outputs = "-o u.npy -o u.vti -o u.png --flux q.tif --flux q{component}.npy"
    cli.run("tortuosity", "scan.tif", "--phase", 0, "--tol", 1e-14, *outputs.split())
    exact = direct.Flow(1.0 * (image == 0))
    assert_allclose(np.load("u.npy"), exact.potential, atol=1e-6)
    assert_allclose([np.load(f"q{axis}.npy") for axis in range(3)], exact.flux, atol=1e-6)
    assert_allclose(tifffile.imread("q.tif"), np.linalg.norm(exact.flux, axis=0), atol=1e-6)
    _, arrays = read_vti("u.vti")
    assert_array_equal(arrays["potential"], np.load("u.npy").ravel())
    assert_array_equal(arrays["cells"], exact.through.ravel())
    with Image.open("u.png") as picture:
        pixels = np.asarray(picture.convert("RGB").resize((17, 12), Image.Resampling.NEAREST))
    assert_array_equal(np.all(pixels == VOID_GREY, axis=-1), ~exact.through[:, 7])


def test_each_result_has_its_own_files(cli, image):
    Path("other").mkdir()
    np.save("b.npy", image[0])
    np.save("other/b.npy", image[1])
    arguments = "tortuosity scan.tif b.npy other/b.npy --phase 0 --axis all -o {name}_{axis}.npy"
    assert "two results would be written to b_0.npy" in cli.run(*arguments.split(), status=2).stderr
    assert sorted(path.stem for path in Path().glob("*_?.npy")) == ["b_0", "b_1", "scan_0", "scan_1", "scan_2"]


def test_a_bad_file_does_not_lose_the_others(cli, image):
    Path("cut.tif").write_bytes(Path("scan.tif").read_bytes()[:1000])
    np.save("solid.npy", np.ones((3, 3)))
    np.save("flipped.npy", image[::-1])
    arguments = "tortuosity", "cut.tif", "scan.tif", "solid.npy", "flipped.npy", "--phase", 0
    tau = pytest.approx(direct.Flow(1.0 * (image == 0)).tau, rel=1e-5)

    done = cli.run(*arguments, "-o", "table.csv", "-o", "table.json", status=2)
    assert [float(line.split()[2]) for line in done.stdout.splitlines()[-4:-2]] == [tau, tau]
    assert all(part in done.stderr for part in ("cut.tif: ", "solid.npy: phase", "2 of 4 files failed"))
    for rows in (
        cli.json(*arguments, status=2)["results"],
        table(cli.run(*arguments, "--csv", status=2).stdout),
        table(Path("table.csv").read_text()),
        json.loads(Path("table.json").read_text())["results"],
    ):
        assert [row["file"] for row in rows] == list(arguments[1:5])
        assert [bool(row.get("error")) for row in rows] == [True, False, True, False]
        assert [float(row["tau"]) for row in rows[1::2]] == [tau, tau]


def test_an_interrupted_run_keeps_its_results(cli, image, rng):
    np.save("long.npy", rng.integers(2, size=(100, 100, 100), dtype=np.uint8))
    command = [cli.path, "tortuosity", "scan.tif", *["long.npy"] * 200, "--phase", "0", "-o", "table.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        next(line for line in child.stdout if line.startswith("long.npy: tau"))
        child.send_signal(signal.SIGINT)
        assert child.wait() == -signal.SIGINT
    first = table(Path("table.csv").read_text())[0]
    assert float(first["tau"]) == pytest.approx(direct.Flow(1.0 * (image == 0)).tau, rel=1e-5)


def test_no_convergence_is_status_1(cli, image):
    options = "--phase", 0, "--max-iterations", 1, "--tol", 1e-12
    assert "no convergence" in cli.json("tortuosity", "scan.tif", *options, "-o", "u.npy", status=1)["error"]
    assert not Path("u.npy").exists()
    cli.run("tortuosity", "scan.tif", "scan.tif", *options, status=1)
    cli.run("tortuosity", "absent.tif", "scan.tif", *options, status=2)


def test_file_names_stay_text_in_a_spreadsheet(cli, image):
    names = ["=1+1.tif", "+a.tif", "@a.tif", "007", "mar1", 'a,"b"\n.tif']
    for name in names:
        Path(name).write_bytes(Path("scan.tif").read_bytes())
    rows = table(cli.run("tortuosity", *names, "=absent", "--phase", 0, "--csv", status=2).stdout)
    assert [row["file"] for row in rows[:-1]] == [*(f"./{name}" for name in names[:-1]), names[-1]]
    assert rows[-1]["error"].startswith("./=absent: ")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "name a file"),
        ("two.npy", "name the phase that conducts; the image has the labels 0 (75%), 255 (25%)"),
        ("scan.tif", "%), 170 ("),
        ("two.npy --phase 1", "no voxel has the label 1; the image has the labels 0 (75%), 255 (25%)"),
        ("grey.npy", "give a range"),
        ("grey.npy --phase 0", "give a range"),
        ("grey.npy --phase 0,89", "give a range"),
        ("grey.npy --phase 0:89", "use --range"),
        ("scan.tif --phase 0 --spacing 1 1 2", "with commas"),
        ("scan.tif --phase pore", "--phase: 'pore' is not a number"),
        ("scan.tif --range 90", "write LOW,HIGH"),
        ("scan.tif --phase 0 --axis z", "--axis is 'z'"),
        ("two.npy --phase 0 --axis 2", "axis is 2"),
        ("scan.tif --phase 0 --spacing 1,2", "spacing has 2 entries"),
        ("scan.tif --phase 0 --conductivity", "takes no --phase"),
        ("scan.tif --phase 0 --tensor --axis 1", "--tensor takes every axis"),
        ("scan.tif --phase 0 --csv --json", "not both"),
        ("scan.tif --phase 0 -o scan.tif", "it is an input"),
        ("scan.tif --phase 0 -o u.jpg", "must end in"),
        ("scan.tif --phase 0 -o absent/table.csv", "cannot write"),
        ("scan.tif --phase 0 -o u.npy --axis all", "put {axis} in the name"),
        ("scan.tif two.npy --phase 0 --flux q.npy", "put {name} in the name"),
        ("a.raw --phase 0", "give its shape and dtype"),
        ("a.raw --phase 0 --shape 10,10,10 --dtype uint8", "needs 1000 bytes, but there are 999"),
        ("a.raw --phase 0 --shape 100000,100000,100000 --dtype uint8", "but there are 999"),
    ],
)
def test_refusals(cli, image, arguments, message):
    np.save("two.npy", [[0, 0], [0, 255]])
    np.save("grey.npy", np.arange(200))
    Path("a.raw").write_bytes(bytes(999))
    assert message in cli.refusal("tortuosity", *arguments.split())
