"""Multigrid for -div(k grad u) + c u = f on masked Cartesian grids of 1, 2 or 3 dimensions.

>>> import multirung as mr
>>> result = mr.solve(shape=(64, 64), f=1.0, spacing=1 / 64, sides=mr.Dirichlet(0))
>>> print(f"{result.u.max():.4f}")
0.0737
"""

import importlib
from typing import TYPE_CHECKING

from . import _core, federated
from ._block import Block, split
from ._conditions import Condition, Dirichlet, Neumann, Periodic, Robin
from ._core import DeviceError, TooLargeError
from ._derived import FixedRegion, Flux, Gradient
from ._heat import Heat, HeatStep
from ._learning import Certificate, TrainedModel, certify, train
from ._model import Model
from ._result import Batch, ConvergenceError, Profile, Result, Timing, Traffic, WaveWarning
from ._solver import FIXED, FREE, VOID, Level, Solver, instruction_set, solve
from ._transport import Sample, Tensor, Transport, conductivity_tensor, effective_conductivity, tortuosity

if TYPE_CHECKING:
    from . import analysis as analysis
    from . import sparse as sparse
else:

    def __getattr__(name):
        """Imports a module that needs SciPy when it is first used."""
        if name in ("analysis", "sparse"):
            return importlib.import_module(f".{name}", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__version__ = _core.version()

__all__ = [
    "FIXED",
    "FREE",
    "VOID",
    "Batch",
    "Block",
    "Certificate",
    "Condition",
    "ConvergenceError",
    "DeviceError",
    "Dirichlet",
    "FixedRegion",
    "Flux",
    "Gradient",
    "Heat",
    "HeatStep",
    "Level",
    "Model",
    "Neumann",
    "Periodic",
    "Profile",
    "Result",
    "Robin",
    "Sample",
    "Solver",
    "Tensor",
    "Timing",
    "TooLargeError",
    "Traffic",
    "TrainedModel",
    "Transport",
    "WaveWarning",
    "certify",
    "conductivity_tensor",
    "effective_conductivity",
    "federated",
    "instruction_set",
    "solve",
    "split",
    "tortuosity",
    "train",
]
