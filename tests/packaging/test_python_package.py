"""The package installs into a new environment outside the checkout, on a machine with only a compiler."""

import os
import shutil
import subprocess
import sys
import tempfile
import venv
from functools import partial
from pathlib import Path

import pytest

from manual import ROOT, code_blocks

TOOLS = ("sh", "env", "uname", "git", "c++", "g++", "as", "ld", "ar", "ranlib", "strip", "ccache")
CAPTURED = {"check": False, "capture_output": True, "text": True}


@pytest.fixture
def cached_objects(monkeypatch):
    """Each copy of the sources is built in the same relative place as `make test` has built the checkout."""
    monkeypatch.setenv("SKBUILD_BUILD_DIR", "build/python")
    monkeypatch.setenv("CCACHE_BASEDIR", tempfile.gettempdir())


@pytest.fixture
def run(tmp_path, cached_objects):
    """Runs a command with a new environment's `python`, and a PATH that has no CMake, Ninja or make."""
    venv.create(tmp_path / "venv", with_pip=True, symlinks=True)
    for found in filter(None, map(shutil.which, TOOLS)):
        (tmp_path / "venv/bin" / Path(found).name).symlink_to(found)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    return partial(subprocess.run, cwd=tmp_path, env=environment | {"PATH": str(tmp_path / "venv/bin")}, check=True)


def install_and_run_the_readme(run, requirement):
    run(["python", "-m", "pip", "install", requirement])
    run(["python", "-c", code_blocks(ROOT / "README.md", "python")[0]])
    run(["python", "-c", "import importlib.resources as r; assert r.files('multirung').joinpath('py.typed').is_file()"])
    refusal = run(["python", "-c", "import multirung; multirung.Solver(shape=1, device='cuda')"], **CAPTURED)
    assert "DeviceError: device is 'cuda', and this multirung was built without CUDA" in refusal.stderr


def test_a_wheel_built_from_the_source_distribution(run, tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    install_and_run_the_readme(run, wheel)


def test_an_install_from_git(run):
    install_and_run_the_readme(run, f"git+{ROOT.as_uri()}")
