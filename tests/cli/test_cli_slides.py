"""multirung reproduce on the slides' tables, against figures from independent prototypes in NumPy."""

import pytest


def table(cli, name):
    return cli.json("reproduce", "--table", name, "--threads", 1)["slides"][name]


def assert_counts(measured, expected):
    for name, counts in expected.items():
        assert measured[name][: len(counts)] == pytest.approx(counts, abs=1, rel=1e-3), name


def test_the_nearly_singular_system(cli):
    found = table(cli, "nearly-singular")
    assert found["columns"] == [1, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-9, 1e-10, 0]
    assert found["quoted"]["original"] == [37, 236, 1918, 16115, 130168, None, None, 21, 20]
    expected = {
        "original": [46, 284, 2285, 18363, 139695, 958299, 21, 21, 21],
        "expanded, to 1e-6": [13, 14, 16, 16, 16, 16, 16, 16],
        "expanded": [16, 19, 21, 21, 21, 21, 21, 21],
        "two-level": [16, 18, 21, 21, 21, 21, 21, 21],
    }
    assert_counts(found["measured"], expected)


def test_the_condition_numbers_of_the_bases(cli):
    assert table(cli, "bases")["measured"] == {
        "hat stiffness": pytest.approx([437.698, 1708.66, 6740.68], rel=5e-6),
        "ReLU stiffness": pytest.approx([437.698, 1708.66, 6740.68], rel=5e-6),
        "hat mass": pytest.approx([3.97541, 3.99371, 3.99841], rel=5e-6),
        "ReLU mass": pytest.approx([2.78053e5, 4.29177e6, 6.70390e7], rel=5e-6),
    }


def test_multigrid_and_the_frame(cli):
    measured = table(cli, "multigrid")["measured"]
    expected = {
        "gradient descent": [54, 942, 15122],
        "V(1,1), Jacobi 0.7": [16, 23, 25, 25],
        "Gauss-Seidel on the frame": [14, 20, 24, 26],
        "V(1,1), Gauss-Seidel": [12, 14, 14, 14],
        "descent on the frame, step 0.25": [113, 147, 155, 162],
        "CG with BPX": [4, 23, 30, 35],
    }
    assert_counts(measured, expected)
    assert measured["condition number with BPX"][:4] == pytest.approx([2.87, 7.0, 9.2, 10.4], rel=0.03)


def test_the_xz_identity(cli):
    measured = table(cli, "xz")["measured"]
    for name, constant in {
        "Gauss-Seidel": 4.1768063751,
        "SOR 1.5": 2.9342752429,
        "hats of all levels": 1.2496076520,
    }.items():
        assert measured[f"{name}, identity"][0] == pytest.approx(constant, abs=1e-10)
        assert measured[f"{name}, identity"] == pytest.approx(measured[f"{name}, sweep"], rel=1e-10)


def test_hiptmair_xu(cli):
    measured = table(cli, "hiptmair-xu")["measured"]
    assert measured["Jacobi"] == pytest.approx([40, 183, 443], rel=0.2)
    assert measured["additive, exact solves"] == pytest.approx([15, 18, 20], rel=0.2)
    assert measured["multiplicative, exact solves"] == pytest.approx([4, 4, 5], abs=1)
    assert max(measured["multiplicative, multigrid"]) <= 15


def test_tables_are_chosen_by_name_and_printed_with_their_errata(cli):
    text = cli.run("reproduce", "--table", "bases,xz").stdout
    assert text.index("| hat mass ") < text.index("0.46 years") < text.index("4.1768063751")
    assert "nearly-singular" in cli.refusal("reproduce", "--table", 4)
