"""The capacitance of a coaxial cable, from the charge on its core, as the grid is refined.

python examples/capacitor.py [PICTURE.png]
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

import multirung as mr

PERMITTIVITY = 2.25 * 8.8541878e-12  # Polyethylene, in farads a metre.
CORE, SHIELD, OFFSET = 0.45e-3, 1.5e-3, 0.6e-3  # Metres.


def cable(n: int, offset: float) -> tuple[float, NDArray[np.float64]]:
    """Farads for each metre of cable, and the potential, with the core at 1 volt and `offset` from the middle."""
    spacing = 2.1 * SHIELD / n
    y, x = (np.indices((n, n)) - (n - 1) / 2) * spacing
    core = np.hypot(x - offset, y) < CORE
    cells = np.where(core | (np.hypot(x, y) > SHIELD), mr.FIXED, mr.FREE)

    solver = mr.Solver(cells=cells, k=PERMITTIVITY, spacing=spacing)
    potential = solver.solve(value=core).u
    return solver.flux(potential).out_of(core), potential


def exact(offset: float) -> float:
    return float(2 * np.pi * PERMITTIVITY / np.arccosh((CORE**2 + SHIELD**2 - offset**2) / (2 * CORE * SHIELD)))


def main(picture: str | None = None) -> float:
    """Returns the largest relative error on the finest grid."""
    sizes = [64, 128, 256, 512, 1024, 2048]
    errors = {offset: [abs(cable(n, offset)[0] / exact(offset) - 1) for n in sizes] for offset in (0.0, OFFSET)}
    for offset, by_size in errors.items():
        print(
            f"offset {1e3 * offset:.1f} mm, {1e12 * exact(offset):.2f} pF/m; errors",
            *(f"{error:.1e}" for error in by_size),
        )

    if picture:
        figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
        figure.colorbar(left.contourf(cable(512, OFFSET)[1], np.linspace(0, 1, 11), cmap="magma"), label="volts")
        left.set(aspect="equal", xticks=[], yticks=[], title="Potential, with the core off centre")
        for offset, by_size in errors.items():
            right.loglog(sizes, by_size, "o-", label="off centre" if offset else "coaxial")
        right.set(xlabel="cells across", title="Relative error of the capacitance")
        right.legend()
        figure.savefig(picture)
    return max(by_size[-1] for by_size in errors.values())


if __name__ == "__main__":
    main(*sys.argv[1:])
