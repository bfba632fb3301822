"""Files that NumPy, tifffile and Pillow write are read as those libraries read them."""

import struct
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image


@pytest.mark.parametrize("code", "?bBhHiIqQefdg")
@pytest.mark.parametrize(("byte_order", "order", "version"), [("<", "C", 1), (">", "F", 2), (">", "C", 3)])
def test_npy(cli, rng, code, byte_order, order, version):
    lowest = 0 if code.isupper() else -50
    values = rng.uniform(lowest, 50, (3, 4, 5)) * rng.integers(2, size=(3, 4, 5))
    array = values.astype(np.dtype(code).newbyteorder(byte_order), order=order)
    with Path("a.npy").open("wb") as file:
        np.lib.format.write_array(file, array, version=(version, 0))
    assert_array_equal(cli.read("a.npy"), array)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz_member_by_key(cli, rng, save):
    array = rng.random((5, 6))
    save("one.npz", image=array)
    save("two.npz", other=-array, image=array)
    assert_array_equal(cli.read("one.npz"), array)
    assert_array_equal(cli.solve("cells = 2\nvalue = { file = 'two.npz', key = 'image' }"), array)
    assert "[other, image]; give the key" in cli.refuse("value = 'two.npz'")
    assert "no array is named 'imag'" in cli.refuse("value = { file = 'two.npz', key = 'imag' }")


