"""Public matrices, from the folder that MULTIRUNG_TEST_DATA names."""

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
