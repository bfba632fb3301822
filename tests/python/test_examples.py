"""The programs in examples/ reach what the docs say, and draw their pictures."""

import runpy

import pytest
from PIL import Image

from manual import ROOT


@pytest.mark.parametrize(("name", "bound"), [("capacitor", 2e-3), ("blending", 0.05), ("recover_k", 0.2)])
def test_an_example(name, bound, tmp_path):
    main = runpy.run_path(ROOT / f"examples/{name}.py")["main"]
    assert main(str(tmp_path / "picture.png")) < bound
    with Image.open(tmp_path / "picture.png") as image:
        assert len(image.getcolors(1 << 24)) > 200
