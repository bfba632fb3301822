"""hypre's best configurations for each family, and how to build and feed the drivers.

It needs Debian's libhypre-dev and openmpi-bin. To time another hypre, set HYPRE_PREFIX to a prefix that holds it and
its Open MPI, as a conda environment does.
"""

import hashlib
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from cases import Array
from maxwell import Matrix

PFMG_CG = "pfmg:rap=1:relax=2:skip=1"  # non-Galerkin, symmetric red-black
PFMG_GALERKIN_CG = "pfmg:rap=0:relax=1:skip=0"
PFMG_ALONE = "pfmg:rap=1:relax=3:skip=1:cg=0:limit=100"  # V-cycles with no CG round them
HMIS_CG = "amg:agg=1:relax=3"
PMIS_CG = "amg:agg=1:coarsen=8:relax=3"
CLASSICAL_CG = "amg:interp=0:relax=3"

# Fastest first, as measured at n = 2049 and n = 128.
CONTENDERS = {
    "square2d": [PFMG_ALONE + ":const=1:sym=0:sweeps=2", PFMG_ALONE, PFMG_CG, CLASSICAL_CG],
    "lshape2d": [PFMG_ALONE, PFMG_CG, PFMG_GALERKIN_CG, CLASSICAL_CG],
    "cylinders2d": [PFMG_ALONE, PFMG_CG, PFMG_GALERKIN_CG, CLASSICAL_CG],
    "heat2d": [PFMG_ALONE, PFMG_CG, PFMG_GALERKIN_CG, CLASSICAL_CG],
    "cube3d": [PFMG_ALONE + ":const=1:sym=0", "pfmg:rap=1:relax=1:skip=1:const=1:sym=0", PFMG_CG, HMIS_CG],
    "tank3d": [PFMG_CG + ":sweeps=2", PFMG_CG, PFMG_GALERKIN_CG, HMIS_CG],
    "porous3d": [PMIS_CG, HMIS_CG, "amg", PFMG_GALERKIN_CG],
    "contrast3d": [PMIS_CG, HMIS_CG, PFMG_GALERKIN_CG],
    "aquifer3d": ["pfmg:rap=1:relax=2:skip=0:sweeps=2", HMIS_CG + ":agginterp=5:aggpmax=4", HMIS_CG, PFMG_GALERKIN_CG],
}

# For an assembled matrix, where only BoomerAMG applies. All are run, and the fastest counts.
ALGEBRAIC = [CLASSICAL_CG + ":cf=1", PMIS_CG, HMIS_CG, HMIS_CG + ":paths=2", HMIS_CG + ":agginterp=5:aggpmax=4"]
# Likewise for a grid that is of no family.
FOR_ANY_GRID = [PFMG_ALONE, PFMG_CG, PMIS_CG, HMIS_CG, PFMG_GALERKIN_CG, CLASSICAL_CG]
EDGE_ELEMENTS = ["ams:cycle=13", "ams:cycle=14", "ams:cycle=11", "ams:cycle=13:agg=0"]

_PREFIX = os.environ.get("HYPRE_PREFIX")


def command(name: str, folder: Path, ranks: int) -> list[str]:
    """Runs a configuration, such as "pfmg:rap=1:relax=2", on the system that `write_system` left in the folder."""
    launcher = [_mpi("mpirun"), "--bind-to", "none", "-n", str(ranks)] if ranks > 1 else []
    return [
        *launcher,
        str(_driver("ams_driver.cpp" if name.startswith("ams") else "hypre_driver.cpp")),
        str(folder),
        *name.split(":"),
    ]


def write_system(folder: Path, free: Array, A: Matrix, b: Array) -> None:
    """Writes the smallest box round the free cells, keeping its indices so that PFMG coarsens towards the walls.

    Other cells in it are decoupled rows of typical size with a zero right side: they stay zero, get no interpolation
    weight, and add nothing to either norm.
    """
    axes = range(free.ndim)
    used = [np.flatnonzero(free.any(tuple(other for other in axes if other != axis))) for axis in axes]
    free = free[tuple(slice(along[0], along[-1] + 1) for along in used)]
    free.astype(np.uint8).tofile(folder / "free")

    def write(name: str, where: Array, values: object, elsewhere: float = 0.0) -> Array:
        field = np.full(free.shape, elsewhere)
        field[where] = values
        field.tofile(folder / name)
        return field

    diagonal = A.diagonal()
    write("diagonal", free, diagonal, float(np.median(diagonal)))
    write("rhs", free, b)
    number = np.cumsum(free, dtype=np.int32).reshape(free.shape) - 1
    box = [free.ndim]
    for axis, n in enumerate(free.shape):
        joined = free & np.roll(free, 1, axis)
        np.moveaxis(joined, axis, 0)[0] &= n > 2
        lower = write(f"lower{axis}", joined, A[number[joined], np.roll(number, 1, axis)[joined]])
        box += [used[axis][0], n, n if lower.take(0, axis).any() else 0]
    (folder / "box").write_text(" ".join(map(str, box)))


def write_edge_system(folder: Path, A: Matrix, b: Array, gradient: Matrix, coordinates: Array) -> None:
    for name, matrix in {"A": A, "G": gradient}.items():
        matrix.indptr.astype(np.int32).tofile(folder / f"{name}.starts")
        matrix.indices.astype(np.int32).tofile(folder / f"{name}.indices")
        matrix.data.astype(float).tofile(folder / f"{name}.values")
    for name, vector in zip("bxyz", [b, *coordinates.T], strict=True):
        vector.tofile(folder / name)


def _mpi(tool: str) -> str:
    return f"{_PREFIX}/bin/{tool}" if _PREFIX else tool


def _driver(name: str) -> Path:
    """Built on first use, where the unprivileged user that runs the ranks can reach it."""
    source = Path(__file__).with_name(name)
    if _PREFIX:
        flags = [f"-I{_PREFIX}/include", f"-L{_PREFIX}/lib", f"-Wl,-rpath,{_PREFIX}/lib"]
    else:
        flags = ["-I/usr/include/hypre"]
    cache = Path(tempfile.gettempdir()) / f"hypre-driver-{os.getuid()}"
    cache.mkdir(0o755, exist_ok=True)
    if cache.stat().st_uid != os.getuid():
        raise RuntimeError(f"{cache} belongs to someone else")
    text = source.read_bytes() + source.with_name("hypre_harness.hpp").read_bytes()
    built = cache / hashlib.sha256(text + repr(flags).encode()).hexdigest()[:16]
    if not built.exists():
        partial = built.with_suffix(f".{os.getpid()}")
        compiler = [_mpi("mpicxx"), "-O3", "-std=c++23", "-DOMPI_SKIP_MPICXX"]
        environment = {"OMPI_CXX": "g++", **os.environ}
        subprocess.run([*compiler, source, *flags, "-lHYPRE", "-o", partial], check=True, env=environment)
        partial.replace(built)
    return built
