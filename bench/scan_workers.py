"""Times TauFactor or PoreSpy on its defaults, along axis 0, and prints one JSON line.

    python bench/scan_workers.py taufactor|porespy PORES.npy

It needs only that package, so it can run in an environment of its own.
"""

import json
import sys
import time
from importlib import import_module
from importlib.metadata import version
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray


def _taufactor(package: ModuleType, pores: NDArray[np.bool_]) -> dict[str, Any]:
    solver = package.Solver(pores.astype(np.uint8), device="cpu")
    solver.solve(verbose=False)
    return {"tau": float(solver.tau[0]), "iterations": solver.iter}


def _porespy(package: ModuleType, pores: NDArray[np.bool_]) -> dict[str, Any]:
    return {"tau": float(package.simulations.tortuosity_fd(pores, axis=0).tortuosity)}


def main(name: str, path: str) -> None:
    measure = {"taufactor": _taufactor, "porespy": _porespy}[name]
    package, pores = import_module(name), np.load(path)
    measure(package, np.ones((8, 8, 8), bool))  # Late imports and compilation are not timed.
    start = time.perf_counter()
    found = measure(package, pores)
    print(json.dumps({"solver": f"{name} {version(name)}", "seconds": time.perf_counter() - start, **found}))


if __name__ == "__main__":
    main(*sys.argv[1:])
