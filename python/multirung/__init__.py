"""Multigrid for -div(k grad u) + c u = f on masked Cartesian grids of 1, 2 or 3 dimensions.

>>> import multirung as mr
>>> result = mr.solve(shape=(64, 64), f=1.0, spacing=1 / 64, sides=mr.Dirichlet(0))
>>> print(f"{result.u.max():.4f}")
0.0737
"""

from . import _core
from ._conditions import Condition, Dirichlet, Neumann, Periodic, Robin
from ._core import TooLargeError
from ._learning import Certificate, TrainedModel, certify, train
from ._model import Model
from ._result import ConvergenceError, Profile, Result, Timing
from ._solver import FIXED, FREE, VOID, Level, Solver, instruction_set, solve
from ._transport import Sample, Tensor, Transport, conductivity_tensor, effective_conductivity, tortuosity

__version__ = _core.version()

__all__ = [
    "FIXED",
    "FREE",
    "VOID",
    "Certificate",
    "Condition",
    "ConvergenceError",
    "Dirichlet",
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
    "TrainedModel",
    "Transport",
    "certify",
    "conductivity_tensor",
    "effective_conductivity",
    "instruction_set",
    "solve",
    "tortuosity",
    "train",
]
