"""A grid that the ranks of an MPI job share."""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, Protocol, TypeVar

from . import _core

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")


class Comm(Protocol):
    """A communicator of mpi4py's."""

    def py2f(self) -> int: ...


class Block:
    """Says that a call's arrays are this rank's block of a larger grid.

    The blocks must be those that cuts along each axis leave, of any sizes. Every rank makes the same calls, from this
    one on, and if one raises then all do.

    Args:
        comm: A communicator of mpi4py's.
        start: The place in the whole grid of the block's first cell.
    """

    def __init__(self, comm: Comm, start: Sequence[int]) -> None:
        if not hasattr(comm, "py2f"):
            raise TypeError(f"comm is {comm!r}: give a communicator of mpi4py's, such as MPI.COMM_WORLD")
        self._core = _core.Block(comm.py2f())
        self._core.together(lambda: self._core.place([operator.index(place) for place in start]))
        self.start = tuple(map(operator.index, start))

    def __repr__(self) -> str:
        return f"Block(start={self.start})"


def split(shape: Sequence[int], rank: int, ranks: int) -> tuple[slice, ...]:
    """A rank's block, when a grid is shared evenly and in the way that solves fastest."""
    start, extents = _core.split([operator.index(n) for n in shape], rank, ranks)
    return tuple(slice(first, first + n) for first, n in zip(start, extents, strict=True))


def core_block(block: Block | None) -> "_core.Block | None":
    if block is not None and not isinstance(block, Block):
        raise TypeError(f"block is {block!r}: give Block(comm, start)")
    return None if block is None else block._core


def require_same(block: Block | None, what: str, fact: float) -> None:
    if block is not None:
        block._core.require_same(what, fact)


def together(call: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
    """For a function that takes a `block`, or a method of an object that has one: no rank raises alone."""

    @functools.wraps(call)
    def on_all_ranks(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Returned:
        block: Any = kwargs.get("block") or (getattr(args[0], "_block", None) if args else None)
        if not isinstance(block, Block):
            return call(*args, **kwargs)
        return block._core.together(functools.partial(call, *args, **kwargs))

    return on_all_ranks
