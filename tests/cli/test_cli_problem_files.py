"""multirung solve problem.toml"""

import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.sparse.linalg import spsolve

import cases

ROD = "shape = [10]\nspacing = 0.1\nk = 2\n"
X = np.linspace(0.05, 0.95, 10)


@pytest.mark.parametrize(
    ("sides", "exact"),
    [
        ("sides.dirichlet = 3", 3 + 0 * X),
        ("sides.dirichlet = 3\nsides.axis0.high.dirichlet = 5", 3 + 2 * X),
        ("sides.axis0 = { dirichlet = 3, low = 'insulated' }", 3 + 0 * X),
        ("sides.axis0 = { low.dirichlet = 0, high.neumann = 6 }", 3 * X),
        ("sides.axis0 = { low.dirichlet = 0, high.robin = { h = 6, ambient = 4 } }", 3 * X),
    ],
)
def test_sides_give_the_exact_line(cli, sides, exact):
    assert_allclose(cli.solve(ROD + sides), exact, rtol=1e-6)


def test_periodic_axis_with_a_side_from_a_file(cli, rng):
    toml = "shape = [8, 6]\n[sides]\naxis0 = 'periodic'\naxis1.low.dirichlet = 'edge.npy'"
    edge = rng.random(8)
    np.save("edge.npy", edge)
    u = cli.solve(toml)
    np.save("edge.npy", np.roll(edge, 3))
    assert np.ptp(u) > 0.1
    assert_allclose(cli.solve(toml), np.roll(u, 3, axis=0), rtol=1e-6)


def test_materials_match_a_direct_solve(cli, rng):
    labels = rng.choice([0, 40, 41, 85, 170, 255], size=(20, 30), p=[0.05, 0.2, 0.2, 0.25, 0.2, 0.1]).astype(np.uint8)
    k, f = rng.uniform(1, 2, labels.shape), rng.random(labels.shape)
    Image.fromarray(labels).save("labels.png")
    np.save("k.npy", k)
    np.save("f.npy", f)
    u = cli.solve("""
        labels = "labels.png"
        k = "k.npy"
        f = "f.npy"
        c = 0.5
        spacing = [1, 2]
        solver.tol = 1e-11
        [materials]
        hole = { label = 0, void = true }
        matrix = { range = [1, 41] }
        heater = { label = [85, 170], k = 30, f = 9 }
        "cold plate" = { colour = "#ffffff", value = -2 }
        unused = { label = 200 }""")
    heater = np.isin(labels, [85, 170])
    cells = np.select([labels == 0, labels == 255], [cases.VOID, cases.FIXED], cases.FREE)
    exact = np.where(labels == 255, -2.0, 0.0)
    matrix, b = cases.assemble(cases.Case(cells, np.where(heater, 9, f), exact, (1, 2), np.where(heater, 30, k), 0.5))
    exact[cells == cases.FREE] = spsolve(matrix.tocsc(), b)
    assert_allclose(u, exact, atol=1e-8)

    fractions = cli.json("solve", "problem.toml")["materials"]
    assert (fractions["heater"], fractions["unused"]) == (pytest.approx(heater.mean()), 0)
    assert f"labels 0 ({100 * (labels == 0).mean():.3g}%)" in cli.run("solve", "problem.toml").stdout


def test_materials_of_a_float32_image(cli):
    np.save("labels.npy", np.array([0.1, 0.2, 0.7], np.float32))
    toml = "labels = 'labels.npy'\n[materials]\na = { range = [0, 0.2], value = 1 }\nb = { label = 0.7, value = 2 }"
    assert_array_equal(cli.solve(toml), [1, 1, 2])


def test_materials_of_a_colour_image_go_by_colour(cli):
    Image.fromarray(np.array([[[0, 0, 0], [255, 0, 0]]], np.uint8)).save("a.png")
    toml = "labels = 'a.png'\n[materials]\na = {{ {}, value = 1 }}\nb = {{ color = '#ff0000', value = 2 }}"
    assert_array_equal(cli.solve(toml.format("colour = '#000000'")), [[1, 2]])
    assert "give 'a' a 'colour'" in cli.refuse(toml.format("label = 255"))
    assert "line 3: materials.a.k: it must be" in cli.refuse(toml.format("colour = '#000000', k = -1"))


def test_material_with_k_per_axis_and_c(cli, rng):
    labels, f = rng.integers(2, size=(7, 9)), rng.random((7, 9))
    np.save("labels.npy", labels)
    np.save("f.npy", f)
    np.savez("case.npz", f=f, c=np.where(labels, 2, 0), k_0=np.where(labels, 5, 3), k_1=np.where(labels, 7, 3))
    u = cli.solve("""
        labels = "labels.npy"
        f = "f.npy"
        materials = { a = { label = 0, k = 3 }, b = { label = 1, k = [5, 7], c = 2 } }""")
    assert_allclose(u, cli.answer("case.npz"), rtol=1e-6)


