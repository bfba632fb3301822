"""Public matrices and data sets, from the folder that MULTIRUNG_TEST_DATA names."""

import os
from pathlib import Path

import pytest
import scipy.io


def path_of(name):
    path = Path(os.environ.get("MULTIRUNG_TEST_DATA", "absent"), f"{name}.mtx").resolve()
    if not path.is_file():
        pytest.skip(f"MULTIRUNG_TEST_DATA has no {name}.mtx")
    return path


def read(name):
    return scipy.io.mmread(path_of(name), spmatrix=False)


def learning_folder():
    folder = Path(os.environ.get("MULTIRUNG_TEST_DATA", "absent"), "learning").resolve()
    if not folder.is_dir():
        pytest.skip("MULTIRUNG_TEST_DATA has no learning/")
    return folder
