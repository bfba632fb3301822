"""The examples of docs/cpp.md link against the installed library, shared or static, after it has been moved."""

import os
import shlex
import subprocess

import pytest

from manual import ROOT, code_blocks

MANUAL = ROOT / "docs/cpp.md"


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def install(build, folder):
    run("cmake", "--install", build, "--prefix", folder / "installed")
    return (folder / "installed").rename(folder / "moved")


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """What `make test` has just built."""
    return install(ROOT / "build/ci", tmp_path_factory.mktemp("shared"))


@pytest.fixture(scope="module")
def static(tmp_path_factory):
    build = ROOT / "build/static"
    run("cmake", "--preset", "ci", "-B", build, "-DBUILD_SHARED_LIBS=OFF", "-DMULTIRUNG_BUILD_CLI=OFF", cwd=ROOT)
    run("cmake", "--build", build, "--target", "multirung")
    return install(build, tmp_path_factory.mktemp("static"))


@pytest.fixture
def project(tmp_path):
    for language in ("c", "cpp"):
        (tmp_path / f"main.{language}").write_text(code_blocks(MANUAL, language)[0])
    return tmp_path


@pytest.mark.parametrize(("language", "source"), [("CXX", "main.cpp"), ("C", "main.c")])
@pytest.mark.parametrize("kind", ["shared", "static"])
def test_a_cmake_project(kind, language, source, project, request):
    lists = code_blocks(MANUAL, "cmake")[0].replace("CXX", language).replace("main.cpp", source)
    (project / "CMakeLists.txt").write_text(lists)
    run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={request.getfixturevalue(kind)}", cwd=project)
    run("cmake", "--build", "build", cwd=project)
    assert "converged" in run(project / "build/app")


@pytest.mark.parametrize(("kind", "options"), [("shared", []), ("static", ["--static"])])
def test_a_c_program_with_pkg_config(kind, options, project, request):
    (description,) = request.getfixturevalue(kind).rglob("multirung.pc")
    environment = os.environ | {"PKG_CONFIG_PATH": str(description.parent)}
    flags = run("pkg-config", "--cflags", "--libs", *options, "multirung", env=environment)
    run("cc", "main.c", *shlex.split(flags), cwd=project)
    assert "converged" in run(project / "a.out")


def test_the_example_of_a_sparse_matrix(shared, project):
    (project / "main.cpp").write_text(next(code for code in code_blocks(MANUAL, "cpp") if "sparse.hpp" in code))
    (project / "CMakeLists.txt").write_text(code_blocks(MANUAL, "cmake")[0])
    run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={shared}", cwd=project)
    run("cmake", "--build", "build", cwd=project)
    assert run(project / "build/app").endswith("\n1\n")


def test_the_installed_program_finds_its_library(shared):
    assert "solve" in run(shared / "bin/multirung", "--help")
