"""Poisson blending: a patch keeps its own gradients, and takes its colours from the picture round it.

    python examples/blending.py [PICTURE.png]

The mask runs into the picture's edge. No pixel lies beyond to hold a colour, and the default insulating side is just
the condition for that.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

import multirung as mr

Image = NDArray[np.float64]


def blend(background: Image, patch: Image, mask: NDArray[np.bool_]) -> Image:
    """The images have their colour channels first. The answer is the patch plus a harmonic correction."""
    solver = mr.Solver(cells=np.where(mask, mr.FREE, mr.FIXED))
    return patch + solver.solve_many(value=background - patch).u


def scene() -> tuple[Image, Image, NDArray[np.bool_]]:
    """Dusk over hills; a moon in a grey sky, cut off by the top edge; and a loose mask round it."""
    y, x = np.indices((400, 600)) / 400

    def paint(where: NDArray[np.bool_] | Image, colour: list[float]) -> Image:
        return np.multiply.outer(colour, where)

    background = paint(1 - y, [0.05, 0.1, 0.35]) + paint(y * (1 + 0.2 * x), [0.8, 0.45, 0.25])
    background *= y < 0.8 + 0.05 * np.sin(5 * x) + 0.02 * np.sin(17 * x)
    radius = np.hypot(x - 1, y - 0.13)
    craters = 1 + 0.12 * np.sin(40 * x + 3 * np.sin(25 * y)) * np.cos(35 * y)
    patch = paint(1 + 0.3 * x, [0.25, 0.3, 0.25]) + paint((radius < 0.17) * craters, [0.65, 0.6, 0.45])
    return background, patch, radius < 0.33


def main(picture: str | None = None) -> float:
    """Returns the step in colour across the mask's rim, as a share of that of a plain paste."""
    background, patch, mask = scene()
    pasted, blended = np.where(mask, patch, background), blend(background, patch, mask)
    seams = [np.abs(np.diff(image))[:, np.diff(mask)].max() for image in (pasted, blended)]
    print(f"largest step across the rim: {seams[0]:.3f} pasted, {seams[1]:.3f} blended")

    if picture:
        figure, axes = plt.subplots(1, 2, figsize=(9, 3.3), layout="constrained")
        for plot, title, image in zip(axes, ["Pasted", "Blended"], [pasted, blended], strict=True):
            plot.imshow(np.moveaxis(image, 0, -1).clip(0, 1))
            plot.set(title=title, xticks=[], yticks=[])
        figure.savefig(picture)
    return float(seams[1] / seams[0])


if __name__ == "__main__":
    main(*sys.argv[1:])