def test_npz_with_a_zip64_directory(cli, rng, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 100)
    array = rng.random((5, 6))
    np.savez("case.npz", cells=np.full(array.shape, 2), value=array)
    assert b"PK\6\6" in Path("case.npz").read_bytes()
    assert_array_equal(cli.answer("case.npz"), array)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_damaged_npz(cli, rng, save):
    save("case.npz", c=1, f=rng.random((30, 30)))
    whole = bytearray(Path("case.npz").read_bytes())
    Path("case.npz").write_bytes(whole[:-40])
    assert "truncated" in cli.refusal("solve", "case.npz")
    whole[len(whole) // 2] ^= 1
    Path("case.npz").write_bytes(whole)
    assert "case.npz: f: damaged" in cli.refusal("solve", "case.npz")


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int16", "uint32", "float16", "float32", "float64"])
@pytest.mark.parametrize(
    "options",
    [{}, {"byteorder": ">", "bigtiff": True, "rowsperstrip": 7}, {"tile": (16, 32), "compression": "zlib"}],
    ids=str,
)
def test_tiff_stack(cli, rng, dtype, options):
    stack = (rng.uniform(0, 200, (5, 20, 37)) * rng.integers(2, size=(5, 20, 37))).astype(dtype)
    tifffile.imwrite("a.tif", stack, **options)
    assert_array_equal(cli.read("a.tif"), stack)


@pytest.mark.parametrize("options", [{"imagej": True, "byteorder": ">"}, {"imagej": True}, {}], ids=str)
def test_tiff_stack_with_one_directory(cli, rng, options):
    stack = rng.integers(60000, size=(6, 9, 11), dtype=np.uint16)
    tifffile.imwrite("a.tif", stack, truncate=True, **options)
    with tifffile.TiffFile("a.tif") as file:
        assert len(file.pages) == 1
    assert_array_equal(cli.read("a.tif"), stack)
    Path("a.tif").write_bytes(Path("a.tif").read_bytes()[:-100])
    assert "announces 6 slices, but holds 5" in cli.refuse("value = 'a.tif'")


@pytest.mark.parametrize("flavour", ["imagej", "ome"])
def test_channels_of_a_hyperstack_are_not_slices(cli, rng, flavour):
    stack = rng.integers(255, size=(5, 2, 6, 7), dtype=np.uint8)
    tifffile.imwrite("one.tif", stack[:, 0], metadata={"axes": "ZYX"}, **{flavour: True})
    tifffile.imwrite("two.tif", stack, metadata={"axes": "ZCYX"}, **{flavour: True})
    assert_array_equal(cli.read("one.tif"), stack[:, 0])
    assert "hyperstack" in cli.refuse("value = 'two.tif'")


@pytest.mark.parametrize("options", [{}, {"truncate": True}], ids=str)
def test_four_axes_are_not_one_stack(cli, rng, options):
    volumes = rng.integers(255, size=(2, 5, 6, 7), dtype=np.uint8)
    tifffile.imwrite("one.tif", volumes[:1], **options)
    tifffile.imwrite("two.tif", volumes, **options)
    assert_array_equal(cli.read("one.tif"), volumes[0])
    assert "an array of shape (2, 5, 6, 7)" in cli.refuse("value = 'two.tif'")


def test_tiff_thumbnail_is_not_a_slice(cli, rng):
    image = rng.integers(255, size=(8, 10), dtype=np.uint8)
    with tifffile.TiffWriter("a.tif") as file:
        file.write(image[::2, ::2], subfiletype=1)
        file.write(image)
    assert_array_equal(cli.read("a.tif"), image)


def test_colours_mean_the_same_in_every_encoding(cli, rng):
    index = rng.integers(3, size=(9, 14))
    rgb = np.array([[255, 0, 0], [0, 128, 255], [255, 255, 255]], np.uint8)[index]
    image = Image.fromarray(rgb)
    image.save("rgb.png")
    image.convert("RGBA").save("rgba.png")
    image.quantize(3).save("palette.png")
    image.quantize(3).save("palette.tif")
    image.convert("RGBA").save("lzw.tif", compression="tiff_lzw")
    tifffile.imwrite("planes.tif", np.moveaxis(rgb, -1, 0), photometric="rgb", planarconfig="separate")
    tifffile.imwrite("deep.tif", rgb.astype(np.uint16) * 257, photometric="rgb")
    materials = """
        materials.a = { colour = "#FF0000", value = 0 }
        materials.b = { colour = "#0080ff", value = 1 }
        materials.c = { colour = "#ffffff", value = 2 }"""
    for name in sorted(Path().iterdir()):
        assert_array_equal(cli.solve(f"labels = '{name}'{materials}"), index, err_msg=str(name))
    assert "colour image" in cli.refuse("k = 'rgb.png'")


def test_folder_and_raw_volume(cli, rng):
    volume = rng.integers(60000, size=(12, 5, 7), dtype=np.uint16)
    Path("scan").mkdir()
    Path("scan/Thumbs.db").write_text("stray")
    for number, image in enumerate(volume, 1):
        Image.fromarray(image).save(f"scan/slice_{number}.png")
    assert_array_equal(cli.read("scan"), volume)
    assert "input slice" in cli.refusal("solve", "problem.toml", "-o", "scan/u.png")

    volume.astype(">u2").tofile("a.raw")
    raw = "cells = 2\nvalue = {{ file = 'a.raw', shape = [{}, 5, 7], dtype = 'uint16be' }}"
    assert_array_equal(cli.solve(raw.format(12)), volume)
    assert "needs 770 bytes, but there are 840" in cli.refuse(raw.format(11))


def test_animated_png_is_not_its_first_frame(cli):
    Image.new("L", (4, 4), 0).save("a.png", save_all=True, append_images=[Image.new("L", (4, 4), 9)])
    assert "animated" in cli.refuse("f = 'a.png'")


def test_headers_that_claim_1e15_cells(cli):
    side = 32_000_000
    Image.new("L", (4, 4)).save("a.png")
    png = bytearray(Path("a.png").read_bytes())
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    Path("a.png").write_bytes(png)
    assert "cannot hold the 32000000 by 32000000 pixels" in cli.refuse("f = 'a.png'")

    tifffile.imwrite("a.tif", np.zeros((4, 4), np.uint8), compression="zlib")
    with tifffile.TiffFile("a.tif", mode="r+") as file:
        for tag in ("ImageWidth", "ImageLength", "RowsPerStrip"):
            file.pages[0].tags[tag].overwrite(side)
    assert "claims the shape (1, 32000000, 32000000)" in cli.refuse("f = 'a.tif'")
