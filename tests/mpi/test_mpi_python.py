"""The Python package under mpirun. The ranks run on_ranks.py."""

import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import cases
import multirung
from manual import ROOT, code_blocks


@pytest.fixture(scope="session")
def python(programs):
    """A command for an interpreter and packages that any user can read."""
    site = programs[0] / "site"
    for package in (np, multirung, pytest.importorskip("mpi4py")):
        folder = Path(package.__file__).parent
        for part in (folder, folder.with_suffix(".libs")):
            if part.exists():
                shutil.copytree(part, site / part.name, ignore=shutil.ignore_patterns("tests"))
    shutil.copy(Path(__file__).with_name("on_ranks.py"), site)
    system = shutil.which("python{}.{}".format(*sys.version_info), path="/usr/bin") if os.geteuid() == 0 else None
    return "env", f"PYTHONPATH={site}", system or sys.executable, "-m", "mpi4py"


@pytest.mark.parametrize("ranks", [1, 2, 3, 4, 8])
def test_uneven_blocks_and_a_void_one(cluster, python, ranks):
    for family in cases.FAMILIES:
        np.savez(family, **cases.make(family, 200 if family.endswith("2d") else 48, seed=ranks).arguments())
    cluster.run(ranks, *python, "-m", "on_ranks", "families")


@pytest.mark.parametrize("check", ["physics", "failures", "federated"])
def test_on_four_ranks(cluster, python, check):
    cluster.run(4, *python, "-m", "on_ranks", check)


def test_the_manual_s_example(cluster, python):
    Path("example.py").write_text(code_blocks(ROOT / "docs/mpi.md", "python")[0])
    assert cluster.run(3, *python, "example.py")[0].count("converged") == 3
