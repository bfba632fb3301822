"""What the program writes, read back by other libraries."""

import resource
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image

VOID_GREY = (208, 208, 208)


def read_vti(path):
    """The image's attributes, and each cell array in VTK's order, in which x runs fastest."""
    xml, _, appended = Path(path).read_bytes().partition(b"\n_")
    data, _, tail = appended.rpartition(b"\n  </AppendedData>")
    root = ElementTree.fromstring(xml + b"</AppendedData>" + tail)
    assert (root.get("byte_order"), root.get("header_type")) == ("LittleEndian", "UInt64")
    arrays = {}
    for array in root.iterfind("ImageData/Piece/CellData/DataArray"):
        start = int(array.get("offset")) + 8
        size = int.from_bytes(data[start - 8 : start], "little")
        arrays[array.get("Name")] = np.frombuffer(data[start : start + size], array.get("type").lower())
    return root.find("ImageData").attrib, arrays


def picture(cli, *arguments, **arrays):
    np.savez("case.npz", **arrays)
    cli.run("solve", "case.npz", "-o", "u.png", *arguments)
    with Image.open("u.png") as image:
        return image.convert("RGB")


@pytest.mark.parametrize(
    ("shape", "extent", "spacing"),
    [((25,), "0 25 0 0 0 0", "0.5 1 1"), ((5, 6), "0 6 0 5 0 0", "2 0.5 1"), ((5, 6, 7), "0 7 0 6 0 5", "1e-06 2 0.5")],
)
def test_every_format_holds_the_answer(cli, rng, shape, extent, spacing):
    cells, k = rng.choice([0, 2], shape), rng.integers(3, size=shape)
    value = rng.random(shape)
    np.savez("case.npz", cells=cells, k=k, value=value, spacing=(0.5, 2, 1e-6)[: len(shape)])
    cli.run("solve", "-o", "u.npy", "-o", "u.TIFF", "-o", "u.vti", "case.npz")
    cells[k == 0] = 0
    u = np.where(cells == 2, value, 0)
    assert_array_equal(np.load("u.npy"), u, strict=True)
    assert_array_equal(tifffile.imread("u.TIFF"), np.atleast_2d(u), strict=True)
    image, arrays = read_vti("u.vti")
    assert (image["WholeExtent"], image["Spacing"]) == (extent, spacing)
    assert_array_equal(arrays["u"], u.ravel())
    assert_array_equal(arrays["cells"], cells.ravel())


def test_heat_map_lightens_with_u_and_greys_void_cells(cli):
    cells = np.full((10, 40), 2)
    cells[:2, :8] = 0
    image = picture(cli, cells=cells, value=np.tile(np.arange(40), (10, 1)), spacing=(2, 1))
    assert image.size == (960, 480)
    grey = (np.asarray(image) == VOID_GREY).all(axis=-1)
    assert grey[:96, :192].all()
    assert grey.sum() == 96 * 192
    assert (np.diff(np.asarray(image.convert("L"), int)[-1, 12::24]) > 0).all()
    assert cli.json("solve", "case.npz", "-o", "u.png")["picture_range"] == [0, 39]


@pytest.mark.parametrize(
    ("arguments", "part"),
    [((), np.s_[2]), (("--slice", 4), np.s_[4]), (("--slice-axis", 1, "--slice", 0), np.s_[:, 0])],
)
def test_picture_of_a_volume_is_that_of_its_slice(cli, rng, arguments, part):
    value = rng.random((5, 6, 40))
    assert picture(cli, *arguments, cells=2, value=value) == picture(cli, cells=2, value=value[part])


def test_picture_of_a_line_is_its_graph(cli):
    filled = (np.asarray(picture(cli, cells=2, value=[0, 2, 1])) != 255).any(axis=-1).mean(axis=0)
    assert filled[[0, 480, -1]] == pytest.approx([0.05, 0.95, 0.5], abs=0.01)


@pytest.mark.parametrize("cells", [0, 2])
def test_picture_of_a_flat_answer(cli, cells):
    assert len(picture(cli, cells=np.full((1, 300), cells)).getcolors()) == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("-o", "u.csv"), ".npy, .tif, .vti or .png"),
        (("-o", "absent/u.npy"), "its folder does not exist"),
        (("-o", "folder.npy"), "not a regular file"),
        (("-o", "./folder.npy/../f.npy"), "it is an input"),
        (("-o", "link.npy"), "it is an input"),
        (("-o", "guess.npy", "--guess", "guess.npy"), "it is an input"),
        (("--slice", 3), "from 0 to 2"),
        (("--slice-axis", 3), "0, 1 or 2"),
    ],
)
def test_bad_output_is_refused_before_solving(cli, arguments, cause):
    for name in ("f.npy", "guess.npy"):
        np.save(name, np.ones((3, 3, 3)))
    Path("link.npy").symlink_to("f.npy")
    Path("folder.npy").mkdir()
    unsolvable = cli.problem("f = 'f.npy'\nk = -1")
    assert cause in cli.refusal("solve", unsolvable, "-o", "fine.npy", *arguments)


@pytest.mark.parametrize("name", ["u.npy", "u.tif", "u.vti", "u.png"])
def test_a_write_that_fails_keeps_the_old_file(cli, case, name):
    Path(name).write_text("old")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    assert f"cannot write {name}" in cli.run("solve", case, "-o", name, status=2, preexec_fn=limit_file_size).stderr
    assert Path(name).read_text() == "old"
    assert {path.name for path in Path().iterdir()} == {case, name}
