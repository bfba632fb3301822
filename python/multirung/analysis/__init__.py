"""The theory of iterative methods, as tools: rates, condition numbers, the XZ constant and the error by frequency.

>>> import multirung as mr
>>> round(mr.analysis.convergence([[2, -1], [-1, 2]], "gauss-seidel").spectral_radius, 6)
0.25

It needs SciPy, and its plots need matplotlib.
"""

from ._results import Basis, Convergence, ErrorByFrequency, Spectrum, TrainedNetwork
from ._tools import basis, convergence, error_by_frequency, spectrum, train_network, xz_constant

__all__ = [
    "Basis",
    "Convergence",
    "ErrorByFrequency",
    "Spectrum",
    "TrainedNetwork",
    "basis",
    "convergence",
    "error_by_frequency",
    "spectrum",
    "train_network",
    "xz_constant",
]
