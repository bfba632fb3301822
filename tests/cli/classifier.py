"""What the tests of `multirung mgnet` share."""

import numpy as np

TINY = ("--depths", "1,1", "--channels", 4)


def stripes(rng, count, shape, classes=3):
    """Noisy waves, with the class as their frequency along the last axis. Values are from 0 to 255."""
    labels = np.arange(count) % classes
    phases = np.arange(shape[-1]) * (labels[:, None] + 1) * 0.9 + rng.uniform(0, 7, (count, 1))
    waves = np.sin(phases).reshape(count, *[1] * (len(shape) - 1), -1)
    return (128 + 80 * waves + rng.uniform(-40, 40, (count, *shape))).astype(np.uint8), labels


def probabilities(mgnet, model, *data):
    mgnet.run("predict", model, *data, "-o", "probabilities.npy")
    return np.load("probabilities.npy")
