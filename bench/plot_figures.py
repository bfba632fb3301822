"""Draws the data that `multirung reproduce --figures FOLDER` wrote.

python bench/plot_figures.py FOLDER PICTURE
"""

import csv
import sys
from collections import defaultdict
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

SETTINGS = ("square", "l-shape", "cylinders", "source")


def draw_curves(axes: Axes, path: Path, title: str, marker: str) -> None:
    (_, across, up), *rows = csv.reader(path.read_text().splitlines())
    curves = defaultdict(list)
    for name, x, y in rows:
        curves[name].append((float(x), float(y)))
    for name, points in curves.items():
        axes.plot(*np.transpose(points), marker=marker, label=name)
    axes.set(title=title, xlabel=across, ylabel=up)
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right", ncols=2, fontsize="small")


def main(folder: Path, picture: Path) -> None:
    layout = ";".join(["1122", "1122", "abcd"])
    figure, axes = plt.subplot_mosaic(layout, figsize=(10, 7), layout="constrained")
    draw_curves(axes["1"], folder / "figure1.csv", "Figure 1: the paper's recipe on the square", "o")
    axes["1"].set(xlim=(0, 1.05), ylim=(0, None))
    draw_curves(axes["2"], folder / "figure2.csv", "Figure 2: a square of 65 by 65", "")
    axes["2"].set_xscale("symlog", linthresh=1, linscale=0.3)
    axes["2"].set(yscale="log", xlim=(0, None), ylim=(1e-4, 2))
    for key, setting in zip("abcd", SETTINGS, strict=True):
        figure.colorbar(axes[key].imshow(np.load(folder / f"figure3-{setting}.npy")), shrink=0.7)
        axes[key].set(title=f"Figure 3: {setting}", xticks=[], yticks=[])
    figure.savefig(picture, dpi=90)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