def test_labels_without_a_material_are_listed(cli):
    np.save("three.npy", np.array([[0, 0], [85, 170]]))
    np.save("grey.npy", np.arange(200).reshape(10, 20))
    assert "0 (50%), 85 (25%), 170 (25%)" in cli.refuse("labels = 'three.npy'")
    assert "no material takes 170 (25%)" in cli.refuse("labels = 'three.npy'\nmaterials.a.label = [0, 85]")
    assert re.search(r"200 levels from 0 to 199.*'range'", cli.refuse("labels = 'grey.npy'"), re.DOTALL)
    overlapping = "labels = 'three.npy'\nmaterials.a.range = [0, 85]\nmaterials.b.range = [85, 170]"
    assert "85 belongs to both 'a' and 'b'" in cli.refuse(overlapping)


def test_paths_are_taken_from_the_folder_of_the_file(cli):
    Path("Étude 1/data").mkdir(parents=True)
    np.save("Étude 1/data/f.npy", np.full((3, 4), 6))
    Path("Étude 1/p.toml").write_text("f = 'data/f.npy'\nc = 2\noutput = ['u.npy', 'u.vti']")
    cli.run("solve", "Étude 1/p.toml")
    assert_allclose(np.load("Étude 1/u.npy"), 3)
    assert Path("Étude 1/u.vti").exists()


def test_a_file_saved_on_windows(cli):
    toml = ROD + "# µm\n[sides]\naxis0.low.dirichlet = 1\naxis0.high.dirichlet = 2"
    Path("windows.TOML").write_text(toml, encoding="utf-8-sig", newline="\r\n")
    assert_array_equal(cli.answer("windows.TOML"), cli.solve(toml))


def test_options_take_precedence_over_the_file(cli, case):
    cli.problem(f"""
        cells = {{ file = '{case}', key = 'cells' }}
        f = {{ file = '{case}', key = 'f' }}
        output = 'from_file.npy'
        solver = {{ max_iterations = 1, tol = 1e-12 }}""")
    assert cli.json("solve", "problem.toml", status=1)["iterations"] == 1
    report = cli.json("solve", "problem.toml", "--max-iterations", 99, "-o", "u.npy")
    assert report["residual"] <= 1e-12
    assert report["outputs"] == ["u.npy"]
    assert not Path("from_file.npy").exists()


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("shape = [4]\n\nspaceing = 1", "problem.toml, line 3: spaceing: unknown key"),
        ("[solver]\ntolerance = 1", "line 2: solver.tolerance: unknown key"),
        ("shape = [4]\n[sides]\naxis0.left = 'insulated'", "line 3: sides.axis0.left: unknown key"),
        ("shape = [4]\n[sides]\naxis0.low.dirichelt = 1", "line 3: sides.axis0.low.dirichelt: unknown key"),
        ("labels = 'a.npy'\n[materials.a]\ncolur = '#000000'", "line 3: materials.a.colur: unknown key"),
        ("f = { file = 'a.npy', type = 'uint8' }", "line 1: f.type: unknown key"),
        ("version = 2\nnovelty = 1", "reads version 1 of the format, not 2"),
        ("shape = [4]\nsides.axis1 = 'periodic'", "the grid has 1 axes"),
        ("shape = [4]\nsides = 0", 'expected "insulated", "periodic"'),
        ("shape = [4]\nsides = { dirichlet = 0, neumann = 1 }", "only one of"),
        ("shape = [4]\nsides.robin.h = 1", "'ambient' is missing"),
        ("shape = [4.5]", "line 1: shape: expected a whole number"),
        ("shape = [4]\nspacing = '0.5'", "line 2: spacing: expected a number, without quotes"),
        ("shape = [4]\nspacing = 0,5", "line 2, column"),
        ("shape = [4]\nk = []", "the list is empty"),
        ("k = 'absent.npy'", "line 1: k: absent.npy: No such file"),
        (r'k = "data\test.npy"', "separate folders with /"),
        ("materials.a.label = 0", "'labels' is missing"),
        ("labels = 'a.npy'\ncells = 1", "the materials say"),
        ("labels = 'a.npy'\nmaterials.a.k = 1", "give its label, range or colour"),
        ("labels = 'a.npy'\nmaterials.a = { label = 0, void = true, value = 1 }", "void material takes no"),
        ("labels = 'a.npy'\nmaterials.a = { label = 0, k = [1, 2, 3] }", "3 entries for 2 axes"),
        ("labels = 'a.npy'\nshape = [3, 2]\nmaterials.a.label = 0", "(2, 3), but 'shape' is (3, 2)"),
        ("labels = 'a.npy'\nf = 'b.npy'\nmaterials.a.label = 0", "f has the shape (4), but the labels have (2, 3)"),
        ("labels = 'a.npy'\nmaterials = { a = { label = 0, k = 9 }, b = { label = 1, value = 1 } }", "'b' has no k"),
        ("c = 1", "shape"),
    ],
)
def test_refusals(cli, toml, message):
    np.save("a.npy", np.zeros((2, 3)))
    np.save("b.npy", np.zeros(4))
    assert message in cli.refuse(toml)
