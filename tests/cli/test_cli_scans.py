"""Public scans, against the reference values of their SOURCES.md."""

import numpy as np
import pytest

CROP = "electrode_crop_lzw16.tif"
CROP_PORES = (0.42581886, 0.425465, 0.18430372, 2.3104192)
BEREA = (0.19871525, 0.197743, 0.037439057, 5.3076992)
RAW = "--shape 100,100,100 --dtype uint16"


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("berea_200.npz", "", BEREA),
        ("berea_200_packbits.tif", "--phase 255", BEREA),
        (CROP, "--phase 0", CROP_PORES),
        ("electrode_crop_imagej_1ifd.tif", "--phase 0", CROP_PORES),
        ("electrode_crop_fortran.npy", "--phase 0", CROP_PORES),
        (CROP, "--phase 0 --spacing 1,1,2", (0.42581886, 0.425465, 0.14369868, 2.9632760)),
        (CROP, "--phase 85=1e-4 --phase 170=1", (0.57418114, 0.572215, 0.015284459, 9.7138765)),
        ("fiberform_100_imagej.tif", "--range 0,89", (0.83286, 0.831449, 0.70406232, 1.1829351)),
        ("fiberform_100_imagej.tif", "--range 0,89 --axis 2", (0.83286, 0.831449, 0.63437379, 1.3128853)),
        ("fiberform_100_imagej.tif", "--range 90,255", (0.16714, 0.138170, 0.014679188, 11.386188)),
        ("blobs_64_1bit.tif", "--phase 1", (0.39932632, 0.397034, 0.11685211, 3.4173651)),
        ("blobs_100_1bit.tif", "--phase 1", (0.398309, 0.397743, 0.12580156, 3.1661689)),
        ("blobs_100x100x100_uint16le.raw", f"--phase 257 {RAW}", (0.399553, 0.398552, 0.13056919, 3.0600864)),
        ("spheres_100_1bit_miniswhite.tif", "--phase 1", (0.888024, 0.888024, 0.83461480, 1.0639926)),
        ("spheres_100_1bit_miniswhite.tif", "--phase 0", (0.111976, 0, 0, np.inf)),
    ],
)
def test_reference_values(cli, grids, name, options, expected):
    found = cli.json("tortuosity", grids / name, *options.split())
    found["tau"] = np.inf if found["tau"] is None else found["tau"]
    assert [found[key] for key in ("fraction", "through_fraction", "d_eff", "tau")] == pytest.approx(expected, rel=1e-5)


def test_the_whole_electrode(cli, grids):
    found = cli.json("tortuosity", grids / "electrode_256_deflate.tif", "--phase", 0, "--axis", 0)
    assert (found["fraction"], found["tau"]) == pytest.approx((0.44991738, 2.0772419), rel=1e-5)


@pytest.mark.parametrize(("phases", "published"), [("0", 2.3104192), ("85=1e-4,170", 9.7138765)])
def test_the_error_in_tau_is_within_the_tolerance(cli, grids, phases, published):
    def at(tol):
        return cli.json("tortuosity", grids / CROP, "--phase", phases, "--tol", tol)

    exact = at(1e-13)["tau"]
    assert exact == pytest.approx(published, abs=5e-8)
    for tol in 10.0 ** -np.arange(2, 9):
        found = at(tol)
        assert abs(found["tau"] / exact - 1) <= tol
        assert found["error_estimate"] <= tol


def test_spe10_permeabilities(cli, grids):
    def values(*arguments):
        return [row["value"] for row in cli.json("tortuosity", "--conductivity", *arguments)["results"]]

    model1 = values(grids / "spe10_model1_perm.npy", "--spacing", "2.5,25", "--axis", "all")
    assert model1 == pytest.approx([2.8500082, 119.64563], rel=1e-5)

    kz, kxy = (np.load(grids / f"spe10_model2_bottom2_{name}.npy") for name in ("kz", "kxy"))
    np.savez("k.npz", z=kz, xy=kxy)
    model2 = values("k.npz", "--key", "z", "--key", "xy", "--key", "xy", "--spacing", "2,10,20", "--axis", "all")
    assert model2[:2] == pytest.approx([15.752036, 102.36455], rel=1e-5)

    np.save("0.npy", kxy[0])
    np.save("1.npy", kxy[1])
    assert values("0.npy", "1.npy", "--spacing", "10,20") == pytest.approx([96.824440, 79.642295], rel=1e-5)
