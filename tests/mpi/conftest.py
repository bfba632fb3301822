"""Runs programs under mpirun, from a folder that any user can read."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

import launch


class Cluster:
    def __init__(self, environment):
        self.environment = environment

    def start(self, ranks, *command):
        words = [*(launch.mpirun(ranks) if ranks else []), *map(str, command)]
        return launch.start(words, Path.cwd(), self.environment, stderr=subprocess.PIPE)

    def run(self, ranks, *command, status=0):
        """With no ranks, there is no mpirun."""
        with self.start(ranks, *command) as child:
            try:
                output, errors = child.communicate(timeout=300)
            finally:
                child.terminate()
        assert child.returncode == status, errors
        return output, errors

    def json(self, ranks, *arguments):
        return json.loads(self.run(ranks, "multirung", *arguments, "--json")[0])

    def refusal(self, ranks, *arguments, status=2):
        """The one message, for a run that must leave the folder as it was."""
        before = sorted(Path().rglob("*"))
        errors = self.run(ranks, "multirung", *arguments, status=status)[1]
        assert sorted(Path().rglob("*")) == before
        assert errors.count("multirung: ") == 1, errors
        return errors


@pytest.fixture(scope="session")
def programs():
    if "MULTIRUNG_CLI" not in os.environ or not shutil.which("mpirun"):
        pytest.skip("it needs mpirun, and MULTIRUNG_CLI to name a program that was built with MPI")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder), launch.copy_programs(Path(os.environ["MULTIRUNG_CLI"]).resolve().parents[1], Path(folder))


@pytest.fixture
def cluster(programs, monkeypatch):
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.chdir(folder)
        yield Cluster(programs[1])
