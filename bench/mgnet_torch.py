"""The networks of `multirung mgnet` as PyTorch modules, into which a model file's weights load.

network = load("model.safetensors")
logits = network(samples)  # As they are in their files, on the axes batch, channels and then the grid.
"""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from torch import Tensor, nn


def convolution(axes: int, old: int, new: int, width: int = 3, stride: int = 1) -> nn.Module:
    return (nn.Conv1d, nn.Conv2d)[axes - 1](old, new, width, stride, width // 2, bias=False)


def norm(axes: int, channels: int) -> nn.Module:
    return (nn.BatchNorm1d, nn.BatchNorm2d)[axes - 1](channels)


class Level(nn.Module):
    def __init__(self, architecture: dict[str, Any], axes: int, index: int) -> None:
        super().__init__()
        self.family, self.depth = architecture["family"], architecture["depths"][index]
        above, channels = architecture["channels"][max(index - 1, 0)], architecture["channels"][index]
        self.is_coarse = index > 0
        self.has_strided_b = self.is_coarse and architecture["has_strided_b"]
        if self.is_coarse:
            for name, width in [("R", 3), ("Pi", 3)] if self.family == "mgnet" else [("R", 1)]:
                self.add_module(name, nn.Sequential(convolution(axes, above, channels, width, 2), norm(axes, channels)))

        strided = [convolution(axes, above, channels, 3, 2)] if self.has_strided_b else []
        square = min(self.depth - len(strided), 1 if architecture["shares_b"] else self.depth)
        self.B = nn.ModuleList(strided + [convolution(axes, channels, channels) for _ in range(square)])
        kernels = 1 if architecture["shares_a"] else self.depth
        self.A = nn.ModuleList(convolution(axes, channels, channels) for _ in range(kernels))
        first = above if self.has_strided_b and self.family == "preact-resnet" else channels
        self.outer = nn.ModuleList(norm(axes, channels if step else first) for step in range(self.depth))
        self.inner = nn.ModuleList(norm(axes, channels) for _ in range(self.depth))

    def steps(self) -> list[tuple[nn.Module, ...]]:
        """The A, B and two norms of each."""
        A, B = list(self.A), list(self.B)
        return [(A[min(i, len(A) - 1)], B[min(i, len(B) - 1)], self.outer[i], self.inner[i]) for i in range(self.depth)]


class Network(nn.Module):
    def __init__(self, description: dict[str, Any]) -> None:
        super().__init__()
        architecture, shape = description["architecture"], description["shape"]
        axes, channels = len(shape) - 1, architecture["channels"]
        self.family, self.classes = architecture["family"], description["classes"]
        self.register_buffer("input_mean", torch.zeros(shape[0]))
        self.register_buffer("input_deviation", torch.ones(shape[0]))
        is_coarse = architecture["has_coarse_stem"]
        self.theta = convolution(axes, shape[0], channels[0], *((7, 2) if is_coarse else (3, 1)))
        self.pool = (nn.MaxPool1d, nn.MaxPool2d)[axes - 1](3, 2, 1) if is_coarse else nn.Identity()
        self.sigma = norm(axes, channels[-1 if self.family == "preact-resnet" else 0])
        self.levels = nn.ModuleList(Level(architecture, axes, index) for index in range(len(channels)))
        self.head = nn.Linear(channels[-1], len(self.classes))

    def forward(self, samples: Tensor) -> Tensor:
        normalised = (samples.movedim(1, -1) - self.input_mean) / self.input_deviation
        r = self.theta(normalised.movedim(-1, 1))
        if self.family == "preact-resnet":
            features = self.sigma(self.residual(self.pool(r))).relu_()
        else:
            features = (self.solution if self.family == "mgnet" else self.residual)(self.pool(self.sigma(r).relu_()))
        return self.head(features.movedim(1, -1).flatten(1, -2).mean(1))

    def solution(self, r: Tensor) -> Tensor:
        u = None
        for level in self.levels:
            if level.is_coarse:
                r, u = level.R(r).relu_(), level.Pi(u).relu_()
            for step, (A, B, outer, inner) in enumerate(level.steps(), 1):
                e = inner(B(outer(r).relu_())).relu_()
                u = e if u is None else u + e
                if level is not self.levels[-1] or step < level.depth:
                    r = r - A(e)
        return u

    def residual(self, r: Tensor) -> Tensor:
        for level in self.levels:
            for step, (A, B, outer, inner) in enumerate(level.steps()):
                kept = level.R(r) if level.is_coarse and step == 0 else r
                r = r if level.has_strided_b else kept
                if self.family == "resnet":
                    r = (kept + outer(A(inner(B(r)).relu_()))).relu_()
                else:
                    r = kept + A(inner(B(outer(r).relu_())).relu_())
        return r


def load(path: str | Path) -> Network:
    """Ready to predict. Its `classes` name the logits."""
    with safe_open(path, "numpy") as file:
        network = Network(json.loads(file.metadata()["multirung-mgnet"]))
        names = [name for name in file.keys() if not name.startswith("momentum.")]  # noqa: SIM118
        network.load_state_dict({name: torch.tensor(file.get_tensor(name)) for name in names})
    network.eval()
    return network
