"""multirung federate with its clients on ranks."""

import os
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest

from multirung.federated import load
from public_data import learning_folder


def write_sites():
    rng = np.random.default_rng(0)
    for site in range(3):
        rows = [f"{site} 1:{rng.normal(site)} {site + 2}:{rng.normal()}\n" for _ in range(20 + 30 * site)]
        Path(f"site{site}").write_text("".join(rows))
    return "federate", "fit", "site0", "site1", "site2", "-o", "model"


def assert_same_on(cluster, ranks, *arguments):
    alone, model = cluster.json(0, *arguments), Path("model").read_text()
    Path("model").unlink()
    Path("model.history.csv").unlink()
    shared = cluster.json(ranks, *arguments)
    assert Path("model").read_text() == model
    assert (shared["rounds"], shared["bytes"]) == (alone["rounds"], alone["bytes"])


@pytest.mark.parametrize("name", ["a9a", "mushrooms"])
def test_public_data_give_the_bits_of_threads(cluster, name):
    shutil.copy(learning_folder() / f"{name}.libsvm", "data")
    assert_same_on(
        cluster, 3, "federate", "fit", "data", "--no-intercept", "--clients", 10, "--split", "label", "-o", "model"
    )


def test_more_ranks_than_sites_which_each_have_their_own_class_and_width(cluster):
    assert_same_on(cluster, 4, *write_sites())


def test_a_bad_value_on_one_rank(cluster):
    arguments = write_sites()
    Path("site2").write_text("2 1:1\n2 1:x\n")
    assert "site2: line 2" in cluster.refusal(3, *arguments)


def test_a_rank_that_is_killed_leaves_a_model(cluster):
    slowly = "--method", "fedavg", "--local-steps", 10_000, "--step", 1e-6
    with cluster.start(3, "multirung", *write_sites(), *slowly) as job:
        try:
            while not (Path("model").exists() and np.any(load("model").coef_)) and job.poll() is None:
                time.sleep(0.01)
            os.kill(int(Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split()[-1]), signal.SIGKILL)
            errors = job.communicate(timeout=60)[1]
        finally:
            job.terminate()
    assert job.returncode != 0
    assert "exited on signal 9" in errors
    assert np.any(load("model").coef_)
