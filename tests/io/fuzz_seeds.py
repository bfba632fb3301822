"""Writes a folder of small valid inputs for each fuzz target.

python tests/io/fuzz_seeds.py FOLDER
"""

import gzip
import sys
from pathlib import Path

import numpy as np
import scipy.sparse as sp
import tifffile
from PIL import Image

STACK = np.arange(60, dtype=np.uint8).reshape(2, 5, 6)

NAMES = ["duint16be\n12345678", "d<f2\n12345678", "dbool\n1234", "p85=1e-4,170", "p#232323=2,transparent", "r0,inf=2"]
SLICES = ["sslice_1/slice_2/slice_10", "sa01b/a03b/a05b"]
MODELS = ["m" + path.read_text() for path in (Path(__file__).parents[2] / "models").glob("*.model")]

PROBLEMS = [
    "version = 1\nshape = [2, 3]\nspacing = [1, 0.5]\nk = ['b.npy', 2]\nc = 1\nf = 'b.npy'\noutput = ['u.npy']",
    "cells = { file = 'a.npy', shape = [2, 67], dtype = 'uint8' }\nvalue = 1\nguess = 0\nfaces = [1, 1]",
    "shape = [4, 4]\n[sides]\ndirichlet = 0\naxis0 = 'periodic'\naxis1.low.neumann = 1\n"
    "axis1.high.robin = { h = 1, ambient = 2 }\n[solver]\ntol = 1e-6\nmax_iterations = 9\nimbalance = 'remove'",
    "labels = 'a.npy'\nk = 1\nmaterials.a = { label = [0, 1], k = [1, 2], c = 1, f = 2 }\n"
    "materials.b = { range = [2, 9], value = 1 }\nmaterials.c = { label = 255, colour = '#ff0000', void = true }",
    "labels = 'b.npy'\nf = 'a.npy'\nmaterials.a = { range = [-inf, 1], f = 1 }\nmaterials.b.range = [2, inf]",
    "labels = 'a.npy'\nf = { times = [0, 1, 1], values = [0, 'b.npy', 2] }\ntime = { start = 0.5, dt = 1, end = 2 }\n"
    "materials.a = { range = [0, 255], rho = 2, initial = 1, value = { times = [0, 1], values = [1, 2] } }",
]

MARKETS = [
    "%%MatrixMarket matrix coordinate real general\n% a comment\n3 3 3\n1 1 1.5e-3\n\n2 3 -2.D+1\r\n3 2 +.5-100",
    "\ufeff%%MatrixMarket matrix coordinate integer symmetric\n3 3 3\n1 1 2\n2 1 -1\n2 3 7\n",
    "%%MatrixMarket matrix coordinate real general\n3 1 2\n1 1 1e308\n1 1 1e307\n",
    "%%MatrixMarket matrix coordinate pattern hermitian\n3 3 2\n1 1\n3 1\n",
    "%%MatrixMarket matrix array real symmetric\n3 3\n1\n2\n0\n4\n5\n6\n",
    "%%MatrixMarket matrix array real general\n1 3\n1\n2\n3\n",
    "%%MatrixMarket vector coordinate double general\n3 1\n2 1e-400\n",
]

TABLES = [
    "1,2,3,0\n4,5,6,1\n7,8.5,9,0\n1e3,+2,-3,1\n",
    '\ufeffsep=;\r\n# a comment\r\nA title\r\n;label;a;b\r\n0;"x""y";1,5;2\r\n\r\n1;z;1,234;4;\r\n',
    "0\t1\t2\rup\t1\t2\rdown\t3\t4\rup\t5\t6",
]


def write_arrays(folder):
    for index, dtype in enumerate(["?", "u1", ">i2", "<f2", ">f8"]):
        np.save(folder / f"{index}.npy", STACK.astype(dtype, order="CF"[index % 2]))
    np.savez(folder / "stored.npz", image=STACK)
    np.savez_compressed(folder / "deflated.npz", image=STACK)
    for mode in ["1", "L", "LA", "P", "RGB", "RGBA", "I;16"]:
        image = Image.fromarray(STACK[0]).convert(mode)
        image.save(folder / f"{mode}.png")
        image.save(folder / f"{mode}.tif", compression="packbits")
    layouts = [{}, {"imagej": True, "truncate": True}, {"truncate": True}, {"ome": True}, {"tile": (16, 16)}]
    for index, layout in enumerate([*layouts, {"bigtiff": True, "byteorder": ">", "compression": "zlib"}]):
        tifffile.imwrite(folder / f"{index}.tif", STACK.astype(np.uint16), **layout)


def write_cases(folder):
    np.savez(folder / "plain.npz", cells=STACK % 3, f=STACK, spacing=(1, 2, 3), tol=1e-6, max_iterations=9)
    np.savez(folder / "stacked.npz", k=(STACK, STACK, STACK), shape=STACK.shape)
    np.savez_compressed(folder / "per_axis.npz", faces_0=STACK[0], faces_1=STACK[0], c=1)
    write_texts(folder, PROBLEMS)


def write_matrices(folder):
    write_texts(folder, MARKETS)
    (folder / "packed.gz").write_bytes(gzip.compress(MARKETS[0].encode()))
    np.save(folder / "columns.npy", STACK[0, :3])
    for form in ["csr", "csc", "coo"]:
        sp.save_npz(folder / form, sp.csr_array(STACK[0] % 3).asformat(form), compressed=form == "csr")


def write_datasets(folder):
    write_texts(folder, TABLES)
    np.savez(folder / "keras.npz", x_train=STACK[:, :, :5], y_train=[0, 1])
    np.save(folder / "colour.npy", np.stack([STACK] * 3, axis=-1).astype(">f8"))
    (folder / "idx").write_bytes(bytes([0, 0, 8, 3, 0, 0, 0, 2, 0, 0, 0, 2, 0, 0, 0, 2, *range(8)]))
    (folder / "cifar").write_bytes(bytes(3073))
    (folder / "model").write_bytes((Path(__file__).parents[1] / "cli/version-1.mgnet").read_bytes())
    exif = Image.Exif()
    exif[0x0112] = 6
    for name in ["L.jpg", "RGB.jpg", "CMYK.jpg", "P.png", "LA.png", "I;16.png", "RGBA.tif"]:
        Image.fromarray(STACK[0]).convert(name[:-4]).save(folder / name, exif=exif, progressive=name == "L.jpg")


def write_sites(folder):
    model = (Path(__file__).parents[1] / "cli/version-1.federated").read_text()
    write_texts(
        folder, [*TABLES, "# a comment\n+1 qid:1 3:1 1:-2.5e1#x\r\n\n-1 0:1\n1.0\n", "a 1:1\nb 2:1\nc 1:2\n", model]
    )


def write_texts(folder, texts=(*NAMES, *SLICES, *MODELS)):
    for index, text in enumerate(texts):
        (folder / f"{index}.txt").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    writers = {
        "dataset": write_datasets,
        "decode_array": write_arrays,
        "decode_matrix": write_matrices,
        "read_case": write_cases,
        "names": write_texts,
        "site": write_sites,
    }
    for target, write in writers.items():
        seeds = Path(sys.argv[1], target)
        seeds.mkdir(parents=True, exist_ok=True)
        write(seeds)
    checkpoint = Path(__file__).parents[1] / "cli/version-1.checkpoint"
    Path(sys.argv[1], "names/checkpoint").write_bytes(b"c" + checkpoint.read_bytes())
