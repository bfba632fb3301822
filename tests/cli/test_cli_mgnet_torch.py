"""multirung mgnet against PyTorch, which loads its weights. On a GPU, also against itself on the CPU."""

import warnings

import numpy as np
import pytest

from classifier import probabilities, stripes

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    torch = pytest.importorskip("torch")
    import mgnet_torch


def solve_as_the_slides_do(network, g):
    """With g and u, where the program keeps only u and the residual."""
    u = torch.zeros_like(g)
    for level, coarser in zip(network.levels, [*network.levels[1:], None], strict=True):
        for A, B, outer, inner in level.steps():
            u = u + inner(B(outer(g - A(u)).relu())).relu()
        if coarser is not None:
            start = coarser.Pi(u).relu()
            g, u = coarser.R(g - A(u)).relu() + coarser.A[0](start), start
    return u


def load(path):
    network = mgnet_torch.load(path).double()
    network.solution = lambda g: solve_as_the_slides_do(network, g)
    return network


def save_stripes(rng, count, shape):
    samples, labels = stripes(rng, count, shape)
    np.savez("data.npz", x=samples, y=labels)
    return torch.tensor(samples).double(), torch.tensor(labels), ("data.npz", "--shape", ",".join(map(str, shape)))


@pytest.mark.parametrize(
    ("shape", "network"),
    [
        ((3, 21, 18), "mgnet --share A --coarse-stem yes"),
        ((2, 37), "mgnet --coarse-stem yes"),
        ((1, 9, 10), "resnet --share AB"),
        ((2, 9, 10), "preact-resnet --share B --strided-b yes"),
    ],
)
def test_pytorch_loads_the_weights_and_predicts_the_same(mgnet, rng, shape, network):
    samples, _, data = save_stripes(rng, 60, shape)
    sizes = ("--depths", "2,3,1", "--channels", "4,6,5", "--epochs", 5, "--batch", 16)
    trained = mgnet.json("train", *data, "-o", "m", *sizes, "--network", *network.split())
    theirs = load("m")
    assert trained["parameters"] == sum(parameter.numel() for parameter in theirs.parameters())
    assert probabilities(mgnet, "m", "data.npz") == pytest.approx(theirs(samples).softmax(1).detach().numpy(), abs=2e-5)


@pytest.mark.parametrize(
    ("recipe", "rates", "nesterov"),
    [
        ("--recipe published --drop-every 2 --flip no", [1, 1, 0.1, 0.1], False),
        ("--recipe fast --validation 0", [0.125 / 0.15, 0.625 / 0.85, 0.375 / 0.85, 0.125 / 0.85], True),
    ],
)
def test_steps_are_those_of_torch_optim(mgnet, rng, recipe, rates, nesterov):
    """One batch holds every sample, so their order does not matter. At no rate to speak of, a run gives its start."""
    samples, labels, data = save_stripes(rng, 24, (3, 8, 8))
    run = ("train", *data, "--depths", "2,2", "--channels", 4, "--shift", 0, "--weight-decay", 0.1, *recipe.split())
    mgnet.run(*run, "-o", "start", "--epochs", 1, "--rate", 1e-12)
    trained = mgnet.json(*run, "-o", "end", "--epochs", 4, "--rate", 0.1)

    network = load("start").train()
    for module in network.modules():
        if hasattr(module, "reset_running_stats"):
            module.reset_running_stats()
    assert network.input_mean.numpy() == pytest.approx(samples.mean((0, 2, 3)).numpy())
    assert network.input_deviation.numpy() == pytest.approx(samples.std((0, 2, 3), False).numpy())
    sgd = torch.optim.SGD(network.parameters(), 1, momentum=0.9, weight_decay=0.1, nesterov=nesterov)
    tolerance = 2e-4 if trained["device"] == "cpu" else 5e-3  # A GPU trains with ten bits in its products.
    for rate, epoch in zip(rates, trained["history"], strict=True):
        sgd.param_groups[0]["lr"] = 0.1 * rate
        sgd.zero_grad()
        loss = torch.nn.functional.cross_entropy(network(samples), labels)
        loss.backward()
        sgd.step()
        assert epoch["loss"] == pytest.approx(loss.item(), abs=tolerance)
    for name, ours in load("end").state_dict().items():
        if ours.is_floating_point():
            assert ours.numpy() == pytest.approx(network.state_dict()[name].numpy(), abs=tolerance), name


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_a_gpu_is_the_default_and_agrees_with_the_cpu(mgnet, rng):
    _, _, data = save_stripes(rng, 600, (3, 32, 32))
    assert mgnet.json("train", *data, "-o", "m", "--recipe", "published", "--epochs", 5)["device"] == "cuda"
    on_cpu = probabilities(mgnet, "m", "data.npz", "--device", "cpu")
    assert probabilities(mgnet, "m", "data.npz", "--device", "cuda:0") == pytest.approx(on_cpu, abs=2e-5)
