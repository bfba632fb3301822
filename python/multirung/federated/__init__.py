"""Linear models of rows that stay at several sites, and convex objectives of your own. See docs/federated.md."""

from ._estimators import Classifier, Regressor, load
from ._minimise import minimise
from ._runs import Result, Step, Unfinished

__all__ = ["Classifier", "Regressor", "Result", "Step", "Unfinished", "load", "minimise"]
