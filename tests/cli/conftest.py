"""Runs the built program, which the environment variable MULTIRUNG_CLI names, in an empty folder."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest


class Program:
    def __init__(self, path):
        self.path = path

    def command(self, *arguments):
        return [self.path, *map(str, arguments)]

    def run(self, *arguments, status=0, **options):
        done = subprocess.run(self.command(*arguments), capture_output=True, text=True, timeout=300, **options)
        assert done.returncode == status, done.stderr
        return done

    def json(self, *arguments, status=0):
        return json.loads(self.run(*arguments, "--json", status=status).stdout, parse_constant=pytest.fail)

    def refusal(self, *arguments):
        """The message for bad input, which must leave the folder as it was."""
        before = sorted(Path().rglob("*"))
        message = self.run(*arguments, status=2).stderr
        assert sorted(Path().rglob("*")) == before
        return message

    def answer(self, problem, *arguments):
        self.run("solve", problem, "-o", "answer.npy", *arguments)
        return np.load("answer.npy")

    def solve(self, toml, *arguments):
        return self.answer(self.problem(toml), *arguments)

    def refuse(self, toml):
        return self.refusal("solve", self.problem(toml), "-o", "refused.npy")

    def read(self, name):
        """An array as the program reads it: with every cell held at its entry, the answer is the array."""
        return self.solve(f"cells = 2\nvalue = '{name}'")

    @staticmethod
    def problem(toml):
        Path("problem.toml").write_text(toml, encoding="utf-8")
        return "problem.toml"


@pytest.fixture
def cli(tmp_path, monkeypatch):
    if "MULTIRUNG_CLI" not in os.environ:
        pytest.skip("MULTIRUNG_CLI does not name the built program")
    program = Program(Path(os.environ["MULTIRUNG_CLI"]).resolve())
    monkeypatch.chdir(tmp_path)
    return program


class Classifier(Program):
    """`multirung mgnet`. One thread is the fastest for networks as small as the tests'."""

    def command(self, *arguments):
        return [self.path, "mgnet", *map(str, arguments), "--threads", "1"]


@pytest.fixture
def mgnet(cli):
    if not cli.path.with_name("multirung-mgnet").exists():
        pytest.skip("the program was built without MULTIRUNG_MGNET")
    return Classifier(cli.path)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def case(cli, rng):
    """An archive with a small problem that takes several iterations."""
    cells = np.pad(np.ones((70, 90), np.uint8), 1, constant_values=2)
    np.savez("case.npz", cells=cells, f=rng.standard_normal(cells.shape), k=rng.uniform(1, 9, cells.shape))
    return "case.npz"


def public_folder(name):
    """Its SOURCES.md gives the origins of the files, and reference values."""
    folder = Path(os.environ.get("MULTIRUNG_TEST_DATA", "absent"), name).resolve()
    if not folder.is_dir():
        pytest.skip(f"MULTIRUNG_TEST_DATA has no {name}/")
    return folder


@pytest.fixture(scope="session")
def grids():
    return public_folder("grids")


@pytest.fixture(scope="session")
def learning_data():
    return public_folder("learning")
