"""Conditions on the grid's outer faces, half a cell from the centres.

Each value is a scalar, or an array of the grid's shape with the side's axis left out or of length 1. For `Heat` it may
also be a function of the time that returns one.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from numpy.typing import ArrayLike

Varying = ArrayLike | Callable[[float], ArrayLike]


@dataclass(frozen=True)
class Dirichlet:
    """u = value."""

    value: Varying = 0.0


@dataclass(frozen=True)
class Neumann:
    """k du/dn = inflow, with n the outward normal. The default insulates."""

    inflow: Varying = 0.0


@dataclass(frozen=True)
class Robin:
    """k du/dn = h (ambient - u), with h >= 0."""

    h: Varying
    ambient: Varying = 0.0


@dataclass(frozen=True)
class Periodic:
    """The axis wraps round. It must hold for both sides."""


Condition = Dirichlet | Neumann | Robin | Periodic
Sides = Condition | Sequence[Condition | Sequence[Condition]]
