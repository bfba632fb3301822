"""Starts programs, alone or under Open MPI on this machine only: shared memory between ranks, loopback to launch."""

import os
import pwd
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

_MPI_ENVIRONMENT = {
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_ess_singleton_isolated": "1",
}


def mpirun(ranks: int) -> list[str]:
    return ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", str(ranks)]


def start(
    command: Sequence[str], folder: Path, environment: Mapping[str, str] | None = None, **options: Any
) -> "subprocess.Popen[str]":
    """In a folder, with its output piped. mpirun asks not to be run as root, so root hands both to `nobody`."""
    variables = {**os.environ, **_MPI_ENVIRONMENT, **(environment or {})}
    if Path(command[0]).name == "mpirun" and os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        variables["HOME"] = str(folder)
        os.chown(folder, nobody.pw_uid, nobody.pw_gid)
    return subprocess.Popen(command, env=variables, cwd=folder, stdout=subprocess.PIPE, text=True, **options)


def copy_programs(build: Path, folder: Path) -> dict[str, str]:
    """Puts a build's programs where any user can run them. Returns the environment in which they find their library."""
    for path in [*build.glob("bin/*"), *build.glob("src/libmultirung.so*")]:
        shutil.copy(path, folder)
    return {"LD_LIBRARY_PATH": str(folder), "PATH": f"{folder}:{os.environ['PATH']}"}
