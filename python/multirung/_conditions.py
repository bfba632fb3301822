"""Conditions on the grid's outer faces, half a cell from the centres.

Each value is a scalar, or an array of the grid's shape with the side's axis left out or of length 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Dirichlet:
    """u = value."""

    value: ArrayLike = 0.0


@dataclass(frozen=True)
class Neumann:
    """k du/dn = inflow, with n the outward normal. The default insulates."""

    inflow: ArrayLike = 0.0


@dataclass(frozen=True)
class Robin:
    """k du/dn = h (ambient - u), with h >= 0."""

    h: ArrayLike
    ambient: ArrayLike = 0.0


@dataclass(frozen=True)
class Periodic:
    """The axis wraps round. It must hold for both sides."""


Condition = Dirichlet | Neumann | Robin | Periodic
Sides = Condition | Sequence[Condition | Sequence[Condition]]
