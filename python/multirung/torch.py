"""`multirung.solve` as a differentiable PyTorch function. PyTorch is not a dependency: install it to import this."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import torch
from numpy.typing import ArrayLike

from ._arguments import shape_of_sources, source_arrays
from ._gpu import Call
from ._solver import Imbalance, Solver

Input: TypeAlias = torch.Tensor | ArrayLike

__all__ = ["solve"]


def _plain(data: Any, on_gpu: bool) -> Any:
    """Tensors leave autograd, and their GPU too unless the work is done there."""
    if isinstance(data, list | tuple):
        return [_plain(entry, on_gpu) for entry in data]
    if not isinstance(data, torch.Tensor):
        return data
    values = data.float() if data.dtype in (torch.bfloat16, torch.float16) else data
    return values.detach() if on_gpu and values.is_cuda else values.numpy(force=True)


def _is_tracked(data: Any) -> bool:
    return any(map(_is_tracked, data)) if isinstance(data, list | tuple) else getattr(data, "requires_grad", False)


def _tracked(inputs: dict[str, Any], rank: int) -> dict[tuple[str, int | None], torch.Tensor]:
    """The tensors that need a gradient, by the name of their input and their axis, if they have one."""
    found: dict[tuple[str, int | None], torch.Tensor] = {}
    for name, data in inputs.items():
        is_per_axis = name in ("k", "faces") and isinstance(data, list | tuple) and len(data) == rank
        for axis, entry in enumerate(data) if is_per_axis else [(None, data)]:
            if not _is_tracked(entry):
                continue
            if not isinstance(entry, torch.Tensor) or entry.ndim not in (0, rank):
                raise ValueError(f"{name} spells out an array as a list of tensors: join them with torch.stack")
            found[name, axis] = entry
    return found


class _Solve(torch.autograd.Function):
    """Hangs an answer on the tensors that it came from. Each has a place: the name of an input, and an axis or None."""

    @staticmethod
    def forward(ctx: Any, solver: Solver, u: Any, stopping: Any, places: Any, *inputs: torch.Tensor) -> torch.Tensor:
        ctx.solver, ctx.u, ctx.stopping, ctx.places = solver, u, stopping, places
        ctx.layouts = [(tensor.shape, tensor.dtype, tensor.device) for tensor in inputs]
        return torch.as_tensor(u).clone()

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, by_u: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        gradient = ctx.solver.gradient(
            ctx.u, _plain(by_u, isinstance(ctx.u, torch.Tensor)), wrt=[name for name, _ in ctx.places], **ctx.stopping
        )
        results = []
        for (name, axis), (shape, dtype, device) in zip(ctx.places, ctx.layouts, strict=True):
            values = getattr(gradient, name)
            values = values[axis] if isinstance(values, tuple) else values
            results.append(torch.from_numpy(values).sum_to_size(shape).to(device, dtype))
        return None, None, None, None, *results


def solve(
    f: Input = 0.0,
    *,
    value: Input = 0.0,
    k: Input | Sequence[Input] | None = None,
    faces: Sequence[Input] | None = None,
    c: Input = 0.0,
    cells: Input | None = None,
    guess: Input | None = None,
    shape: int | Sequence[int] | None = None,
    tol: float = 1e-8,
    max_iterations: int | None = None,
    imbalance: Imbalance = "refuse",
    device: str = "cpu",
    **setup: Any,
) -> torch.Tensor:
    """Returns u, in float64, through which gradients flow to `f`, `value`, `k`, `faces` and `c`.

    The arguments are those of `multirung.solve`. The work is done on `device`, and u goes to the inputs' device.
    """
    on_gpu = str(device) != "cpu"
    left = {name: _plain(data, on_gpu) for name, data in {"cells": cells, "k": k, "faces": faces, "c": c}.items()}
    sources = {name: _plain(data, on_gpu) for name, data in {"f": f, "value": value, "guess": guess}.items()}
    with Call(device) as call:
        shape = shape_of_sources(shape, left["cells"], *source_arrays(**sources))
    solver = Solver(shape=shape, **left, device=call.device, updatable=False, **setup)
    stopping: dict[str, Any] = {"tol": tol, "max_iterations": max_iterations}
    u = solver.solve(**sources, imbalance=imbalance, **stopping).u

    inputs = {"f": f, "value": value, "k": k, "faces": faces, "c": c}
    tracked = _tracked(inputs, len(solver.shape))
    answer: torch.Tensor = _Solve.apply(solver, u, stopping, list(tracked), *tracked.values())
    tensors = [data for data in (*tracked.values(), *inputs.values()) if isinstance(data, torch.Tensor)]
    return answer.to(tensors[0].device) if tensors else answer
