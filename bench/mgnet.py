"""Times a training step of `multirung mgnet` beside the same network's in PyTorch, as a Markdown table.

Run it with the Python whose PyTorch the program was built on. Our step includes making its batch, and PyTorch's is
given a ready one, in whichever layout is faster. The two take turns, and each figure is the best epoch's mean.
"""

import argparse
import json
import math
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

import mgnet_torch

EPOCHS = 3
CLASSES = 10


@dataclass
class Case:
    network: str
    shape: tuple[int, ...]
    batch: int
    steps_on_cpu: int
    steps_on_gpu: int


CASES = [
    Case("mgnet", (1, 28, 28), 64, 10, 100),
    Case("preact-resnet", (1, 28, 28), 64, 10, 100),
    Case("mgnet", (12, 32), 32, 50, 100),
    Case("mgnet-256", (3, 32, 32), 128, 0, 20),
]


def run_ours(case: Case, steps: int, folder: Path, options: argparse.Namespace) -> Any:
    count = steps * case.batch
    samples = np.random.default_rng(0).integers(256, size=(count, *case.shape), dtype=np.uint8)
    np.savez(folder / "data.npz", x=samples, y=np.arange(count) % CLASSES)
    settings = {"network": case.network, "shape": ",".join(map(str, case.shape)), "batch": case.batch, "epochs": EPOCHS}
    settings |= {"validation": 0, "rate": 0.01, "device": options.device, "threads": options.threads}
    command = [options.program, "mgnet", "train", folder / "data.npz", "-o", folder / "model", "--json"]
    command += [f"--{name}={value}" for name, value in settings.items()]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def time_pytorch(case: Case, steps: int, model: Path, device: str, channels_last: bool) -> float:
    network = mgnet_torch.load(model).to(device).train()
    samples = 255 * torch.rand(case.batch, *case.shape, device=device)
    labels = torch.randint(CLASSES, (case.batch,), device=device)
    if channels_last:
        network, samples = (each.to(memory_format=torch.channels_last) for each in (network, samples))
    sgd = torch.optim.SGD(network.parameters(), 0.01, momentum=0.9, weight_decay=5e-4, nesterov=True)
    best = math.inf
    for _ in range(EPOCHS):
        start = time.perf_counter()
        for _ in range(steps):
            sgd.zero_grad(set_to_none=True)
            loss = torch.nn.functional.cross_entropy(network(samples), labels)
            loss.backward()
            sgd.step()
        loss.item()
        best = min(best, time.perf_counter() - start)
    return best / steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/mgnet/bin/multirung")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    torch.set_num_threads(options.threads)

    print(f"PyTorch {torch.__version__}, {options.device}, {options.threads} threads\n")
    print("| Network | Sample | Batch | Ours, ms | PyTorch, ms | Ratio |\n| --- | --- | --: | --: | --: | --: |")
    for case in CASES:
        steps = case.steps_on_cpu if options.device == "cpu" else case.steps_on_gpu
        if steps == 0:
            continue
        ours = theirs = math.inf
        with tempfile.TemporaryDirectory() as folder:
            for _ in range(options.rounds):
                ours = min(ours, min(run_ours(case, steps, Path(folder), options)["epoch_seconds"]) / steps)
                for channels_last in {False, len(case.shape) == 3}:
                    theirs = min(
                        theirs, time_pytorch(case, steps, Path(folder, "model"), options.device, channels_last)
                    )
        figures = f"{1e3 * ours:.2f} | {1e3 * theirs:.2f} | {ours / theirs:.2f}"
        print(f"| {case.network} | {case.shape} | {case.batch} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
